"""Ask a startd directly whether it is alive.

This uses plain sockets, because the Python bindings block, and would need a process for each probe under way.

A startd can be alive and still be reported as REFUSED in three cases: it restarted on a new port, and no collector has
heard of that; a firewall rejects us as a closed port would; or it has been hung behind shared port for so long that its
queue of connections is full.
"""

import asyncio
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from htcondor_exporter.model.probes import ProbeResult, ProbeTarget
from htcondor_exporter.sources.cedar import Knock, knock
from htcondor_exporter.sources.sinful import Address, parse_sinful

CONDOR_PORT = 9618
_SHARED_PORT_ITSELF = "self"
# The socket names of a master and its daemons share a suffix, which changes only when the master restarts.
_DAEMON_SOCKET = re.compile(r"(?:master|startd)(?P<suffix>_[0-9]+_[0-9a-f]+)")
_LISTENING = (Knock.REPLIED, Knock.SILENT)
_ABOUT_THE_HOST = {
    Knock.REFUSED: ProbeResult.REFUSED,
    Knock.UNREACHABLE: ProbeResult.UNREACHABLE,
    Knock.NO_SUCH_HOST: ProbeResult.NO_SUCH_HOST,
}


def probe_all(targets: Sequence[ProbeTarget], *, timeout: float, concurrency: int) -> list[ProbeResult]:
    """One result for each target, in order, within `timeout` times ceil(targets / concurrency) seconds."""

    async def run() -> list[ProbeResult]:
        turn = asyncio.Semaphore(concurrency)

        async def in_turn(target: ProbeTarget) -> ProbeResult:
            async with turn:
                return await probe(
                    target.machine, target.address, master_address=target.master_address, timeout=timeout
                )

        return await asyncio.gather(*map(in_turn, targets))

    return asyncio.run(run())


async def probe(machine: str, address: str | None, *, master_address: str | None, timeout: float) -> ProbeResult:
    """Takes at most `timeout` seconds. A busy startd can be slow to reply, so allow 20, as a shadow does."""
    if not address and not master_address:
        return await _probe_without_address(machine, timeout)
    startd, master = parse_sinful(address), parse_sinful(master_address)
    if any(daemon and daemon.brokered for daemon in (startd, master)):
        return ProbeResult.UNKNOWN
    # The master may have restarted since the startd's last ad. Its address then gives that of the new startd.
    addresses = dict.fromkeys(filter(None, (startd, _sibling(master, "startd"))))
    results = await asyncio.gather(*(_probe_startd(candidate, master, timeout) for candidate in addresses))
    if results:
        return _most_telling(results)
    return _ABOUT_THE_HOST.get(await knock(master, timeout), ProbeResult.UNKNOWN) if master else ProbeResult.UNKNOWN


async def _probe_without_address(machine: str, timeout: float) -> ProbeResult:
    """A startd's socket name cannot be guessed, so here ANSWERS means only that HTCondor runs on the machine."""
    heard = await knock(Address(((machine, CONDOR_PORT),), _SHARED_PORT_ITSELF), timeout)
    return ProbeResult.ANSWERS if heard is Knock.REPLIED else _ABOUT_THE_HOST.get(heard, ProbeResult.UNKNOWN)


async def _probe_startd(startd: Address, master: Address | None, timeout: float) -> ProbeResult:
    """If the startd has not replied by half time, also knock at its master and at the shared port daemon.

    Their answers tell a fault of the startd from one of the host or the network.
    """

    async def ask(daemon: Address | None) -> Knock | None:
        return await knock(daemon, timeout / 2) if daemon else None

    knocking = asyncio.create_task(knock(startd, timeout))
    await asyncio.wait([knocking], timeout=timeout / 2)
    if knocking.done() and knocking.result() is Knock.REPLIED:
        return ProbeResult.ANSWERS

    own_master = _sibling(startd, "master")
    shared_port = replace(startd, socket_name=_SHARED_PORT_ITSELF) if startd.socket_name else None
    heard, of_master, of_shared_port = await asyncio.gather(knocking, ask(own_master or master), ask(shared_port))
    match heard:
        case Knock.REPLIED:
            return ProbeResult.ANSWERS
        # If the shared port daemon is silent too, the startd never got our request.
        case Knock.SILENT if of_shared_port is not Knock.SILENT:
            return ProbeResult.SILENT
        # The startd's socket is gone while its master's is still there, so the startd is down. Had both gone, they
        # might only have restarted under new socket names.
        case Knock.HUNG_UP if own_master and of_master in _LISTENING:
            return ProbeResult.REFUSED
        case Knock.UNREACHABLE if startd.private_network or of_master in (*_LISTENING, Knock.REFUSED):
            return ProbeResult.UNKNOWN  # The host may be up, with only the startd's port closed to us.
        case _:
            return _ABOUT_THE_HOST.get(heard, ProbeResult.UNKNOWN)


def _sibling(daemon: Address | None, kind: str) -> Address | None:
    """The address of another daemon of the same master. None unless it follows from a shared port socket name."""
    parts = daemon and _DAEMON_SOCKET.fullmatch(daemon.socket_name or "")
    return replace(daemon, socket_name=kind + parts["suffix"]) if daemon and parts else None


def _most_telling(results: Iterable[ProbeResult]) -> ProbeResult:
    order = (ProbeResult.ANSWERS, ProbeResult.SILENT, ProbeResult.REFUSED, ProbeResult.UNKNOWN)
    return min(results, key=lambda result: order.index(result) if result in order else len(order))
