"""Idle jobs in a dump, by `check` and by `why`."""

import json
import subprocess
import sys

import pytest

from htcondor_exporter import cli
from htcondor_exporter.matching import analysis
from tests.check.ads import NOW, job, long_form, slot

FITS = "Requirements = START && TARGET.RequestMemory <= Memory\n"
NEEDS = "TARGET.Memory >= RequestMemory"


def machine(name, start="true", **attributes):
    return f"{long_form([slot(name, Memory=256 * 1024, **attributes)]).strip()}\nSTART = {start}\n{FITS}\n"


def idle(cluster, requirements=NEEDS, more="", waited=3600, schedd="ap1.test", **attributes):
    ad = {"ClusterId": cluster, "ProcId": 0, "GlobalJobId": f"{schedd}#{cluster}.0#1", "JobStatus": 1}
    ad |= {"RequestMemory": 100, "EnteredCurrentStatus": NOW - waited, "ServerTime": NOW, "User": "someone@test"}
    return f"{long_form([ad | attributes]).strip()}\nRequirements = {requirements}\n{more}\n"


@pytest.fixture
def run(capsys, tmp_path):
    def run(*words, ads):
        (tmp_path / "dump").write_text("".join(ads))
        return cli.main([*words, "--from", str(tmp_path / "dump")]), *capsys.readouterr()

    return run


def reasons(run, ads):
    waiting = json.loads(run("check", "--format=json", ads=ads)[1])["waiting"]
    return {each["example"]: (each["reason"], each["jobs"]) for each in waiting}


def test_a_pool_that_refuses_its_waiting_jobs_is_critical(run):
    sick = [machine(name, "NODE_IS_HEALTHY", NODE_IS_HEALTHY=False) for name in ("a", "b")]
    code, out, _ = run("check", ads=[*sick, *map(idle, range(1, 61))])
    assert code == 2
    assert "No start for 60 waiting jobs: 2 of 2 machines refuse every job" in out
    assert "60 refused_by_machines: The machines that fit refuse every job: NODE_IS_HEALTHY is false." in out


def test_a_users_own_mistake_is_explained_and_is_no_fault(run):
    ads = [machine("a"), machine("b"), idle(1, RequestMemory=2 * 2**20)]
    code, out, _ = run("check", ads=ads)
    assert (code, "the largest has 256 GB of memory; the job asks for 2 TB" in out) == (0, True)
    _, out, _ = run("why", "1", ads=ads)
    assert out.startswith("Job 1.0 of ap1.test, idle for 1h: no_machine\n")
    assert f"0 of 2  job      {NEEDS}" in out


def test_attributes_that_only_the_other_side_names_are_read(run):
    ads = [machine("a", 'TARGET.Project == "cms"', Rack=7), machine("b", "false")]
    ads += [
        idle(1, "TARGET.Rack == 7", Project="cms"),
        idle(2, "TARGET.Rack == 7"),
        idle(3, "Rack == 8", Project="cms"),
    ]
    found = {example: reason for example, (reason, _) in reasons(run, ads).items()}
    assert found == {"1.0": "unexplained", "2.0": "refused_by_machines", "3.0": "no_machine"}


def test_what_only_the_negotiator_can_evaluate_is_unknown(run):
    ads = [machine("a", "TARGET.SubmitterUserPrio < 10"), machine("b", 'userMap("x", Owner) == "y"'), idle(1)]
    assert reasons(run, ads) == {"1.0": ("unknown", 1)}
    assert reasons(run, [*ads, machine("c")]) == {"1.0": ("unexplained", 1)}


def test_an_expression_that_costs_without_bound_loses_only_its_own_reason(run, monkeypatch):
    monkeypatch.setattr(analysis, "cpu_seconds", lambda ads: 0.3)
    doubling = "A0 = TARGET.Memory\n" + "".join(f"A{n + 1} = A{n} + A{n}\n" for n in range(60))
    ads = [machine("a"), machine("b"), idle(1, "A60 > 0", doubling), idle(2, "A60 > 0", doubling)]
    assert reasons(run, [*ads, idle(3, RequestMemory=2**30)]) == {"1.0": ("unknown", 2), "3.0": ("no_machine", 1)}


def test_a_job_of_several_schedds_is_not_guessed(run):
    ads = [machine("a"), idle(1), idle(1, schedd="ap2.test")]
    assert run("why", "1.0", ads=ads)[::2] == (
        1,
        "htcondor-exporter: ap[1-2].test each have a job 1.0; choose with --schedd\n",
    )
    assert run("why", "1.0", "--schedd", "AP2", ads=ads)[1].startswith("Job 1.0 of ap2.test")
    assert "is not in the queue of ap[1-2].test" in run("why", "2.0", ads=ads)[2]
    assert "no schedd is named" in run("why", "1.0", "--schedd", "ap3", ads=ads)[2]


def test_a_job_that_is_not_idle_and_a_machine_that_is_not_there(run):
    ads = [machine("a"), long_form([job(5, "slot1@a.test")]), idle(6, JobStatus=5, HoldReason="No \x1b[2J such file")]
    assert "but running on slot1@a.test." in run("why", "5.0", ads=ads)[1]
    held = run("why", "6.0", ads=ads)[1]
    assert ("but held: No " in held, "\x1b" in held) == (True, False)
    assert run("why", "nowhere", ads=ads)[1].startswith("nowhere: not_in_pool")
    assert "a.test: no_jobs" in run("why", "slot1@A", ads=ads)[1].splitlines()


def test_a_dump_is_matched_by_the_daemons_rules_whatever_this_hosts_configuration(tmp_path):
    (tmp_path / "dump").write_text(machine("a", Rack=7) + idle(1, "Rack == 7 || TARGET.Rack + MY.RequestMemory < 0"))
    command = [sys.executable, "-m", "htcondor_exporter", "why", "1", "--from", tmp_path / "dump"]
    done = subprocess.run(command, capture_output=True, text=True, env={"CONDOR_CONFIG": "/no/such/file"})
    assert (done.stderr, "1 would take it when empty" in done.stdout) == ("", True)
