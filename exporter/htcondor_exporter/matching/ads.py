"""All that is read to explain the idle jobs, whether from daemons, dumps or the demo."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from htcondor_exporter.config.values import JOB_SECRET, SECRET
from htcondor_exporter.matching.closure import CLOSURE_ATTRIBUTES, resources_of
from htcondor_exporter.matching.texts import Texts, is_literal, number_of, references, string_of
from htcondor_exporter.model.collector import parent_name

CYCLES = range(3)  # a negotiator's ad tells of its last three cycles
STAMP_SECONDS = 600  # the negotiator's reason for rejecting a job is believed for this long
FIRST_WITH_USER_LIMITS = (25, 4)  # earlier schedds store a user's MaxJobsRunning, and ignore it

# These two lists hold what ordinary jobs and slots refer to in each other, so most pools need no second query.
JOB_ATTRIBUTES = (
    *("JobStatus", "Requirements", "AutoClusterId", "User", "AccountingGroup", "JobUniverse", "FlockTo"),
    *("DeferralTime", "JobCoolDownExpiration", "RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs"),
)
SLOT_ATTRIBUTES = (
    *CLOSURE_ATTRIBUTES,
    *("Name", "Machine", "LastHeardFrom", "Offline", "NumDynamicSlots", "BackfillSlot"),
    *("Arch", "OpSys", "OpSysAndVer", "Cpus", "Memory", "Disk", "HasFileTransfer", "FileSystemDomain"),
    *("GPUs", "AssignedGPUs", "OfflineGPUs", "AvailableGPUs", "NegotiatorRequirements"),
    *("VMOfflineReason", "DockerOfflineReason"),
    *("MyAddress", "DedicatedScheduler", "IS_GLIDEIN", "GLIDEIN_Site"),
    *("ConsumptionCpus", "ConsumptionMemory", "ConsumptionDisk", "ConsumptionGPUs"),
    *("MyCurrentTime", "DaemonStartTime", "EnteredCurrentState"),
    *("RecentClaimRequests", "RecentActivationRequests", "RecentJobStarts", "RecentNewDSlotNotMatch"),
)
STATUS_ATTRIBUTES = (  # only of the jobs that `why` is asked about
    *("ClusterId", "ProcId", "JobStatus", "EnteredCurrentStatus", "RemoteHost", "JobCurrentReconnectAttempt"),
    *("HoldReason", "HoldReasonCode", "PeriodicRelease", "LeaveJobInQueue", "LastSuspensionTime"),
    *("TransferringInput", "TransferringOutput", "TransferQueued"),
    *("TransferInQueued", "TransferInStarted", "TransferOutQueued", "TransferOutStarted"),
)
DEVICE_ATTRIBUTES = ("Name", "AvailableGPUs")  # of dynamic slots
STAMP_ATTRIBUTES = ("AutoClusterId", "User", "AccountingGroup", "LastRejMatchReason", "LastRejMatchTime")
SCHEDD_ATTRIBUTES = (
    *("Name", "ShadowsRunning", "MaxJobsRunning", "CurbMatchmaking", "EffectiveFlockList"),
    *("NumPendingClaims", "RecentShadowsStarted", "MyAddress", "AccountingDomain"),
    *("StartLocalUniverse", "StartSchedulerUniverse", "TotalLocalJobsRunning", "TotalSchedulerJobsRunning"),
    *("Arch", "Cpus", "Memory", "Disk", "DetectedCpus", "DetectedMemory"),
    *("TransferQueueNumUploading", "TransferQueueNumWaitingToUpload"),
    *("TransferQueueNumDownloading", "TransferQueueNumWaitingToDownload"),
)
SUBMITTER_ATTRIBUTES = ("Name", "ScheddName", "IdleJobs")
NEGOTIATOR_ATTRIBUTES = (
    *("Name", "LastHeardFrom", "LastNegotiationCycleTime0", "LastNegotiationCycleSubmittersFailed0"),
    "LastNegotiationCycleTotalSlots0",
    *(f"LastNegotiationCycleMatches{cycle}" for cycle in CYCLES),
)
ACCOUNTING_ATTRIBUTES = (
    *("Name", "IsAccountingGroup", "WeightedResourcesUsed", "EffectiveQuota", "Requested", "SurplusPolicy", "Ceiling"),
    *("Priority", "AccountingGroup"),
)
USER_ATTRIBUTES = ("User", "NumRunning", "MaxJobsRunning")


@dataclass(slots=True)
class JobGroup:
    """Idle jobs that no slot and no limit can tell apart."""

    ad: Texts
    jobs: int
    example: str  # the one that has waited longest, as `12.0`
    since: float  # when that job became idle
    rejection: str = ""  # what the negotiator has lately said of such jobs
    rejection_age: float = 0
    accounting_domain: str = ""  # if its schedd is known to have one

    @property
    def submitter(self) -> str:
        """The submitter's name, as the negotiator knows it."""
        name = submitter_of(self.ad)
        return f"{name.rpartition('@')[0]}@{self.accounting_domain}" if self.accounting_domain else name

    @property
    def user(self) -> tuple[str, str]:
        """The account and the person. A portal submits for many people, and one person may use several groups."""
        account = string_of(self.ad, "user")
        return account, string_of(self.ad, "accountinggroup").rpartition(".")[2] or account.partition("@")[0]


