"""Shadows that crash or are killed. Each takes its job's run with it, and the machine is not to blame."""

from collections.abc import Iterator, Sequence

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Run
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

DEATHS = Metric(
    "schedd_recent_shadow_deaths", "Shadows that died of a signal within recent_window; a lower bound.", ("schedd",)
)

OCCASIONS = Threshold(
    "shadow_deaths", 3, "Warn when shadows die on this many occasions within recent_window, a poll or more apart"
)

DYING = Alert(
    name="HTCondorShadowsDying",
    summary="The shadows of an HTCondor schedd crash or are killed.",
    tile="Shadows dying",
    when="Shadows, the processes that look after a schedd's running jobs, were killed or crashed on `shadow_deaths`"
    " occasions within `recent_window`",
    rank=75,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    needs_pool=False,
    rests_on=(SCHEDD, HISTORY),
    replaces=("HTCondorActivationFailures", "HTCondorJobsRestarting"),
)
DIED = Topic(
    name="shadows_died",
    when="A schedd's shadows died of a signal within `recent_window`, on fewer than `shadow_deaths` occasions",
    runbook=DYING.name,
)


class DeadShadows(Facts, frozen=True):
    schedd: str
    window: float
    shadows: int
    is_fault: bool  # then it is a finding, and otherwise a note
    last_job: tuple[int, int]

    def wording(self) -> Wording:
        shadows = counted(self.shadows, "shadow") if self.is_fault else count(self.shadows, "shadow")
        cluster, proc = self.last_job
        return Wording(
            f"{shadows} of {self.schedd} died in the last {humanize(self.window)}",
            evidence=[f"the last was that of the job {cluster}.{proc}"],
            key_evidence=["each job starts again from the beginning; the machines are not at fault"],
            steps=[
                "Look for `died with signal` in its SchedLog. Signal 9 is mostly the kernel's out-of-memory killer:"
                " add memory or lower MAX_JOBS_RUNNING. For any other, read ShadowLog."
            ],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    return (DEATHS(len(lost), schedd) for schedd, lost in _lost_runs(pool).items())


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    for schedd, lost in _lost_runs(pool).items():
        if lost:
            is_fault = _occasions(lost, config.poll.interval) >= OCCASIONS(config)
            last_job = lost[-1].cluster, lost[-1].proc
            facts = DeadShadows(schedd, config.thresholds.recent_window, len(lost), is_fault, last_job)
            yield DYING(len(lost), facts, schedd=schedd) if is_fault else DIED(facts, schedd=schedd)


def _lost_runs(pool: Pool) -> dict[str, list[Run]]:
    """By schedd, oldest first."""
    return {
        schedd: sorted((run for run in recent.runs if run.waste == "shadow_died"), key=lambda run: run.ended)
        for schedd, recent in sorted(pool.recent.items())
        if schedd in pool.answers(HISTORY)
    }


def _occasions(lost: Sequence[Run], apart: float) -> int:
    """Shadows that are killed together count once."""
    occasions: list[float] = []
    for run in lost:
        if not occasions or run.ended - occasions[-1] >= apart:
            occasions.append(run.ended)
    return len(occasions)
