"""A metric is declared once; the exposition and the metric reference both come from the declaration."""

from dataclasses import dataclass
from types import ModuleType
from typing import Literal, NamedTuple

PREFIX = "htcondor_"
MACHINE = ("machine", "machine_group")  # always together, and first


@dataclass(frozen=True, eq=False)
class Metric:
    name: str  # without the prefix; a counter's ends in `_total`
    help: str
    labels: tuple[str, ...] = ()
    routine: bool = False  # a machine has it when healthy too; its other series are fault series

    @property
    def kind(self) -> Literal["counter", "gauge"]:
        return "counter" if self.name.endswith("_total") else "gauge"

    def __call__(self, value: float, *labels: str) -> "Sample":
        return Sample(self, labels, value)


class Sample(NamedTuple):
    metric: Metric
    labels: tuple[str, ...]
    value: float


def declared_in(module: ModuleType) -> list[Metric]:
    """A module's metrics: its constants, and those in its constant tuples and dictionaries."""
    found: list[Metric] = []
    for name, value in vars(module).items():
        members = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else (value,)
        found += [member for member in members if name.isupper() and isinstance(member, Metric)]
    return list(dict.fromkeys(found))
