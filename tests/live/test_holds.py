"""Whose doing a surge of holds is, by the hold codes and owners that a real schedd gives."""

import pytest

from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import no_warm_up


@pytest.mark.nightly
def test_only_several_users_failures_are_a_surge(pool):
    pool.start()
    schedd = pool.add_schedd(PERIODIC_EXPR_INTERVAL=2)
    pool.add_startd()

    def fail_to_start(owner):
        schedd.submit(4, executable="/no/such/program", **{"+Owner": f'"{owner}"'})

    def judged(held, kind):
        """By a new exporter, since after a slow count the old one would leave the schedd in peace for minutes."""
        eventually(lambda: len(schedd.jobs("ProcId", constraint="JobStatus == 5")) == held)
        exporter = Exporter(pool, config=no_warm_up(held_jobs_surge=4), interval="4s").start()
        exporter.shows("htcondor_schedd_recent_held_jobs", held)
        report = exporter.get("/api/findings").json()
        exporter.stop()
        [surge] = [item for item in (*report["findings"], *report["notes"]) if "on hold" in item["summary"]]
        evidence = "\n".join(surge["evidence"])
        print(evidence)
        assert kind in evidence
        assert not any(word in evidence for word in ("user0", "nobody", "pool.test", "/no/such"))
        return {finding["alert"] for finding in report["findings"]} | {note["topic"] for note in report["notes"]}

    schedd.submit(120, requirements=False, periodic_hold=True)
    fail_to_start("user01")
    assert judged(124, "120 of 124 read say: The job attribute PeriodicHold") & {
        "jobs_held",
        "HTCondorHeldJobsSurge",
    } == {"jobs_held"}
    fail_to_start("user02")
    assert judged(128, "8 of 8 read say: ") & {"jobs_held", "HTCondorHeldJobsSurge"} == {"HTCondorHeldJobsSurge"}
