"""Sums over jobs and ads. The worker adds them up as it reads, since the ads are too many to pass on."""

from collections.abc import Iterable

from msgspec import field

from htcondor_exporter.model.base import Value

Reading = tuple[tuple[str, ...], float]  # a series' labels, and its value

NO_GROUP = "<none>"  # as HTCondor calls it


class HoldMessages(Value, frozen=True):
    """What some held jobs say. It names no user."""

    jobs: int = 0  # how many were read
    of_top_user: int = 0  # how many of them are of the user who has the most
    kinds: tuple[tuple[str, int], ...] = ()  # the commonest kinds of HoldReason, each with its number of jobs


class Holds(Value, frozen=True):
    by_reason: dict[str, int] = field(default_factory=dict)
    recent: int = 0  # held within the recent window, other than on purpose
    failed: int = 0  # how many of `recent` were held for a failure, and not by a policy
    failed_of_other_users: int = 0  # `failed`, without the jobs of the user who has the most
    recent_messages: HoldMessages = HoldMessages()  # of `recent`, or of a sample of them
    failure_messages: HoldMessages = HoldMessages()  # the same of `failed`
    good_until: float = 0.0  # it is not counted again before then, to spare a schedd with many held jobs


class Account(Value, frozen=True):
    """A user or an accounting group. A figure that no ad gives is None."""

    name: str
    jobs: dict[str, int] = field(default_factory=dict)  # by status
    usage: float | None = None
    priority: float | None = None
    priority_factor: float | None = None
    quota: float | None = None


class Accounts(Value, frozen=True):
    users: tuple[Account, ...] = ()
    groups: tuple[Account, ...] = ()


class Readings(Value, frozen=True):
    """One daemon's series of one of the site's own metrics, largest first."""

    label_names: tuple[str, ...] = ()
    series: tuple[Reading, ...] = ()
    left_out: int = 0


def largest_first(series: Iterable[Reading]) -> list[Reading]:
    return sorted(series, key=lambda reading: (-abs(reading[1]), reading[0]))
