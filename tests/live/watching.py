"""What the tests of a serving exporter share."""

import contextlib

import psutil

from tests.live.waiting import PATIENCE, eventually, throughout

FAULT_SERIES = (
    *("machine_status", "machine_diagnosis", "machine_update_loss_ratio", "machine_dynamic_slots_unadvertised"),
    *("slot_dwell_seconds", "slot_claims", "machine_ghost_jobs", "machine_stalled_activations"),
    *("machine_recent_activation_failures", "machine_recent_start_failures", "machine_recent_quick_exits"),
)
OF_LATE_POLLS = ("HTCondorCollectorUnreachable", "HTCondorScheddUnreachable")


def no_warm_up(**thresholds):
    """A config for a pool whose collector has only just started."""
    return {"thresholds": {"collector_warmup": "0s", **thresholds}}


def _faults(metrics):
    return [sample for name in FAULT_SERIES for sample in metrics.select(f"htcondor_{name}")]


def accused(metrics):
    """The machines that have any fault's series."""
    return {sample.labels["machine"] for sample in _faults(metrics)}


def is_quiet(metrics, refused=0):
    """No machine has a finding or a fault's series, but for as many activations as were really `refused`."""
    failed = metrics.select("htcondor_machine_recent_activation_failures")
    findings = [sample for sample in metrics.select("htcondor_finding") if sample.labels.get("machine")]
    others = [sample for sample in (*_faults(metrics), *findings) if sample not in failed]
    assert not others, others
    assert sum(sample.value for sample in failed) <= refused, failed
    return True


def findings_in(metrics, name="htcondor_finding"):
    """Without those that a busy host's late polls rightly raise."""
    return [finding for finding in metrics.select(name) if finding.labels["alert"] not in OF_LATE_POLLS]


def alerting(exporter):
    """Each of those findings, as (the alert without its prefix, its machine or schedd)."""
    return set(map(_subject, findings_in(exporter.metrics())))


def _subject(finding):
    labels = finding.labels
    return labels["alert"].removeprefix("HTCondor"), labels.get("machine") or labels.get("schedd")


def alerts_are(exporter, *expected):
    """Wait for just these alerts, and return all their notifications' text."""

    def text():
        findings = findings_in(exporter.metrics())
        assert set(map(_subject, findings)) == set(expected)
        return "\n".join(["Alerts:", *(finding.labels["text"] for finding in findings)])

    return eventually(text, timeout=2 * PATIENCE, every=1)


def statuses(metrics):
    return {sample.labels["machine"]: sample.labels["status"] for sample in metrics.select("htcondor_machine_status")}


def causes(metrics):
    diagnoses = metrics.select("htcondor_machine_diagnosis")
    return {sample.labels["machine"]: sample.labels["cause"] for sample in diagnoses}


def in_sight(exporter, machines):
    """Wait until every source answers and this many machines are present."""

    def scrape():
        metrics = exporter.metrics()
        assert metrics.all_up
        assert metrics.by("status", "htcondor_machines").get("present", 0) == machines
        return metrics

    return eventually(scrape)


def while_answering(exporter, check, kind, name, answers=4):
    """Assert `check(metrics)` of every scrape, until that source has given this many more answers."""
    stamps = set()

    def holds():
        metrics = exporter.metrics()
        stamps.add(round(metrics.value(f"htcondor_{kind}_last_success_timestamp_seconds", **{kind: name}) or 0))
        assert check(metrics), metrics.text
        return True

    throughout(holds, until=lambda: len(stamps - {0}) > answers)


def exporter_processes():
    """Every living process of an exporter in this namespace, orphans included."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.NoSuchProcess):
            words = " ".join(process.cmdline())
            if "--web.listen-address" in words or "htcondor_exporter.runtime" in words:
                found.append(process)
    return found


def made_up_slot(machine, **attributes):
    ad = {"MyType": "Machine", "Name": f"slot1@{machine}", "Machine": machine, "MyAddress": "<127.0.0.1:9>"}
    return ad | {"State": "Unclaimed", "Activity": "Idle", "Cpus": 1, "DaemonStartTime": 1, **attributes}
