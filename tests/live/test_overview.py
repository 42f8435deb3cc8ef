"""The overview's figures, beside those of condor_status, condor_q and condor_userprio."""

from collections import Counter

import pytest

from htcondor_exporter.sources.holds import SAMPLE
from tests.live.services import Exporter
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import in_sight

MIB = 2**20
STATUSES = {1: "idle", 2: "running", 3: "removed", 4: "completed", 5: "held", 7: "suspended"}
NO_WARM_UP = {"collector_warmup": "0s", "ad_stale": "60s"}


def watch(pool, *flags, thresholds=None, **config):
    return Exporter(
        pool, "--no-probe", *flags, interval="4s", config={"thresholds": NO_WARM_UP | (thresholds or {}), **config}
    ).start()


def nonzero(values):
    return {key: value for key, value in values.items() if value}


def alerts(exporter):
    return {finding["alert"] for finding in exporter.get("/api/findings").json()["findings"]}


def test_resources_equal_condor_status(pool):
    pool.start(collectors=2)
    schedd = pool.add_schedd()
    gpus = {"MACHINE_RESOURCE_GPUs": 2, "SLOT_TYPE_1": "100%"}
    roomy, tight = pool.add_startd(**gpus), pool.add_startd()
    static, drained = pool.add_startd(cpus=3, static=True), pool.add_startd(cpus=5)
    failed_check = {"NODE_IS_HEALTHY": False, "STARTD_ATTRS": "NODE_IS_HEALTHY", "START": "NODE_IS_HEALTHY"}
    sick = pool.add_startd(cpus=6, **failed_check)
    owned = pool.add_startd(cpus=1, static=True, START="KeyboardIdle > 1000000000", IS_OWNER="START =?= false")
    schedd.submit(on=roomy, request_gpus=1)
    schedd.submit(on=tight, request_memory=4096)
    schedd.submit(on=static)
    pool.run("condor_drain", drained.slots("Name")[0]["Name"].partition("@")[2])
    exporter = watch(pool, thresholds={"refusing_machines": 2}, expressions={"healthy": "NODE_IS_HEALTHY"})

    @eventually_passes
    def the_figures_agree():
        metrics = exporter.metrics()
        slots = pool.slots("Machine", "State", "Cpus", "Memory", "GPUs", "CondorVersion", "OpSysAndVer")
        special = {tight.machine: "unusable", sick.machine: "unhealthy"}
        states = {"Claimed": "claimed", "Drained": "draining", "Owner": "owner", "Unclaimed": "idle"}
        for name, attribute, unit in (("cpus", "Cpus", 1), ("memory_bytes", "Memory", MIB), ("gpus", "GPUs", 1)):
            expected = Counter()
            for slot in slots:
                use = states.get(slot["State"])
                use = use if use == "claimed" else special.get(slot["Machine"], use)
                expected[use] += slot.get(attribute, 0) * unit
            assert nonzero(metrics.by("use", f"htcondor_{name}")) == nonzero(expected)
        cpus = {"claimed": 3, "idle": 5, "unusable": 3, "draining": 5, "unhealthy": 6, "owner": 1, "stale": 0}
        assert metrics.by("use", "htcondor_cpus") == cpus
        assert nonzero(metrics.by("use", "htcondor_gpus")) == {"claimed": 1, "idle": 1}
        assert metrics.by("version", "htcondor_machines_by_version") == {slots[0]["CondorVersion"].split()[1]: 6}
        assert metrics.by("os", "htcondor_machines_by_os") == {slots[0]["OpSysAndVer"]: 6}
        assert metrics.by("reason", "htcondor_machines_refusing") == {"broken": 0, "unhealthy": 1, "draining": 1}
        assert metrics.by("machine", "htcondor_machine_slots_refusing") == {sick.machine: 1, drained.machine: 1}
        assert owned.slots("State") == [{"State": "Owner"}]

    eventually(lambda: alerts(exporter) == {"HTCondorMachineUnusable"})
    pool.run("condor_drain", owned.slots("Name")[0]["Name"].partition("@")[2])

    @eventually_passes
    def two_drains_are_only_a_note():
        report = exporter.get("/api/findings").json()
        assert "machines_draining" in {note["topic"] for note in report["notes"]}
        assert {finding["alert"] for finding in report["findings"]} == {"HTCondorMachineUnusable"}

    pool.add_startd(**failed_check)
    eventually(lambda: "HTCondorMachinesRefusingWork" in alerts(exporter))


