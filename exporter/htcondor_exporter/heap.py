"""Tuning the memory allocators for large answers."""

import ctypes
import gc

_M_MXFAST = 1
_libc = ctypes.CDLL(None)


def prepare_for_large_answers() -> None:
    """A large answer is millions of small objects without cycles. Garbage collection only slows it down."""
    gc.disable()
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_MXFAST, 0)  # turns off glibc's fast bins, which slow it down too


def release_memory() -> None:
    """glibc does not give freed memory back to the system unless it is asked to."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
