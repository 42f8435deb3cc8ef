"""The pool, or a group, has lost a share of its slots or CPUs."""

from htcondor_exporter.rules.model import GRADED, MINUTE, Alert, Record
from htcondor_exporter.rules.promql import by, enclosed, graded, labelled, lines, on, read, threshold
from htcondor_exporter.rules.sight import WHILE_POOL_UNSEEN
from htcondor_exporter.rules.wording import EXPORTER, NUMBER, SHARE, choice, figure, own, query
from htcondor_exporter.signals.advice import CAUSES, CURES

_GROUP = "machine_group"
_NAMES_SHOWN = 5


def _summed(metric: str, *labels: str) -> str:
    return read(metric, _GROUP) if labels else f"sum {by()} ({read(metric, _GROUP)})"


def _lost_share(*labels: str) -> str:
    """Of slots or of CPUs, whichever is larger, given enough lost machines."""
    shares = (
        labelled(f"{_summed(f'{unit}_lost', *labels)} / ({_summed(f'{unit}_expected', *labels)} > 0)", "term", unit)
        for unit in ("slots", "cpus")
    )
    return lines(
        f"max {by(*labels)} " + enclosed("\nor ".join(shares)),
        f"and {_summed('machines_lost', *labels)} >= {threshold('slots_missing_machines')}",
    )


_OF_POOL = Record("pool:htcondor_capacity_lost:ratio", _lost_share())
_OF_GROUP = Record("machine_group:htcondor_capacity_lost:ratio", _lost_share(_GROUP))


def _pool_reaches(level: str) -> str:
    return f"{_OF_POOL.name} >= {threshold(f'slots_missing_{level}_ratio')}"


def _group_alone_reaches(level: str) -> str:
    limit = read(f'group_threshold_slots_missing_ratio{{level="{level}"}}', _GROUP)
    return lines(
        f"{_OF_GROUP.name} >= {on(_GROUP)} {limit}",
        *(f"unless on (pool) {_pool_reaches(each)}" for each in GRADED[: GRADED.index(level) + 1]),
    )


def _sizes(unit: str, noun: str) -> str:
    words = {"expected": f" {noun}: {{}} expected,", "advertised": " {} advertised,", "fresh": " {} fresh."}
    figures = [figure(f"sum(max by ({_GROUP}) ({own(f'{unit}_{name}')}))", text) for name, text in words.items()]
    return "{{ if " + query(own(f"{unit}_expected")) + " }}" + "".join(figures) + "{{ end }}"


_AWAY = f"and on (machine) {own('machine_status')}"  # a stuck machine is diagnosed too
_DIAGNOSED = f"{own('machine_diagnosis')} {_AWAY}"
_BY_CAUSE = f"sort_desc(count by (cause) (group by (machine, cause) ({_DIAGNOSED})))"
_ALIVE = f"count(max by (machine) ({own('machine_alive')} {_AWAY}) == 1)"
_CAUSES = (
    "{{ range $rank, $cause := " + query(_BY_CAUSE) + ' }} On {{ printf "%.0f" .Value }}, '
    + choice(".Labels.cause", CAUSES.items())
    + " ({{ .Labels.cause }}).{{ if eq $rank 0 }} "
    + choice(".Labels.cause", CURES.items())
    + "{{ end }}{{ end }}"
)  # fmt: skip
_NAMES = (
    "{{ with " + query(f"group by (machine) ({_DIAGNOSED})") + " }} Among them:"
    f'{{{{ range $rank, $each := sortByLabel "machine" . }}}}{{{{ if lt $rank {_NAMES_SHOWN} }}}}'
    "{{ if $rank }},{{ end }} {{ .Labels.machine }}{{ end }}{{ end }}.{{ end }}"
)

ALERTS = (
    Alert(
        name="HTCondorSlotsMissing",
        needs=(_OF_POOL, _OF_GROUP),
        fault=Record(
            "machine_group:htcondor_slots_missing:ratio",
            graded(
                critical=lines(_pool_reaches("critical"), f"or {enclosed(_group_alone_reaches('critical'))}"),
                warning=lines(_pool_reaches("warning"), f"or {enclosed(_group_alone_reaches('warning'))}"),
            ),
            (_GROUP,),
            (
                WHILE_POOL_UNSEEN,
                f"and on (pool) {_summed('machines_unjudged')} >= {threshold('slots_missing_machines')}",
            ),
        ),
        levels=GRADED,
        # Machines return over one update interval, and their own alerts must end while this still silences them.
        linger=12 * MINUTE,
        summary="HTCondor has lost a large share of its slots.",
        description="{{ with $labels.machine_group }}The group {{ . }}{{ else }}The pool{{ end }}"
        f" has lost {SHARE} of its capacity"
        + figure(f"sum(max by ({_GROUP}) ({own('machines_lost')}))", ", on {} machines")
        + "."
        + _sizes("slots", "Slots")
        + _sizes("cpus", "CPUs")
        + _CAUSES
        + figure(_ALIVE, " Known to be alive: {}.")
        + f"{_NAMES} The whole list is at {EXPORTER}/.",
        dashboard="htcondor-health",
    ),
    Alert(
        name="HTCondorGroupBelowMinimum",
        fault=Record(
            "machine_group:htcondor_below_minimum:cpus",
            f"{read('group_cpus_present', _GROUP)} < {read('group_cpus_minimum', _GROUP)}",
            (_GROUP,),
            (WHILE_POOL_UNSEEN,),
        ),
        wait=10 * MINUTE,
        summary="A group of HTCondor machines is below its minimum size.",
        description=f"The group {{{{ $labels.machine_group }}}} offers {NUMBER} CPUs"
        + figure(f"max({own('group_cpus_minimum')})", ", and should offer at least {}")
        + ". Check whatever provisions its machines.",
        dashboard="htcondor-health",
    ),
)
