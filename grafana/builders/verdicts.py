"""Verdicts, tiles and ranked lists. Names and ranks come with the findings, so a new alert needs no edit here.

Where a panel has several queries, only one of them has a result at any time.
"""

from collections.abc import Iterator

from grafana_foundation_sdk.builders import stat
from grafana_foundation_sdk.models import common as option

from grafana.builders import panels
from grafana.builders import queries as q
from grafana.builders.board import link_to
from grafana.builders.panels import AMBER, BLUE, GREEN, GREY, RED, TEXT, WARNING, Line, sign, worded
from grafana.builders.queries import EXPORTER_FAULTS, SEEN, SETTLED, first, only_if, unless
from htcondor_exporter.signals import ALERTS

# The alerts that colour the tiles of the five signals.
MISSING = ("SlotsMissing", "MachineMissing", "MachineAdStale", "MachineSlotsMissing", "StartdHung")
STALE = ("MachineAdStale", "UpdatesLost")
STUCK = ("SlotStuckMatched", "SlotStuck")
CLAIMS = ("DuplicateClaims", "GhostJobs")
STARTS = ("BlackHole", "MachineActivationFailures", "ActivationFailures")
FIVE = tuple(dict.fromkeys((*MISSING, *STALE, *STUCK, *CLAIMS, *STARTS)))
_OTHER = q.among(*FIVE).replace("=~", "!~")

_UNJUDGED = "htcondor_machines_unjudged > 0"
_NO_BASELINE = f"{q.read('baseline_known')} == 0"
_SCHEDD_DOWN = f"{q.read('schedd_up', 'schedd')} == 0"
_RUNS_UNSEEN = 'max by (__name__, schedd) ({__name__=~"htcondor_schedd(_history)?_up"}) == 0'
_WORST = q.read("machine_worst_finding", "machine", "fault")
_PENDING = "htcondor_finding_pending"
_ROWS = 8


def _paint(panel: stat.Panel, name: str, colour: str, **style: str) -> None:
    panel.override_by_name(name, panels.settings({"color": panels.fixed(colour), **style}))


def verdict(size: int) -> stat.Panel:
    """The pool's verdict: its worst alert, or else one of `outcomes`, each a word, colour, reason and condition."""
    calm = unless(SEEN, q.counts(), EXPORTER_FAULTS)
    polling = "min(htcondor_data_stale)"
    settled = unless(only_if(calm, SETTLED), _UNJUDGED)
    outcomes = (
        ("NO COLLECTOR", RED, "No collector answers, so the pool's state is unknown", "max(htcondor_up) == 0"),
        ("STARTING", GREY, "The first poll is under way", unless(f"{polling} == 0", "htcondor_up")),
        ("STALE DATA", RED, "The exporter has stopped polling", unless(f"{polling} == 1", "htcondor_up")),
        ("NO EXPORTER", RED, "Prometheus gets nothing from the exporter", "absent(htcondor_data_stale)"),
        (
            "WARNING",
            AMBER,
            "An exporter, or a part of one, is failing",
            only_if(unless(SEEN, q.counts()), EXPORTER_FAULTS),
        ),
        ("WARMING UP", BLUE, "The collector is refilling", only_if(calm, f"{_UNJUDGED} or absent({SETTLED})")),
        ("CHECKING", BLUE, "A fault was seen, and its alert is pending", only_if(settled, _PENDING)),
        (
            "WELL SO FAR",
            BLUE,
            "It is not known yet which machines to expect",
            only_if(unless(settled, _PENDING), _NO_BASELINE),
        ),
        ("ALL WELL", GREEN, "No fault anywhere in the pool", unless(settled, _PENDING, _NO_BASELINE)),
    )
    panel = sign(
        "Is the pool well?",
        "The worst alert that has a finding, or why there is none.",
        Line("{{alert}}", only_if(f"topk(1, {q.ranks()})", SEEN)),
        *(Line(reason, q.when(test, code)) for code, (_, _, reason, test) in enumerate(outcomes)),
        size=size,
        scale=2.6,
    )
    for alert in ALERTS:
        panel.override_by_name(alert.name, panels.settings({"displayName": alert.summary.removesuffix(".")}))
    words = {code: (word, colour) for code, (word, colour, _, _) in enumerate(outcomes)}
    return panel.mappings(worded(panels.severities(str.upper) | words))


