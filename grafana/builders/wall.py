"""One 1080p screen, read from across a room."""

from grafana.builders import modes, verdicts
from grafana.builders.board import Board
from grafana.builders.panels import Line, bars, figures, graph
from grafana.builders.queries import SETTLED, WAITING, only_if, summed

_GROUP = "machine_group"


def _share(name: str, part: str, whole: str) -> Line:
    return Line(name, only_if(f"{part} / ({whole} > 0)", SETTLED))


def _claimed(name: str, metric: str) -> Line:
    return _share(name, summed(f'{metric}{{use="claimed"}}', _GROUP), summed(metric, _GROUP, "use"))


def _machines(status: str, colour: str) -> Line:
    return Line(status.capitalize(), only_if(summed(f'machines{{status="{status}"}}', _GROUP), SETTLED), colour)


def build() -> Board:
    board = Board("wall", "Whether the pool is well, on one screen.", "3h")
    board.row(5, (16, verdicts.verdict(30)), (4, verdicts.pool_size(28)), (4, verdicts.data_age(28)))
    board.row(5, *((4, tile) for tile in verdicts.signals(30)))
    board.row(9, (10, verdicts.faults(28)), (14, verdicts.worst_machines(28)))
    capacity = figures(
        "Capacity",
        "Fresh slots and CPUs as a share of those expected, and the claimed share of what is advertised."
        " Computing is an estimate, as a share of all known CPUs.",
        _share("Slots present", summed("slots_fresh", _GROUP), summed("slots_expected", _GROUP)),
        _share("CPUs present", summed("cpus_fresh", _GROUP), summed("cpus_expected", _GROUP)),
        _claimed("CPUs claimed", "cpus"),
        Line("CPUs computing", only_if(modes.share("cpu", "computing"), SETTLED)),
        _claimed("Memory claimed", "memory_bytes"),
        _claimed("GPUs claimed", "gpus"),
        unit="percentunit",
    )
    trend = graph(
        "Machines over time",
        "Machines by status. A gap is a time when the pool was out of sight, or its collector was refilling.",
        _machines("present", "blue"),
        _machines("stale", "yellow"),
        _machines("missing", "orange"),
        stacked=True,
    )
    waiting = bars(
        "Why jobs wait",
        "Idle jobs, by the five commonest reasons.",
        Line("{{reason}}", f"sort_desc(topk(5, {WAITING}))"),
    )
    board.row(7, (10, capacity.interval(modes.LEAST_STEP)), (7, waiting), (7, trend))
    return board