@dataclass(slots=True)
class ScheddAds:
    name: str
    own: Texts = field(default_factory=dict)
    groups: list[JobGroup] = field(default_factory=list)
    running: list[Texts] | None = field(default_factory=list)  # kinds of running job; None if they are unread
    users: list[Texts] | None = field(default_factory=list)  # the users who have a limit; None if they are unread
    ungrouped: int = 0  # idle jobs beyond the most groups that are read
    stamped: float = 0  # when the negotiator last rejected one of its jobs
    not_idle: list[Texts] = field(default_factory=list)  # of the jobs that `why` is asked about
    is_own_ad_read: bool = True  # False if `own` may lack what scheduler and local jobs refer to

    @property
    def has_jobs(self) -> bool:
        return bool(self.groups or self.not_idle)

    def may_run_jobs_of(self, group: JobGroup) -> bool:
        return self.running is None or any(job.get("user") == group.ad.get("user") for job in self.running)

    def add_rejections(self, jobs: Iterable[Texts], now: float) -> None:
        """The negotiator stamps one job of each submitter and autocluster, anew in each cycle."""
        fresh = [ad for ad in jobs if number_of(ad, "lastrejmatchtime") > max(0, now - STAMP_SECONDS)]
        newest = {}
        for ad in sorted(fresh, key=lambda ad: number_of(ad, "lastrejmatchtime")):
            newest[ad.get("autoclusterid"), submitter_of(ad)] = ad
            self.stamped = number_of(ad, "lastrejmatchtime")
        for group in self.groups:
            if stamp := newest.get((group.ad.get("autoclusterid", ""), submitter_of(group.ad))):
                group.rejection = string_of(stamp, "lastrejmatchreason").strip()
                group.rejection_age = now - number_of(stamp, "lastrejmatchtime")


@dataclass(slots=True)
class PoolAds:
    """The ads of the whole pool. All its times are on HTCondor's clocks, not the exporter's."""

    now: float
    slots: list[Texts] = field(default_factory=list)  # static and partitionable
    schedds: list[ScheddAds] = field(default_factory=list)
    submitters: list[Texts] = field(default_factory=list)  # those with idle jobs
    negotiators: list[Texts] | None = None  # None if nothing says whether there are any
    accounting: list[Texts] = field(default_factory=list)
    only_routes: bool = field(default=False, kw_only=True)  # as in `Pool`
    are_limits_read: bool = True  # False if the query for the schedds' or the accounting ads failed
    unread: Collection[str] = ()  # attributes of jobs that slots refer to, and that were not asked for

    def add_accounting_domains(self) -> None:
        """A schedd's own ad may not tell its ACCOUNTING_DOMAIN, but the names of its submitters' ads do."""
        domains = defaultdict[tuple[str, str], set[str]](set)
        for ad in self.submitters:
            name, _, domain = string_of(ad, "name").rpartition("@")
            domains[string_of(ad, "scheddname"), name].add(domain)
        for schedd in self.schedds:
            for group in schedd.groups:
                name, _, domain = submitter_of(group.ad).rpartition("@")
                advertised = domains[schedd.name, name]
                other = "" if domain in advertised else min(advertised, default="")
                group.accounting_domain = string_of(schedd.own, "accountingdomain") or other

    def attributes_of_jobs(self) -> set[str]:
        """The attributes that any idle or running job sets, as far as they were read."""
        idle = (group.ad for schedd in self.schedds for group in schedd.groups)
        running = (job for schedd in self.schedds for job in schedd.running or ())
        return {name for job in (*idle, *running) for name, text in job.items() if text != "undefined"}


def job_id(job: Texts) -> str:
    return f"{job.get('clusterid', 0)}.{job.get('procid', 0)}"


def submitter_of(job: Texts) -> str:
    user, group = string_of(job, "user"), string_of(job, "accountinggroup")
    return f"{group}@{user.rpartition('@')[2]}" if group else user


def asked_of_the_other(ads: Iterable[Texts]) -> set[str]:
    """What these ads would look up in an ad that they are matched against."""
    asked = set[str]()
    for ad in ads:
        for text in ad.values():
            if text[0] != "[" and not is_literal(text):
                found = references(text)
                asked.update(name for name, scope, _ in found if scope == "target" or not (scope or name in ad))
    return asked


def wanted_of_slots(slots: Iterable[Texts], jobs: Iterable[Texts]) -> set[str]:
    """The attributes of slots that matching these jobs needs, beyond `SLOT_ATTRIBUTES`."""
    resources = {name for slot in slots for name in resources_of(slot)} - {"swap"}
    prefixes = ("", "totalslot", "consumption")
    wanted = asked_of_the_other(jobs) | {prefix + name for name in resources for prefix in prefixes}
    # A job's default requests refer to these last two, which a slot has only while it runs a job.
    return readable(wanted) - set(map(str.lower, SLOT_ATTRIBUTES)) - {"memoryusage", "residentsetsize"}


def marks_among(job_attributes: Iterable[str]) -> list[str]:
    """The job attributes by which a site may reserve machines. Requests are left out, since every job has them."""
    return sorted(name for name in job_attributes if not name.startswith("request"))


def readable(names: Iterable[str]) -> set[str]:
    return {
        name for name in names if name.isidentifier() and not (SECRET.fullmatch(name) or JOB_SECRET.fullmatch(name))
    }


def newest_by_name(ads: Iterable[Texts]) -> list[Texts]:
    """The newest ad of each name. After a daemon's change of address, the collector has two."""
    oldest_first = sorted(ads, key=lambda ad: number_of(ad, "lastheardfrom"))
    return sorted({ad.get("name"): ad for ad in oldest_first}.values(), key=lambda ad: ad.get("name", ""))


def add_devices(slots: Iterable[Texts], dynamic: Iterable[Texts]) -> None:
    """A projection brings the nested ads of free GPUs only; those of the busy ones come with the dynamic slots."""
    parents = {string_of(slot, "name"): slot for slot in slots}
    for child in dynamic:
        if (parent := parents.get(parent_name(string_of(child, "name")))) is not None:
            parent.update({name: text for name, text in child.items() if text.startswith("[")})
