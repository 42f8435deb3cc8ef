"""Polling a real pool twice for `check`, with probes in between. Nothing is written to disk."""

import contextlib
import time
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.amounts import count
from htcondor_exporter.bugs import Bug
from htcondor_exporter.commands.check.assumptions import as_one_visit, asking_in_full
from htcondor_exporter.commands.check.past import between_looks, first_memory, read_roster, with_remembered_inventories
from htcondor_exporter.config import Config
from htcondor_exporter.findings import judge
from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.hostnames import match_names
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.render.report import CheckedPool
from htcondor_exporter.runtime.demo_poller import DemoPoller
from htcondor_exporter.runtime.poller import Batch, Poller
from htcondor_exporter.sources.kinds import INVENTORY, PROBES
from htcondor_exporter.sources.preflight import check_files, with_pool
from htcondor_exporter.state.confirm import CONFIRMING_SECONDS
from htcondor_exporter.state.resting import resting_machines

Progress = Callable[[str], None]

_PAUSE_SECONDS = 1  # between the looks, where there is no mismatch to confirm


def look_at_demo(config: Config) -> CheckedPool:
    poller = DemoPoller(config)
    bugs: list[Bug] = []
    memory = poller.play_until_now(bugs)
    basis = "This is the demo pool: every machine, job and fault is simulated."
    return CheckedPool(memory.pool, poller.config, [], basis, bugs)


def look_at_pool(config: Config, probe_seconds: float, progress: Progress, machine: str | None = None) -> CheckedPool:
    """Given a `machine`, the probes and the second look are left out unless that machine is in doubt."""
    with contextlib.closing(Poller()) as poller:
        return _Visit(poller, with_pool(config), probe_seconds, progress, machine).run()


class _Visit:
    def __init__(
        self, poller: Poller, config: Config, probe_seconds: float, progress: Progress, machine: str | None
    ) -> None:
        self._poller, self._progress, self._probe_seconds = poller, progress, probe_seconds
        self._machine = machine
        self._asking = asking_in_full(config)
        self._bugs: list[Bug] = []
        roster, self._gaps = read_roster(config)
        check_files(config, may_be_empty=roster.inventories)
        roster, self._judging, self._basis = with_remembered_inventories(roster, self._asking)
        self._memory = first_memory(roster, config, clock.now())
        self._stored = roster
        self._probed: set[str] = set()
        self._probing_since: float | None = None

    def run(self) -> CheckedPool:
        self._progress(f"Asking {', '.join(self._asking.collectors)} and the schedds")
        for batch, ended in self._poller.poll(self._memory, self._asking):
            self._take(batch)
            if not ended:
                self._start_probes()  # while a hung source is still being waited for
                self._progress("Waiting for a source that is slow to answer")
        first_look = clock.now()
        self._poller.analyse(self._memory, self._asking)
        self._finish()
        while self._start_probes():
            if not self._finish():
                break

        if self._needs_a_closer_look() and any(source.up for source in self._memory.pool.sources.values()):
            self._progress("Looking again")
            pause = CONFIRMING_SECONDS if self._memory.first_seen else _PAUSE_SECONDS
            time.sleep(max(0, first_look + pause - clock.now()))
            self._memory = between_looks(self._memory, clock.now())
            for batch, _ in self._poller.poll(self._memory, self._asking):  # it waits for no source that has failed
                self._take(batch)
        pool = replace(as_one_visit(self._memory, self._stored), clock_step=clock.step())
        notes = [Gap(f"{name}: {note}") for name, read in pool.answers(INVENTORY).items() for note in read.notes]
        gaps = [*self._gaps, *notes, *self._unprobed(), *_no_negotiator(pool, self._asking)]
        return CheckedPool(pool, self._judging, gaps, self._basis, self._bugs)

    def _needs_a_closer_look(self) -> bool:
        if self._machine is None:
            return True
        pool, tracked = self._memory.pool, self._memory.tracked
        in_doubt = {name for name, machine in pool.machines.items() if machine.suspect}
        in_doubt.update(finding.machine for finding in tracked.findings if finding.machine)
        # These make no finding until a second look confirms them.
        in_doubt.update(mismatch.machine for mismatch in pool.claims.unadvertised)
        in_doubt.update(claim.machine for claim in pool.claims.stalled)
        in_doubt.update(machine.name for machine in resting_machines(pool))
        return bool(match_names([self._machine], in_doubt)[0])

    def _take(self, batch: Batch, now: float | None = None) -> None:
        if batch:
            self._memory = judge(self._memory, batch, self._judging, now or clock.now(), bugs=self._bugs)
        self._probed.update(name for answer in batch if answer.source.kind == PROBES for name in answer.body or ())

    def _finish(self) -> bool:
        """Wait for the open questions, and say whether more machines were probed.

        The answers are judged at the time of the first poll, so that its own answers do not expire meanwhile.
        """
        probed = len(self._probed)
        self._take(self._poller.finish(), self._memory.pool.now)
        return len(self._probed) > probed

    def _start_probes(self) -> bool:
        """The first round always starts, and a later one only if it is sure to end in time."""
        targets = tuple(target for target in self._memory.pool.to_probe if target.machine not in self._probed)
        left = self._probe_seconds - (clock.now() - self._probing_since if self._probing_since else 0)
        if (
            not targets
            or not self._needs_a_closer_look()
            or (self._probing_since and left < self._asking.probes.timeout)
        ):
            return False
        self._probing_since = self._probing_since or clock.now()
        self._progress(f"Probing {count(len(targets), 'machine')}")
        self._poller.probe(targets, self._asking, left)
        return True

    def _unprobed(self) -> Iterator[Gap]:
        records = self._memory.roster.machines
        sick = [name for name, machine in self._memory.pool.machines.items() if machine.cause and machine.suspect]
        if left := sum(name not in self._probed and not records[name].probed for name in sick):
            how = "raise --probe.time" if self._asking.probes.enabled else "probes are off"
            yield Gap(f"no probe looked for the cause on {left:,} of {count(len(sick), 'sick machine')}: {how}")


def _no_negotiator(pool: Pool, config: Config) -> Iterator[Gap]:
    if (
        pool.visible
        and config.overview.daemons
        and not pool.negotiators
        and not pool.only_routes
        and not pool.failing(LesserQuery.NEGOTIATOR_ADS)
    ):
        yield Gap("no negotiator is advertised; if the pool should have one, it is gone")
