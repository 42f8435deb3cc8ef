"""An alert, as a signal declares it: all that its findings, its rule, its tile and its row in the docs need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding, Severity, Subject, Unit
from htcondor_exporter.model.history import UselessCause
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.model.wording import Facts

Dashboard = Literal["htcondor-wall", "htcondor-health", "htcondor-machine", "htcondor-daemons"]

GRADED: tuple[Severity, ...] = ("critical", "warning")
MINUTE = 60
ANY_WARNING = "*"  # in `replaces`, it stands for every warning


@dataclass(frozen=True, eq=False, kw_only=True)
class Alert:
    """Calling it makes a finding."""

    name: str
    summary: str  # the fixed annotation
    tile: str  # a few words, for the wall
    when: str  # the condition, for the docs; a threshold's key in backticks gets its default there
    rank: int  # 90 and up: we cannot see the pool; from 75: the whole pool; from 40: one machine; below: a daemon
    subject: tuple[str, ...] = ()  # the labels that tell one of its alerts from another
    severities: tuple[Severity, ...] = ("warning",)  # a finding has the last, unless it names another
    unit: Unit = "number"
    dashboard: Dashboard = "htcondor-health"
    diagnosed: bool = False  # its findings have a cause
    useless_as: UselessCause | None = None  # its machine can run no job, and counts as lost under this cause
    wait: float = 0  # for how long it must be found before it alerts
    waits_when_critical: bool = True  # False where it turns critical only after it has lasted
    linger: float = 5 * MINUTE  # for how long it goes on alerting after it was last found

    # A finding that is no longer found stays as last seen while what it rests on cannot be seen:
    needs_pool: bool = True  # the collectors' view, and the status of its machine
    rests_on: tuple[str, ...] = ()  # these kinds of source, of the daemons that showed it
    needs_queries: tuple[LesserQuery, ...] = ()  # these parts of a collector's or a schedd's answer
    is_hidden: Callable[[Pool, Config, Finding], bool] = lambda pool, config, finding: False  # any other test

    # A finding is sent instead of these alerts where they are about its `machines` or its subject. A finding that has
    # neither is about the pool, and replaces them everywhere.
    replaces: tuple[str, ...] = ()
    replaces_when_critical: tuple[str, ...] = ()

    def __call__(
        self,
        figure: float,
        facts: Facts,
        *,
        severity: Severity | None = None,
        machines: Sequence[str] = (),
        shown_by: Sequence[str] = (),
        unconfirmed: bool = False,
        pending: bool = False,
        cause: Cause | None = None,
        alive: bool | None = None,
        **subject: Unpack[Subject],
    ) -> Finding:
        return Finding(
            alert=self.name,
            severity=severity or self.severities[-1],
            figure=round(max(0.0, figure), 3),
            unit=self.unit,
            facts=facts,
            machines=tuple(machines),
            shown_by=tuple(shown_by),
            unconfirmed=unconfirmed,
            pending=pending,
            cause=cause,
            alive=alive,
            **subject,
        )


def on(pool: Pool, machine: str) -> Subject:
    """The subject of a finding or a note about one machine."""
    return {"machine": machine, "machine_group": pool.group_of(machine)}
