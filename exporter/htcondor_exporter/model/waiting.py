"""Why idle jobs wait, and why machines that they could use get no work."""

import math
from typing import Literal, get_args

from htcondor_exporter.model.base import Value

WaitReason = Literal[
    "set_aside", "not_routed", "unknown", "no_machine", "refused_by_machines", "not_negotiated", "schedd_limit",
    "user_limit", "concurrency_limit", "quota", "busy", "claims_failing", "unexplained",
    "refused_by_schedd", "no_common_protocol",
]  # fmt: skip
WAIT_REASONS: tuple[WaitReason, ...] = get_args(WaitReason)

Obstacle = Literal[
    "closed",  # most of it fails a clause that no ordinary job can pass
    "claims_refused",
    # In the remaining cases, the machine is empty while most similar machines are full:
    "misconfigured",  # it fails a clause that condor_submit wrote
    "tiny_disk",  # the jobs would fit, if its disk were not far smaller than theirs
    "unwanted",  # it fails a clause that the user wrote
    "reserved",  # its START lets only exceptions in
    "rejected",  # the jobs match it, and the negotiator says that they match nothing
    "unexplained",  # the jobs match it, and the negotiator does not say that
]


class Shortage(Value, frozen=True, array_like=False, omit_defaults=False):
    """What keeps `busy` jobs from the machines that would take them. Its fields are keys of `why`'s JSON."""

    resource: str  # "cpus", "memory", "disk", "gpus" or a site's own; empty if a clause on something else does
    machines_if_drained: int
    free_cpus: float = 0  # in the slots that are short of it. With "cpus", 0 is a full pool and more is a scattered one


class Wait(Value, frozen=True):
    """Idle jobs of one schedd that wait for the same thing."""

    schedd: str
    reason: WaitReason
    why: str  # `why` and `advice` are sentences; they name a user only where they quote an ad
    advice: str
    jobs: int
    since: float  # when the oldest became idle; 0 if no job was read
    example: str  # the oldest, as `12.0`; empty if no job was read
    fault: bool = False  # there is room for them, and an administrator can cure it
    shortage: Shortage | None = None  # of `busy` jobs


class IdleJobs(Value, frozen=True):
    """Some idle jobs, of any schedds, and the one that has waited longest."""

    count: int
    since: float
    example: str  # as `12.0`
    schedd: str  # of the example
    second_user_since: float = math.inf  # since when jobs of more than one user have been among them

    @property
    def are_of_several_users(self) -> bool:
        return self.second_user_since < math.inf


class PassedOver(Value, frozen=True):
    """A machine that waiting jobs should be using."""

    machine: str
    obstacle: Obstacle
    why: str  # as "NODE_IS_HEALTHY is false"; empty if no clause is to blame
    jobs: IdleJobs
    has_room: bool = True


class Leftover(Value, frozen=True):
    """A machine's free CPUs that no waiting job fits, although some would if the machine were drained."""

    machine: str
    resource: str  # that most of those jobs find too little of, as in `Shortage`
    cpus: float
    jobs: int  # that find too little of it


class Withheld(Value, frozen=True):
    """A machine's free CPUs and GPUs that jobs fit, which wait for that reason."""

    machine: str
    reason: WaitReason
    cpus: float
    gpus: float


class Stall(Value, frozen=True):
    """Jobs that match free slots, where no limit, policy or mistake of their own explains why they wait."""

    jobs: IdleJobs
    free_since: dict[str, float]  # by machine, the earliest that such a slot can have been free; 0 when unknown
    claims_fail: bool = False


class Waiting(Value, frozen=True):
    schedds: tuple[str, ...] = ()  # those that were read, with or without idle jobs
    waits: tuple[Wait, ...] = ()  # most jobs first; each idle job is in just one
    passed_over: tuple[PassedOver, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    leftover_gpus: tuple[tuple[str, float], ...] = ()  # each machine that has any, and how many
    withheld: tuple[Withheld, ...] = ()
    stall: Stall | None = None
    unread: tuple[str, ...] = ()  # schedds that did not give their idle jobs
    no_negotiator: bool = False
    negotiator_sees_no_slot: bool = False
