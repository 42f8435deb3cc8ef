"""An HTCondor-CE, and the empty pools that are none."""

import json
from pathlib import Path

import pytest

from htcondor_exporter import cli

STATUS, QUEUE = (Path(__file__).parent / "cases/ce-routes-nothing" / name for name in ("status.txt", "queue.txt"))


def test_a_ce_is_judged_on_its_schedd(check):
    done = check("--format=json", "--from", STATUS, QUEUE)
    assert (done.code, done.json["headline"]) == (0, "no fault found on 1 schedd, whose jobs are routed elsewhere")
    assert [(row["reason"], row["jobs"]) for row in done.json["waiting"]] == [("not_routed", 10)]
    [note] = done.json["notes"]
    assert note["summary"].endswith("has 10 jobs that the job router has not taken, and 20 on hold")
    assert "condor_status" not in done.out


def test_a_surge_of_holds_shows_in_a_dump(check, tmp_path):
    (tmp_path / "config.yml").write_text("thresholds: {held_jobs_surge: 20, recent_window: 4h}")
    done = check("--config.file=config.yml", "--from", STATUS, QUEUE)
    assert "20 of 20 read say: CE job held by SYSTEM_PERIODIC_HOLD: no route took it" in done.out
    assert "user1" not in done.out


def test_without_a_job_router_the_dump_lacks_its_slots(check, tmp_path):
    (tmp_path / "status").write_text(STATUS.read_text().replace("Job_Router", "Defrag"))
    done = check("--from", "status", QUEUE)
    assert (done.code, "the dump holds no slot ads" in done.out) == (3, True)


def test_so_does_it_where_an_inventory_expects_machines(check, tmp_path):
    (tmp_path / "hosts.txt").write_text("node1.example.org\n")
    done = check("--inventory=hosts.txt", "--from", STATUS, QUEUE)
    assert (done.code, "the dump holds no slot ads" in done.out, "routed" in done.out) == (3, True, False)


@pytest.mark.parametrize(("more", "says"), [("", "waits to be routed"), ('Managed = "External"\n', "has taken it")])
def test_why_tells_whether_a_job_was_routed(capsys, tmp_path, more, says):
    (queue := tmp_path / "queue").write_text(QUEUE.read_text().replace("JobStatus = 1\n", f"JobStatus = 1\n{more}"))
    assert cli.main(["why", "2.1", "--format=json", "--from", str(STATUS), str(queue)]) == 0
    assert says in json.loads(capsys.readouterr().out)["why"]
