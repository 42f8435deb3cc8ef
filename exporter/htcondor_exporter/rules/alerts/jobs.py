"""Faults that cost jobs. They rest on the schedds' answers, as confirmed findings or counts over a window."""

from htcondor_exporter.model.metrics import MACHINE
from htcondor_exporter.rules import wording
from htcondor_exporter.rules.model import GRADED, Alert, Record
from htcondor_exporter.rules.promql import enclosed, graded, lines, on, read, threshold, total
from htcondor_exporter.rules.sight import WHILE_SCHEDD_UNSEEN, while_its_jobs_unseen
from htcondor_exporter.rules.wording import EXPORTER, NUMBER, SHARE, choice, figure, own, query
from htcondor_exporter.signals.advice import REASONS
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

_NAME = wording.MACHINE
_CLAIMS = read("slot_claims", *MACHINE, "slot")
_GHOST_CURE = (
    f"{EXPORTER}/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters"
    " die (a failed disk, often), and take the machine out until then."
)

_SWALLOWED = Record(
    "machine:htcondor_recent_swallowed:jobs",
    total(
        read("machine_recent_start_failures", *MACHINE), read("machine_recent_quick_exits", *MACHINE), labels=MACHINE
    ),
)
_SWALLOWED_SHARE = f"{_SWALLOWED.name} / {on(*MACHINE)} {read('machine_recent_activations', *MACHINE)}"
_FAR_ABOVE_TYPICAL = f"({read('threshold_black_hole_factor')} * {read('typical_swallowed_ratio')})"

_FAILED_OR_HANGING = total(
    read("machine_recent_activation_failures", *MACHINE, "reason"),
    read("machine_stalled_activations", *MACHINE),
    labels=MACHINE,
)
_REASONS = (
    "{{ range " + query(f"sort_desc(max by (reason) ({own('machine_recent_activation_failures')}))") + " }}"
    ' {{ printf "%.0f" .Value }} failed: '
    + choice(".Labels.reason", REASONS.items())
    + " ({{ .Labels.reason }}).{{ end }}"
)  # fmt: skip

_ATTEMPTS = f"({read('schedd_recent_activations', 'schedd')} >= {threshold('activation_attempts')})"
_FAILED_SHARE = f"{read('schedd_recent_activation_failures', 'schedd')} / {_ATTEMPTS}"


def _failed_share_reaches(level: str) -> str:
    return "clamp_max" + enclosed(lines(_FAILED_SHARE, f">= {threshold(f'activation_failures_{level}_ratio')},", "1"))


ALERTS = (
    Alert(
        name="HTCondorDuplicateClaims",
        fault=Record(
            "slot:htcondor_duplicate_claims:jobs",
            graded(critical=f"{_CLAIMS} >= {threshold('duplicate_claims_critical')}", warning=f"{_CLAIMS} >= 2"),
            (*MACHINE, "slot"),
            while_its_jobs_unseen(SCHEDD),
        ),
        levels=GRADED,
        summary="Several jobs are running on one HTCondor slot.",
        description=f"{NUMBER} jobs are shown as running on {{{{ $labels.slot }}}}, and at most one of them is. "
        + _GHOST_CURE,
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorBlackHole",
        needs=(_SWALLOWED,),
        fault=Record(
            "machine:htcondor_black_hole:jobs",
            lines(
                f"{_SWALLOWED.name} >= {threshold('black_hole_jobs')}",
                "and on (pool, machine) "
                + enclosed(
                    lines(
                        _SWALLOWED_SHARE,
                        f"> {threshold('black_hole_ratio')}",
                        f"> on (pool) group_left () {_FAR_ABOVE_TYPICAL}",
                    )
                ),
            ),
            MACHINE,
            while_its_jobs_unseen(HISTORY),
        ),
        levels=("critical",),
        summary="An HTCondor machine is swallowing jobs.",
        description=f"{_NAME} has recently swallowed {NUMBER} jobs"
        + figure(f"max({own('machine_recent_activations')})", " of {}")
        + "."
        + figure(f"max({own('machine_recent_start_failures')})", " {} never started.")
        + figure(f"max({own('machine_recent_quick_exits')})", " {} ended within seconds, unlike elsewhere.")
        + " Take it out with condor_off -startd, then check its EXECUTE disk, its container runtime and StarterLog.",
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorGhostJobs",
        fault=Record(
            "machine:htcondor_ghosts:jobs", read("machine_ghost_jobs", *MACHINE), MACHINE, while_its_jobs_unseen(SCHEDD)
        ),
        summary="Jobs are shown as running on an HTCondor machine that does not have them.",
        description=f"{_NAME} has {NUMBER} ghost job{{{{ if gt $value 1.0 }}}}s{{{{ end }}}}: running by the schedd's"
        f" account, but not by the machine's. {_GHOST_CURE}",
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorMachineActivationFailures",
        fault=Record(
            "machine:htcondor_failing:activations",
            lines(_FAILED_OR_HANGING, f">= {threshold('machine_activation_failures')}"),
            MACHINE,
            while_its_jobs_unseen(SCHEDD, HISTORY),
        ),
        summary="Claims fail to activate on an HTCondor machine.",
        description=f"{NUMBER} activations have recently failed or are hanging on {_NAME}.{_REASONS}"
        + figure(f"max({own('machine_stalled_activations')})", " {} hanging now.")
        + " A burst means that the startd is too slow for so many starts at once: spread them with JOB_START_COUNT and"
        " JOB_START_DELAY on the schedd, or raise SHADOW_TIMEOUT_MULTIPLIER.",
        dashboard="htcondor-machine",
    ),
    Alert(
        name="HTCondorActivationFailures",
        fault=Record(
            "schedd:htcondor_activation_failures:ratio",
            graded(critical=_failed_share_reaches("critical"), warning=_failed_share_reaches("warning")),
            ("schedd",),
            WHILE_SCHEDD_UNSEEN,
        ),
        levels=GRADED,
        summary="An HTCondor schedd fails to start many of its jobs.",
        description=f"{SHARE} of the recent activations of {{{{ $labels.schedd }}}} failed"
        + figure(f"max({own('schedd_recent_activation_failures')})", ": {}")
        + figure(f"max({own('schedd_recent_activations')})", " of {}")
        + ". Look for exit status 108 in its ShadowLog. If a few machines account for the failures, start with those.",
        dashboard="htcondor-health",
    ),
)
