"""The state of the pool at one moment: all that the signals see."""

import math
from typing import Generic, NamedTuple, cast, get_args

import msgspec

from htcondor_exporter.model.answers import Body, Kind, SourceId
from htcondor_exporter.model.collector import CollectorAds, Refusal, Slot, Startd, host_of, startd_name
from htcondor_exporter.model.daemons import DaemonId, Negotiator
from htcondor_exporter.model.history import Useless
from htcondor_exporter.model.inventory import Traits
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.roster import Cause, Status
from htcondor_exporter.model.schedd import Activations, EndedRuns, Job, Queue, Run


class Frozen(msgspec.Struct, frozen=True, gc=False):
    pass


class Source(Frozen, Generic[Body], frozen=True):
    """One source's health, and its last good answer."""

    up: bool
    error: str = ""
    asked: float = 0.0
    seconds: float = 0.0
    answered: float = 0.0  # when the last good answer was asked for; 0 if there was none
    body: Body | None = None  # that answer, until it is too old
    read_in_full: float = 0.0  # `answered` of the last answer that held more than changes
    denied: bool = False  # as in `Answer`


class Answered(Frozen, Generic[Body], frozen=True):
    """A source whose last good answer is recent enough to use."""

    up: bool
    answered: float
    body: Body


class Size(Frozen, frozen=True):
    slots: int = 0
    cpus: float = 0

    def less(self, other: "Size") -> "Size":
        return Size(max(0, self.slots - other.slots), max(0, self.cpus - other.cpus))


class Equipment(Frozen, frozen=True):
    """A machine's GPUs and memory, as advertised and as expected. Broken and offline parts are included."""

    gpus: float = 0
    gpus_expected: float = 0
    memory_bytes: float = 0
    memory_bytes_expected: float = 0


class Refused(NamedTuple):
    """Why a machine takes no job: the kind of reason, and the clause or message behind it."""

    word: Refusal
    why: str


class Machine(Frozen, frozen=True):
    name: str
    group: str
    status: Status | None  # None while unknown, as when every collector that knew it is down or warming up
    startds: tuple[Startd, ...] = ()  # those that are advertised
    ephemeral: bool = False  # also true of a retired machine that still runs
    expected: Size = Size()
    advertised: Size = Size()
    fresh: Size = Size()
    age: float | None = None
    silent_for: float = 0.0  # the age of its ads, or for how long it has been missing
    short_for: float | None = None  # for how long it has been present with fewer slots or CPUs than expected
    never_seen: bool = False
    suspect: bool = False  # worth a probe
    cause: Cause | None = None  # while stale, missing or stuck
    alive: bool | None = None  # whether its host is up, where anything tells
    clues: tuple[str, ...] = ()  # what the cause rests on
    caught_up: float = 0.0  # when it was last heard again after being late
    equipment: Equipment = Equipment()
    stale_after: float = math.inf  # the age at which its ads are stale
    address: str = ""  # as last advertised
    traits: Traits = ()
    maintenance: Window | None = None  # None also when it is in maintenance only because its own ads say so

    @property
    def refusal(self) -> Refused | None:
        """The worst reason, if none of its slots takes any job."""
        for startd in self.startds:
            for slot in startd.slots:
                if not (slot.refusal or slot.backfill):
                    return None
        slots = [slot for startd in self.startds for slot in startd.slots if not slot.backfill]
        reasons = [Refused(slot.refusal, slot.why) for slot in slots]
        return min(reasons, key=lambda reason: (get_args(Refusal).index(reason.word), reason.why), default=None)

    @property
    def late_after(self) -> float:
        """The age at which its ads have missed one update."""
        return self.stale_after / 2

    @property
    def counted(self) -> bool:
        """Whether the machine is expected to work at present."""
        return not self.ephemeral and self.status not in ("offline", "maintenance")


class FormerGroup(NamedTuple):
    group: str
    left: float


class CollectorState(Frozen, frozen=True):
    """What is remembered of one collector. After a restart it is `warming` until the machines have reported again."""

    offset: float = 0.0
    started: float | None = None  # on its own clock
    warming: bool = False
    warming_since: float = 0.0
    clock_stepped: bool = False  # the warm-up began with a step of its clock, and not with a restart
    daemons: int = 0
    most_machines: int = 0  # in this warm-up
    last_rise: float = 0.0  # when `most_machines` last rose
    fresh_machines: int = 0
    updates: int = 0
    updates_lost: int = 0


class Dwell(Frozen, frozen=True):
    """A slot in a state that it should only pass through."""

    machine: str
    slot: Slot
    seconds: float
    limit: float | None  # None when it may stay
    job_is_removed: bool = False  # the slot is still at work for it, and `seconds` count from the removal

    @property
    def stuck(self) -> bool:
        return self.limit is not None and self.seconds >= self.limit


class Claim(Frozen, frozen=True):
    """A running job's hold on a slot."""

    machine: str
    schedd: str
    job: Job
    seconds: float | None  # since its run began
    holds_slot: bool | None  # by the slot's ad; None when there is none
    confirmed: bool = True


class Duplicate(Frozen, frozen=True):
    machine: str
    slot: str
    claims: tuple[Claim, ...]
    confirmed: bool


class Mismatch(Frozen, frozen=True):
    """Dynamic slots that their parent lists and the collector lacks."""

    machine: str
    slot: str
    confirmed: bool


class Stranded(Frozen, frozen=True):
    """A slot at work for a job that its schedd does not run there."""

    machine: str
    schedd: str
    slot: Slot
    confirmed: bool


