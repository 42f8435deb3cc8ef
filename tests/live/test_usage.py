"""`usage` and its notes on real daemons, with no exporter. Nothing here depends on the host's load."""

import json

import pytest

from tests.live.test_check import Administrator
from tests.live.waiting import eventually, eventually_passes

pytestmark = pytest.mark.nightly


def test_memory_that_is_held_unused_scattered_cpus_and_a_drain(pool):
    # Without a procd, every job is said to use no memory.
    pool.start(USE_PROCD=True, STARTER_UPDATE_INTERVAL=2, SHADOW_QUEUE_UPDATE_INTERVAL=2, MAXJOBRETIREMENTTIME=3600)
    schedd = pool.add_schedd()
    stranded, scattered, drained = (pool.add_startd(cpus=cpus) for cpus in (12, 10, 4))
    greedy = schedd.submit(on=stranded, request_memory=12 * 1024)
    schedd.submit(on=scattered)
    schedd.submit(on=drained)
    eventually(lambda: len(schedd.jobs("JobStatus", constraint="JobStatus == 2 && ResidentSetSize > 0")) == 3)
    schedd.run("condor_qedit", greedy, "JobCurrentStartDate", "QDate - 3600")  # old enough to be judged
    schedd.submit(on=stranded)
    schedd.submit(on=scattered, request_cpus=10)
    pool.run("condor_drain", "-graceful", f"slot1@{drained.machine}")
    admin = Administrator(pool, collector_warmup="0s", leftover_wait="1s", drain="1s")

    def run(*words):
        return json.loads(admin.run(*words, "--format=json").stdout)

    def assert_usage(answer):
        assert (answer["modes"]["leftover"]["cpus"], answer["modes"]["draining"]["cpus"]) == (20, 3)
        assert [(left["resource"], left["cpus"], left["machines"]) for left in answer["leftovers"]] == [
            ("memory", 11, [stranded.machine]),
            ("cpus", 9, [scattered.machine]),
        ]
        assert (answer["largest_jobs"]["cpus"]["machine"], answer["largest_jobs"]["cpus"]["cpus"]) == (
            scattered.machine,
            9,
        )
        [holder] = answer["holders"]
        assert (holder["name"], holder["jobs"], holder["cpus"]["held"]) == ("nobody@pool.test", 3, 3)
        [advice] = (advice for advice in answer["advice"] if advice["resource"] == "memory")
        assert (advice["asked"], advice["ask_instead"]) == (12 * 2**30, 128 * 2**20)

    @eventually_passes
    def live():
        assert_usage(run("usage", "--pool", pool.hosts))

    (dump := admin.folder / "dump").write_text(
        pool.run("condor_status", "-any", "-long") + "\n" + schedd.run("condor_q", "-allusers", "-long")
    )
    assert_usage(run("usage", "--from", dump))
    topics = {note["topic"] for note in run("check", "--pool", pool.hosts)["notes"]}
    assert topics >= {"cpus_left_over", "wide_jobs_wait", "drain_held_up"}

    schedd.kill()
    answer = run("usage", "--pool", pool.hosts)
    assert (answer["holders"], answer["modes"]["draining"]["cpus"]) == ([], 3)
    assert any(schedd.name in gap and "refused" in gap for gap in answer["gaps"])
    assert any("no running job was read for 3 claimed CPUs" in gap for gap in answer["gaps"])
    pool.collector.kill()
    done = admin.run("usage", "--pool", pool.hosts)
    assert (done.returncode, done.stdout, "connection refused" in done.stderr) == (1, "", True)
