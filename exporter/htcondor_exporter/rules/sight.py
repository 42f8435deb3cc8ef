"""What the exporters can see. A fault whose series vanish is only over if something is in a position to say so."""

from htcondor_exporter.rules.model import Record
from htcondor_exporter.rules.promql import by, either, enclosed, labelled, lines, on, read
from htcondor_exporter.sources.kinds import COLLECTOR, HISTORY, SCHEDD

_SETTLING_POLLS = 2  # a confirmed finding needs two answers to return
_EXPORTER = "exporter"

EXPORTERS = "instance:htcondor_exporter:up"
ADDRESS = "pool:htcondor_exporter:address"
_SEEING = "source:htcondor_sight:polls"
_SEEING_SINCE = "source:htcondor_sight_regained:polls"
_SURE = "source:htcondor_sight:sure"
_WITNESSES = "machine:htcondor_fault_source:info"


def _sure_of(kind: str) -> str:
    return f'{_SURE}{{source_kind="{kind}"}}'


# These ask a raw gauge too: a scrape may land between the rule that records sight and the rule that relies on it.
WHILE_NOT_POLLING = f"unless on (pool) ({_sure_of(_EXPORTER)} and on (pool) htcondor_up)"
WHILE_POOL_UNSEEN = f"unless on (pool) ({_sure_of(COLLECTOR)} and on (pool) htcondor_warming_up == 0)"
WHILE_MACHINE_UNSEEN = (
    WHILE_POOL_UNSEEN,
    f"and {on('machine_group')} htcondor_machines_unjudged > 0 unless {on('machine')} htcondor_machine_slots_expected",
)
WHILE_SCHEDD_UNSEEN = (
    f"{WHILE_POOL_UNSEEN} unless {on('schedd')} {_sure_of(SCHEDD)}",
    f"and {on('schedd')} htcondor_schedd_up unless {on('schedd')} {_sure_of(SCHEDD)}",
)


def while_its_jobs_unseen(*kinds: str) -> tuple[str, ...]:
    """Only the schedds whose jobs showed the machine's fault count, so one that is down for weeks holds no other."""
    witnesses = f'{_WITNESSES}{{source_kind=~"{"|".join(kinds)}"}}'
    return WHILE_POOL_UNSEEN, f"and {on('machine')} ({witnesses} unless {on('schedd', 'source_kind')} {_SURE})"


def _exporters() -> str:
    """1 for an exporter that answers, and 0 for one that should."""
    ours = "htcondor_exporter_build_info"
    others = f"(up == 1 unless on (job) {ours})"  # a job such as `condor-nodes` matches the selector too
    dropped = f"present_over_time({ours}[1h]) unless on (instance) up unless on (pool) {ours}"
    silent = either(f"up == 0 unless on (job) {others}", dropped, f"{EXPORTERS} and on () absent(up)")
    return lines(f"group {by('instance')} ({ours})", f"or 0 * group {by('instance')} {enclosed(silent)}")


def _seeing() -> str:
    """The number of polls, on each source that an exporter sees now."""
    seen = {
        _EXPORTER: "htcondor_up",
        COLLECTOR: "htcondor_warming_up == 0",
        SCHEDD: "htcondor_schedd_up == 1",
        HISTORY: "htcondor_schedd_history_up == 1",
    }
    sources = "\nor ".join(labelled(series, "source_kind", kind) for kind, series in seen.items())
    return lines(
        f"group {by('instance', 'source_kind', 'schedd')} {enclosed(sources)}",
        f"* {on('instance')} group_left () {read('polls_total', 'instance')}",
    )


RECORDS = (
    Record(EXPORTERS, _exporters()),
    Record(ADDRESS, f"group {by('instance')} (topk {by()} (1, {EXPORTERS}))"),
    Record(_SEEING, _seeing()),
    Record(_SEEING_SINCE, f"{_SEEING_SINCE} <= {_SEEING} or {_SEEING}"),
    Record(_SURE, f"group {by('source_kind', 'schedd')} ({_SEEING} >= {_SEEING_SINCE} + {_SETTLING_POLLS})"),
    Record(
        _WITNESSES,
        read("machine_fault_source_info", "machine", "schedd", "source_kind"),
        ("machine", "schedd", "source_kind"),
        (WHILE_POOL_UNSEEN, f"and {on('schedd')} htcondor_schedd_up unless {on('schedd', 'source_kind')} {_SURE}"),
    ),
)
