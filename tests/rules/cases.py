"""Each alert at its threshold: what just misses, what fires and with which text, and what ends it."""

from tests.rules.case import (
    AP,
    CM1,
    CM2,
    COMPUTE,
    EXPORTER,
    GPU,
    HEALTHY,
    NEGOTIATOR,
    NODE,
    SCHEDD_DAEMON,
    SLOT,
    STALE,
    Case,
    activations,
    diagnosed,
    dwell,
    failing,
    group,
    refusing,
    seen_in,
    swallowed,
)

_TWINS = {f"collector_up{{{CM2}}}": 1} | {
    f"collector_{name}{{{each}}}": value
    for name, value in (("warming_up", 0), ("machines_fresh", 100))
    for each in (CM1, CM2)
}
_TCP = "Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there."
_DROPPED = f"Cause: the startd is alive, but its updates do not reach the collector (updates_not_arriving). {_TCP}"
_KILL = "Restart the startd: kill -9 it on the machine, and its master starts a new one."
_RESTART = (
    "The cause is unknown. Restart the startd there; if it ignores condor_restart, kill -9 it and its master starts a"
    " new one."
)
_GHOSTS = (
    f"{EXPORTER}/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters die"
    " (a failed disk, often), and take the machine out until then."
)
_SHADOW_LOG = "Look for exit status 108 in its ShadowLog. If a few machines account for the failures, start with those."
_COLLECTOR_LOG = f"The error is at {EXPORTER}/; read CollectorLog on its host too."
_BUSY = "Find in its log what keeps it busy; often it is a script that polls it."
_SYNC = "Check time synchronisation on both hosts."
_STALLED = (
    "without ending a cycle, so idle jobs wait beside idle slots. NegotiatorLog shows which schedd or submitter it"
    " waits for."
)

