"""The IDTOKEN that opens a secured pool."""

import base64
import json
import math
import os
import re
import tempfile
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from htcondor_exporter.dates import LAST_MOMENT
from htcondor_exporter.errors import InputError
from htcondor_exporter.text import MEGABYTE, read_text

_JWT = re.compile(r"([\w-]+)\.([\w-]+)\.[\w-]+", re.ASCII)
_DESCRIPTOR = 99  # free in a new worker
_HOW_TO_MAKE_ONE = "make one with condor_token_create -authz READ"


@dataclass(frozen=True)
class Token:
    """All that a token file holds. It may have a token for each of several signing keys."""

    path: Path
    text: str = field(repr=False)
    expires: float | None  # when the first of those keys is left without a valid token; None for never

    def trouble(self, within: float = 0) -> str | None:
        """Says so if it has expired, or will do `within` so many seconds."""
        now = time.time()
        if self.expires is None or self.expires > now + within:
            return None
        verb = "expires" if self.expires > now else "expired"
        moment = datetime.fromtimestamp(self.expires, UTC)
        return f"the token in {self.path} {verb} on {moment:%Y-%m-%d %H:%M} UTC; replace it, and it is picked up"


class _Line(NamedTuple):
    text: str
    key: tuple[str, str]  # its issuer, and the name of its signing key
    expires: float


def read_token(path: Path) -> Token:
    """No error quotes the file."""
    lines = []
    for number, text in enumerate(map(str.strip, read_text(path, MEGABYTE).split("\n")), start=1):
        if text and not text.startswith("#"):
            try:
                lines.append(_read_line(text))
            except (TypeError, ValueError, AttributeError, OverflowError, RecursionError):
                raise InputError(f"not an IDTOKEN; {_HOW_TO_MAKE_ONE}", path, number) from None
    if not lines:
        raise InputError(f"holds no token; {_HOW_TO_MAKE_ONE}", path)
    # HTCondor offers the first token that fits a daemon's key, even an expired one. So the longest-lived go first.
    lines.sort(key=lambda line: line.expires, reverse=True)
    last_expiry_by_key = {line.key: line.expires for line in reversed(lines)}
    expires = max(0, min(last_expiry_by_key.values()))
    return Token(path, "".join(f"{line.text}\n" for line in lines), expires if expires < LAST_MOMENT else None)


def _read_line(text: str) -> _Line:
    if not (match := _JWT.fullmatch(text)):
        raise ValueError
    header, claims = _decoded(match[1]), _decoded(match[2])
    if math.isnan(expires := float(claims.get("exp", math.inf))):
        raise ValueError
    return _Line(text, (str(claims.get("iss")), str(header.get("kid"))), expires)


def _decoded(part: str) -> Any:
    return json.loads(base64.urlsafe_b64decode(part + "=="))


def make_token_folder() -> tempfile.TemporaryDirectory[str]:
    """A token directory for HTCondor, good in any process that has called `hold`.

    HTCondor wants a private file of our own, which a mounted secret is not. So the folder has only a link to a file in
    memory, and no copy of the secret reaches a disk. The folder is in memory too where it can be, for disks fill up.
    """
    try:
        folder = tempfile.TemporaryDirectory(prefix="htcondor-exporter-", dir="/dev/shm")
    except OSError:
        folder = tempfile.TemporaryDirectory(prefix="htcondor-exporter-")
    Path(folder.name, "token").symlink_to(f"/proc/self/fd/{_DESCRIPTOR}")
    return folder


def hold(token: Token) -> None:
    with os.fdopen(os.memfd_create("token"), "w") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(token.text)
        os.dup2(file.fileno(), _DESCRIPTOR)
