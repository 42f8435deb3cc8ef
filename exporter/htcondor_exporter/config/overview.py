"""Which families of overview metrics are on, and a site's own metrics."""

import math
import re
from typing import Annotated, Literal, Self, get_args

from msgspec import Meta, field
from msgspec.structs import fields

from htcondor_exporter.config.thresholds import Count, about
from htcondor_exporter.config.values import JOB_SECRET, SECRET, Expression
from htcondor_exporter.model.answers import Kind
from htcondor_exporter.model.counts import Readings
from htcondor_exporter.strict_yaml import Settings

AdKind = Literal[
    "slot", "startd", "master", "schedd", "submitter", "collector", "negotiator", "accounting", "defrag", "grid",
    "generic", "any", "job",
]  # fmt: skip

_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_RESERVED_ENDINGS = ("_count", "_sum", "_bucket", "_created")
_RESERVED_LABELS = ("job", "instance", "pool", "le", "quantile", "machine_group")


class Overview(Settings, frozen=True):
    resources: Annotated[bool, about("CPUs, memory and GPUs by use")] = True
    versions: Annotated[bool, about("HTCondor versions and operating systems")] = True
    refusals: Annotated[bool, about("machines that take no work")] = True
    daemons: Annotated[bool, about("the central daemons, and negotiation")] = True
    jobs: Annotated[bool, about("each schedd's jobs, limits and transfers")] = True
    holds: Annotated[bool, about("held jobs by reason")] = True
    waiting: Annotated[bool, about("why idle jobs wait")] = True
    users: Annotated[bool, about("jobs and priorities by user name")] = False
    accounting_groups: Annotated[bool, about("jobs and quotas by accounting group")] = False
    custom: Annotated[bool, about("the config's custom_metrics")] = True
    max_users: Count = 100
    max_accounting_groups: Count = 100


# Each family of metrics that can be switched off, and its description.
FAMILIES = {key.name: get_args(key.type)[1].description for key in fields(Overview) if type(key.default) is bool}


class AttributePattern(str):
    """A regular expression for whole attribute names, in any case. Its named groups become labels."""

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            re.compile(text)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"{text!r} is not a regular expression: {error}") from None
        return cls(text)

    @property
    def regex(self) -> re.Pattern[str]:
        return re.compile(str(self), re.IGNORECASE)


class CustomMetric(Settings, frozen=True):
    name: str  # served as htcondor_site_NAME
    ads: AdKind | Annotated[tuple[AdKind, ...], Meta(min_length=1)]
    help: Annotated[str, Meta(min_length=1)] = "One of the site's own metrics."
    constraint: Expression | None = None
    value: Expression | None = None
    attributes: AttributePattern | None = None
    labels: dict[str, Expression] = field(default_factory=dict)
    aggregate: Literal["sum", "avg", "min", "max", "count", "none"] = "sum"
    type: Literal["gauge", "counter"] = "gauge"
    scale: float = 1.0
    max_series: Annotated[int, Meta(ge=1, le=100_000)] = 100

    def __post_init__(self) -> None:
        self._check_names()
        self._check_secrets()
        if not (self.value or self.attributes or self.aggregate == "count"):
            raise ValueError("give a `value`, or `attributes`, or `aggregate: count`")
        if not math.isfinite(self.scale):
            raise ValueError("`scale` must be a finite number")
        if self.of_jobs and len(self.kinds) > 1:
            raise ValueError("`job` cannot be combined with other kinds of ads")
        if self.of_jobs and self.attributes:
            raise ValueError("`attributes` reads whole ads, and those of jobs hold secrets; give a `value`")

    @property
    def kinds(self) -> tuple[AdKind, ...]:
        kinds = (self.ads,) if isinstance(self.ads, str) else tuple(dict.fromkeys(self.ads))
        return ("any",) if "any" in kinds and "job" not in kinds else kinds

    @property
    def of_jobs(self) -> bool:
        return "job" in self.kinds

    @property
    def label_names(self) -> tuple[str, ...]:
        matched: tuple[str, ...] = ()
        if self.attributes:
            matched = tuple(self.attributes.regex.groupindex) or ("attribute",)
        return (*(["schedd"] if self.of_jobs else []), *self.labels, *matched)

    @property
    def source_kind(self) -> Kind[Readings]:
        """Each custom metric is a source of its own, so that its failure costs no other."""
        return Kind(f"custom:{self.name}")

    def _check_secrets(self) -> None:
        """A query fetches only the attributes that these expressions name, so refusing those is enough."""
        from htcondor_exporter.expressions import attributes_in  # late, as in Expression

        for name in attributes_in(self.constraint, self.value, *self.labels.values()):
            if SECRET.fullmatch(name) or (self.of_jobs and JOB_SECRET.fullmatch(name)):
                raise ValueError(f"the attribute {name} can hold a secret, and is never read")

    def _check_names(self) -> None:
        labels = self.label_names
        for name in (self.name, *labels):
            if not _NAME.fullmatch(name):
                raise ValueError(
                    f"{name!r} is no name for a metric or label: write it in lower case, as in `free_disk`"
                )
        if self.name.endswith(_RESERVED_ENDINGS):
            raise ValueError(f"Prometheus keeps names that end in _{self.name.rpartition('_')[2]} for histograms")
        if f"_{self.name}".endswith("_total") != (self.type == "counter"):
            raise ValueError("a name ends in _total if, and only if, the metric has `type: counter`")
        for label in labels:
            if label in _RESERVED_LABELS or labels.count(label) > 1:
                raise ValueError(f"the label `{label}` is taken; choose another name")


def check_distinct(metrics: tuple[CustomMetric, ...]) -> None:
    """`jobs` and `jobs_total` would collide, since OpenMetrics drops _total from the name of a counter's family."""
    names = [metric.name.removesuffix("_total") for metric in metrics]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"`custom_metrics` has {twice[0]!r} twice")
