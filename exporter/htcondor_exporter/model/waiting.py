"""Why idle jobs wait, and why machines that they could use get no work."""

from typing import Literal, get_args

from htcondor_exporter.model.base import Value

# A job gets the first that fits.
WaitReason = Literal[
    "set_aside", "unknown", "no_machine", "refused_by_machines", "not_negotiated", "schedd_limit", "user_limit",
    "concurrency_limit", "quota", "busy", "claims_failing", "unexplained",
]  # fmt: skip
WAIT_REASONS: tuple[WaitReason, ...] = get_args(WaitReason)

Trouble = Literal[
    "refusing",  # by a clause that no job could pass
    "undefined",  # by a clause on an attribute that neither it nor the jobs define
    "claims_failing",
    "suspected",  # claims fail on some of the free machines, and nothing tells on which
    "unused",
]


class Wait(Value, frozen=True):
    """Idle jobs of one schedd that wait for the same thing."""

    schedd: str
    reason: WaitReason
    why: str  # a sentence, as is the advice. Both may quote ads, and name no user of their own accord
    advice: str
    jobs: int
    since: float  # when the oldest became idle; 0 if no job was read
    example: str  # the oldest, as `12.0`; empty if no job was read
    fault: bool = False  # there is room for them, and an administrator can cure it


class Shunned(Value, frozen=True):
    """A machine that waiting jobs should be using."""

    machine: str
    trouble: Trouble
    why: str  # as "NODE_IS_HEALTHY is false"; empty if no clause is to blame
    jobs: int
    since: float  # when the oldest of them became idle
    example: str  # as `12.0`
    schedd: str  # of the example
    has_room: bool = True


class Waiting(Value, frozen=True):
    schedds: tuple[str, ...] = ()  # those that were read, with or without idle jobs
    waits: tuple[Wait, ...] = ()  # most jobs first; each idle job is in just one
    shunned: tuple[Shunned, ...] = ()
    unread: tuple[str, ...] = ()  # schedds that did not give their idle jobs
    no_negotiator: bool = False
