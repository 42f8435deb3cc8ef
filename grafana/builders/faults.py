"""Each machine's worst fault, in words."""

from typing import NamedTuple

from grafana_foundation_sdk.builders import stat
from grafana_foundation_sdk.models import common as option

from grafana.builders.board import link_to
from grafana.builders.panels import link, sign, worded
from grafana.builders.queries import SEEN, SETTLED, condition, first, named, only_if, when
from grafana.builders.states import AMBER, BLUE, GREEN, RED, TEXT, State
from htcondor_exporter.rules.promql import either, enclosed, labelled, lines, read

_ROWS = 8
_AWAY = either(condition("HTCondorMachineMissing"), 'htcondor_machine_status{status="stale"}')


class Fault(NamedTuple):
    word: str
    machines: str
    colour: str = AMBER


def _away(word: str, cause: str) -> Fault:
    return Fault(word, f'htcondor_machine_diagnosis{{cause="{cause}"}} and on (machine) {enclosed(_AWAY)}')


_CRITICAL_CLAIMS = f"{enclosed(condition('HTCondorDuplicateClaims'))} and on (level) " + labelled(
    "vector(1)", "level", "critical"
)
_FAULTS = (  # worst first
    Fault("Black hole", condition("HTCondorBlackHole"), RED),
    Fault("Many jobs on a slot", _CRITICAL_CLAIMS, RED),
    Fault("Startd hung", condition("HTCondorStartdHung")),
    _away("Updates not arriving", "updates_not_arriving"),
    _away("Startd down", "startd_down"),
    _away("Host unreachable", "host_unreachable"),
    Fault("Silent, cause unknown", f'({_AWAY}) unless on (machine) htcondor_machine_diagnosis{{cause!="unknown"}}'),
    Fault("Duplicate claims", condition("HTCondorDuplicateClaims")),
    Fault("Ghost jobs", condition("HTCondorGhostJobs")),
    Fault("Activations fail", condition("HTCondorMachineActivationFailures")),
    Fault("Stuck in Matched", condition("HTCondorSlotStuckMatched")),
    Fault("Slot stuck", condition("HTCondorSlotStuck")),
    _away("Shut down", "shut_down"),
    Fault("Short of slots or CPUs", condition("HTCondorMachineSlotsMissing")),
    Fault("Losing updates", condition("HTCondorUpdatesLost")),
    _away("Never seen", "never_seen"),
    Fault(
        "Clock is off",
        f"{enclosed(condition('HTCondorClockSkew'))} and on (machine) htcondor_machine_clock_skew_seconds",
    ),
)
_RANKED = dict(enumerate(reversed(_FAULTS), 100))

# A series for each sick machine. Its value is the rank of its worst fault, and so is its `fault` label.
_WORST = first(
    *(
        labelled(f"{rank} * group by (machine) {enclosed(fault.machines)}", "fault", str(rank))
        for rank, fault in reversed(_RANKED.items())
    ),
    on="machine",
)


def worst_machines(size: int) -> stat.Panel:
    """A row for each fault, so that a dead rack does not crowd out the rest."""
    others = f'count_values by (fault) ("others", count by (fault) {enclosed(_WORST)} - 1)'
    rows = lines(f"topk by (fault) (1, {enclosed(_WORST)})", f"* on (fault) group_left (others) {others}")
    for label, text, source, pattern in (
        ("host", "$1$2", "machine", "([^.]*[^.0-9][^.]*)[.].*|(.*)"),  # an address keeps its dots
        ("more", "and $1 more", "others", "([1-9].*)"),
    ):
        rows = f'label_replace({enclosed(rows)}, "{label}", "{text}", "{source}", "{pattern}")'
    rows = f'label_join({rows}, "name", " ", "host", "more")'
    doubts = f"htcondor_machines_unjudged > 0 or {read('schedd_up', 'schedd')} == 0"
    sure = when(f"{SETTLED} unless on () ({doubts})", State.OK)
    none = named(first(sure, when(SETTLED, State.UNSURE)), "Sick machines")
    words = {rank: (fault.word, TEXT[fault.colour]) for rank, fault in _RANKED.items()}
    words |= {State.OK: ("None", TEXT[GREEN]), State.UNSURE: ("None seen", TEXT[BLUE])}
    about = f"The {_ROWS} worst faults, each with one of its machines. A machine counts once, under its worst."
    panel = sign("Worst machines", about, f"sort_desc({first(f'topk({_ROWS}, {rows})', none)})", size, scale=1)
    panel.mappings([worded(words)]).color_mode(option.BigValueColorMode.VALUE).wide_layout(True)
    panel.orientation(option.VizOrientation.HORIZONTAL).justify_mode(option.BigValueJustifyMode.AUTO)
    return link(panel, link_to("machine", "__field.labels.machine"))


def machine_verdict(size: int) -> stat.Panel:
    """For the dashboard of one machine."""
    calm = (
        Fault("Away, within its grace", 'htcondor_machine_status{status="missing"}', BLUE),
        Fault("In maintenance", 'htcondor_machine_status{status="maintenance"}', BLUE),
        Fault("Offline", 'htcondor_machine_status{status="offline"}', BLUE),
        Fault("Slots take no work", "htcondor_machine_slots_refusing", BLUE),
        Fault("Short, within its grace", "htcondor_machine_short_seconds", BLUE),
        Fault("Well", only_if("htcondor_machine_slots_expected", SETTLED), GREEN),
    )
    states = (
        only_if(f"{code} * group by (machine) {enclosed(each.machines)}", SEEN) for code, each in enumerate(calm, 1)
    )
    query = f'label_join({enclosed(first(_WORST, *states))}, "name", "", "machine")'
    words = {code: (each.word, each.colour) for code, each in (*_RANKED.items(), *enumerate(calm, 1))}
    about = "Its worst fault, by the alerts' conditions. Unknown also for a healthy machine that has no series."
    return sign("Is the machine well?", about, query, size).mappings([worded(words)])
