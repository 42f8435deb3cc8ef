"""A section for each signal, with its machines and their causes."""

from grafana_foundation_sdk.builders import bargauge

from grafana.builders import modes, verdicts
from grafana.builders.board import Board
from grafana.builders.panels import Line, bars, graph
from grafana.builders.queries import SEEN, among, only_if, ranked, read, summed
from grafana.builders.tables import YES_OR_NO, Column, findings_table, level, listing

_MACHINE, _SLOT, _GROUP = ("machine",), ("machine", "slot"), "machine_group"
_CAUSE = {"cause": "machine_diagnosis"}
_HEIGHT = 8


def build() -> Board:
    board = Board("health", "Which machines are sick, and why.", "3h")
    board.row(4, *((4, tile) for tile in verdicts.signals(20)))
    found = ranked("machine", "cause", "into", matcher='machine!=""')
    board.row(9, (8, verdicts.faults(18)), (16, findings_table("Findings about machines", found, "machine", "cause")))
    for section in (_missing, _stale, _stuck, _claims, _starts, _hours, _costs, _capacity):
        section(board)
    return board


def _missing(board: Board) -> None:
    board.section("Missing machines and slots")
    away = 'htcondor_machine_status{status=~"stale|missing"}'
    machines = listing(
        "Machines that are stale, missing or short of slots",
        "Stale, missing, or short of slots or CPUs. No alert is raised during the grace period for a reboot.",
        f"{away} or htcondor_machine_short_seconds",
        _MACHINE,
        level(among(*verdicts.MISSING), *_MACHINE),
        Column(
            "For",
            "htcondor_machine_missing_seconds or htcondor_machine_short_seconds or htcondor_machine_ad_age_seconds",
            "s",
        ),
        Column("Host is up", "htcondor_machine_alive", words=YES_OR_NO),
        Column("Slots", "htcondor_machine_slots_advertised"),
        Column("Expected", "htcondor_machine_slots_expected"),
        labels={_GROUP: "machine_slots_expected", "status": "machine_status", **_CAUSE},
    )
    diagnosed = f"topk by (machine) (1, {read('machine_diagnosis', 'machine', 'cause')}) and on (machine) {away}"
    causes = bars(
        "Causes",
        "Stale and missing machines by cause.",
        Line("{{cause}}", f"sort_desc(count by (cause) ({diagnosed}))"),
    )
    board.row(_HEIGHT + 1, (16, machines), (8, causes))
    groups = listing(
        "Groups",
        "Static and partitionable slots of each group. A machine counts as lost once its grace period is over.",
        only_if("htcondor_slots_fresh", SEEN),
        (_GROUP,),
        Column("Lost machines", "htcondor_machines_lost"),
        *(Column(f"Slots {side}", f"htcondor_slots_{side}") for side in ("expected", "advertised", "fresh")),
        *(Column(f"CPUs {side}", f"htcondor_cpus_{side}") for side in ("expected", "fresh")),
    )
    slots = graph(
        "Slots",
        "A dead machine stays advertised for a while, so the fresh slots fall first.",
        Line("Expected", summed("slots_expected", _GROUP), limit=True),
        Line("Advertised", summed("slots_advertised", _GROUP), "purple"),
        Line("Fresh", summed("slots_fresh", _GROUP), "blue"),
    )
    board.row(_HEIGHT, (16, groups), (8, slots))


def _stale(board: Board) -> None:
    board.section("Stale ads and lost updates")
    machines = listing(
        "Machines that are stale or lose updates",
        "The share of a machine's latest updates that were lost. If all are lost, only the age of its ads shows it.",
        'htcondor_machine_status{status="stale"} or htcondor_machine_update_loss_ratio',
        _MACHINE,
        level(among(*verdicts.STALE), *_MACHINE),
        Column("Age of ads", "htcondor_machine_ad_age_seconds", "s"),
        Column("Updates lost", "htcondor_machine_update_loss_ratio", "percentunit"),
        labels=_CAUSE,
    )
    within = 'max(htcondor_machines_heard_within{{seconds="{}"}})'.format
    steps = (("330", "5.5 min", "blue"), ("660", "11 min", "yellow"), ("1800", "30 min", "orange"))
    ages = graph(
        "Machines by the age of their ads",
        "Advertised machines whose ads are older than each limit. By default a machine updates every 5 minutes.",
        *(Line(f"Over {age}", f"{within('+Inf')} - {within(seconds)}", colour) for seconds, age, colour in steps),
    )
    rate = "max by (collector) (rate(htcondor_collector_updates{}_total[$__rate_interval]))".format
    lost = graph(
        "Updates lost",
        "The share of slot updates that each collector knows to be lost.",
        Line("{{collector}}", f"{rate('_lost')} / ({rate('')} + {rate('_lost')} > 0)"),
        unit="percentunit",
    )
    board.row(_HEIGHT, (12, machines), (6, ages), (6, lost.interval("1m")))  # its counters move once a poll


def _stuck(board: Board) -> None:
    board.section("Stuck slots")
    slots = listing(
        "Slots in a transitional state",
        "Matched, Claimed/Idle or Preempting for longer than dwell_report.",
        "htcondor_slot_dwell_seconds",
        _SLOT,
        Column("For", "htcondor_slot_dwell_seconds", "s"),
        level(among(*verdicts.STUCK), *_SLOT),
        labels={"state": "slot_dwell_seconds", **_CAUSE},
    )
    longest = graph(
        "Longest time in each state",
        "Claims that may stay idle on purpose are left out.",
        *(
            Line(state, f'max(htcondor_slot_dwell_max_seconds{{state="{state}"}}) / 60', colour)
            for state, colour in (("Claimed", "blue"), ("Preempting", "purple"), ("Matched", "orange"))
        ),
        unit="suffix:min",
    )
    board.row(_HEIGHT - 2, (16, slots), (8, longest))


