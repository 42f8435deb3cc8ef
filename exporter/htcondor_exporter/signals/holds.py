"""Held jobs, and why they are held."""

from collections import Counter
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.advice import command, count
from htcondor_exporter.signals.follow_ups import ups
from htcondor_exporter.sources.kinds import HOLDS, SCHEDD

UP = Metric("schedd_holds_up", "1 if the schedd's held jobs could be counted when last asked.", ("schedd",))
HELD = Metric("schedd_held_jobs", "Held jobs by HoldReasonCode; only above 0.", ("schedd", "reason"))
RECENT = Metric(
    "schedd_recent_held_jobs", "Those held within recent_window, other than by request or for spooling.", ("schedd",)
)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    yield from (UP(up, name) for name, up in ups(pool, HOLDS, SCHEDD).items())
    for name, holds in pool.answers(HOLDS).items():
        yield RECENT(holds.recent, name)
        yield from (HELD(number, name, reason) for reason, number in holds.by_reason.items() if number)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    window = config.thresholds.recent_window
    for name, holds in pool.answers(HOLDS).items():
        if holds.recent >= config.thresholds.held_jobs_surge:
            commonest = ", ".join(f"{number:,} {reason}" for reason, number in Counter(holds.by_reason).most_common(3))
            recent = f"JobStatus == 5 && time() - EnteredCurrentStatus < {window:.0f}"
            yield Finding(
                "HTCondorHeldJobsSurge",
                "warning",
                f"The schedd {name} has put {count(holds.recent, 'job')} on hold in the last {humanize(window)}",
                (f"the commonest reasons among all its held jobs: {commonest}",),
                (
                    command("condor_q", "-name", name, "-allusers", "-hold", "-limit", "20", "-constraint", recent),
                    "One owner points to the jobs, many to a machine or storage. Mend that, then condor_release them.",
                ),
                schedd=name,
            )
