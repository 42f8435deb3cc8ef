"""Signals about jobs, and the schedds that hold them."""
