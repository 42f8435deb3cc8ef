"""A pool's slots, each as it is and as if it were empty, and how a job fares with them clause by clause."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import PoolAds
from htcondor_exporter.matching.clauses import Clause, clauses_of
from htcondor_exporter.matching.closure import (
    SWITCHED_OFF,
    Closure,
    closure_of,
    closure_with_exceptions,
    emptied,
    is_broken,
    is_draining,
    is_withdrawn,
)
from htcondor_exporter.matching.consumption import governed_resources, job_under_policies, slot_with_policy
from htcondor_exporter.matching.doubts import Doubts
from htcondor_exporter.matching.table import Inputs, Table, in_any, rows_in, set_of
from htcondor_exporter.matching.texts import Texts, number_of, reach, references, source_of, string_of, value_in

_REFUSED_CLAIMS = 3  # recent claim requests, beyond the claims that a machine holds, that count as refusing


class Check(NamedTuple):
    """One clause, tried on every slot. A slot passes if it does not have the clause, or if the result is in doubt."""

    clause: str
    side: Literal["job", "size", "slot"]  # "size" is a slot's test that the job's request fits
    inputs: Inputs
    holders: int  # the slots to which the clause applies
    empty: int  # the slots that would pass if they were empty
    now: int  # the slots that pass as they are
    doubtful: int = 0  # the slots on which it reaches a part that only the negotiator can evaluate


class Fit(NamedTuple):
    """How one job fares with all slots."""

    checks: list[Check]
    wanted: int  # the slots that the job would take
    empty: int  # the slots that would take the job if they were empty
    now: int  # those that have room for it


class PoolSlots:
    """Each set of slots is an int, as in `table`."""

    def __init__(self, ads: PoolAds, config: Config) -> None:
        self.now, self.ads, self._config = ads.now, ads.slots, config
        self.emptied = [emptied(slot) for slot in self.ads]
        self.machines = [string_of(slot, "machine").lower().rstrip(".") for slot in self.ads]
        self.all = (1 << len(self.ads)) - 1
        self._governed = sorted(governed_resources(self.ads))
        table_rows = [slot_with_policy(slot, self._governed) for slot in (*self.emptied, *self.ads)]
        self.table = Table(table_rows, ads.now, ads.unread)
        self._doubts = Doubts(self.table, table_rows)

        stale = ads.now - config.thresholds.ad_stale
        self.away = self.where(
            lambda ad: ad.get("offline") == "true" or number_of(ad, "lastheardfrom", ads.now) < stale
        )
        self.draining = self.where(is_draining)
        self.broken = self.where(is_broken)
        unclaimed = self.where(lambda ad: string_of(ad, "state") in ("Unclaimed", "Backfill", "Owner"))
        self.with_room = unclaimed & ~self.away & ~self.draining & self.where(lambda ad: number_of(ad, "cpus", 1) > 0)
        self.free = self.with_room & ~self.where(is_withdrawn)

        self._clauses = _holders_of_clauses(self.emptied)
        self._holders = defaultdict[str, int](int)
        for (text, _), rows in self._clauses.items():
            self._holders[text] |= rows
        self.machine_count = functools.lru_cache(maxsize=4096)(self._count_machines)
        self.on_machines_of = functools.lru_cache(maxsize=256)(self._on_machines_of)
        self.dedicated_to = functools.cache(self._find_dedicated)
        self._job_attributes = ads.attributes_of_jobs()

    def where(self, test: Callable[[Texts], bool]) -> int:
        return set_of(row for row, slot in enumerate(self.ads) if test(slot))

    def on_machines_mostly_in(self, slots: int) -> int:
        """Those of the slots that together have more than half of their machine's CPUs."""
        surplus = defaultdict[str, float](float)
        for row, slot in enumerate(self.emptied if slots else ()):
            cpus = 0 if slot.get("backfillslot") == "true" else max(1, number_of(slot, "cpus"))
            surplus[self.machines[row]] += cpus if slots >> row & 1 else -cpus
        return set_of(row for row in rows_in(slots) if surplus[self.machines[row]] > 0)

    def check(self, job: Texts) -> list[Check]:
        job = job_under_policies(job, self._governed)
        of_job = [self._check(clause, job, self.all, of_slot=False) for clause in clauses_of(job)]
        of_slots = [
            self._check(Clause(text, "size" if is_size else ""), job, rows, of_slot=True)
            for (text, is_size), rows in self._clauses.items()
        ]
        return of_job + of_slots

    @functools.cached_property
    def closures(self) -> dict[int, Closure]:
        """By row, the slots that refuse every job, and why."""
        closures = {}
        for row in rows_in(self._failing_without_a_job | self.draining | self.broken):
            if closure := closure_of(self.ads[row], self.now):
                closures[row] = SWITCHED_OFF if self._is_switched_off(row) else closure
        return closures

    @functools.cached_property
    def faulty(self) -> int:
        return set_of(row for row, closure in self.closures.items() if closure.is_fault)

    @functools.cached_property
    def out_of_order(self) -> int:
        """Faulty slots that are most of their machine. One closed slot beside open ones is the site's choice."""
        return self.on_machines_mostly_in(self.faulty)

    @functools.cached_property
    def suspect_closures(self) -> dict[int, Closure]:
        """The faults, and what may be a fault or a reservation. It is a reservation if some job sets its attribute."""
        suspect = {row: closure for row, closure in self.closures.items() if closure.kind == "undefined"}
        by_policy: dict[str, Closure | None] = {}
        for row in rows_in(self.all & ~set_of(self.closures)):
            policy = source_of(self.emptied[row], reach("START", self.emptied[row])[0])
            if policy not in by_policy:
                by_policy[policy] = closure_with_exceptions(self.ads[row], self.now) if "||" in policy else None
            if (closure := by_policy[policy]) and not self._is_switched_off(row):
                suspect[row] = closure
        unreserved = {
            row: closure
            for row, closure in suspect.items()
            if self._job_attributes.isdisjoint(map(str.lower, closure.missing))
        }
        return unreserved | {row: self.closures[row] for row in rows_in(self.faulty)}

    @functools.cached_property
    def lacking(self) -> dict[str, int]:
        """Slots that refuse every job for want of a resource, by its name."""
        return {
            name: set_of(row for row in self.closures if number_of(self.emptied[row], name, 1) <= 0)
            for name in ("cpus", "memory", "disk")
        }

    @functools.cached_property
    def claims(self) -> Counter[str]:
        """How many claims each machine holds."""
        claims = Counter[str]()
        for machine, slot in zip(self.machines, self.ads, strict=True):
            held = string_of(slot, "state") in ("Claimed", "Matched", "Preempting")
            claims[machine] += int(number_of(slot, "numdynamicslots")) + held
        return claims

    @functools.cached_property
    def refusing_claims(self) -> int:
        """Slots that are claimed again and again, and never start a job. Their counters are the whole startd's."""
        return set_of(
            row
            for row, slot in enumerate(self.ads)
            if number_of(slot, "recentclaimrequests") >= _REFUSED_CLAIMS + self.claims[self.machines[row]]
            and number_of(slot, "recentjobstarts", 1) + number_of(slot, "recentactivationrequests") == 0
        )

    @functools.cached_property
    def refusing_carved(self) -> int:
        """Partitionable slots that have lately carved a dynamic slot which then did not match its job."""
        return self.where(lambda ad: number_of(ad, "recentnewdslotnotmatch") > 0)

    @functools.cached_property
    def come_and_go(self) -> bool:
        """Whether the pool has glideins or the like, so that a machine that fits a job may yet appear."""
        is_configured = self._config.expressions.ephemeral or any(group.ephemeral for group in self._config.groups)
        return bool(is_configured) or any(
            slot.get("is_glidein") == "true" or "glidein_site" in slot or "glidein_" in slot.get("name", "")
            for slot in self.ads
        )

    @functools.cached_property
    def has_starts(self) -> bool:
        return any(number_of(slot, "recentjobstarts", 1) for slot in self.ads)

    @functools.cached_property
    def _failing_without_a_job(self) -> int:
        """Slots that fail a clause which needs no job: the only ones that might refuse every job."""
        checks = (check for check in self.check({"requirements": "true"}) if check.side != "job")
        unaimed = (check for check in checks if all(found.scope != "target" for found in references(check.clause)))
        return in_any(self.all & ~check.empty for check in unaimed)

    def _is_switched_off(self, row: int) -> bool:
        switch = self._config.expressions.out_of_service
        return bool(switch) and value_in(str(switch), self.ads[row], self.now) is True

    def _check(self, clause: Clause, job: Texts, holders: int, *, of_slot: bool) -> Check:
        inputs = self.table.inputs(clause.text, job, of_slot=of_slot)
        is_size = clause.origin == "size" and any(name.startswith("request") for name in inputs.of_job)
        side: Literal["job", "size", "slot"] = "job" if not of_slot else "size" if is_size else "slot"
        among, count = self._holders[clause.text] if of_slot else self.all, len(self.ads)
        # The table has each slot twice: first as if empty, and then, `count` rows further on, as it is.
        among |= (among & self.free) << count
        doubtful = self._doubts.of(clause.text, job, among, of_slot=of_slot) if inputs.opaque else 0
        passed = doubtful | self.table.passing(clause.text, job, inputs, among & ~doubtful, of_slot=of_slot)
        others = self.all & ~holders
        empty, now = passed & self.all | others, passed >> count | others
        return Check(clause.text, side, inputs, holders, empty, now, (doubtful | doubtful >> count) & holders)

    def _find_dedicated(self, scheduler: str) -> int:
        return self.where(lambda ad: string_of(ad, "dedicatedscheduler").lower() == scheduler.lower())

    def _on_machines_of(self, slots: int) -> int:
        machines = {self.machines[row] for row in rows_in(slots)}
        return set_of(row for row, machine in enumerate(self.machines) if machine in machines)

    def _count_machines(self, slots: int) -> int:
        return len({self.machines[row] for row in rows_in(slots)})


def _holders_of_clauses(slots: Sequence[Texts]) -> dict[tuple[str, bool], int]:
    """The slots that have each clause, by its text and whether it is a part of WithinResourceLimits."""
    holders = defaultdict(list)
    for row, slot in enumerate(slots):
        requirements = "negotiatorrequirements" if "negotiatorrequirements" in slot else "requirements"
        for clause in clauses_of(slot, requirements):
            # A literal START stands for itself, or it would share the doubts about every other slot's START.
            text = slot.get("start", clause.text) if clause.text.lower() == "start" else clause.text
            holders[text, clause.origin == "withinresourcelimits"].append(row)
    return {key: set_of(rows) for key, rows in holders.items()}
