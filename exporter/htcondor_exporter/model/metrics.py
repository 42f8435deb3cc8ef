"""A metric is declared once; the exposition and the metric reference both come from the declaration."""

from dataclasses import dataclass
from types import ModuleType
from typing import Literal, NamedTuple, TypeVar

Declared = TypeVar("Declared")

PREFIX = "htcondor_"
MACHINE = ("machine", "machine_group")  # a metric about a machine has both labels, and before any other


@dataclass(frozen=True, eq=False)
class Metric:
    name: str  # without the prefix; a counter's ends in `_total`
    help: str
    labels: tuple[str, ...] = ()
    routine: bool = False  # a healthy machine has this series too, so it does not count against series.fault_limit
    sparse: bool = False  # most of its labels are empty, and those are left out of the exposition

    @property
    def kind(self) -> Literal["counter", "gauge"]:
        return "counter" if self.name.endswith("_total") else "gauge"

    def __call__(self, value: float, *labels: str) -> "Sample":
        return tuple.__new__(Sample, (self, labels, value))  # `Sample(...)` takes twice as long


class Sample(NamedTuple):
    metric: Metric
    labels: tuple[str, ...]
    value: float


def declared_in(module: ModuleType, kind: type[Declared]) -> list[Declared]:
    """A module's constants of that kind, and those in its constant tuples and dictionaries."""

    def within(value: object) -> list[Declared]:
        if isinstance(value, dict | tuple):
            members = value.values() if isinstance(value, dict) else value
            return [constant for member in members for constant in within(member)]
        return [value] if isinstance(value, kind) else []

    return list(dict.fromkeys(within({name: value for name, value in vars(module).items() if name.isupper()})))
