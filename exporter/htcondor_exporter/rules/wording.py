"""Pieces of the Go templates in annotations."""

import json
from collections.abc import Iterable

from htcondor_exporter.signals.advice import CAUSES, CURES

MACHINE = "{{ $labels.machine }}"
NUMBER = '{{ printf "%.0f" $value }}'
SHARE = "{{ $value | humanizePercentage }}"
DURATION = "{{ $value | humanizeDuration }}"
EXPORTER = "http://{{ $labels.instance }}"


def go_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def literal(text: str) -> str:
    """Text that the template engine must leave alone."""
    return f"{{{{ {go_string(text)} }}}}" if "{{" in text or text.endswith("{") else text


def own(metric: str) -> str:
    """For a query: the metric's series of this alert's subject."""
    return f"htcondor_{metric}{{%[1]s}}"


def query(expression: str) -> str:
    return f"query (printf {go_string(expression)} $in)"


def figure(expression: str, sentence: str, form: str = 'printf "%.0f"') -> str:
    """`sentence` with the query's value for its `{}`, or nothing while there is no such series."""
    return (
        "{{ with " + query(expression) + " }}" + sentence.format(f"{{{{ . | first | value | {form} }}}}") + "{{ end }}"
    )


def choice(value: str, texts: Iterable[tuple[str, str]], otherwise: str = "") -> str:
    cases = "{{ else ".join(f"if eq {value} {go_string(key)} }}}}{text}" for key, text in texts)
    return "{{ " + cases + ("{{ else }}" + otherwise if otherwise else "") + "{{ end }}"


def diagnosis(otherwise: str = CURES["unknown"]) -> str:
    known = {cause: f"Cause: {text} ({cause}). {CURES[cause]}" for cause, text in CAUSES.items() if cause != "unknown"}
    return choice("$labels.cause", known.items(), f"The cause is unknown. {otherwise}")
