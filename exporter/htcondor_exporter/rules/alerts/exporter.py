"""The exporter itself. While its twin works, a failed one is only a ticket."""

from htcondor_exporter.rules.model import GRADED, MINUTE, Alert, Record
from htcondor_exporter.rules.promql import by, enclosed, graded, labelled, lines, on, read
from htcondor_exporter.rules.sight import EXPORTERS
from htcondor_exporter.rules.wording import choice

_NO_TWIN = "unless on (pool) htcondor_data_stale == 0"
_DOWN = f"{EXPORTERS} == 0"
_NONE_AT_ALL = f"vector(0) unless on () {EXPORTERS}"
_STALE = f"{read('data_stale', 'instance')} == 1"

_PARTS = {
    "roster": ("htcondor_roster_up == 0", "cannot save its roster, so a restart would forget which machines to expect"),
    "config": ("htcondor_config_last_reload_successful == 0", "refused its new config, and still uses the old one"),
    "liveness": ("htcondor_liveness_up == 0", "cannot read its liveness source, so it knows less of missing machines"),
    "holds": ("htcondor_schedd_holds_up == 0 and htcondor_schedd_up == 1", "cannot count a schedd's held jobs"),
    "accounting": (
        "htcondor_collector_accounting_up == 0 and htcondor_collector_up == 1",
        "cannot read the users' priorities and the groups' quotas",
    ),
    "custom": (
        "htcondor_custom_metric_up == 0 and ignoring (metric) htcondor_up == 1",
        "cannot measure a metric that its config defines",
    ),
    "history": (
        "htcondor_schedd_history_up == 0 and htcondor_schedd_up == 1",
        "cannot read a schedd's ended runs, so it may miss black holes and failed activations",
    ),
}
_FAILED_PARTS = "\nor ".join(labelled(condition, "part", part) for part, (condition, _) in _PARTS.items())

ALERTS = (
    Alert(
        name="HTCondorExporterDown",
        fault=Record(
            "instance:htcondor_exporter_down:info",
            graded(critical=lines(f"{_DOWN} {_NO_TWIN}", f"or ({_NONE_AT_ALL})"), warning=_DOWN),
            ("instance",),
        ),
        levels=GRADED,
        wait=5 * MINUTE,
        summary="Prometheus cannot scrape the HTCondor exporter.",
        description="{{ with $labels.instance }}The exporter at {{ . }} does not answer. Check that it is running, and"
        " read its log and the error on Prometheus's Targets page.{{ else }}No target that matches {{ $in }} is an"
        " HTCondor exporter. Add the scrape job, or give its name to `htcondor-exporter rules --selector`.{{ end }}",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorDataStale",
        fault=Record(
            "instance:htcondor_data_stale:info",
            graded(critical=f"{_STALE} {_NO_TWIN}", warning=_STALE),
            ("instance",),
            (f"and {on('instance')} {_DOWN}",),
        ),
        levels=GRADED,
        wait=5 * MINUTE,
        summary="The HTCondor exporter has stopped polling.",
        description="The exporter at {{ $labels.instance }} has stopped polling, and has withdrawn its figures."
        " Read its log, then restart it.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorExporterDegraded",
        fault=Record(
            "instance:htcondor_exporter_degraded:info",
            f"group {by('instance', 'part')} {enclosed(_FAILED_PARTS)}",
            ("instance", "part"),
            (f"and {on('instance')} {EXPORTERS} unless {on('instance')} htcondor_up",),
        ),
        wait=10 * MINUTE,
        summary="A part of the HTCondor exporter is failing.",
        description="The exporter at {{ $labels.instance }} "
        + choice("$labels.part", ((part, text) for part, (_, text) in _PARTS.items()))
        + ". Its log says why.",
        dashboard="htcondor-daemons",
    ),
)
