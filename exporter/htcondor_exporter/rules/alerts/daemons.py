"""The central daemons, the queues, and what troubles the pool as a whole."""

from htcondor_exporter.model.metrics import MACHINE
from htcondor_exporter.rules.model import MINUTE, Alert, Record
from htcondor_exporter.rules.promql import by, enclosed, labelled, lines, on, read, threshold
from htcondor_exporter.rules.sight import WHILE_POOL_UNSEEN, WHILE_SCHEDD_UNSEEN
from htcondor_exporter.rules.wording import DURATION, NUMBER, SHARE, figure, own, query

_DAEMON = ("daemon", "daemon_name")
_THE_DAEMON = "The {{ $labels.daemon }} {{ $labels.daemon_name }}"
_WHILE_DAEMON_UNSEEN = (WHILE_POOL_UNSEEN, f"and {on(*_DAEMON)} {read('daemon_present', *_DAEMON)} == 0")

_DUTY_CYCLE = read('daemon_duty_cycle_ratio{daemon!="negotiator"}', *_DAEMON)
_DROPPED = 'label_replace(htcondor_collector_recent_dropped_queries, "daemon_name", "$1", "collector", "(.*)")'
_DROPPING = f"max {by('daemon_name')} ({_DROPPED}) >= {threshold('dropped_queries')}"

_IDLE_JOBS = 'schedd_jobs{status="idle"}'
_REFUSING = f"sum {by()} ({read('machines_refusing', 'machine_group', 'reason')})"
_PRESENT = read('machines{status="present"}', "machine_group")
_REASONS = query(f"sort_desc(sum by (reason) (max by (machine_group, reason) ({own('machines_refusing')})) > 0)")
_HOLD_REASON = query(f"topk(1, max by (reason) ({own('schedd_held_jobs')}))")

_SKEWED_COLLECTORS = f"abs({read('collector_clock_skew_seconds', 'collector')}) > {threshold('clock_skew_seconds')}"


def _age_reaches(metric: str, limit: str) -> str:
    return f"{read(metric, 'negotiator')} >= {threshold(limit)}"


