"""The way to HTCondor's daemons: the bindings' set-up, queries, and finding out why one failed."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import htcondor2

from htcondor_exporter import clock
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.cedar import Knock, knock
from htcondor_exporter.sources.question import Denied, Question, SourceError
from htcondor_exporter.sources.sinful import parse_sinful
from htcondor_exporter.sources.token import Token, hold

_DEFAULT_PORT = 9618
_KNOCK_SECONDS = 20
_SHORTEST_TIMEOUT = 19  # a query that fails after this many seconds has met one of the bindings' timeouts

_KNOCKS = {
    Knock.REFUSED: "connection refused at {}: the daemon is not running, or is on another port",
    Knock.HUNG_UP: "connection refused behind the shared port at {}: the daemon is not running",
    Knock.SILENT: "timed out: {} accepts connections but does not answer; the daemon is hung or overloaded",
    Knock.UNREACHABLE: "timed out: {} cannot be reached; check that the host is up, and any firewall on the way",
    Knock.NO_SUCH_HOST: "the name in {} does not resolve; check its spelling, and DNS",
}
_BROKEN_OFF = "the daemon let us in, but broke off the query; it may be overloaded, restarting, or too old for it"

_token: Token | None = None  # global, because HTCondor's settings apply to the whole process too


def use_token(token: Token, folder: Path) -> None:
    global _token
    _token = token
    hold(token)
    htcondor2.param["SEC_TOKEN_DIRECTORY"] = str(folder)


def configured_collectors() -> str:
    """COLLECTOR_HOST from this host's HTCondor configuration, if it has one."""
    return str(htcondor2.param.get("COLLECTOR_HOST") or "")


def collector_address(host: str) -> str:
    endpoint, mark, parameters = host.partition("?")
    port = "" if endpoint.rpartition("]")[2].count(":") else f":{htcondor2.param.get('COLLECTOR_PORT', _DEFAULT_PORT)}"
    return f"<{endpoint}{port}{mark}{parameters}>"


def query(daemon: str, ad_type: htcondor2.AdType, constraint: str, attributes: Sequence[str]) -> list[Ad]:
    """Ask one collector. Given several, the bindings would pick one at random."""
    return [Ad(ad) for ad in htcondor2.Collector(daemon).query(ad_type, constraint, list(attributes))]


@contextlib.contextmanager
def explained(address: str, question: Question) -> Iterator[None]:
    """The bindings give one message for refused, timed out and denied; this raises a SourceError that says which."""
    if question.failed_before:  # knock first: a query would only hang until we are killed, with nothing learned
        _knock(address, question)
    started = clock.now()
    try:
        yield
    except htcondor2.HTCondorException as error:
        slow = clock.now() - started >= _SHORTEST_TIMEOUT
        replied = _knock(address, question)
        if slow:
            raise SourceError("timed out in the middle of a query; the daemon is overloaded") from None
        if not replied:
            raise SourceError(f"the query failed: {error}") from None
        if _may_read(address):
            raise SourceError(_BROKEN_OFF) from None
        raise Denied(f"denied: {_why_denied()}") from None


def _knock(address: str, question: Question) -> bool:
    """Whether the daemon is known to be alive. Raises if it is known not to be."""
    parsed = parse_sinful(address)
    if not parsed or parsed.brokered or parsed.private_network:
        return False
    result = asyncio.run(knock(parsed, min(_KNOCK_SECONDS, 0.8 * (question.deadline - clock.now()))))
    if result in _KNOCKS:
        raise SourceError(_KNOCKS[result].format(address.strip("<>").partition("?")[0]))
    return result is Knock.REPLIED


def _may_read(address: str) -> bool:
    try:
        return htcondor2.ping(address, "READ").get("AuthorizationSucceeded") is True
    except htcondor2.HTCondorException:
        return False


def _why_denied() -> str:
    if _token is None:
        return (
            "the daemon is up, and does not let us read. If the pool requires IDTOKENS, the token is missing:"
            " give a READ token as --token.file, or use sudo if only the service may read its token."
            " Otherwise check ALLOW_READ"
        )
    refused = f"the daemon refuses the token in {_token.path}; is it this pool's, and its identity in ALLOW_READ?"
    return _token.trouble() or refused
