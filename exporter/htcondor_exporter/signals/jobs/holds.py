"""Held jobs, and why they are held."""

from collections import Counter
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Wording, counted
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.sources.kinds import HOLDS, SCHEDD

HELD = Metric("schedd_held_jobs", "Held jobs by HoldReasonCode; only above 0.", ("schedd", "reason"))
RECENT = Metric(
    "schedd_recent_held_jobs", "Those held within recent_window, other than by request or for spooling.", ("schedd",)
)

LEAST = Threshold("held_jobs_surge", 100, "A schedd's recently held jobs that make a surge")

SURGE = Alert(
    name="HTCondorHeldJobsSurge",
    summary="Many HTCondor jobs have just been put on hold.",
    tile="Surge of held jobs",
    when="A schedd has held `held_jobs_surge` jobs in `recent_window`",
    rank=25,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    needs_pool=False,
    rests_on=(SCHEDD, HOLDS),
)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, holds in pool.answers(HOLDS).items():
        yield RECENT(holds.recent, name)
        yield from (HELD(number, name, reason) for reason, number in holds.by_reason.items() if number)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    window = config.thresholds.recent_window
    for name, holds in pool.answers(HOLDS).items():
        if holds.recent >= LEAST(config):
            commonest = Counter(holds.by_reason).most_common(3)
            recent = f"JobStatus == 5 && time() - EnteredCurrentStatus < {window:.0f}"
            yield SURGE(
                holds.recent,
                Wording(
                    f"The schedd {name} has put {counted(holds.recent, 'job')} on hold in the last {humanize(window)}",
                    key_evidence=[
                        "the commonest reasons among all its held jobs: "
                        + ", ".join(f"{n:,} {why}" for why, n in commonest)
                    ],
                    steps=[
                        command("condor_q", "-name", name, "-allusers", "-hold", "-limit", "20", "-constraint", recent),
                        "One owner points to the jobs, many to a machine or storage. Mend that,"
                        " then condor_release them.",
                    ],
                ),
                schedd=name,
            )
