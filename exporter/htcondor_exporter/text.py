"""Files as people save them, and foreign text made safe to show."""

import codecs
import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

from htcondor_exporter.errors import InputError

MEGABYTE = 1_000_000

# UTF-32 first: its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_text(path: str | Path, limit: int) -> str:
    """Read a file of at most `limit` bytes, or standard input for `-`."""
    if path == "-":
        return decode(_read_limited(sys.stdin.buffer, "standard input", limit), "standard input", limit)
    try:
        if Path(path).stat().st_size > limit:
            raise too_large(path, limit)
        with Path(path).open("rb") as stream:
            return decode(_read_limited(stream, path, limit), path, limit)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def decode(data: bytes, where: object, limit: int) -> str:
    """Undo gzip, the encoding and its byte-order mark, and end every line with LF."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _read_limited(gzip.GzipFile(fileobj=io.BytesIO(data)), where, limit)
        except EOFError:
            raise InputError("the gzip data is cut off", where) from None
        except (OSError, zlib.error) as error:
            raise InputError(f"the gzip data is damaged: {error}", where) from None
    return data.decode(_encoding_of(data), errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def too_large(where: object, limit: int) -> InputError:
    return InputError(f"is larger than the limit of {limit / MEGABYTE:g} MB", where)


def printable(text: str) -> str:
    """Spell out control characters and lone surrogates, so that foreign text cannot steer a terminal or a log."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def _read_limited(stream: BinaryIO | gzip.GzipFile, where: object, limit: int) -> bytes:
    data = bytearray()
    while chunk := stream.read(MEGABYTE):
        data += chunk
        if len(data) > limit:
            raise too_large(where, limit)
    return bytes(data)


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:64]
    if len(head) >= 2 and not any(head[1::2]) and all(head[::2]):
        return "utf-16-le"
    if len(head) >= 2 and not any(head[::2]) and all(head[1::2]):
        return "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return "cp1252"  # what Excel and Notepad write on a western Windows
    return "utf-8"
