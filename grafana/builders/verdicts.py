"""The pool's verdict, the data's age, and a tile for each signal."""

from typing import NamedTuple

from grafana_foundation_sdk.builders import stat

from grafana.builders.board import link_to
from grafana.builders.panels import fixed, link, settings, sign, worded
from grafana.builders.queries import SEEN, SETTLED, condition, first, named, only_if, sparse, summed, when
from grafana.builders.states import AMBER, BLUE, GREEN, GREY, RED, State, raised, severity
from htcondor_exporter.rules import ALERTS
from htcondor_exporter.rules.promql import enclosed, labelled, lines, read


def _alerts(*names: str) -> list[str]:
    return [f"HTCondor{name}" for name in names]


MISSING = _alerts("SlotsMissing", "MachineMissing", "MachineAdStale", "MachineSlotsMissing", "StartdHung")
STALE = _alerts("MachineAdStale", "UpdatesLost")
STUCK = _alerts("SlotStuckMatched", "SlotStuck")
CLAIMS = _alerts("DuplicateClaims", "GhostJobs")
STARTS = _alerts("BlackHole", "MachineActivationFailures", "ActivationFailures")
EVERY = [alert.name for alert in ALERTS]
OTHER = [name for name in EVERY if name not in (*MISSING, *STALE, *STUCK, *CLAIMS, *STARTS)]

_UNJUDGED = "htcondor_machines_unjudged > 0"
_NO_BASELINE = f"{read('baseline_known')} == 0"
_SCHEDD_DOWN = f"{read('schedd_up', 'schedd')} == 0"
_HISTORY_DOWN = f"{read('schedd_history_up', 'schedd')} == 0"
_UNKNOWN = f"vector({State.UNKNOWN:d})"


class Outcome(NamedTuple):
    test: str
    word: str
    colour: str
    reason: str


_BLIND = (
    Outcome(f"{read('up')} == 0", "NO COLLECTOR", RED, "No collector answers, so the pool cannot be judged"),
    Outcome("htcondor_data_stale == 0 unless on () htcondor_up", "STARTING", GREY, "The first poll is under way"),
    Outcome("htcondor_data_stale unless on () htcondor_up", "STALE DATA", RED, "The exporter has stopped polling"),
    Outcome("absent(htcondor_up)", "NO EXPORTER", RED, "Prometheus gets nothing from the exporter"),
)
_CALM = (
    Outcome(f"{_UNJUDGED} or absent(htcondor_warming_up == 0)", "WARMING UP", BLUE, "The collector is refilling"),
    Outcome(_NO_BASELINE, "WELL SO FAR", BLUE, "Nothing says yet which machines to expect"),
    Outcome(SETTLED, "ALL WELL", GREEN, "No fault anywhere in the pool"),
)


def verdict(size: int) -> stat.Panel:
    codes = {outcome: code for code, outcome in enumerate((*_BLIND, *_CALM), 10)}
    blind, calm = ([named(when(o.test, codes[o]), o.reason) for o in outcomes] for outcomes in (_BLIND, _CALM))
    worst = f'label_join(topk(1, {severity(EVERY, "summary")}), "name", "", "summary")'
    words: dict[int, tuple[str, str]] = {code: (outcome.word, outcome.colour) for outcome, code in codes.items()}
    words |= {State.CRITICAL: ("CRITICAL", RED), State.WARNING: ("WARNING", AMBER)}
    about = "The worst alert whose condition holds now. An alert itself may wait some minutes, and linger afterwards."
    return sign("Is the pool well?", about, first(*blind, worst, *calm), size, scale=3).mappings([worded(words)])


def _tile(
    title: str, about: str, value: str, state: str, size: int, looks: dict[State, dict[str, object]]
) -> stat.Panel:
    """A figure whose colour comes from `state`: that becomes the series' name, which overrides can match."""
    stated = lines(enclosed(value), f'* on () group_left (state) count_values("state", {enclosed(state)})')
    query = first(stated, labelled(_UNKNOWN, "state", f"{State.UNKNOWN:d}"))
    panel = sign(title, about, f'label_replace({enclosed(query)}, "name", "state $1", "state", "(.*)")', size)
    for each, look in looks.items():
        panel.override_by_name(f"state {each:d}", settings({"color": fixed(each.colour), **look}))
    return panel.mappings([worded({State.UNKNOWN: ("Unknown", GREY)})])


