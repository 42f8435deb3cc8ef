"""The IDTOKEN that opens a secured pool."""

import base64
import contextlib
import json
import os
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from htcondor_exporter.errors import InputError
from htcondor_exporter.text import MEGABYTE, read_text

_JWT = re.compile(r"[\w-]+\.([\w-]+)\.[\w-]+", re.ASCII)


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


def lay_out(token: Token, folder: Path) -> Path:
    """A folder that HTCondor takes as this process's token directory.

    HTCondor wants a private file of our own, which a mounted secret is not. So the folder holds only a link to a file
    in memory, and no copy of the secret reaches a disk.
    """
    descriptor = os.memfd_create("token")
    os.fchmod(descriptor, 0o600)
    os.write(descriptor, token.text.encode())
    own = folder / str(descriptor)
    own.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (own / "token").symlink_to(f"/proc/self/fd/{descriptor}")
    return own
