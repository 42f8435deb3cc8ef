"""Held jobs, and why they are held."""

from collections import Counter
from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.counts import HoldMessages, Holds
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import HOLDS, SCHEDD

HELD = Metric("schedd_held_jobs", "Held jobs by HoldReasonCode; only above 0.", ("schedd", "reason"))
RECENT = Metric(
    "schedd_recent_held_jobs",
    "Jobs put on hold within recent_window, other than by request or for spooling.",
    ("schedd",),
)
FAILED = Metric(
    "schedd_recent_held_failures", "Jobs put on hold within recent_window for a failure, not by a policy.", ("schedd",)
)
OF_OTHERS = Metric(
    "schedd_recent_held_failures_of_other_users",
    "Jobs put on hold within recent_window for a failure, less those of the user who has most.",
    ("schedd",),
)

LEAST = Threshold(
    "held_jobs_surge", 100, "Warn when a schedd has recently held this many jobs of several users for a failure"
)

SURGE = Alert(
    name="HTCondorHeldJobsSurge",
    summary="Many HTCondor jobs have just been put on hold.",
    tile="Surge of held jobs",
    when="Within `recent_window`, a schedd has put `held_jobs_surge` jobs of several users on hold because something"
    " failed, such as a transfer",
    rank=25,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    needs_pool=False,
    rests_on=(SCHEDD, HOLDS),
)
EXPLAINED_SURGE = Topic(
    name="jobs_held",
    when="Within `recent_window`, a schedd has put `held_jobs_surge` jobs on hold. But a policy held them, or nearly"
    " all are one user's",
    runbook=SURGE.name,
)

_SHARE_OF_OTHERS = 0.1  # a few holds of other users are the usual background, and do not make one user's surge theirs
_MOST_REASONS = 3


class Surge(Facts, frozen=True):
    schedd: str
    holds: Holds
    window: float

    def wording(self) -> Wording:
        return self._with(
            counted(self.holds.failed, "job"),
            self.holds.failure_messages,
            "they belong to several users, and were held for a failure, not by a policy",
            "Look for the machine or the storage that their reasons name. Mend that, then release them.",
        )

    def _with(self, jobs: str, messages: HoldMessages, whose: str, cure: str) -> Wording:
        """The notification has the commonest kind without its count, which changes from poll to poll."""
        recent = f"JobStatus == 5 && time() - EnteredCurrentStatus < {self.window:.0f}"
        listing = command("condor_q", "-name", self.schedd, "-allusers", "-hold", "-limit", "20", "-constraint", recent)
        headline = f"The schedd {self.schedd} has put {jobs} on hold in the last {humanize(self.window)}"
        commonest = [f"most often: {kind}" for kind, _ in messages.kinds[:1]]
        notification = Wording(headline, key_evidence=[whose, *commonest], steps=[listing, cure])
        kinds = [f"{number:,} of {messages.jobs:,} read say: {kind}" for kind, number in messages.kinds]
        return Wording(
            headline,
            evidence=[whose, *kinds, f"the commonest reasons among all its held jobs: {_reasons(self.holds)}"],
            steps=notification.steps,
            notification=notification.lines,
        )


class ExplainedSurge(Surge, frozen=True):
    def wording(self) -> Wording:
        jobs = count(self.holds.recent, "job")
        if 2 * self.holds.failed < self.holds.recent:
            messages = self.holds.recent_messages
            whose = f"most were held by their own policy, or by the site's{_users_among(messages)}"
            cure = "If that is not intended, check the last change to the hold policy."
            return self._with(jobs, messages, whose, cure)
        messages = self.holds.failure_messages
        if _are_of_several_users(self.holds):
            whose = "they belong to several users, and too few were held for a failure to point to the pool"
            return self._with(jobs, messages, whose, "Look for the machine or the storage that their reasons name.")
        whose = f"{self.holds.failed - self.holds.failed_of_other_users:,} of the failures are one user's"
        return self._with(jobs, messages, whose, "They are most likely one user's mistake. Tell that user the reason.")


def _reasons(holds: Holds) -> str:
    commonest = Counter(holds.by_reason).most_common(_MOST_REASONS)
    return ", ".join(f"{reason} ({number:,})" for reason, number in commonest)


def _users_among(messages: HoldMessages) -> str:
    if not messages.jobs:
        return ""
    is_one_user = messages.jobs - messages.of_top_user < _SHARE_OF_OTHERS * messages.jobs
    return "; they are one user's, or nearly all" if is_one_user else "; they belong to several users"


def _are_of_several_users(holds: Holds) -> bool:
    return holds.failed_of_other_users >= _SHARE_OF_OTHERS * holds.failed


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, holds in pool.answers(HOLDS).items():
        yield RECENT(holds.recent, name)
        yield FAILED(holds.failed, name)
        yield OF_OTHERS(holds.failed_of_other_users, name)
        yield from (HELD(number, name, reason) for reason, number in holds.by_reason.items() if number)


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    least, window = LEAST(config), config.thresholds.recent_window
    for name, holds in pool.answers(HOLDS).items():
        if holds.failed >= least and (_are_of_several_users(holds) or holds.failed_of_other_users >= least):
            yield SURGE(holds.failed, Surge(name, holds, window), schedd=name)
        elif holds.recent >= least:
            yield EXPLAINED_SURGE(ExplainedSurge(name, holds, window), schedd=name)
