"""Which jobs are read: all the idle ones, or one job, or one user's."""

from dataclasses import dataclass

from htcondor_exporter.matching.ads import job_id
from htcondor_exporter.matching.texts import Texts, literal, string_of

NAME_ATTRIBUTES = ("User", "Owner", "AcctGroupUser", "AccountingGroup")  # a user may go by any of these


@dataclass(frozen=True)
class Selection:
    job: str = ""  # as `12.0`
    user: str = ""

    @property
    def is_narrow(self) -> bool:
        """Whether it names a job or a user. Then jobs that are not idle are read too, with all that `why` shows."""
        return bool(self.job or self.user)

    @property
    def constraint(self) -> str:
        """The same test as `has`, written as a constraint for a schedd."""
        if self.job:
            cluster, proc = self.job.split(".")
            return f"ClusterId == {cluster} && ProcId == {proc}"
        names = (*NAME_ATTRIBUTES, "splitUserName(User)[0]")
        return " || ".join(f"({name} == {literal(self.user)}) =?= true" for name in names) if self.user else "true"

    def has(self, job: Texts) -> bool:
        if self.job:
            return job_id(job) == self.job
        names = [string_of(job, name.lower()) for name in NAME_ATTRIBUTES] + [string_of(job, "user").partition("@")[0]]
        return not self.user or self.user.lower() in map(str.lower, names)


IDLE_JOBS = Selection()
