"""What shows that a feature took effect. Each is the daemons' own word, and never the exporter's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Advertised:
    """At some moment, the collector held so many ads that fit."""

    constraint: str
    least: int = 1

    def __call__(self, site):
        return site.most_advertised[self.constraint] >= self.least


@dataclass(frozen=True)
class Jobs:
    """So many jobs fit, in the queues and the histories together."""

    constraint: str
    least: int = 1

    def __call__(self, site):
        return site.count_jobs(self.constraint) >= self.least


@dataclass(frozen=True)
class Logged:
    """The logs of that name have the phrase so many times. `folder` is a pattern for the machine and the daemon."""

    folder: str
    log: str
    phrase: str
    least: int = 1

    def __call__(self, site):
        return site.logs(self.folder, self.log).count(self.phrase) >= self.least


def completed(jobs, least=1):
    return Jobs(f"{jobs} && JobStatus == 4 && ExitCode == 0", least)


def started(jobs, least=1):
    return Jobs(f"{jobs} && JobStartDate > 0", least)


def never_started(jobs, least=1):
    return Jobs(f"{jobs} && JobStatus == 1 && JobStartDate =?= undefined", least)


def restarted(machine, daemon="startd", log="StartLog"):
    return Logged(f"{machine}.*-{daemon}", log, "STARTING UP", 2)
