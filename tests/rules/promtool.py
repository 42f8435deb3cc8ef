"""Feed scrapes to promtool, and read back when each alert fired."""

import itertools
import json
import math
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import yaml

from htcondor_exporter.model.metrics import PREFIX

FOLDER = Path(__file__).parents[2] / "rules"
PACK = FOLDER / "htcondor.rules.yml"
RELEASED_PACKS = {file.parent.name: file for file in Path(__file__).parents[1].glob(f"compatibility/*/{PACK.name}")}

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LABELS = rf"\{{(?:\w+={_QUOTED}(?:, )?)*\}}"


class Firing(NamedTuple):
    labels: dict
    start: float  # seconds from the first scrape
    end: float

    def __getattr__(self, label):
        return self.labels.get(label)


def series(name, **labels):
    """In promtool's notation. `name` may have labels already."""
    name, _, own = name.removesuffix("}").partition("{")
    more = [f"{label}={json.dumps(value)}" for label, value in labels.items() if value]
    return f"{name}{{{', '.join(filter(None, [own, *more]))}}}"


def scrape_of(samples):
    """A scrape is a dictionary from series to value."""
    return {
        series(PREFIX + metric.name, **dict(zip(metric.labels, labels, strict=True))): float(value)
        for metric, labels, value in samples
    }


def input_series(scrapes, after=0, **target):
    """One target's scrapes, one a step from step `after`. None is a failed scrape. Then the target is gone."""
    scrapes = [{}] * after + [{"up": 0} if scrape is None else {"up": 1} | scrape for scrape in scrapes] + [{}]
    names = dict.fromkeys(name for scrape in scrapes for name in scrape)
    target = {"job": "htcondor"} | target
    return [{"series": series(name, **target), "values": _values([s.get(name) for s in scrapes])} for name in names]


def _values(values):
    words = []
    for value, run in itertools.groupby(values):
        steps = len(list(run))
        if value is not None:
            words.append(f"{value:.12g}x{steps - 1}")
        elif words:
            words += ["stale", f"_x{steps - 1}"][:steps]
        else:
            words.append(f"_x{steps}")
    return " ".join(words)


def promtool(release, *arguments):
    thrifty = {"GOGC": "400", "GOMAXPROCS": "1"}  # a quarter less CPU
    command = [release.program("promtool"), *arguments]
    done = subprocess.run(command, env=os.environ | thrifty, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def firings(release, folder, inputs, steps, step=60, pack=PACK):
    """Every time that an alert fired. promtool only prints what it did not expect, so we expect nothing."""
    firing = 'ALERTS{alertstate="firing"}'
    edges = {"start": f"{firing} unless {firing} offset {step}s", "end": f"{firing} offset {step}s unless {firing}"}
    rules = [
        {"record": edge, "expr": f'count_values without (alertstate) ("at", timestamp({expression}))'}
        for edge, expression in edges.items()
    ]
    (folder / "edges.yml").write_text(json.dumps({"groups": [{"name": "edges", "rules": rules}]}))
    last = (steps - 1) * step
    queries = [{"expr": f"last_over_time({edge}[{last + step}s])", "eval_time": f"{last}s"} for edge in edges]
    files = {"rule_files": [str(pack), "edges.yml"], "group_eval_order": [*_groups(pack), "edges"]}
    output = _unexpected(release, folder, files, step, {"input_series": inputs, "promql_expr_test": queries})
    moments = defaultdict(lambda: {"start": [], "end": []})
    for text in re.findall(_LABELS, "\n".join(re.findall(r"got: (.*)", output))):
        labels = _parse(text)
        edge, at = labels.pop("__name__"), float(labels.pop("at"))
        moments[frozenset(labels.items())][edge].append(at)
    return [
        Firing(dict(labels), start, end)
        for labels, at in moments.items()
        for start, end in zip(sorted(at["start"]), [*sorted(at["end"]), math.inf], strict=False)
    ]


def alerts_at(release, folder, inputs, minute, names, pack=PACK):
    """The labels and annotations of each firing alert, with a scrape a minute."""
    checks = [{"eval_time": f"{minute}m", "alertname": name} for name in names]
    test = {"input_series": inputs, "alert_rule_test": checks}
    output = _unexpected(release, folder, {"rule_files": [str(pack)], "group_eval_order": _groups(pack)}, 60, test)
    found = re.findall(rf"Labels:({_LABELS})\s+Annotations:({_LABELS})", output)
    return [(_parse(labels), _parse(annotations)) for labels, annotations in found]


def _groups(pack):
    return [group["name"] for group in yaml.load(pack.read_text(), yaml.CSafeLoader)["groups"]]


def _unexpected(release, folder, files, step, test):
    file = folder / "test.yml"
    file.write_text(json.dumps(files | {"evaluation_interval": f"{step}s", "tests": [{"interval": f"{step}s"} | test]}))
    code, output = promtool(release, "test", "rules", file)
    assert (code == 0 or "got:" in output) and " err: " not in output, output[:2000]
    return output


def _parse(labels):
    return {name: json.loads(value) for name, value in re.findall(rf"(\w+)=({_QUOTED})", labels)}