def test_jobs_equal_condor_q(pool):
    pool.start()
    schedd = pool.add_schedd(
        MAX_JOBS_RUNNING=2, PERIODIC_EXPR_INTERVAL=2, MAX_CONCURRENT_UPLOADS=7, MAX_CONCURRENT_DOWNLOADS=0
    )
    pool.add_startd()
    exporter = watch(pool, thresholds={"held_jobs_surge": 3})
    eventually(lambda: exporter.value("htcondor_schedd_recent_held_jobs") == 0)
    eventually(lambda: alerts(exporter) == set())

    schedd.submit(seconds=0, leave_in_queue=True)
    eventually(lambda: schedd.jobs("ProcId", constraint="JobStatus == 4"))
    lacking_input = {"input": "/no/such/file", "skip_filechecks": True, "should_transfer_files": "YES"}
    for owner in ("user01", "user02", "user03"):
        schedd.submit(**lacking_input, **{"+Owner": f'"{owner}"'})
    eventually(lambda: len(schedd.jobs("ProcId", constraint="JobStatus == 5")) == 3)
    schedd.submit(universe="scheduler")
    schedd.submit(5)
    schedd.run("condor_hold", schedd.submit(2, requirements=False))
    schedd.submit(3, requirements=False, periodic_hold=True)
    schedd.run("condor_reschedule")

    def expect(statuses, reasons):
        eventually(lambda: Counter(STATUSES[job["JobStatus"]] for job in schedd.jobs("JobStatus")) == statuses)
        # After a slow count of the holds, an exporter leaves the schedd in peace for minutes. A new one asks at once.
        exporter.restart()
        eventually(lambda: figures_agree(statuses, reasons))

    def figures_agree(statuses, reasons):
        metrics = exporter.metrics()
        assert nonzero(metrics.by("status", "htcondor_schedd_jobs")) == statuses
        assert metrics.by("reason", "htcondor_schedd_held_jobs") == reasons
        assert metrics.value("htcondor_schedd_recent_held_jobs") == 6
        assert metrics.by("direction", "htcondor_schedd_transfers_limit") == {"upload": 7}
        assert metrics.value("htcondor_schedd_running_jobs_limit") == 2
        assert metrics.by("direction", "htcondor_schedd_transfers_waiting") == {"upload": 0, "download": 0}
        return True

    statuses = {"idle": 3, "running": 3, "held": 8, "completed": 1}
    reasons = {"user_request": 2, "job_policy": 3, "transfer_input": 3}
    expect(statuses, reasons)
    eventually(lambda: alerts(exporter) == {"HTCondorScheddAtLimit", "HTCondorHeldJobsSurge"})

    many = SAMPLE + 50  # so that the schedd does the counting
    schedd.submit(many, hold=True)
    expect(statuses | {"held": 8 + many}, reasons | {"submitted_on_hold": many})


