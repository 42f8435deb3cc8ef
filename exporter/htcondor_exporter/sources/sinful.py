"""HTCondor's daemon addresses ("sinful strings"): `<10.0.0.7:9618?addrs=10.0.0.7-9618+[fd00--7]-9618&sock=name>`."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

_SINFUL = re.compile(r"<(?P<primary>[^?<>]*)(?:\?(?P<parameters>[^<>]*))?>")
_ENDPOINT = re.compile(r"(?:\[(?P<ipv6>[0-9A-Fa-f:.-]+)\]|(?P<host>[\w.-]+))[:-](?P<port>[0-9]{1,5})", re.ASCII)
_SOCKET_NAME = re.compile(r"[\w.-]{1,200}", re.ASCII)


@dataclass(frozen=True)
class Address:
    endpoints: tuple[tuple[str, int], ...]
    socket_name: str | None = None  # The daemon's name behind shared port.
    brokered: bool = False  # Behind CCB: it takes no connections from outside.
    private_network: bool = False  # It has a PrivNet, so this address may not be reachable from here.


def parse_sinful(text: str | None) -> Address | None:
    """The address, or None if the text is not one."""
    sinful = _SINFUL.fullmatch((text or "").strip())
    if not sinful:
        return None
    pairs = (pair.partition("=") for pair in re.split("[&;]", sinful["parameters"] or ""))
    parameters = {key: unquote(value) for key, _, value in pairs}
    listed = [sinful["primary"], *parameters.get("addrs", "").split("+")]
    endpoints = tuple(dict.fromkeys(filter(None, map(_endpoint, listed))))
    socket_name = parameters.get("sock")
    if not endpoints or (socket_name is not None and not _SOCKET_NAME.fullmatch(socket_name)):
        return None
    return Address(endpoints, socket_name, bool(parameters.get("CCBID")), bool(parameters.get("PrivNet")))


def _endpoint(text: str) -> tuple[str, int] | None:
    match = _ENDPOINT.fullmatch(text)
    if not match or not 0 < int(match["port"]) < 65536:
        return None
    # Within `addrs`, every colon is written as a hyphen.
    return match["host"] or match["ipv6"].replace("-", ":"), int(match["port"])