def _claims(board: Board) -> None:
    board.section("Duplicate claims and ghost jobs")
    slots = listing(
        "Slots with several jobs",
        "Running jobs on one slot, over all schedds. At most one of them is real.",
        "htcondor_slot_claims",
        _SLOT,
        Column("Jobs", "htcondor_slot_claims"),
        level(among("DuplicateClaims"), *_SLOT),
    )
    ghosts = listing(
        "Machines with ghost jobs",
        "Jobs that their schedd shows as running, but that the machine does not have.",
        "htcondor_machine_ghost_jobs",
        _MACHINE,
        Column("Ghost jobs", "htcondor_machine_ghost_jobs"),
        level(among("GhostJobs"), *_MACHINE),
    )
    both = graph(
        "Duplicates and ghosts",
        "While a schedd does not answer, the real numbers may be higher.",
        Line("Slots with several jobs", "max(htcondor_duplicate_claim_slots)", "purple"),
        Line("Ghost jobs", "max(htcondor_ghost_jobs)", "blue"),
    )
    board.row(_HEIGHT - 2, (10, slots), (6, ghosts), (8, both))


def _starts(board: Board) -> None:
    board.section("Failed activations and black holes")
    machines = listing(
        "Machines where jobs fail to start",
        "Within recent_window. A quick exit is a job that ended within seconds, though such jobs run longer elsewhere.",
        "htcondor_machine_recent_activations or htcondor_machine_stalled_activations",
        _MACHINE,
        level(among(*verdicts.STARTS), *_MACHINE),
        Column("Attempts", "htcondor_machine_recent_activations"),
        Column("Failed", summed("machine_recent_activation_failures", "reason", by="machine")),
        Column("Hanging", "htcondor_machine_stalled_activations"),
        Column("Never started", "htcondor_machine_recent_start_failures"),
        Column("Quick exits", "htcondor_machine_recent_quick_exits"),
        labels={"reason": "machine_recent_activation_failures"},
    )
    failures, attempts = (read(f"schedd_recent_{name}", "schedd") for name in ("activation_failures", "activations"))
    share = graph(
        "Failed share of activations",
        "For each schedd, within recent_window.",
        Line("{{schedd}}", f"{failures} / ({attempts} > 0)"),
        Line("Warning from", "max(htcondor_threshold_activation_failures_warning_ratio)", limit=True),
        unit="percentunit",
    )
    board.row(_HEIGHT - 1, (16, machines), (8, share))


def _hours(board: Board) -> None:
    board.section("Where the hours went")
    for unit in ("cpu", "gpu"):
        board.row(_HEIGHT + 1, (16, modes.over_time(unit)), (8, modes.in_the_range(unit)))


def _costs(board: Board) -> None:
    board.section("What it cost, in the chosen time range")

    def hours(title: str, about: str, metric: str, label: str, other: str) -> bargauge.Panel:
        grown = f"max by ({label}, {other}) (increase(htcondor_{metric}_seconds_total[$__range]))"
        return bars(title, about, Line(f"{{{{{label}}}}}", f"sort_desc(sum by ({label}) ({grown}) / 3600 > 0)"))

    expected = "Capacity that was expected and could not work."
    board.row(
        _HEIGHT - 2,
        (6, hours("CPU-hours lost, by cause", expected, "lost_cpu", "cause", _GROUP)),
        (6, hours("CPU-hours lost, by group", expected, "lost_cpu", _GROUP, "cause")),
        (6, hours("GPU-hours lost, by cause", expected, "lost_gpu", "cause", _GROUP)),
        (6, hours("CPU-hours wasted", "Job time that was thrown away.", "wasted_cpu", "reason", "schedd")),
    )


def _capacity(board: Board) -> None:
    board.section("What the pool is made of")
    refusing = listing(
        "Present, but taking no work or with a wrong clock",
        "Slots that are broken, unhealthy or draining, and clocks that differ from the collector's.",
        "htcondor_machine_slots_refusing or htcondor_machine_clock_skew_seconds",
        _MACHINE,
        Column("Slots", summed("machine_slots_refusing", "reason", by="machine")),
        Column("Clock ahead", "htcondor_machine_clock_skew_seconds", "s"),
        labels={"reason": "machine_slots_refusing"},
    )
    uses = {"claimed": "blue", "idle": "super-light-blue", "unusable": "purple", "owner": "#8e9199"}
    uses |= {"draining": "super-light-purple", "unhealthy": "orange", "stale": "yellow"}
    cpus = graph(
        "CPUs by use",
        "Advertised CPUs. Unusable CPUs are free, but their machine has no memory or disk left.",
        *(Line(use.capitalize(), summed(f'cpus{{use="{use}"}}', _GROUP), colour) for use, colour in uses.items()),
        stacked=True,
    )
    versions = _machines_by("version", "HTCondor versions", "Advertised machines by version.")
    systems = _machines_by("os", "Operating systems", "Advertised machines by operating system.")
    board.row(_HEIGHT, (8, refusing), (8, cpus), (4, versions), (4, systems))


def _machines_by(label: str, title: str, description: str) -> bargauge.Panel:
    counts = only_if(read(f"machines_by_{label}", label), SEEN)
    return bars(title, description, Line(f"{{{{{label}}}}}", f"sort_desc({counts})"))