def machine_verdict(size: int) -> stat.Panel:
    """One machine's worst finding, or else the first of the states in `calm` that applies."""
    calm = (
        ("Away, within its grace period", BLUE, 'htcondor_machine_status{status=~"stale|missing"}'),
        ("In maintenance", BLUE, 'htcondor_machine_status{status="maintenance"}'),
        ("Offline", BLUE, 'htcondor_machine_status{status="offline"}'),
        ("Slots take no work", BLUE, "htcondor_machine_slots_refusing"),
        ("Short, within its grace period", BLUE, "htcondor_machine_short_seconds"),
        ("Well", GREEN, only_if("htcondor_machine_slots_expected", SETTLED)),
    )
    states = "\nor ".join(f"{code} * group by (machine) ({test})" for code, (_, _, test) in enumerate(calm))
    panel = sign(
        "Is the machine well?",
        "Its worst finding. A healthy machine that has no series of its own also shows as Unknown.",
        Line("{{machine}}: {{fault}}", f"topk(1, {_WORST})"),
        Line("{{machine}}", unless(only_if(states, SEEN), "htcondor_machine_worst_finding")),
        size=size,
    )
    words = {code: (word, colour) for code, (word, colour, _) in enumerate(calm)}
    return panel.mappings(worded(panels.severities(str.upper) | words))


def _ranking(title: str, about: str, legend: str, rows: str, any_row: str, size: int) -> stat.Panel:
    """The worst rows, each with its severity.

    With no rows it says "None", or "None seen" while a machine or a schedd cannot be checked.
    """
    sure = unless(SETTLED, _UNJUDGED, _SCHEDD_DOWN)
    panel = sign(
        title,
        about,
        Line(legend, f"sort_desc(topk({_ROWS}, {rows}))"),
        Line("Findings", unless(first(q.when(sure, 0), q.when(SETTLED, 1)), any_row)),
        size=size,
        scale=1,
    )
    panel.mappings(worded(panels.severities(as_text=True) | {0: ("None", TEXT[GREEN]), 1: ("None seen", TEXT[BLUE])}))
    panel.color_mode(option.BigValueColorMode.VALUE).wide_layout(True)
    return panel.orientation(option.VizOrientation.HORIZONTAL).justify_mode(option.BigValueJustifyMode.AUTO)


def faults(size: int) -> stat.Panel:
    """A tile for each alert that has findings."""
    numbers = f'count_values by (alert, severity) ("number", {q.read("findings", "alert", "severity")})'
    exporter_faults = f'{WARNING} * count_values("number", count({EXPORTER_FAULTS}))'
    rows = f"({q.ranks()})\n* on (alert, severity) group_left (number) {numbers}"
    rows += f"\nor {q.labelled(exporter_faults, 'tile', 'Exporter failing')}"
    # A legend can show only labels, so the count is made into a label. It is shown from 2 up.
    rows = f'label_replace({rows}, "many", ": $1", "number", "([2-9]|..+)")'
    about = f"The {_ROWS} worst alerts, each with its number of findings, alerting or folded."
    panel = _ranking("What is wrong", about, "{{tile}}{{many}}", rows, f"{q.counts()} or {EXPORTER_FAULTS}", size)
    return panels.link(panel, link_to("health"))


def worst_machines(size: int) -> stat.Panel:
    """A row for each fault, so that a dead rack does not crowd out the rest."""
    others = f'count_values by (fault) ("others", {q.read("machines_by_fault", "fault")} - 1)'
    rows = f"topk by (fault) (1, {_WORST})\n* on (fault) group_left (others) {others}"
    for label, text, source, pattern in (
        ("host", "$1$2", "machine", "([^.]*[^.0-9][^.]*)[.].*|(.*)"),  # the short host name, or a whole IP address
        ("more", " and $1 more", "others", "([1-9].*)"),
    ):
        rows = f'label_replace({rows}, "{label}", "{text}", "{source}", "{pattern}")'
    about = f"The {_ROWS} worst faults, each with one of its machines. A machine counts under its worst fault only."
    panel = _ranking("Worst machines", about, "{{fault}}: {{host}}{{more}}", rows, _WORST, size)
    return panels.link(panel, link_to("machine", "__field.labels.machine"))


def data_age(size: int) -> stat.Panel:
    """Counts from when Prometheus saw the timestamp change. Using its value would compare two hosts' clocks."""
    stamp = "htcondor_collector_last_success_timestamp_seconds"
    news = f"({stamp} unless {stamp} == {stamp} offset 15s) and htcondor_collector_up == 1"
    age = f"time() - max(max_over_time(timestamp({news})[6h:15s]))"
    limit = only_if("3 * max(htcondor_poll_interval_seconds) + 60", SEEN)
    panel = sign(
        "Age of the data",
        "Time since Prometheus saw a new answer from a collector. It is old after three polls, or if none answers.",
        Line("Data is fresh", f"{age} <= ({limit})"),
        Line("Data is OLD", f"{age} > ({limit} or vector(-1))"),
        size=size,
        unit="s",
    )
    _paint(panel, "Data is fresh", GREEN)
    _paint(panel, "Data is OLD", RED)
    return panel


