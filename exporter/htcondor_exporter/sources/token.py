"""The IDTOKEN that opens a secured pool."""

import base64
import json
import os
import re
import tempfile
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from htcondor_exporter.errors import InputError
from htcondor_exporter.text import MEGABYTE, read_text

_JWT = re.compile(r"[\w-]+\.([\w-]+)\.[\w-]+", re.ASCII)
_DESCRIPTOR = 99  # free in a new worker


@dataclass(frozen=True)
class Token:
    path: Path
    text: str = field(repr=False)
    expires: float | None  # the last of them, if the file holds several

    def trouble(self) -> str | None:
        if self.expires is None or self.expires > time.time():
            return None
        moment = datetime.fromtimestamp(max(0, self.expires), UTC)
        return f"the token in {self.path} expired on {moment:%Y-%m-%d %H:%M} UTC; replace it, and it is picked up"


def read_token(path: Path) -> Token:
    """No error quotes the file."""
    tokens, expiries = [], []
    for number, line in enumerate(map(str.strip, read_text(path, MEGABYTE).split("\n")), start=1):
        if line and not line.startswith("#"):
            try:
                payload = _JWT.fullmatch(line)[1]  # type: ignore[index]
                expiries.append(float(json.loads(base64.urlsafe_b64decode(payload + "==")).get("exp", "inf")))
            except (TypeError, ValueError, AttributeError, OverflowError, RecursionError):
                raise InputError(
                    "not an IDTOKEN; make one with condor_token_create -authz READ", path, number
                ) from None
            tokens.append(line)
    if not tokens:
        raise InputError("holds no token; make one with condor_token_create -authz READ", path)
    return Token(path, "\n".join(tokens) + "\n", max(expiries) if max(expiries) < 2**33 else None)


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
