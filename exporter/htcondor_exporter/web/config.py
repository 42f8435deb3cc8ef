"""`--web.config.file`, in the format of the Prometheus exporter-toolkit."""

import logging
import re
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from htcondor_exporter import strict_yaml
from htcondor_exporter.errors import InputError
from htcondor_exporter.strict_yaml import Settings
from htcondor_exporter.text import printable
from htcondor_exporter.web.tls import TLSSettings

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_DATE_CHECK_SECONDS = 600
_BCRYPT_HASH = re.compile(r"\$2[abxy]\$(0[4-9]|[12][0-9]|3[01])\$[./A-Za-z0-9]{21}[.Oeu][./A-Za-z0-9]{31}")
_NOT_IMPLEMENTED = re.compile(
    r"unknown key `(cert|key|client_ca|cipher_suites|curve_preferences|prefer_server_cipher_suites|rate_limit)`.*"
)
_SETTABLE_HEADERS = (
    "Content-Security-Policy",
    "Strict-Transport-Security",
    "X-Content-Type-Options",
    "X-Frame-Options",
    "X-XSS-Protection",
)

Stamp = tuple[int, int, int] | None  # a file's inode, size and time of change; None if it is not there


class _HTTPSettings(Settings, frozen=True):
    http2: bool = False
    headers: dict[str, str | int] = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        if self.http2:
            raise ValueError("`http2` is not implemented here; set it to false or remove it")
        for name, value in self.headers.items():
            if name.lower() not in map(str.lower, _SETTABLE_HEADERS):
                raise ValueError(f"the header {name!r} cannot be set; these can: {', '.join(_SETTABLE_HEADERS)}")
            if not re.fullmatch("[ -~]*", str(value).strip()):
                raise ValueError(f"the header {name!r} must be one line of ASCII")


class _WebSettings(Settings, frozen=True):
    tls_server_config: TLSSettings | None = None
    http_server_config: _HTTPSettings = _HTTPSettings()
    basic_auth_users: dict[str, str | None] | None = None

    def __post_init__(self) -> None:
        if self.basic_auth_users == {}:  # an empty list must not turn authentication off
            raise ValueError("`basic_auth_users` has no user with a password hash; add one or remove the key")
        for user, hashed in (self.basic_auth_users or {}).items():
            if ":" in user:
                raise ValueError(f"basic_auth_users: the name {user!r} cannot hold a colon")
            if not _BCRYPT_HASH.fullmatch(hashed or ""):
                raise ValueError(f"basic_auth_users: {user!r} needs a bcrypt hash; make one with `htpasswd -nBC 10 ''`")


@dataclass(frozen=True)
class WebConfig:
    tls: TLSSettings | None = None
    ssl_context: ssl.SSLContext | None = None
    users: dict[str, str] = field(default_factory=dict, repr=False)
    headers: dict[str, str] = field(default_factory=dict)
    stamps: dict[Path, Stamp] = field(default_factory=dict)  # taken before each file was read, to notice changes


def load_web_config(path: Path) -> WebConfig:
    stamps = {path: _stamp(path)}
    try:
        settings = strict_yaml.load(path, _WebSettings)
    except InputError as error:
        raise InputError(_NOT_IMPLEMENTED.sub(r"the key `\1` is not implemented here; remove it", str(error))) from None
    tls = settings.tls_server_config
    stamps |= {file: _stamp(file) for file in (tls.files if tls else ())}
    return WebConfig(
        tls=tls,
        ssl_context=tls.context() if tls else None,
        users={user: hashed or "" for user, hashed in (settings.basic_auth_users or {}).items()},
        headers={name: str(value).strip() for name, value in settings.http_server_config.headers.items()},
        stamps=stamps,
    )


class WatchedWebConfig:
    """The last good web config, read again whenever one of its files has changed."""

    def __init__(self, path: Path | None, on_change: Callable[[bool], None]) -> None:
        """`on_change` is called with True when the file becomes invalid, and with False when it is valid again."""
        self._path, self._on_change = path, on_change
        self._config = load_web_config(path) if path else WebConfig()
        self.problem = ""
        self._retry_at = self._check_dates_at = 0.0

    def current(self) -> WebConfig:
        changed = any(_stamp(file) != stamp for file, stamp in self._config.stamps.items())
        if self._path and (changed or self.problem) and time.monotonic() >= self._retry_at:
            was_rejected = bool(self.problem)
            self._read_again(self._path)
            if bool(self.problem) != was_rejected:
                self._on_change(not was_rejected)
        if self._config.tls and self._config.ssl_context and time.monotonic() >= self._check_dates_at:
            self._check_dates_at = time.monotonic() + _DATE_CHECK_SECONDS
            if trouble := self._config.tls.date_trouble(self._config.ssl_context):
                log.error("%s: %s, so clients will refuse it", self._config.tls.cert_file, trouble)
        return self._config

    def _read_again(self, path: Path) -> None:
        try:
            config = load_web_config(path)
            # A half-written file can be valid and lack a section. That must not leave the server unprotected.
            if lost := _protections(self._config) - _protections(config):
                raise InputError(f"turning off {' and '.join(sorted(lost))} takes a restart", path)
        except InputError as error:
            if str(error) != self.problem:
                log.error("Keeping the previous web config: %s", printable(str(error)))
            self.problem, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
        else:
            log.info("Read the web config %s again", path)
            self._config, self.problem, self._check_dates_at = config, "", 0.0


def _protections(config: WebConfig) -> set[str]:
    in_force = {
        "TLS": config.tls,
        "basic authentication": config.users,
        "client certificates": config.ssl_context and config.ssl_context.verify_mode == ssl.CERT_REQUIRED,
        "client_allowed_sans": config.tls and config.tls.client_allowed_sans,
    }
    return {name for name, on in in_force.items() if on}


def _stamp(file: Path) -> Stamp:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
