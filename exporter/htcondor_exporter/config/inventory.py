"""Where a list of machines comes from: an inventory, or the liveness source."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import msgspec

from htcondor_exporter.durations import Duration
from htcondor_exporter.strict_yaml import Settings
from htcondor_exporter.text import printable

InventoryFormat = Literal["auto", "hosts", "csv", "ini", "yaml", "json"]

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


class InventorySettings(Settings, frozen=True):
    source: str  # a file or a URL; with `query`, the base URL of a Prometheus
    format: InventoryFormat = "auto"
    query: str | None = None
    label: str | None = None  # the label, column or variable that holds the machine's name
    group_label: str | None = None  # the one that holds its group
    group: str | None = None  # for machines that the source gives no group
    groups: tuple[str, ...] = ()  # take only the machines of these groups
    max_drop: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5  # a list that drops a larger share is held back
    timeout: Duration = Duration(30)
    refresh: Duration = Duration(300)
    ca_file: Path | None = None
    token_file: Path | None = None

    def __post_init__(self) -> None:
        if not self.source.strip() or self.source == "-" or "\0" in self.source:
            raise ValueError("`source` must name a file or a URL")
        if self.is_url:
            _check_url(self.source)
        else:
            for key in ("query", "ca_file", "token_file"):
                if getattr(self, key) is not None:
                    raise ValueError(f"`{key}` needs a `source` that starts with http:// or https://")
        if self.query is not None and not self.query.strip():
            raise ValueError("`query` is empty")
        if self.timeout <= 0:
            raise ValueError("`timeout` must be above zero")

    @property
    def is_url(self) -> bool:
        return bool(_SCHEME.match(self.source))

    @property
    def name(self) -> str:
        """For labels and logs: tells sources apart, and holds no password or query string."""
        parts = [_without_secrets(self.source) if self.is_url else self.source]
        if self.query:
            parts += self.query.split()
        if self.groups:
            parts.append(f"({', '.join(self.groups)})")
        return printable(" ".join(parts))

    def relative_to(self, folder: Path) -> Self:
        """The same settings, with a file's path taken from `folder`."""
        if self.is_url:
            return self
        return msgspec.structs.replace(self, source=str(folder / Path(self.source).expanduser()))


def _check_url(url: str) -> None:
    """The messages leave the URL out, since it may hold a password."""
    try:
        parts = urlsplit(url)
        valid = bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("`source` is not a valid URL; special characters in a password must be percent-encoded")
    if parts.scheme not in ("http", "https"):
        raise ValueError("`source` must be a file, or a URL that starts with http:// or https://")


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    digest = f"?{hashlib.sha256(ascii(parts.query).encode()).hexdigest()[:6]}" if parts.query else ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}{digest}"
