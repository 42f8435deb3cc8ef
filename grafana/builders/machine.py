"""The dashboard for one machine. `Board` narrows every metric of a machine or a slot to `$machine`."""

from grafana_foundation_sdk.models.common import AxisPlacement, LineInterpolation

from grafana.builders import verdicts
from grafana.builders.board import Board
from grafana.builders.panels import Line, graph, settings, worded
from grafana.builders.queries import ranked, read
from grafana.builders.tables import YES_OR_NO, Column, findings_table, listing
from htcondor_exporter.signals.shared.causes import CURES


def _line(legend: str, metric: str, colour: str) -> Line:
    return Line(legend, f"max(htcondor_{metric})", colour)


def _limit(legend: str, threshold: str, beside: str) -> Line:
    """A dashed line for a threshold, drawn only while the metric `beside` has a value."""
    return Line(legend, f"max(htcondor_threshold_{threshold}) and on () htcondor_{beside}", limit=True)


def build() -> Board:
    board = Board("machine", "What is wrong with one machine, since when, and what to do.", "3h")
    board.row(5, (20, verdicts.machine_verdict(28)), (4, verdicts.data_age(28)))
    diagnosis = 'label_join(htcondor_machine_diagnosis, "cure", "", "cause")'
    cure = listing(
        "Why, and what to do",
        "The exporter's diagnosis of a machine that is stale, missing or stuck.",
        diagnosis,
        ("cause", "cure"),
        Column("Host is up", f"{diagnosis} * on () group_left () max(htcondor_machine_alive)", words=YES_OR_NO),
    )
    style = {"mappings": worded({cause: (words, "text") for cause, words in CURES.items()}), "custom.minWidth": 820}
    cure.override_by_name("What to do", settings(style | {"custom.wrapText": True, "custom.inspect": True}))
    board.row(6, (9, findings_table("Its findings", ranked("into"))), (15, cure))

    board.section("In the pool")
    slots = graph(
        "Slots",
        "Static and partitionable slots, and dynamic ones that their parent lists and the collector lacks.",
        Line("Expected", "max(htcondor_machine_slots_expected)", limit=True),
        _line("Advertised", "machine_slots_advertised", "blue"),
        _line("Dynamic, not advertised", "machine_dynamic_slots_unadvertised", "orange"),
    )
    age = graph(
        "Age of its ads",
        "Each update takes it back to zero. A steady climb is a machine that has fallen silent.",
        _line("Age", "machine_ad_age_seconds / 60", "blue"),
        _limit("Stale from", "ad_stale_seconds / 60", "machine_slots_expected"),
        unit="suffix:min",
    )
    status = graph(
        "Status and cause",
        "A band while the machine is not present, and another while it has a diagnosis.",
        Line("{{status}}", read("machine_status", "status"), "orange"),
        Line("{{cause}}", read("machine_diagnosis", "cause"), "purple"),
        stacked=True,
    )
    status.axis_placement(AxisPlacement.HIDDEN).line_interpolation(LineInterpolation.STEP_AFTER)
    board.row(7, (8, slots.decimals(0)), (8, age), (8, status))

    board.section("Faults over time")
    lost = graph(
        "Updates lost",
        "The share of its latest updates that never reached the collector.",
        _line("Lost", "machine_update_loss_ratio", "blue"),
        _limit("Warning from", "updates_lost_ratio", "machine_update_loss_ratio"),
        unit="percentunit",
    )
    dwell = graph(
        "Time in a transitional state",
        "Its slots in Matched, Claimed/Idle or Preempting.",
        Line("{{slot}} {{state}}", read("slot_dwell_seconds / 60", "slot", "state"), "orange"),
        unit="suffix:min",
    )
    claims = graph(
        "Duplicate claims, ghosts and stalled jobs",
        "Running jobs on each slot that has several, jobs that the machine does not have, and jobs that use no CPU.",
        Line("{{slot}}", read("slot_claims", "slot"), "purple"),
        _line("Ghost jobs", "machine_ghost_jobs", "blue"),
        _line("Stalled jobs", "machine_stalled_jobs", "orange"),
    )
    starts = graph(
        "Failed starts",
        "Within recent_window. Failed activations are named by their reason.",
        Line("Attempts", "max(htcondor_machine_recent_activations)", limit=True),
        Line("{{reason}}", read("machine_recent_activation_failures", "reason"), "yellow"),
        _line("Hanging", "machine_stalled_activations", "purple"),
        _line("Never started", "machine_recent_start_failures", "red"),
        _line("Quick exits", "machine_recent_quick_exits", "orange"),
    )
    board.row(6, (6, lost), (6, dwell), (6, claims), (6, starts))
    return board