CASES = (
    Case(
        "ExporterDown",
        'instance="exporter:19618"',
        None,
        [],
        "The exporter at exporter:19618 does not answer. Check that it is running, and read its log and the error on"
        " Prometheus's Targets page.",
        "critical",
    ),
    Case(
        "DataStale",
        'instance="exporter:19618"',
        dict.fromkeys(HEALTHY) | STALE,
        [],
        "The exporter at exporter:19618 has stopped polling, and has withdrawn its figures. Read its log, then restart"
        " it.",
        "critical",
    ),
    Case(
        "ExporterDegraded",
        'instance="exporter:19618", part="history"',
        {f"schedd_history_up{{{AP}}}": 0},
        [{f"schedd_up{{{AP}}}": 0}],
        "The exporter at exporter:19618 cannot read a schedd's ended runs, so it may miss black holes and failed"
        " activations. Its log says why.",
    ),
    Case(
        "CollectorUnreachable",
        CM1,
        {f"collector_up{{{CM1}}}": 0, "up": 0, "warming_up": None},
        [{f"collector_up{{{CM2}}}": 1, "up": 1}],
        "The collector cm1 does not answer the exporter. No collector does: machines cannot be judged, and no new jobs"
        f" may be matched. {_COLLECTOR_LOG}",
        "critical",
    ),
    Case(
        "CollectorUnreachable",
        CM2,
        {f"collector_up{{{CM2}}}": 0},
        [],
        f"The collector cm2 does not answer the exporter. The pool is still in sight. {_COLLECTOR_LOG}",
        usual=_TWINS,
    ),
    Case(
        "CollectorsDisagree",
        CM2,
        {f"collector_machines_fresh{{{CM2}}}": 89},
        [{f"collector_machines_fresh{{{CM2}}}": 90}, {f"collector_warming_up{{{CM2}}}": 1}],
        "The collector cm2 has 11% fewer fresh machines than the best one. Check that COLLECTOR_HOST on the machines"
        " names it, and read its CollectorLog.",
        usual=_TWINS,
    ),
    Case(
        "ScheddUnreachable",
        AP,
        {f"schedd_up{{{AP}}}": 0},
        [],
        "The schedd ap1 does not answer, so its jobs are not watched. Read SchedLog on its host. If it is gone for"
        " good, name it to `htcondor-exporter roster forget`.",
    ),
    Case(
        "InventoryFailing",
        'inventory="hosts.txt"',
        {'inventory_up{inventory="hosts.txt"}': 0},
        [],
        "The inventory hosts.txt cannot be used; its last good list stays in use meanwhile."
        f" The error is at {EXPORTER}/.",
        usual={'inventory_up{inventory="hosts.txt"}': 1},
    ),
    Case(
        "SlotsMissing",
        "",
        group(COMPUTE, 200, 800, 3)
        | diagnosed("updates_not_arriving", NODE, "stale")
        | diagnosed("updates_not_arriving", NODE.replace("node1", "node2"), "stale")
        | diagnosed("host_unreachable", NODE.replace("node1", "node3"), "missing")
        | {f"machine_alive{{{NODE}}}": 1},
        [group(COMPUTE, 199, 800, 3), group(COMPUTE, 200, 800, 2)],
        "The pool has lost 20% of its capacity, on 3 machines. Slots: 1000 expected, 1000 advertised, 800 fresh."
        " CPUs: 8000 expected, 8000 advertised, 7200 fresh. On 2, the startd is alive, but its updates do not reach"
        f" the collector (updates_not_arriving). {_TCP} On 1, the host cannot be reached (host_unreachable)."
        f" Known to be alive: 1. Among them: node1, node2, node3. The whole list is at {EXPORTER}/.",
        "critical",
        usual=group(COMPUTE, 0, 0),
    ),
    Case(
        "SlotsMissing",
        "",
        group(COMPUTE, 3, 400, 3),
        [group(COMPUTE, 3, 399, 3), group(COMPUTE, 3, 1600, 3)],
        "The pool has lost 5% of its capacity, on 3 machines. Slots: 1000 expected, 1000 advertised, 997 fresh."
        f" CPUs: 8000 expected, 8000 advertised, 7600 fresh. The whole list is at {EXPORTER}/.",
        usual=group(COMPUTE, 0, 0),
    ),
    Case(
        "SlotsMissing",
        GPU,
        group(GPU, 4, 32, 4, expected=20),
        [group(GPU, 3, 24, 3, expected=20), {f'group_threshold_slots_missing_ratio{{{GPU}, level="critical"}}': 0.5}],
        "The group gpu has lost 20% of its capacity, on 4 machines. Slots: 20 expected, 20 advertised, 16 fresh."
        f" CPUs: 160 expected, 160 advertised, 128 fresh. The whole list is at {EXPORTER}/.",
        "critical",
        usual=group(COMPUTE, 0, 0) | group(GPU, 0, 0, expected=20),
    ),
    Case(
        "GroupBelowMinimum",
        GPU,
        {f"group_cpus_present{{{GPU}}}": 99},
        [{f"group_cpus_present{{{GPU}}}": 100}],
        "The group gpu offers 99 CPUs, and should offer at least 100. Check whatever provisions its machines.",
        usual={f"group_cpus_present{{{GPU}}}": 200, f"group_cpus_minimum{{{GPU}}}": 100},
    ),
    Case(
        "MachineMissing",
        NODE,
        {f"machine_missing_seconds{{{NODE}}}": 720} | diagnosed("updates_not_arriving"),
        [{f"machine_missing_seconds{{{NODE}}}": 719}],
        f"node1 has been missing for 12m 0s. {_DROPPED}",
        cause="updates_not_arriving",
    ),
    Case(
        "MachineAdStale",
        NODE,
        {f"machine_ad_age_seconds{{{NODE}}}": 661.5} | diagnosed("unknown", NODE, "stale"),
        [{f"machine_ad_age_seconds{{{NODE}}}": 659, f'machine_status{{{NODE}, status="stale"}}': None}],
        "node1 has sent no update for 11m 1s, and the collector will soon drop it. The cause is unknown. If the startd"
        f" is running well, its updates are being dropped. {_TCP}",
        usual={f"machine_ad_age_seconds{{{NODE}}}": 30},
        cause="unknown",
    ),
    Case(
        "MachineSlotsMissing",
        NODE,
        {f"machine_short_seconds{{{NODE}}}": 900}
        | {f"machine_{unit}_expected{{{NODE}}}": 2 for unit in ("slots", "cpus")}
        | {f"machine_{unit}_advertised{{{NODE}}}": 1 for unit in ("slots", "cpus")},
        [{f"machine_short_seconds{{{NODE}}}": 899}, {"warming_up": 1}],
        "node1 has offered less than expected for 15m 0s. Slots: 1 of 2. CPUs: 1 of 2. Restart the startd. If it has"
        " shrunk on purpose, correct the inventory, or name it to `htcondor-exporter roster forget`.",
    ),
    Case(
        "UpdatesLost",
        NODE,
        {f"machine_update_loss_ratio{{{NODE}}}": 0.1, f"machine_recent_updates_lost{{{NODE}}}": 3},
        [{f"machine_update_loss_ratio{{{NODE}}}": 0.09}, {f"machine_recent_updates_lost{{{NODE}}}": 2}],
        f"10% of the latest updates from node1 never reached the collector. {_TCP}",
    ),
    Case(
        "StartdHung",
        NODE,
        diagnosed("startd_hung"),
        [dict.fromkeys(diagnosed("startd_hung")) | diagnosed("startd_down")],
        f"The startd of node1 is hung: its host is up, but it neither updates its ads nor answers. {_KILL}",
    ),
    Case(
        "SlotStuckMatched",
        SLOT,
        dwell("Matched", "Idle", 180) | diagnosed("startd_hung"),
        [dwell("Matched", "Idle", 179)],
        "slot1@node1 has been Matched for 3m 0s, and can take no job meanwhile. Cause: the startd is hung"
        f" (startd_hung). {_KILL}",
        cause="startd_hung",
    ),
    Case(
        "SlotStuck",
        f'{SLOT}, state="Claimed"',
        dwell("Claimed", "Idle", 1800),
        [dwell("Claimed", "Idle", 1799), {f"slot_kept_idle{{{SLOT}}}": 1}],
        f"slot1@node1 has been Claimed for 30m 0s with no job running. It takes no other work meanwhile. {_RESTART}",
        cause="unknown",
    ),
    Case(
        "SlotStuck",
        f'{SLOT}, state="Preempting"',
        dwell("Preempting", "Killing", 3600),
        [dwell("Preempting", "Killing", 3599)],
        f"slot1@node1 has been Preempting for 1h 0m 0s. It takes no other work meanwhile. {_RESTART}",
        cause="unknown",
    ),
    Case(
        "DuplicateClaims",
        SLOT,
        {f"slot_claims{{{SLOT}}}": 3} | seen_in("schedd"),
        [{f"slot_claims{{{SLOT}}}": 2}],
        f"3 jobs are shown as running on slot1@node1, and at most one of them is. {_GHOSTS}",
        "critical",
    ),
    Case(
        "DuplicateClaims",
        SLOT,
        {f"slot_claims{{{SLOT}}}": 2} | seen_in("schedd"),
        [{f"slot_claims{{{SLOT}}}": 3}],
        f"2 jobs are shown as running on slot1@node1, and at most one of them is. {_GHOSTS}",
    ),
    Case(
        "BlackHole",
        NODE,
        swallowed(6, 4, 19) | seen_in("history"),
        [swallowed(9, None, 9), swallowed(6, 4, 20), {"typical_swallowed_ratio": 0.18}],
        "node1 has recently swallowed 10 jobs of 19. 6 never started. 4 ended within seconds, unlike elsewhere. Take"
        " it out with condor_off -startd, then check its EXECUTE disk, its container runtime and StarterLog.",
        "critical",
        usual={"typical_swallowed_ratio": 0.17},
    ),
    Case(
        "GhostJobs",
        NODE,
        {f"machine_ghost_jobs{{{NODE}}}": 1} | seen_in("schedd"),
        [{f"machine_ghost_jobs{{{NODE}}}": None}],
        f"node1 has 1 ghost job: running by the schedd's account, but not by the machine's. {_GHOSTS}",
    ),
    Case(
        "MachineActivationFailures",
        NODE,
        failing(3, 1, 1) | seen_in("history"),
        [failing(3, 1, None), failing(None, None, 4)],
        "5 activations have recently failed or are hanging on node1. 3 failed: the startd did not answer in time, or"
        " refused without a reason (timed_out_or_refused). 1 failed: the claim had ended, or the startd did not know"
        " it (claim_gone). 1 hanging now. A burst means that the startd is too slow for so many starts at once: spread"
        " them with JOB_START_COUNT and JOB_START_DELAY on the schedd, or raise SHADOW_TIMEOUT_MULTIPLIER.",
    ),
    Case(
        "ActivationFailures",
        AP,
        activations(5, 20),
        [activations(5, 21), activations(19, 19)],
        f"25% of the recent activations of ap1 failed: 5 of 20. {_SHADOW_LOG}",
        "critical",
        usual=activations(0, 0),
    ),
    Case(
        "ActivationFailures",
        AP,
        activations(1, 20),
        [activations(1, 21), activations(1, 19)],
        f"5% of the recent activations of ap1 failed: 1 of 20. {_SHADOW_LOG}",
        usual=activations(0, 0),
    ),
    Case(
        "NegotiatorMissing",
        NEGOTIATOR,
        {f"negotiator_ad_age_seconds{{{NEGOTIATOR}}}": 900},
        [{f"negotiator_ad_age_seconds{{{NEGOTIATOR}}}": 899}],
        "The negotiator cm1 has not been heard from for 15m 0s, so no new slots are handed out. Read NegotiatorLog and"
        " MasterLog on its host.",
        "critical",
    ),
    *(
        Case(
            "NegotiationStalled",
            NEGOTIATOR,
            {f"negotiation_cycle_{what}_seconds{{{NEGOTIATOR}}}": 1200},
            [{f"negotiation_cycle_{what}_seconds{{{NEGOTIATOR}}}": 1199}],
            f"The negotiator cm1 has gone 20m 0s {_STALLED}",
        )
        for what in ("age", "duration")
    ),
    Case(
        "DaemonSaturated",
        SCHEDD_DAEMON,
        {f"daemon_duty_cycle_ratio{{{SCHEDD_DAEMON}}}": 0.95},
        [{f"daemon_duty_cycle_ratio{{{SCHEDD_DAEMON}}}": 0.94}],
        f"The schedd ap1 is busy 95% of the time. {_BUSY}",
        usual={'daemon_duty_cycle_ratio{daemon="negotiator", daemon_name="cm1"}': 1},
    ),
    Case(
        "DaemonSaturated",
        'daemon="collector", daemon_name="cm1"',
        {f"collector_recent_dropped_queries{{{CM1}}}": 10},
        [{f"collector_recent_dropped_queries{{{CM1}}}": 9}],
        f"The collector cm1 has recently dropped 10 queries. {_BUSY}",
    ),
    Case(
        "DaemonRestarting",
        SCHEDD_DAEMON,
        {f"daemon_recent_restarts{{{SCHEDD_DAEMON}}}": 3},
        [{f"daemon_recent_restarts{{{SCHEDD_DAEMON}}}": 2}],
        "The schedd ap1 has recently restarted 3 times. MasterLog on its host says how it ended.",
    ),
    Case(
        "ScheddAtLimit",
        AP,
        {f"schedd_shadows{{{AP}}}": 950},
        [{f"schedd_shadows{{{AP}}}": 949}, {f'schedd_jobs{{{AP}, status="idle"}}': 0}],
        "The schedd ap1 runs 950 jobs of at most 1000, and more are waiting. Raise MAX_JOBS_RUNNING if its host has"
        " the memory, or add a schedd.",
        usual={f"schedd_running_jobs_limit{{{AP}}}": 1000, f'schedd_jobs{{{AP}, status="idle"}}': 1},
    ),
    Case(
        "HeldJobsSurge",
        AP,
        {f"schedd_recent_held_jobs{{{AP}}}": 100}
        | {f'schedd_held_jobs{{{AP}, reason="{reason}"}}': jobs for reason, jobs in (("input", 90), ("other", 10))},
        [{f"schedd_recent_held_jobs{{{AP}}}": 99}],
        "100 jobs of ap1 have recently been put on hold. The commonest reason in its queue is input. See condor_q"
        " -held there; mend the cause, then condor_release them.",
    ),
    Case(
        "MachinesRefusingWork",
        "",
        refusing(2, 1, 15),
        [refusing(2, 1, 16), refusing(2, 0, 2)],
        "3 machines are in the pool, but take no work. 2 broken. 1 draining. Look for what they share: a file system,"
        " a health check, or a drain that was never ended.",
        usual=refusing(0, 0, 15),
    ),
    Case(
        "ClockSkew",
        CM1,
        {f"collector_clock_skew_seconds{{{CM1}}}": -121, f"machine_clock_skew_seconds{{{NODE}}}": 121},
        [{f"collector_clock_skew_seconds{{{CM1}}}": -120, f"machine_clock_skew_seconds{{{NODE}}}": None}],
        f"The clocks of the collector cm1 and the exporter differ by 2m 1s. {_SYNC}",
    ),
    Case(
        "ClockSkew",
        NODE,
        {f"machine_clock_skew_seconds{{{NODE}}}": -3600},
        [{f"collector_clock_skew_seconds{{{CM1}}}": 3600}],
        f"The clocks of node1 and the collector differ by 1h 0m 0s. {_SYNC}",
    ),
)
