"""Groups a dump's ads by kind. Attributes that were not saved are filled in where others imply them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.model.collector import host_of
from htcondor_exporter.sources import (
    broken_resources,
    cpu_use,
    daemon_ads,
    daemon_statistics,
    gpu_use,
    held_jobs,
    job_ads,
    phases,
    policies,
    slot_ads,
)
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.dump import Dump, EmptyDump, read_dump
from htcondor_exporter.text import printable

_GLOBAL_JOB_ID = re.compile(r"(.+)#([0-9]{1,9})\.([0-9]{1,9})#[0-9]*")
_COUNTERS = [
    prefix + name for prefix in ("", "Recent") for name in ("ShadowsStarted", "ShadowsRecycled", "JobsNotStarted")
]
_EPOCH_MARKS = ("EpochWriteDate", "EpochAdType", "RunInstanceID")
_JOB_MARKS = ("ClusterId", "ProcId", "JobStatus", "GlobalJobId", "RemoteHost")
# The kind of an ad, by its MyType.
_KINDS = {
    "machine": "slot",
    "slot": "slot",
    "daemonmaster": "master",
    "scheduler": "schedd",
    "startd": "startd",
    "collector": "collector",
    "negotiator": "negotiator",
    "job": "job",
    "submitter": "submitter",
    "accounting": "accounting",
    "job_router": "job_router",
}


def wanted_attributes(expressions: Expressions, traits: Sequence[str] = ()) -> set[str]:
    return {
        "MyType",
        "ServerTime",
        "ClientGlobalJobId",
        *_JOB_MARKS,
        *_EPOCH_MARKS,
        *_COUNTERS,
        *slot_ads.slot_attributes(expressions, traits),
        *policies.ATTRIBUTES,
        *phases.ATTRIBUTES,
        *gpu_use.ATTRIBUTES,
        *daemon_statistics.TRANSFER_ATTRIBUTES,
        *broken_resources.DAEMON_ATTRIBUTES,
        *daemon_ads.master_reader(expressions).attributes,
        *held_jobs.ATTRIBUTES,
        *daemon_ads.SCHEDD_ATTRIBUTES,
        *daemon_ads.COLLECTOR_ATTRIBUTES,
        *daemon_statistics.NEGOTIATOR_ATTRIBUTES,
        *cpu_use.DUMP_ATTRIBUTES,
        *job_ads.JOB_ATTRIBUTES,
        *job_ads.EPOCH_ATTRIBUTES,
        *job_ads.RETRY_ATTRIBUTES,
    }


@dataclass
class SortedAds:
    daemons: defaultdict[str, list[Ad]] = field(default_factory=lambda: defaultdict(list))  # by kind; slots too
    jobs: defaultdict[str, list[Ad]] = field(default_factory=lambda: defaultdict(list))  # by schedd, as are epochs
    epochs: defaultdict[str, list[Ad]] = field(default_factory=lambda: defaultdict(list))
    gaps: list[tuple[str, bool]] = field(default_factory=list)  # what could not be read, and if that could hide faults
    empty_files: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, paths: Sequence[str], wanted: Collection[str], progress: Callable[[str], None]) -> Self:
        """It is an error if all the files are empty."""
        ads, distinct = cls(), dict.fromkeys(paths)
        for path in distinct:
            name = "standard input" if path == "-" else printable(Path(path).name)
            progress(f"Reading {name}")
            try:
                dump = read_dump(path, wanted)
            except EmptyDump:
                ads.empty_files.append(name)
                if len(ads.empty_files) == len(distinct):
                    raise
                continue
            ads.add(dump, name)
            ads.gaps += ((printable(warning), False) for warning in dump.warnings)
            if lacking := dump.unread_schedds:
                ads.gaps.append((f"{name} lacks the jobs of {lacking:,} schedd{'s' * (lacking > 1)}", True))
        return ads

    def add(self, dump: Dump, file_name: str) -> None:
        """A job is filed under its schedd's name, or under the file's name if nothing names the schedd."""
        for dumped in dump.ads:
            ad = Ad(dumped.ad)
            kind = _kind(ad)
            if kind == "job":
                schedd = _take_global_job_id(ad) or dumped.schedd or file_name
                if not any(map(ad.has, _EPOCH_MARKS)):
                    self.jobs[schedd].append(ad)
                elif ad.text("EpochAdType").upper() in ("", "EPOCH"):  # other types record starts and transfers
                    self.epochs[schedd].append(ad)
                continue
            if kind in ("slot", "master") and not ad.has("Machine") and ad.text("Name"):
                ad.classad["Machine"] = host_of(ad.text("Name"))
            self.daemons[kind].append(ad)


def _kind(ad: Ad) -> str:
    if (my_type := ad.text("MyType").strip().lower()) in _KINDS:
        return _KINDS[my_type]
    if ad.has("State") or ad.has("Activity"):  # before jobs, since a claimed slot names its job
        return "slot"
    if my_type:
        return "other"
    if ad.has("STARTD_StartTime"):
        return "master"
    if ad.has("TotalRunningJobs") or any(map(ad.has, _COUNTERS)):
        return "schedd"
    return "job" if any(map(ad.has, _JOB_MARKS)) and not ad.has("Name") else "other"


def _take_global_job_id(ad: Ad) -> str | None:
    """The schedd's name from GlobalJobId. Also fills in ClusterId and ProcId from it, if the ad lacks them."""
    if not (parts := _GLOBAL_JOB_ID.fullmatch(ad.text("GlobalJobId"))):
        return None
    for attribute, number in (("ClusterId", parts[2]), ("ProcId", parts[3])):
        if not ad.has(attribute):
            ad.classad[attribute] = int(number)
    return parts[1]
