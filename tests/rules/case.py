"""A test case of an alert, and the series that cases are made of."""

import re
from dataclasses import dataclass, field

from htcondor_exporter.rules import ALERTS

NODE = 'machine="node1", machine_group="compute"'
SLOT = f'{NODE}, slot="slot1@node1"'
AP, CM1, CM2 = 'schedd="ap1"', 'collector="cm1"', 'collector="cm2"'
COMPUTE, GPU = 'machine_group="compute"', 'machine_group="gpu"'
SCHEDD_DAEMON = 'daemon="schedd", daemon_name="ap1"'
NEGOTIATOR = 'negotiator="cm1"'
EXPORTER = "http://exporter:19618"

# Names lack their prefix. In what is laid over this, None takes a series away.
HEALTHY = {
    "exporter_build_info": 1,
    "data_stale": 0,
    "up": 1,
    "warming_up": 0,
    f"collector_up{{{CM1}}}": 1,
    f"schedd_up{{{AP}}}": 1,
    f"schedd_history_up{{{AP}}}": 1,
}
STALE = {"exporter_build_info": 1, "data_stale": 1}


@dataclass(frozen=True)
class Case:
    alert: str  # without `HTCondor`
    subject: str  # the alert's labels, besides its pool and severity
    fault: dict | None  # laid over HEALTHY and `usual`; None is an exporter that does not answer
    near: list  # each is laid over the fault, and must leave the alert silent
    description: str
    severity: str = "warning"
    usual: dict = field(default_factory=dict)
    cause: str | None = None

    @property
    def name(self):
        return f"HTCondor{self.alert}"

    @property
    def declared(self):
        return next(alert for alert in ALERTS if alert.name == self.name)

    @property
    def labels(self):
        return dict(re.findall(r'(\w+)="(.*?)"', self.subject)) | {"severity": self.severity}

    @property
    def well(self):
        return HEALTHY | self.usual

    @property
    def sick(self):
        return None if self.fault is None else self.well | self.fault


def group(label, slots, cpus, machines=0, expected=1000):
    return {
        f"slots_expected{{{label}}}": expected,
        f"slots_advertised{{{label}}}": expected,
        f"slots_fresh{{{label}}}": expected - slots,
        f"slots_lost{{{label}}}": slots,
        f"cpus_expected{{{label}}}": 8 * expected,
        f"cpus_advertised{{{label}}}": 8 * expected,
        f"cpus_fresh{{{label}}}": 8 * expected - cpus,
        f"cpus_lost{{{label}}}": cpus,
        f"machines_lost{{{label}}}": machines,
        f'group_threshold_slots_missing_ratio{{{label}, level="warning"}}': 0.05,
        f'group_threshold_slots_missing_ratio{{{label}, level="critical"}}': 0.2,
    }


def diagnosed(cause, node=NODE, status=None):
    return {f'machine_diagnosis{{{node}, cause="{cause}"}}': 1} | (
        {f'machine_status{{{node}, status="{status}"}}': 1} if status else {}
    )


def seen_in(kind):
    return {f'machine_fault_source_info{{{NODE}, {AP}, source_kind="{kind}"}}': 1}


def dwell(state, activity, seconds):
    return {f'slot_dwell_seconds{{{SLOT}, state="{state}", activity="{activity}"}}': seconds}


def activations(failed, attempts):
    return {f"schedd_recent_activation_failures{{{AP}}}": failed, f"schedd_recent_activations{{{AP}}}": attempts}


def swallowed(never_started, quick, attempts):
    names = ("start_failures", "quick_exits", "activations")
    return {f"machine_recent_{n}{{{NODE}}}": v for n, v in zip(names, (never_started, quick, attempts), strict=True)}


def failing(timed_out, gone, hanging):
    return {
        f'machine_recent_activation_failures{{{NODE}, reason="timed_out_or_refused"}}': timed_out,
        f'machine_recent_activation_failures{{{NODE}, reason="claim_gone"}}': gone,
        f"machine_stalled_activations{{{NODE}}}": hanging,
    }


def refusing(broken, draining, present):
    return {
        f'machines_refusing{{{COMPUTE}, reason="broken"}}': broken,
        f'machines_refusing{{{COMPUTE}, reason="draining"}}': draining,
        f'machines{{{COMPUTE}, status="present"}}': present,
    }
