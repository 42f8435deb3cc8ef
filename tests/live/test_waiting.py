"""Every way that we know to make a job wait, on real daemons: its reason by `why`, the exporter and a dump."""

import json
import subprocess
from collections import Counter

import pytest

from tests.live.equipment import advertising, with_gpus
from tests.live.install import OLD
from tests.live.namespace import drop_packets
from tests.live.process import new_folder
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually
from tests.live.watching import no_warm_up

UNTOLD = ("unknown", "unexplained")
NO_MATCH_PASSWORDS = {"SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION": False}


def run(*words):
    done = subprocess.run([EXPORTER, *map(str, words), "--format=json"], capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def explanations(job_groups):
    return {(group["example"], group["why"]) for group in job_groups}


class Stuck:
    """The jobs that wait, each with the reasons that are right for it, and words that its explanation has."""

    def __init__(self, pool):
        self.pool, self.jobs = pool, {}

    def add(self, name, schedd, reasons, words="", **commands):
        cluster = schedd.submit(
            **{"accounting_group": "any", "accounting_group_user": f"user{len(self.jobs)}"} | commands
        )
        self.jobs[name] = schedd, f"{cluster}.0", (reasons,) if isinstance(reasons, str) else reasons, words

    def verify(self):
        """The exporter's analysis is asked until it settles, and then each job is asked about by itself."""
        exporter = Exporter(self.pool, config=no_warm_up() | {"waiting": {"interval": "5s"}}, interval="5s").start()
        expected = Counter((schedd.name, reasons[0]) for schedd, _, reasons, _ in self.jobs.values())

        def counted():
            found = Counter()
            for sample in exporter.metrics().select("htcondor_schedd_jobs_waiting"):
                reason = sample.labels["reason"]
                found[sample.labels["schedd"], UNTOLD[0] if reason in UNTOLD else reason] += int(sample.value)
            assert +found == expected, exporter.get("/api/findings").json()["waiting"]
            return True

        eventually(counted, every=2)
        for name, (schedd, job, reasons, words) in self.jobs.items():

            def explained(schedd=schedd, job=job, reasons=reasons, words=words, name=name):
                told = run("why", job, "--schedd", schedd.name, "--pool", self.pool.hosts)
                assert (told["reason"] in reasons, words in told["why"]) == (True, True), (name, told)
                return told

            told = eventually(explained, every=2)
            analysis = schedd.run("condor_q", "-better-analyze", job, check=False)
            print(f"=== {name}: {told['reason']}: {told['why']}\n{analysis}")  # for docs/waiting-jobs.md
        return exporter


def test_jobs_that_no_machine_takes(pool):
    pool.start()
    schedd, stuck = pool.add_schedd(), Stuck(pool)
    plain, gpu = pool.add_startd("plain"), pool.add_startd("gpu", **with_gpus(7.0, 8.6))
    project = pool.add_startd("project", START='TARGET.Project == "cms"')
    scratch = pool.add_startd("scratch", START="Ok", **advertising(Ok="Scratch > 10 && Cpus >= 0", Scratch=3))
    no_disk = pool.add_startd("nodisk", RESERVED_DISK=10**9)
    schedd.submit(on=plain, request_cpus=3)
    schedd.submit(request_gpus=1, require_gpus="Capability >= 8")
    eventually(lambda: len(schedd.running_jobs()) == 2)

    stuck.add("too much memory", schedd, "no_machine", "has 4 GB of memory; the job asks for 2 TB", request_memory="2T")
    stuck.add("too many CPUs", schedd, "no_machine", "has 4 CPUs; the job asks for 64", request_cpus=64)
    stuck.add("an unknown resource", schedd, "no_machine", "fpga", request_fpga=1)
    stuck.add("a typo", schedd, "no_machine", "the attribute HasDokcer", requirements="TARGET.HasDokcer")
    stuck.add("no such GPU", schedd, "no_machine", "Capability >= 9", request_gpus=1, require_gpus="Capability >= 9")
    stuck.add("one such GPU", schedd, "no_machine", "Capability >= 8", request_gpus=2, require_gpus="Capability >= 8")
    stuck.add("a GPU, where there is none", schedd, "no_machine", "at once", request_gpus=1, on=plain)
    stuck.add("4 CPUs, with 3 taken", schedd, "busy", on=plain, request_cpus=4)
    stuck.add("its GPU is in use", schedd, "busy", request_gpus=1, require_gpus="Capability >= 8")
    stuck.add("a false START", schedd, "refused_by_machines", "Scratch > 10 is false: Scratch is 3", on=scratch)
    stuck.add("no disk", schedd, "refused_by_machines", "every job", on=no_disk)
    stuck.add("another project's", schedd, "refused_by_machines", 'TARGET.Project == "cms"', on=project)
    stuck.add("deferred", schedd, "set_aside", "deferred", deferral_time="time() + 86400")
    stuck.add("parallel", schedd, "no_machine", "DedicatedScheduler", universe="parallel", machine_count=2)
    exporter = stuck.verify()

    dump = new_folder("dump") / "pool.txt"
    dump.write_text(pool.run("condor_status", "-any", "-long") + "\n" + schedd.run("condor_q", "-allusers", "-long"))
    served = eventually(lambda: exporter.get("/api/findings").json()["waiting"])
    for source in (["--from", dump], ["--pool", pool.hosts]):
        waiting = run("check", *source)["waiting"]
        assert explanations(waiting) == explanations(served)
        assert "the job asks for 2 TB" in run("why", stuck.jobs["too much memory"][1], *source)["why"]
        assert run("why", "1.0", *source)["reason"] == "running"
        assert run("why", "scratch", *source)["why"] == "It refuses every job: Scratch > 10 is false: Scratch is 3."
        assert run("why", gpu.machine, *source)["reason"] == "full"
        assert run("why", "project", *source)["reason"] == "no_job_fits"


@pytest.mark.nightly
def test_jobs_that_match_a_free_slot_and_meet_a_limit(pool, monkeypatch):
    monkeypatch.setenv("_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS", "CLAIMTOBE")  # users' limits are not anonymous
    groups = {"GROUP_NAMES": "small, none, big", "GROUP_QUOTA_small": 1, "GROUP_QUOTA_none": 0, "GROUP_QUOTA_big": 30}
    pool.start(LIC_LIMIT=1, NEGOTIATOR_UPDATE_INTERVAL=2, NEGOTIATOR_JOB_CONSTRAINT="Shy =!= true", **groups)
    stuck, schedd = Stuck(pool), pool.add_schedd()
    pool.add_startd(cpus=40)
    denying = pool.add_schedd(DENY_NEGOTIATOR="*", **NO_MATCH_PASSWORDS)
    limited, curbed = pool.add_schedd(MAX_JOBS_RUNNING=1), pool.add_schedd(CURB_MATCHMAKING=True)

    def user(name, group="big"):
        return {"accounting_group": group, "accounting_group_user": name}

    limited.submit(**user("limited"))
    schedd.submit(concurrency_limits="lic", **user("licensed"))
    schedd.submit(**user("member", "small"))
    schedd.submit(**user("capped"))
    eventually(lambda: len(schedd.running_jobs()) == 3 and limited.running_jobs())
    pool.run("condor_userprio", "-setceiling", "big.capped@pool.test", 1)

    stuck.add("the negotiator is denied", denying, "not_negotiated", **user("denied"))
    stuck.add("MAX_JOBS_RUNNING", limited, "schedd_limit", "MAX_JOBS_RUNNING is 1", **user("limited"))
    stuck.add("CURB_MATCHMAKING", curbed, "schedd_limit", "CURB_MATCHMAKING", **user("curbed"))
    stuck.add("a licence", schedd, "concurrency_limit", "lic", concurrency_limits="lic", **user("licensed"))
    stuck.add("a quota", schedd, "quota", "small", **user("member", "small"))
    stuck.add("a quota of none", schedd, "quota", "none", **user("member", "none"))
    stuck.add("a ceiling", schedd, "user_limit", "ceiling of 1", **user("capped"))
    stuck.add("NEGOTIATOR_JOB_CONSTRAINT", schedd, UNTOLD, **{"+Shy": "true"}, **user("shy"))
    if pool.release is not OLD:  # which stores a user's limit, and ignores it
        own = pool.add_schedd()
        own.submit(**user("own"))
        eventually(own.running_jobs)
        own.run("condor_qusers", "-edit", "nobody@pool.test", "MaxJobsRunning=1")
        stuck.add("a user's limit", own, "user_limit", "MaxJobsRunning is 1", **user("own"))
    stuck.verify()


@pytest.mark.nightly
def test_jobs_that_are_matched_and_never_start(pool):
    pool.start(NEGOTIATOR_UPDATE_INTERVAL=2, NEGOTIATOR_SLOT_CONSTRAINT='Machine != "hidden.pool.test"')
    stuck, schedd, cut_off = Stuck(pool), pool.add_schedd(), pool.add_schedd()
    carving = pool.add_startd("carving", START="Cpus >= 2")
    ranking = pool.add_startd("ranking", START="TARGET.SubmitterUserPrio > 0")
    denying = pool.add_startd("denying", DENY_DAEMON="*", **NO_MATCH_PASSWORDS)
    hidden, sound = pool.add_startd("hidden"), pool.add_startd("sound")
    schedd.submit(on=sound)
    eventually(schedd.running_jobs)
    unheard = pool.add_schedd()
    drop_packets(f"ip saddr {unheard.ip} ip daddr {sound.ip}")
    port = cut_off.address.partition("?")[0].strip(">").rpartition(":")[2]
    drop_packets(f"ip saddr {pool.negotiator.ip} ip daddr {cut_off.ip} tcp dport {port}", "reject with tcp reset")

    stuck.add("the carved slot fails START", schedd, "claims_failing", "Cpus >= 2", on=carving)
    stuck.add("START needs the negotiator", schedd, "claims_failing", on=ranking)
    stuck.add("the claim is denied", schedd, UNTOLD, on=denying)
    stuck.add("the claim gets no answer", unheard, "claims_failing", "no answer", on=sound)
    stuck.add("NEGOTIATOR_SLOT_CONSTRAINT", schedd, UNTOLD, on=hidden)
    stuck.add("the negotiator is cut off", cut_off, "not_negotiated")
    stuck.verify()