ALERTS = (
    Alert(
        name="HTCondorNegotiatorMissing",
        fault=Record(
            "negotiator:htcondor_missing:seconds",
            _age_reaches("negotiator_ad_age_seconds", "negotiator_missing_seconds"),
            ("negotiator",),
            (WHILE_POOL_UNSEEN,),
        ),
        levels=("critical",),
        summary="The HTCondor negotiator is gone.",
        description=f"The negotiator {{{{ $labels.negotiator }}}} has not been heard from for {DURATION}, so no new"
        " slots are handed out. Read NegotiatorLog and MasterLog on its host.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorNegotiationStalled",
        fault=Record(
            "negotiator:htcondor_stalled:seconds",
            lines(
                _age_reaches("negotiation_cycle_age_seconds", "negotiation_stalled_seconds"),
                f"or {_age_reaches('negotiation_cycle_duration_seconds', 'negotiation_stalled_seconds')}",
            ),
            ("negotiator",),
            (WHILE_POOL_UNSEEN,),
        ),
        summary="HTCondor's negotiation is stalled or very slow.",
        description=f"The negotiator {{{{ $labels.negotiator }}}} has gone {DURATION} without ending a cycle, so idle"
        " jobs wait beside idle slots. NegotiatorLog shows which schedd or submitter it waits for.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorDaemonSaturated",
        fault=Record(
            "daemon:htcondor_saturated:info",
            lines(
                labelled(labelled(_DROPPING, "daemon", "collector"), "sign", "dropping"),
                f"or {on(*_DAEMON)} {_DUTY_CYCLE} >= {threshold('duty_cycle_ratio')}",
            ),
            _DAEMON,
            _WHILE_DAEMON_UNSEEN,
        ),
        wait=5 * MINUTE,
        notes=("sign",),
        summary="A central HTCondor daemon cannot keep up.",
        description=f"{_THE_DAEMON} {{{{ if $labels.sign }}}}has recently dropped {NUMBER} queries{{{{ else }}}}is busy"
        f" {SHARE} of the time{{{{ end }}}}. Find in its log what keeps it busy; often it is a script that polls it.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorDaemonRestarting",
        fault=Record(
            "daemon:htcondor_restarting:restarts",
            f"{read('daemon_recent_restarts', *_DAEMON)} >= {threshold('daemon_restarts')}",
            _DAEMON,
            _WHILE_DAEMON_UNSEEN,
        ),
        summary="A central HTCondor daemon keeps restarting.",
        description=f"{_THE_DAEMON} has recently restarted {NUMBER} times. MasterLog on its host says how it ended.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorScheddAtLimit",
        fault=Record(
            "schedd:htcondor_at_limit:jobs",
            lines(
                read("schedd_shadows", "schedd"),
                f">= {read('schedd_running_jobs_limit', 'schedd')} * {threshold('schedd_limit_ratio')}",
                f"and {on('schedd')} htcondor_{_IDLE_JOBS} > 0",
            ),
            ("schedd",),
            WHILE_SCHEDD_UNSEEN,
        ),
        wait=15 * MINUTE,
        summary="An HTCondor schedd is at its limit of running jobs.",
        description=f"The schedd {{{{ $labels.schedd }}}} runs {NUMBER} jobs"
        + figure(f"max({own('schedd_running_jobs_limit')})", " of at most {}")
        + ", and more are waiting. Raise MAX_JOBS_RUNNING if its host has the memory, or add a schedd.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorHeldJobsSurge",
        fault=Record(
            "schedd:htcondor_held_surge:jobs",
            f"{read('schedd_recent_held_jobs', 'schedd')} >= {threshold('held_jobs_surge')}",
            ("schedd",),
            (*WHILE_SCHEDD_UNSEEN, f"and {on('schedd')} {read('schedd_holds_up', 'schedd')} == 0"),
        ),
        summary="Many HTCondor jobs have just been put on hold.",
        description=f"{NUMBER} jobs of {{{{ $labels.schedd }}}} have recently been put on hold."
        f"{{{{ range {_HOLD_REASON} }}}} The commonest reason in its queue is {{{{ .Labels.reason }}}}.{{{{ end }}}}"
        " See condor_q -held there; mend the cause, then condor_release them.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorMachinesRefusingWork",
        fault=Record(
            "pool:htcondor_refusing:machines",
            lines(
                _REFUSING,
                f">= {threshold('refusing_machines')}",
                f">= sum {by()} ({_PRESENT}) * {threshold('refusing_ratio')}",
            ),
            holds=(WHILE_POOL_UNSEEN,),
        ),
        wait=15 * MINUTE,
        summary="Many HTCondor machines are present, but take no work.",
        description=f"{NUMBER} machines are in the pool, but take no work.{{{{ range {_REASONS} }}}}"
        ' {{ printf "%.0f" .Value }} {{ .Labels.reason }}.{{ end }}'
        " Look for what they share: a file system, a health check, or a drain that was never ended.",
        dashboard="htcondor-health",
    ),
    Alert(
        name="HTCondorClockSkew",
        fault=Record(
            "host:htcondor_clock_skew:seconds",
            lines(
                _SKEWED_COLLECTORS,
                "or "
                + enclosed(
                    lines(
                        f"abs({read('machine_clock_skew_seconds', *MACHINE)})", f"unless on (pool) {_SKEWED_COLLECTORS}"
                    )
                ),
            ),
            ("collector", *MACHINE),
            (WHILE_POOL_UNSEEN, f"and {on('collector')} {read('collector_up', 'collector')} == 0"),
        ),
        wait=5 * MINUTE,
        summary="A clock in the HTCondor pool is off.",
        description="{{ with $labels.machine }}The clocks of {{ . }} and the collector{{ else }}The clocks of the"
        f" collector {{{{ $labels.collector }}}} and the exporter{{{{ end }}}} differ by {DURATION}."
        " Check time synchronisation on both hosts.",
        dashboard="htcondor-health",
    ),
)