def test_accounts_equal_condor_q_and_condor_userprio(pool):
    quotas = {"GROUP_NAMES": "physics, physics.cms", "GROUP_QUOTA_physics": 3, "GROUP_QUOTA_physics.cms": 1}
    pool.start(collectors=2, NEGOTIATOR_UPDATE_INTERVAL=2, PRIORITY_HALFLIFE=10**9, **quotas)
    first, second = pool.add_schedd(), pool.add_schedd()
    pool.add_startd(static=True)
    for schedd in (first, second):
        schedd.submit(accounting_group="physics", accounting_group_user="user.one")
    first.submit(3, accounting_group="physics.cms", accounting_group_user="user02")
    second.submit(2, accounting_group="physics.cms", accounting_group_user="user02", hold=True)
    eventually(lambda: len(first.running_jobs() + second.running_jobs()) == 3)
    pool.run("condor_userprio", "-setfactor", "physics.cms.user02@pool.test", 5000)
    private, exporter = watch(pool), watch(pool, "--collector.users", "--collector.accounting-groups")

    @eventually_passes
    def the_figures_agree():
        metrics = exporter.metrics()
        jobs = [job for schedd in (first, second) for job in schedd.jobs("AccountingGroup", "AcctGroup", "JobStatus")]
        for status in ("idle", "running", "held"):
            some = [job for job in jobs if STATUSES[job["JobStatus"]] == status]
            users, groups = (
                Counter(f"{job['AccountingGroup']}@pool.test" for job in some),
                Counter(job["AcctGroup"] for job in some),
            )
            assert nonzero(metrics.by("user", "htcondor_user_jobs", status=status)) == users
            assert nonzero(metrics.by("accounting_group", "htcondor_accounting_group_jobs", status=status)) == groups
        columns = ("Name", "Priority", "PriorityFactor", "WeightedResourcesUsed", "EffectiveQuota")
        rows = {
            row[0]: row[1:]
            for row in map(str.split, pool.run("condor_userprio", "-negotiator", "-af", *columns).splitlines())
        }
        for user in ("physics.user.one@pool.test", "physics.cms.user02@pool.test"):
            ours = [
                metrics.value(f"htcondor_user_{name}", user=user) for name in ("priority", "priority_factor", "usage")
            ]
            assert ours == pytest.approx([float(value) for value in rows[user][:3]], rel=0.001)
        for group in ("physics", "physics.cms"):
            ours = [
                metrics.value(f"htcondor_accounting_group_{name}", accounting_group=group)
                for name in ("usage", "quota")
            ]
            assert ours == [float(value) for value in rows[group][2:]]
        assert metrics.value("htcondor_user_priority_factor", user="physics.cms.user02@pool.test") == pytest.approx(
            5000
        )

    assert "physics" not in in_sight(private, 1).text


@pytest.mark.nightly
def test_a_negotiator_is_missed_only_once_it_was_there(pool):
    pool.start(NEGOTIATOR_UPDATE_INTERVAL=2)
    schedd, negotiator = pool.add_schedd(), pool.negotiator
    negotiator.stop()
    eventually(lambda: not pool.ads("negotiator", "Name"))
    exporter = watch(pool, thresholds={"ad_stale": "15s", "negotiator_missing": "20s", "daemon_restarts": 2})
    eventually(lambda: exporter.value("htcondor_warming_up") == 0 and exporter.value("htcondor_schedd_up"))
    eventually(lambda: exporter.metrics().by("daemon", "htcondor_daemon_present") == {"collector": 1, "schedd": 1})

    negotiator.start()

    @eventually_passes
    def the_figures_agree():
        metrics = exporter.metrics()
        for kind in ("negotiator", "schedd"):
            started = [ad["DaemonStartTime"] for ad in pool.ads(kind, "DaemonStartTime")]
            assert [metrics.value("htcondor_daemon_start_timestamp_seconds", daemon=kind)] == started
        assert metrics.value("htcondor_collector_dropped_queries_total") == 0
        assert metrics.value("htcondor_negotiation_cycle_matches") == 0
        assert metrics.value("htcondor_negotiation_cycle_age_seconds") < 15
        assert alerts(exporter) == set()

    negotiator.stop()
    eventually(lambda: alerts(exporter) == {"HTCondorNegotiatorMissing"})
    metrics = exporter.shows("htcondor_daemon_present", 0, daemon="negotiator")
    assert metrics.value("htcondor_negotiation_cycle_age_seconds") is None

    negotiator.start()
    eventually(lambda: alerts(exporter) == set())
    for restarts in (1, 2):
        schedd.restart()
        exporter.shows("htcondor_daemon_recent_restarts", restarts, daemon="schedd")
    eventually(lambda: alerts(exporter) == {"HTCondorDaemonRestarting"})
    expected = {"collector": 0, "negotiator": 1, "schedd": 2}
    eventually(lambda: exporter.metrics().by("daemon", "htcondor_daemon_recent_restarts") == expected)


