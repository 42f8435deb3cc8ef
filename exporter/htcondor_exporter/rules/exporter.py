"""The alerts about the exporter itself, which it cannot be left to judge.

They wait by looking back at stored samples. With `for`, a restart of Prometheus would resolve them and page again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from htcondor_exporter.model.findings import Severity
from htcondor_exporter.rules.site import HOLD, Rule, Site, literal


@dataclass(frozen=True, kw_only=True)
class OwnAlert:
    name: str
    summary: str
    when: str  # for the docs
    wait: int  # minutes
    condition: Callable[[Site, str], str]  # makes the PromQL, given the site and the wait
    headline: str  # a Go template, as is the cure; `{selector}` is the site's
    cure: str
    severities: tuple[Severity, ...] = ("warning",)  # with two, it is a warning while another replica works
    only_for_text: tuple[str, ...] = ()  # labels that its text reads, and that the alert must not keep


def targets(site: Site) -> str:
    return site.recorded("htcondor_exporter", "up")


def named_collectors(site: Site) -> str:
    """The collectors whose name means the same to every exporter, as `localhost` does not."""
    return site.scraped("htcondor_collector_up", 'collector!~"localhost.*"')


def _parts(site: Site) -> str:
    return site.recorded("htcondor_exporter_part_failing", "lasting")


def records(site: Site) -> list[Rule]:
    return [
        {"record": targets(site), "expr": _targets_up(site)},
        {"record": _parts(site), "expr": _parts_failing(site, site.minutes(_DEGRADED.wait))},
    ]


def _targets_up(site: Site) -> str:
    """1 for an exporter that answers, and 0 for one that should. With no exporter at all, a 0 without labels."""
    ours, up, by_exporter = site.scraped("htcondor_exporter_build_info"), site.scraped("up"), site.pool("instance")
    others = f"({up} == 1 unless on (job) {ours})"  # a job such as `condor-nodes` matches the selector too
    dropped = f"present_over_time({ours}[{HOLD}]) unless on (instance) {up} unless on {site.pool()} {ours}"
    return (
        f"group by {by_exporter} ({ours})\n"
        f"or 0 * group by {by_exporter} (\n  {up} == 0 unless on (job) {others}\n  or {dropped}\n)\n"
        "or on () vector(0)"
    )


def _parts_failing(site: Site, wait: str) -> str:
    """1 once a part has failed in nearly every scrape of the wait; 0 once it works; else nothing."""
    failing, polling = site.scraped("htcondor_exporter_part_failing"), site.scraped("htcondor_up")
    return (
        f"{failing} offset {wait} and count_over_time({failing}[{wait}])\n"
        f"  > ignoring (part, text) group_left () 0.8 * count_over_time({polling}[{wait}]) and {failing}\n"
        f"or 0 * present_over_time({failing}[{HOLD}]) and ignoring (part, text) {polling} unless {failing}"
    )


def _down(site: Site, wait: str) -> str:
    up = targets(site)
    return f"{up} == 0 and {up} offset {wait} == 0\nunless max_over_time({up}[{wait}]) == 1"


def _stale(site: Site, wait: str) -> str:
    """While the exporter does not answer, the subquery keeps what was last seen."""
    stale, by_exporter = site.scraped("htcondor_data_stale"), site.pool("instance")
    throughout = f"{stale} * min_over_time({stale}[{wait}]) * {stale} offset {wait}"
    return (
        f"group by {by_exporter} (\n  last_over_time(({throughout})[{HOLD}:{site.minutes(0.5)}]) == 1\n"
        f"  unless {stale} == 0\n) "
        f"and on {by_exporter} {targets(site)}"
    )


def _degraded(site: Site, wait: str) -> str:
    failing = f"topk by {site.pool('instance', 'part')} (1, last_over_time({_parts(site)}[{HOLD}]) == 1)"
    return (
        f"group by {site.pool('instance', 'part', 'text')} ({failing})\nand on {site.pool('instance')} {targets(site)}"
    )


def _merged(site: Site, wait: str) -> str:
    """Replicas share a collector or a negotiator. So if none of those is watched by all exporters, the pools differ."""
    pool, current = site.pool(), f"and on {site.pool('instance')} {targets(site)}"
    exporters = f"present_over_time({site.scraped('htcondor_up')}[1h] offset {wait})"
    negotiators = site.scraped("htcondor_negotiator_ad_age_seconds")
    watched = f"(present_over_time({named_collectors(site)}[2h]) or present_over_time({negotiators}[2h]))"
    return (
        f"topk by {pool} (1, {targets(site)}) and on {pool}\ncount by {pool} ({exporters} {current})\n"
        f"> max by {pool} (count by {site.pool('collector', 'negotiator')} ({watched} {current}))"
    )


_DEGRADED = OwnAlert(
    name="HTCondorExporterDegraded",
    summary="A part of the HTCondor exporter is failing.",
    when="A part of the exporter fails: it cannot save its state, reload its config or get the answer to one of its"
    " queries, or it has met a bug",
    wait=10,
    condition=_degraded,
    headline="The exporter at {{ $labels.instance }} {{ $labels.text }}",
    cure="Its log says why.",
    only_for_text=("text",),
)
ALERTS = (
    OwnAlert(
        name="HTCondorExporterDown",
        summary="Prometheus cannot scrape the HTCondor exporter.",
        when="Prometheus cannot scrape the exporter, or has no target that is one. It is only a warning while a second"
        " exporter watches the pool",
        wait=5,
        condition=_down,
        severities=("critical", "warning"),
        headline="{{ with $labels.instance }}The exporter at {{ . }} does not answer"
        "{{ else }}No target that matches {selector} is an HTCondor exporter{{ end }}",
        cure="{{ if $labels.instance }}Check that it is running.\nRead its log, and the error on Prometheus's Targets"
        " page.{{ else }}Add the scrape job, or give its name to `htcondor-exporter rules --selector`.{{ end }}",
    ),
    OwnAlert(
        name="HTCondorDataStale",
        summary="The HTCondor exporter has stopped polling.",
        when="The exporter answers scrapes, but has stopped polling. It is only a warning while a second exporter"
        " watches the pool",
        wait=5,
        condition=_stale,
        severities=("critical", "warning"),
        headline="The exporter at {{ $labels.instance }} has stopped polling",
        cure="It has withdrawn its figures.\nRead its log, then restart it.",
    ),
    _DEGRADED,
    OwnAlert(
        name="HTCondorPoolsMerged",
        summary="Several HTCondor pools are taken for one.",
        when="Two exporters watch different pools, but have the same `pool` label, or none",
        wait=10,
        condition=_merged,
        headline="The exporter at {{ $labels.instance }} and another watch different pools under one name",
        cure="Their alerts can hide each other.\nIn the scrape config, give each pool its own `pool` label.",
        only_for_text=("instance",),
    ),
)


def rules(alert: OwnAlert, site: Site) -> Iterator[Rule]:
    """One for each severity, since two rules with the same labels would end each other's alerts."""
    wait = site.minutes(alert.wait)
    condition = alert.condition(site, wait)
    answers = f"max_over_time({targets(site)}[{wait}]) == 1"
    stale = f"last_over_time({site.scraped('htcondor_data_stale')}[{HOLD}]) == 1"
    replica_works = f"on {site.pool()} ({answers} unless on {site.pool('instance')} {stale})"
    names = [site.severity(alert.name, level) for level in alert.severities]
    expressions = [condition]
    if len(set(names)) > 1:
        expressions = [f"{condition}\nunless {replica_works}", f"{condition}\nand {replica_works}"]
    headline = alert.headline.replace("{selector}", literal(site.selector))
    for severity, expression in zip(names, expressions, strict=False):
        yield {
            "alert": alert.name,
            "expr": expression,
            "keep_firing_for": site.minutes(5),
            "labels": site.alert_labels(literal(severity), *alert.only_for_text),
            "annotations": {
                "summary": alert.summary,
                "headline": headline,
                "description": f"{headline}\n{alert.cure}",
                "runbook_url": site.runbook(alert.name),
                "dashboard_url": site.dashboard("htcondor-daemons"),
            },
        }
