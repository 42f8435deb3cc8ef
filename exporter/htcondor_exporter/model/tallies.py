"""What is counted as it is read, since the ads behind it are too many to pass on."""

from htcondor_exporter.model.base import Value

NO_GROUP = "<none>"  # as HTCondor calls it


class Holds(Value, frozen=True):
    by_reason: dict[str, int] = {}
    recent: int = 0
    good_until: float = 0.0  # a count that was hard work for the schedd serves for several polls


class Account(Value, frozen=True):
    """A user or an accounting group. What no ad says is None."""

    name: str
    jobs: dict[str, int] = {}  # by status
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
    series: tuple[tuple[tuple[str, ...], float], ...] = ()
    left_out: int = 0