def data_age(size: int) -> stat.Panel:
    """From when Prometheus saw the timestamp change, and not from its value, so no two clocks are compared."""
    stamp = "htcondor_collector_last_success_timestamp_seconds"
    news = f"({stamp} unless {stamp} == {stamp} offset 15s) and htcondor_collector_up == 1"
    age = f"time() - max(max_over_time(timestamp({news})[6h:15s]))"
    fresh = only_if(f"{age} <= 3 * max(htcondor_poll_interval_seconds) + 60", SEEN)
    names = {State.OK: "Data is fresh", State.CRITICAL: "Data is OLD", State.UNKNOWN: "Data"}
    return _tile(
        "Age of the data",
        "Time since Prometheus last got news of a collector's answer. Old when none answers, or after three polls.",
        age,
        first(when(fresh, State.OK), f"vector({State.CRITICAL:d})"),
        size,
        {state: {"displayName": name, "unit": "s"} for state, name in names.items()},
    )


def pool_size(size: int) -> stat.Panel:
    present = first(only_if(summed('machines{status="present"}', "machine_group"), SETTLED), _UNKNOWN)
    demo = f"{enclosed(first('max(htcondor_demo)', 'max(last_over_time(htcondor_demo[1d]))'))} == 1"
    query = first(named(only_if(present, demo), "SIMULATED POOL"), named(present, "Machines"))
    about = "Machines that are present. The demo pool is labelled here as simulated."
    panel = sign("Pool $pool", about, query, size, "suffix:present")
    panel.override_by_name("SIMULATED POOL", settings({"color": fixed("dark-purple")}))
    return panel.mappings([worded({State.UNKNOWN: ("Unknown", GREY)})])


def _signal(
    title: str, name: str, about: str, value: str, alerts: list[str], doubts: tuple[str, ...], size: int
) -> stat.Panel:
    """A zero needs the pool in sight, and green also needs none of the `doubts`."""
    known = lines(enclosed(value), f"> on () ({when(SETTLED, -1)} or vector(0))")
    sure = lines(SETTLED, *(f"unless on () ({doubt})" for doubt in doubts))
    state = first(severity(alerts), when(sure, State.OK), f"vector({State.UNSURE:d})")
    words = {each: each.name.lower() for each in State} | {State.OK: "OK", State.UNSURE: "seen"}
    looks: dict[State, dict[str, object]] = {
        each: {"displayName": name, "unit": f"suffix:{word}"} for each, word in words.items()
    }
    return link(_tile(title, about, known, state, size, looks), link_to("daemons" if alerts is OTHER else "health"))


def signals(size: int) -> list[stat.Panel]:
    """The five signals, and all that is left."""
    stale = 'htcondor_machine_status{status="stale"}'
    lossy = f"count({enclosed(condition('HTCondorUpdatesLost'))} unless on (machine) {stale})"
    ghostly = f"count({read('machine_ghost_jobs', 'machine')} unless on (machine) htcondor_slot_claims)"
    failed = summed("schedd_recent_activation_failures", "schedd")
    unstarted = (
        "max(htcondor_stalled_activations)",
        summed("machine_recent_start_failures", "machine"),
        summed("machine_recent_quick_exits", "machine"),
    )
    return [
        _signal(
            "Expected against advertised",
            "Lost machines",
            "Machines that are stale, missing or short of slots beyond their grace. One that reboots is not lost.",
            summed("machines_lost", "machine_group"),
            MISSING,
            (_UNJUDGED, _NO_BASELINE),
            size,
        ),
        _signal(
            "Age of ads",
            "Stale or lossy",
            "Machines whose ads are stale, or that lose too many of their updates.",
            summed('machines{status="stale"}', "machine_group") + f" + {sparse(lossy)}",
            STALE,
            (),
            size,
        ),
        _signal(
            "Time in a passing state",
            "Stuck slots",
            "Slots that have been Matched, Claimed/Idle or Preempting for too long.",
            summed("slots_stuck", "state"),
            STUCK,
            (),
            size,
        ),
        _signal(
            "Jobs on each slot",
            "Duplicate claims",
            "Slots with several running jobs, and other machines with ghost jobs.",
            f"max(htcondor_duplicate_claim_slots) + {sparse(ghostly)}",
            CLAIMS,
            (_SCHEDD_DOWN,),
            size,
        ),
        _signal(
            "Activation of claims",
            "Failed starts",
            "Activations that recently failed or are hanging, and jobs that a machine swallowed. A few are normal.",
            "\n+ ".join((f"max({failed} or htcondor_recent_activation_failures)", *map(sparse, unstarted))),
            STARTS,
            (_SCHEDD_DOWN, _HISTORY_DOWN),
            size,
        ),
        _signal(
            "Daemons, queues and the exporter",
            "Other faults",
            "Conditions of every other alert that hold now. Daemons and jobs lists them.",
            first(f"count{enclosed(raised(OTHER))}", when(SEEN, 0)),
            OTHER,
            (),
            size,
        ),
    ]