class Claims(Frozen, frozen=True):
    """Where the schedds' running jobs and the slot ads disagree."""

    duplicates: tuple[Duplicate, ...] = ()
    ghosts: tuple[Claim, ...] = ()  # running jobs whose slot is gone, or no longer holds their claim
    stalled: tuple[Claim, ...] = ()  # running jobs whose claim has long been waiting to be activated
    unadvertised: tuple[Mismatch, ...] = ()
    stranded: tuple[Stranded, ...] = ()
    idle_under_job: frozenset[str] = frozenset()  # slots in Claimed/Idle, whose job has long been called running
    doubtful: frozenset[str] = frozenset()  # slots on which ads and jobs do not plainly agree: they are read again


class Recent(Frozen, frozen=True):
    """What one schedd did within the recent window."""

    runs: tuple[Run, ...] = ()
    steps: tuple[tuple[float, Activations], ...] = ()  # how its counters moved, and when
    run: int = 0
    total: Activations | None = None  # the counters as last seen
    gaps: tuple[tuple[float, float], ...] = ()  # as in `EndedRuns.gap`
    departed: tuple[tuple[float, Job], ...] = ()  # runs that ended around a refused activation, and when that was seen

    @property
    def activations(self) -> Activations:
        return Activations(sum(step.attempts for _, step in self.steps), sum(step.failures for _, step in self.steps))


class Pool(Frozen, frozen=True):
    now: float
    sources: dict[SourceId, Source[object]] = {}
    awaited: frozenset[SourceId] = frozenset()  # those that have neither answered nor failed yet
    collectors: dict[str, CollectorState] = {}
    visible: bool = False  # a collector has a current answer; without one there are no machines
    warming: bool = False  # every collector with a current answer is warming up
    has_baseline: bool = False  # an inventory or an earlier poll says which machines to expect
    startds: tuple[Startd, ...] = ()  # the advertised ones, merged over the collectors
    startd_machines: dict[str, str] = {}  # by the startd's name
    machines: dict[str, Machine] = {}
    with_unusual_slots: tuple[Machine, ...] = ()  # the few machines with a slot whose `is_unusual` is true
    ambiguous: dict[str, tuple[str, ...]] = {}  # inventory names that match several machines
    dwells: tuple[Dwell, ...] = ()
    claims: Claims = Claims()
    recent: dict[str, Recent] = {}  # by schedd
    to_probe: tuple[ProbeTarget, ...] = ()
    update_interval: float = 0.0  # the startds' usual interval between updates; 0 until it is learned
    watched_since: float = 0.0
    clock_step: float = 0.0  # the exporter's wall clock, less its timeline
    listed: dict[str, int] = {}  # how many hosts each inventory's last good list has
    accepted: frozenset[str] = frozenset()  # the codes given to `roster accept`, until their lists are read
    former_groups: dict[str, FormerGroup] = {}  # of machines that have lately left, or cannot be seen
    negotiators: dict[str, Negotiator] = {}  # also those whose ads have gone
    schedds_heard: dict[str, float] = {}  # when each known schedd last answered, or sent an ad
    excused: dict[DaemonId, Window] = {}  # the central daemons that are in maintenance
    useless: dict[str, Useless] = {}  # machines on which no job can run, by the previous step's findings
    remembered: dict[str, object] = {}  # the signals' own memories

    def sources_of(self, kind: Kind[Body]) -> dict[str, Source[Body]]:
        return {key.name: cast("Source[Body]", source) for key, source in self.sources.items() if key.kind == kind}

    def answered(self, kind: Kind[Body]) -> dict[str, Answered[Body]]:
        """The sources of that kind that have a current answer, by name."""
        sources = self.sources_of(kind).items()
        return {
            name: Answered(source.up, source.answered, source.body)
            for name, source in sources
            if source.body is not None
        }

    def answers(self, kind: Kind[Body]) -> dict[str, Body]:
        """The current answers, by the source's name."""
        return {name: source.body for name, source in self.answered(kind).items()}

    def down(self, kind: str) -> set[str]:
        """The names of the sources of that kind that failed when they were last asked."""
        return {key.name for key, source in self.sources.items() if key.kind == kind and not source.up}

    def failing(self, query: LesserQuery) -> set[str]:
        """The collectors or schedds on which that query failed, although they gave an answer."""
        return {
            key.name
            for key, source in self.sources.items()
            if isinstance(source.body, CollectorAds | Queue) and query in source.body.unread
        }

    @property
    def unusable_ads(self) -> dict[SourceId, int]:
        bodies = ((key, source.body) for key, source in self.sources.items())
        return {key: body.unusable for key, body in bodies if isinstance(body, CollectorAds | Queue | EndedRuns)}

    @property
    def settled(self) -> bool:
        """A collector's answer is current, and that collector is not refilling."""
        return self.visible and not self.warming

    @property
    def only_routes(self) -> bool:
        """Whether it is an HTCondor-CE: a job router sends its jobs elsewhere, and it has and expects no machine."""
        bodies = (source.body for source in self.sources.values())
        has_job_router = any(isinstance(body, CollectorAds) and body.has_job_router for body in bodies)
        return has_job_router and self.settled and not (self.machines or self.startds)

    def excused_of(self, kind: str) -> set[str]:
        """The names of the collectors, negotiators or schedds that are in maintenance."""
        return {daemon.name for daemon in self.excused if daemon.kind == kind}

    def machine_of(self, slot: str) -> str:
        return self.startd_machines.get(startd_name(slot)) or host_of(slot)

    def group_of(self, machine: str) -> str:
        known = self.machines.get(machine) or self.former_groups.get(machine)
        return known.group if known else "default"
