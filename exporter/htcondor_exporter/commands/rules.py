"""`htcondor-exporter rules`: print the alert pack with a site's selector, labels and severities."""

import argparse
import re
import sys

from htcondor_exporter.errors import InputError
from htcondor_exporter.rules import DEFAULT_SELECTOR, Site, options, prometheus_rule, rule_file

_KUBERNETES_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")
_MOST_SPEED_UP = 3600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--selector", default=DEFAULT_SELECTOR, metavar="MATCHERS", help="the exporter's targets (%(default)s)")
    add("--label", action="append", default=[], metavar="NAME=VALUE", help="a label for every alert; repeatable")
    add(
        "--keep-label",
        action="append",
        default=[],
        metavar="NAME",
        help="a target label that stays on alerts, and tells pools apart as pool does; repeatable",
    )
    add(
        "--severity",
        action="append",
        default=[],
        metavar="WHAT=SEVERITY",
        help="such as critical=page, MachineMissing=info or SlotsMissing:warning=critical; repeatable",
    )
    add(
        "--runbook.url",
        dest="runbook_url",
        metavar="URL",
        help="where the runbooks are; the alert's name replaces {name}, or is appended (default: the exporter)",
    )
    add("--grafana.url", dest="grafana_url", metavar="URL", help="makes the dashboard links whole addresses")
    add("--watchdog", action="store_true", help="add an alert that always fires, for a dead-man's switch")
    add(
        "--speed-up",
        type=float,
        default=1,
        metavar="FACTOR",
        help="for drills: shorten the waits of the alerts about the exporter",
    )
    add("--format", choices=("rules", "operator"), default="rules", help="a rule file (default) or a PrometheusRule")
    add("--operator.name", dest="name", metavar="NAME", help="the PrometheusRule's name (htcondor)")
    add("--operator.namespace", dest="namespace", metavar="NAME", help="its namespace")
    add(
        "--operator.label",
        dest="operator_labels",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a label for the operator's ruleSelector; repeatable",
    )


def run(arguments: argparse.Namespace) -> int:
    site = _site(arguments)
    if arguments.format == "operator":
        for name in (arguments.name, arguments.namespace):
            if name is not None and not _KUBERNETES_NAME.fullmatch(name):
                raise InputError(f"{name!r} is not a Kubernetes name; use small letters, digits and hyphens")
        labels = options.parse_pairs(arguments.operator_labels, "--operator.label")
        sys.stdout.write(prometheus_rule(site, arguments.name or "htcondor", arguments.namespace, labels))
    elif arguments.name or arguments.namespace or arguments.operator_labels:
        raise InputError("the --operator flags need --format operator")
    else:
        sys.stdout.write(rule_file(site))
    return 0


def _site(arguments: argparse.Namespace) -> Site:
    if not 1 <= arguments.speed_up <= _MOST_SPEED_UP:
        raise InputError(f"must be from 1 to {_MOST_SPEED_UP:,}", "--speed-up")
    runbook_url = None if arguments.runbook_url is None else options.parse_url(arguments.runbook_url, "--runbook.url")
    labels = options.parse_labels(arguments.label)
    return Site(
        selector=options.parse_selector(arguments.selector),
        labels=labels,
        kept_labels=options.parse_kept_labels(arguments.keep_label, labels),
        severities=options.parse_severities(arguments.severity),
        runbook_url=f"{runbook_url}/{{name}}" if runbook_url and "{name}" not in runbook_url else runbook_url,
        grafana_url="" if arguments.grafana_url is None else options.parse_url(arguments.grafana_url, "--grafana.url"),
        watchdog=arguments.watchdog,
        speed_up=arguments.speed_up,
    )
