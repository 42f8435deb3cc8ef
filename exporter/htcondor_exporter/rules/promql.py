"""Pieces of PromQL. They name metrics bare; `pack` adds the site's selector."""

import textwrap

from htcondor_exporter.model.metrics import PREFIX


def read(metric: str, *labels: str) -> str:
    """A metric as its pool has it, however many exporters report it."""
    return f"max {by(*labels)} ({PREFIX}{metric})"


def by(*labels: str) -> str:
    return f"by ({', '.join(('pool', *labels))})"


def on(*labels: str) -> str:
    return f"on ({', '.join(('pool', *labels))})"


def threshold(name: str) -> str:
    """The right side of a comparison with one of the config's thresholds."""
    return f"on (pool) group_left () {read(f'threshold_{name}')}"


def lines(*parts: str) -> str:
    return "\n".join(parts)


def enclosed(expression: str) -> str:
    return f"(\n{textwrap.indent(expression, '  ')}\n)" if "\n" in expression else f"({expression})"


def either(*expressions: str, operator: str = "or") -> str:
    return f"\n{operator} ".join(map(enclosed, expressions))


def labelled(expression: str, label: str, value: str) -> str:
    separator = "\n" if "\n" in expression else " "
    return "label_replace" + enclosed(f'{expression},{separator}"{label}", "{value}", "", ""')


def graded(*, critical: str, warning: str) -> str:
    """Each subject once, at the worse of its levels."""
    return lines(
        labelled(critical, "level", "critical"), f"or ignoring (level) {labelled(warning, 'level', 'warning')}"
    )


def total(*expressions: str, labels: tuple[str, ...]) -> str:
    """A sum of sparse series, of which any may be absent."""
    terms = (labelled(expression, "term", str(number)) for number, expression in enumerate(expressions))
    return f"sum {by(*labels)} " + enclosed("\nor ".join(terms))