def test_a_sites_own_metrics(pool):
    pool.start(collectors=2)
    schedd = pool.add_schedd()
    for rack, cpus in (("a", 2), ("a", 3), ("b", 4)):
        pool.add_startd(cpus=cpus, RACK=f'"{rack}"', STARTD_ATTRS="RACK")
    schedd.submit(3, hold=True, request_memory=100)
    by_rack = {"ads": "slot", "labels": {"rack": "Rack"}}
    metrics = [
        {"name": "memory_bytes", **by_rack, "value": "Memory", "scale": MIB},
        {"name": "mean_cpus", **by_rack, "value": "Cpus", "aggregate": "avg", "constraint": 'Rack == "a"'},
        {"name": "largest", "ads": "slot", "value": "Cpus", "labels": {"node": "Machine"}, "max_series": 1},
        {"name": "clash", **by_rack, "value": "Cpus", "aggregate": "none"},
        {
            "name": "daemons",
            "ads": ["schedd", "negotiator", "startd"],
            "aggregate": "count",
            "labels": {"kind": "MyType"},
        },
        {"name": "jobs", "ads": "schedd", "attributes": "Total(?P<status>Held|Idle)Jobs", "value": "2 * Regex"},
        {"name": "submitted_total", "ads": "schedd", "value": "JobsSubmitted", "type": "counter"},
        {"name": "wanted", "ads": "job", "value": "RequestMemory", "constraint": "JobStatus == 5"},
        *(
            {"name": f"no_{kind}", "ads": kind, "aggregate": "count"}
            for kind in ("defrag", "grid", "generic", "master")
        ),
        {"name": "anything", "ads": "any", "aggregate": "count", "constraint": 'MyType == "Scheduler"'},
    ]
    exporter = watch(pool, custom_metrics=metrics)

    @eventually_passes
    def the_figures_are_right():
        served = exporter.metrics()
        working = {metric["name"]: metric["name"] != "clash" for metric in metrics}
        assert served.by("metric", "htcondor_custom_metric_up") == working
        assert served.by("rack", "htcondor_site_memory_bytes") == {"a": 5 * 1024 * MIB, "b": 4 * 1024 * MIB}
        assert served.by("rack", "htcondor_site_mean_cpus") == {"a": 2.5}
        assert served.by("node", "htcondor_site_largest") == {"ep3.pool.test": 4}
        assert served.value("htcondor_custom_metric_series_left_out", metric="largest") == 2
        assert served.by("kind", "htcondor_site_daemons") == {"Scheduler": 1, "Negotiator": 1, "StartD": 3}
        assert served.by("status", "htcondor_site_jobs") == {"Held": 6, "Idle": 0}
        assert served.value("htcondor_site_submitted_total") == 3
        assert served.by("schedd", "htcondor_site_wanted") == {schedd.name: 300}
        assert (served.value("htcondor_site_no_defrag"), served.value("htcondor_site_anything")) == (0, 1)
        assert not served.select("htcondor_site_clash")
        sources = exporter.get("/api/findings").json()["sources"]
        errors = {source["error"] for source in sources if "clash" in source["kind"]}
        assert errors == {"several ads give the same labels; add a label that tells them apart, or an `aggregate`"}

    exporter.configure({"custom_metrics": metrics[:1]})
    exporter.reload()
    eventually(lambda: exporter.metrics().by("metric", "htcondor_custom_metric_up") == {"memory_bytes": 1})
