"""One machine is missing, silent, short or stuck. These are ages and windows already, so none of them waits."""

from htcondor_exporter.model.metrics import MACHINE
from htcondor_exporter.rules import wording
from htcondor_exporter.rules.model import Alert, Record
from htcondor_exporter.rules.promql import by, either, lines, on, read, threshold
from htcondor_exporter.rules.sight import WHILE_MACHINE_UNSEEN
from htcondor_exporter.rules.wording import DURATION, SHARE, diagnosis, figure, own
from htcondor_exporter.signals.advice import CURES, RESTART_STARTD

_NAME = wording.MACHINE
_SLOT = (*MACHINE, "slot")

CAUSE = Record(
    "machine:htcondor_cause:info",
    f"topk {by('machine')} (1, {read('machine_diagnosis', *MACHINE, 'cause')})",
    MACHINE,
    WHILE_MACHINE_UNSEEN,
)


def _fault(name: str, condition: str, subject: tuple[str, ...] = MACHINE) -> Record:
    return Record(name, condition, subject, WHILE_MACHINE_UNSEEN)


def _dwells(state: str, limit: str, *labels: str) -> str:
    dwell = read(f'slot_dwell_seconds{{state="{state}"}}', *_SLOT, *labels)
    return f"{dwell} >= {threshold(limit)}"


def _shortfall(unit: str, noun: str) -> str:
    advertised, expected = (f"max({own(f'machine_{unit}_{side}')})" for side in ("advertised", "expected"))
    return figure(advertised, f" {noun}: {{}}") + figure(expected, " of {}.")


_STALE = 'machine_status{status="stale"}'
_HUNG = 'machine_diagnosis{cause="startd_hung"}'

ALERTS = (
    Alert(
        name="HTCondorMachineMissing",
        fault=_fault(
            "machine:htcondor_missing:seconds",
            f"{read('machine_missing_seconds', *MACHINE)} >= {threshold('missing_grace_seconds')}",
        ),
        diagnosed=True,
        summary="An HTCondor machine is missing from the pool.",
        description=f"{_NAME} has been missing for {DURATION}. {diagnosis()}",
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorMachineAdStale",
        fault=_fault(
            "machine:htcondor_ad_stale:seconds",
            f"{read('machine_ad_age_seconds', *MACHINE)} and {on('machine')} htcondor_{_STALE}",
        ),
        diagnosed=True,
        summary="An HTCondor machine has stopped updating its ads.",
        description=f"{_NAME} has sent no update for {DURATION}, and the collector will soon drop it. "
        + diagnosis(f"If the startd is running well, its updates are being dropped. {CURES['updates_not_arriving']}"),
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorMachineSlotsMissing",
        fault=_fault(
            "machine:htcondor_short:seconds",
            lines(
                f"{read('machine_short_seconds', *MACHINE)} >= {threshold('slots_short_seconds')}",
                "and on (pool) htcondor_warming_up == 0",
            ),
        ),
        summary="An HTCondor machine offers fewer slots or CPUs than it should.",
        description=f"{_NAME} has offered less than expected for {DURATION}."
        f"{_shortfall('slots', 'Slots')}{_shortfall('cpus', 'CPUs')} Restart the startd."
        " If it has shrunk on purpose, correct the inventory, or name it to `htcondor-exporter roster forget`.",
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorUpdatesLost",
        fault=_fault(
            "machine:htcondor_updates_lost:ratio",
            lines(
                f"{read('machine_update_loss_ratio', *MACHINE)} >= {threshold('updates_lost_ratio')}",
                f"and {read('machine_recent_updates_lost', *MACHINE)} >= {threshold('updates_lost_least')}",
            ),
        ),
        summary="Updates from an HTCondor machine are being lost.",
        description=f"{SHARE} of the latest updates from {_NAME} never reached the collector. "
        + CURES["updates_not_arriving"],
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorStartdHung",
        fault=_fault("machine:htcondor_startd_hung:info", read(_HUNG, *MACHINE)),
        summary="An HTCondor startd is hung.",
        description=f"The startd of {_NAME} is hung: its host is up, but it neither updates its ads nor answers. "
        + CURES["startd_hung"],
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorSlotStuckMatched",
        fault=_fault("slot:htcondor_stuck_matched:seconds", _dwells("Matched", "matched_seconds"), _SLOT),
        diagnosed=True,
        summary="An HTCondor slot is stuck in Matched.",
        description=f"{{{{ $labels.slot }}}} has been Matched for {DURATION}, and can take no job meanwhile. "
        + diagnosis(RESTART_STARTD),
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorSlotStuck",
        fault=_fault(
            "slot:htcondor_stuck:seconds",
            either(
                lines(
                    _dwells("Claimed", "claimed_idle_seconds", "state"),
                    f"unless {on('machine', 'slot')} htcondor_slot_kept_idle",
                ),
                _dwells("Preempting", "preempting_seconds", "state"),
            ),
            (*_SLOT, "state"),
        ),
        diagnosed=True,
        summary="An HTCondor slot is stuck in Claimed/Idle or Preempting.",
        description="{{ $labels.slot }} has been {{ $labels.state }}"
        f' for {DURATION}{{{{ if eq $labels.state "Claimed" }}}} with no job running{{{{ end }}}}.'
        f" It takes no other work meanwhile. {diagnosis(RESTART_STARTD)}",
        dashboard="htcondor-machine",
    ),
)