def pool_size(size: int) -> stat.Panel:
    present = first(only_if(q.summed('machines{status="present"}', "machine_group"), SETTLED), "vector(-1)")
    demo = f"({first('max(htcondor_demo)', 'max(last_over_time(htcondor_demo[1d]))')}) == 1"
    panel = sign(
        "Pool $pool",
        "Machines that are present. The demo pool is labelled here as simulated.",
        Line("SIMULATED POOL", only_if(present, demo)),
        Line("Machines", unless(present, demo)),
        size=size,
        unit="suffix:present",
    )
    _paint(panel, "SIMULATED POOL", "dark-purple")
    return panel.mappings(worded({-1: ("Unknown", GREY)}))


def _with_severity(value: str, state: str) -> str:
    """`value`, with the `severity` label of `state`."""
    return f"({value})\n* on () group_left (severity) group by (severity) ({state})"


def _signal(value: str, alerts: tuple[str, ...], *doubts: str) -> tuple[str, str]:
    """A tile's two queries: one for when these alerts have findings, and one for when they have none.

    Without findings it is green, or blue while one of the `doubts` means that a fault could go unseen.
    """
    sure = q.labelled(unless(SETTLED, *doubts) if doubts else SETTLED, "severity", "OK")
    calm = _with_severity(value, first(sure, q.labelled(SETTLED, "severity", "seen")))
    return _with_severity(value, f"topk(1, {q.ranks(q.among(*alerts))})"), unless(calm, q.counts(q.among(*alerts)))


def signals(size: int) -> Iterator[stat.Panel]:
    """A tile for each of the five signals, and one for all other alerts. The `severity` label sets the colour."""
    stale = f"count(group by (machine) ({q.findings(q.among(*STALE))})) or {q.when('htcondor_machines', 0)}"
    ghostly = f"count({q.read('machine_ghost_jobs', 'machine')} unless on (machine) htcondor_slot_claims)"
    failed = f"max({q.summed('schedd_recent_activation_failures', 'schedd')} or htcondor_recent_activation_failures)"
    unstarted = '{__name__=~"htcondor_(stalled_activations|machine_recent_(start_failures|quick_exits))"}'
    other = f"max by (alert, severity) ({q.counts(_OTHER)}) or count({EXPORTER_FAULTS})"
    worst = first(q.counts(f'{_OTHER}, severity="critical"'), q.labelled("vector(1)", "severity", "warning"))
    tiles = {
        ("Expected against advertised", "Lost machines"): (
            "Machines that are stale, missing or short of slots for longer than the grace period for a reboot.",
            _signal(q.summed("machines_lost", "machine_group"), MISSING, _UNJUDGED, _NO_BASELINE),
        ),
        ("Age of ads", "Stale or lossy"): (
            "Machines whose ads are stale, or that lose updates.",
            _signal(stale, STALE),
        ),
        ("Time in a transitional state", "Stuck slots"): (
            "Slots that have been Matched, Claimed/Idle or Preempting for too long.",
            _signal(q.summed("slots_stuck", "state"), STUCK),
        ),
        ("Jobs on each slot", "Duplicate claims"): (
            "Slots with several running jobs, and other machines with ghost jobs.",
            _signal(f"max(htcondor_duplicate_claim_slots) + ({ghostly} or vector(0))", CLAIMS, _SCHEDD_DOWN),
        ),
        ("Activation of claims", "Failed starts"): (
            "Activations that recently failed or hang, and jobs that ended at once on a machine. A few are normal.",
            _signal(f"{failed} + (sum(max by (__name__, machine) ({unstarted})) or vector(0))", STARTS, _RUNS_UNSEEN),
        ),
        ("All other alerts", "Other faults"): (
            "The findings of every other alert, and the exporter's own faults.",
            (_with_severity(f"sum({other})", worst), q.labelled(unless(q.when(SETTLED, 0), other), "severity", "OK")),
        ),
    }
    for (title, name), (about, queries) in tiles.items():
        panel = sign(title, about, *(Line("{{severity}}", query) for query in queries), size=size)
        for word, colour in (("critical", RED), ("warning", AMBER), ("OK", GREEN), ("seen", BLUE)):
            _paint(panel, word, colour, displayName=name, unit=f"suffix:{word}")
        yield panels.link(panel, link_to("health"))
