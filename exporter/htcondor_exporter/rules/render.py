"""The pack as a rule file, or as a resource of the Prometheus Operator."""

import sys
from collections.abc import Mapping
from typing import Any

import yaml

from htcondor_exporter.rules.pack import build_groups
from htcondor_exporter.rules.site import Site

_HEADER = """\
# Made by `htcondor-exporter rules`, which takes a site's selector, labels and severities. Do not edit.
# The exporter judges the pool by the thresholds in its config, and these rules pass its findings on.
# A label that an alert sets to '' is there for its text, and is removed from the alert.
"""


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def rule_file(site: Site) -> str:
    return _dump(_groups(site))


def prometheus_rule(site: Site, name: str, namespace: str | None, labels: Mapping[str, str]) -> str:
    metadata = {"name": name, "namespace": namespace, "labels": dict(labels)}
    return _dump(
        {
            "apiVersion": "monitoring.coreos.com/v1",
            "kind": "PrometheusRule",
            "metadata": {key: value for key, value in metadata.items() if value},
            "spec": _groups(site),
        }
    )


def _groups(site: Site) -> dict[str, Any]:
    return {"groups": [{"name": name, "rules": rules} for name, rules in build_groups(site).items()]}


def _dump(document: Mapping[str, Any]) -> str:
    return _HEADER + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=sys.maxsize, allow_unicode=True)
