"""Files as people save them, and foreign text made safe to show."""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from htcondor_exporter.errors import InputError

MEGABYTE = 1_000_000

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # the last is what Excel and Notepad write on a western Windows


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
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("is a workbook or an archive; save it as CSV or plain text", where)
    # Left to itself, the library takes some UTF-8 for Windows-1252, and either for UTF-16 without a byte-order mark.
    encodings = ["utf_16_le" if data[0] else "utf_16_be"] if data[:2].count(0) == 1 else _ENCODINGS
    matches = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=99, preemptive_behaviour=False)
    if not matches:
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252", where)
    return str(min(matches, key=lambda match: match.encoding == "cp1252")).replace("\r\n", "\n").replace("\r", "\n")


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
