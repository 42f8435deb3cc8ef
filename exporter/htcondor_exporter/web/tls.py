"""The `tls_server_config` section of the web config."""

import contextlib
import ipaddress
import ssl
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from htcondor_exporter.errors import InputError
from htcondor_exporter.strict_yaml import Settings

_VERSIONS = {"TLS12": ssl.TLSVersion.TLSv1_2, "TLS13": ssl.TLSVersion.TLSv1_3}
_DATE_TROUBLES = {9: "the certificate is not valid yet", 10: "the certificate has expired"}  # by OpenSSL's codes
_CLIENT_AUTH = {
    "NoClientCert": ssl.CERT_NONE,
    "VerifyClientCertIfGiven": ssl.CERT_OPTIONAL,
    "RequireAndVerifyClientCert": ssl.CERT_REQUIRED,
}


class TLSSettings(Settings, frozen=True):
    cert_file: Path
    key_file: Path
    client_auth_type: str = "NoClientCert"
    client_ca_file: Path | None = None
    client_allowed_sans: tuple[str, ...] | None = None
    min_version: str = "TLS12"
    max_version: str = "TLS13"

    def __post_init__(self) -> None:
        _require_one_of("client_auth_type", self.client_auth_type, _CLIENT_AUTH)
        _require_one_of("min_version", self.min_version, _VERSIONS)
        _require_one_of("max_version", self.max_version, _VERSIONS)
        if self.min_version > self.max_version:
            raise ValueError("`min_version` is above `max_version`")
        verify_mode = _CLIENT_AUTH[self.client_auth_type]
        if verify_mode != ssl.CERT_NONE and not self.client_ca_file:
            raise ValueError(f"`client_auth_type: {self.client_auth_type}` needs `client_ca_file`")
        if verify_mode == ssl.CERT_NONE and self.client_ca_file:
            raise ValueError("`client_ca_file` has no effect without `client_auth_type: RequireAndVerifyClientCert`")
        if verify_mode != ssl.CERT_REQUIRED and self.client_allowed_sans is not None:
            raise ValueError("`client_allowed_sans` needs `client_auth_type: RequireAndVerifyClientCert`")
        if self.client_allowed_sans == ():
            raise ValueError("`client_allowed_sans` is empty, which would let nobody in")

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.cert_file, self.key_file, self.client_ca_file) if file]

    def context(self) -> ssl.SSLContext:
        def refuse_passphrase() -> NoReturn:  # OpenSSL would ask for it on the terminal
            raise InputError("the key is protected by a passphrase; give one that is not", self.key_file)

        for file in self.files:
            _require_readable(file)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = _VERSIONS[self.min_version]
        context.maximum_version = _VERSIONS[self.max_version]
        context.verify_mode = _CLIENT_AUTH[self.client_auth_type]
        context.verify_flags |= (
            ssl.VERIFY_X509_PARTIAL_CHAIN
        )  # as in Go, an intermediate CA can be trusted without its root
        try:
            context.load_cert_chain(self.cert_file, self.key_file, refuse_passphrase)
        except OSError as error:
            reason = (getattr(error, "reason", None) or "both must be PEM files").lower().replace("_", " ")
            raise InputError(f"is not a certificate for the key {self.key_file}: {reason}", self.cert_file) from None
        if self.client_ca_file:
            try:
                context.load_verify_locations(self.client_ca_file)
            except OSError:
                raise InputError("holds no PEM certificate", self.client_ca_file) from None
        return context

    def date_trouble(self, server: ssl.SSLContext) -> str | None:
        """A sentence if the server's certificate has expired or is not valid yet, and otherwise None.

        Python checks a certificate's dates only in a handshake, so this makes one in memory.
        """
        client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        client.check_hostname = False
        client.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
        try:
            client.load_verify_locations(self.cert_file)
            server_end = server.wrap_bio(to_server, to_client, server_side=True)
            client_end = client.wrap_bio(to_client, to_server)
            for side in (client_end, server_end, client_end):
                with contextlib.suppress(ssl.SSLWantReadError):
                    side.do_handshake()
        except OSError as error:
            return _DATE_TROUBLES.get(getattr(error, "verify_code", 0))
        return None

    def allows(self, certificate: dict[str, Any] | None) -> bool:
        """Whether a client's verified certificate has one of the allowed names."""
        if self.client_allowed_sans is None:
            return True
        names = (certificate or {}).get("subjectAltName", ())
        offered = {_canonical(name) for _, name in names if isinstance(name, str)}
        return not offered.isdisjoint(map(_canonical, self.client_allowed_sans))


def _require_one_of(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"`{key}` cannot be {value!r} here; use {' or '.join(choices)}")


def _require_readable(file: Path) -> None:
    """OpenSSL does not say which file it could not open."""
    try:
        file.open("rb").close()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file) from None


def _canonical(name: str) -> str:
    try:
        return str(ipaddress.ip_address(name))
    except ValueError:
        return name
