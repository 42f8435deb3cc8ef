"""`check` on real daemons, and on what the real tools save of them."""

import json
import os
import re
import subprocess
import time

import pytest
import yaml

from tests.live import faults
from tests.live.install import NEW, OLD
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import PATIENCE, eventually, eventually_passes

TCP = "UPDATE_COLLECTOR_WITH_TCP = true"
QUICK = {"collector_warmup": "0s", "ad_stale": "20s", "missing_grace": "5s", "matched": "5s"}


class Administrator:
    def __init__(self, pool, **thresholds):
        self.pool, self.folder = pool, new_folder("administrator")
        self.config = {"thresholds": thresholds, "probes": {"timeout": "6s"}}
        self.state_dir = self.folder / "state"

    def run(self, *words):
        (config := self.folder / "config.yml").write_text(yaml.safe_dump(self.config))
        command = [EXPORTER, *map(str, words), "--config.file", config, "--state.dir", self.state_dir]
        environment = os.environ | {"HOME": str(self.folder)}
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env=environment)

    def live(self, *flags):
        return self.run("check", "--pool", self.pool.hosts, *flags)

    def saved(self, *flags, form="-long", epochs=False):
        texts = [self.pool.run("condor_status", "-any", form)]
        texts += [self.pool.run("condor_q", "-global", "-allusers", form)] if self.pool.schedds else []
        texts += [self.pool.schedds[0].run("condor_history", "-epochs", form)] if epochs else []
        files = [self.folder / f"dump{number}" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        return self.run("check", *flags, "--from", *files)

    def serve(self):
        exporter = Exporter(self.pool, config=self.config).start()
        self.state_dir = exporter.state_dir
        return exporter


def says(check, code, *texts):
    """The output, once it has this exit code and all these texts."""

    def attempt():
        done = check()
        assert done.returncode == code and all(text in done.stdout for text in texts), done.stdout + done.stderr
        assert not done.stderr
        return done.stdout

    return eventually(attempt, every=2)


def test_a_healthy_pool_then_a_hung_schedd_then_no_collector(pool):
    pool.start()
    schedd, startd, admin = pool.add_schedd(), pool.add_startd(master=True), Administrator(pool)
    says(admin.saved, 0, "HTCONDOR OK", "empty queue")
    schedd.submit(2)
    eventually(lambda: len(startd.slots("Name", constraint='Activity == "Busy"')) == 2)
    done = admin.live()
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.startswith("HTCONDOR OK: no fault found on 1 machine")
    for form in "-long", "-long:new", "-xml", "-json":
        done = admin.saved(form=form)
        assert done.returncode == 0 and "Read 3 slots, 2 jobs" in done.stdout, done.stdout + done.stderr
    assert not admin.state_dir.exists()

    faults.hang(schedd)
    says(lambda: admin.live("--poll.timeout", "8s"), 3, f"UNKNOWN: the jobs of 1 schedd ({schedd.name})", "timed out")
    faults.crash(pool.collector)
    says(admin.live, 3, "HTCONDOR UNKNOWN: no collector answers", "connection refused")


@pytest.mark.nightly
def test_missing_machines_are_what_the_exporter_finds(sandbox):
    pool = Pool(NEW).start(negotiator=False, CLASSAD_LIFETIME=25)
    _, crashed, cut_off, gone = (pool.add_startd(f"lab{number}", cpus=2, static=True) for number in range(1, 5))
    admin = Administrator(pool, **QUICK)
    exporter = admin.serve()
    eventually(lambda: "4 present" in admin.run("roster", "list").stdout)
    faults.crash(crashed)
    faults.cut_off(cut_off)
    faults.shut_down(gone)

    def gist(report):
        keys = ("alert", "severity", "summary", "machine", "cause", "next_steps")
        findings = [[finding.get(key) for key in keys] for finding in report["findings"]]
        return report["verdict"], re.sub("missing for [^:]+", "missing", str(findings))

    def causes():
        findings = exporter.get("/api/findings").json()["findings"]
        return [finding["cause"] for finding in findings if finding["alert"] == "HTCondorMachineMissing"]

    eventually(lambda: causes() == ["startd_down", "host_unreachable", "shut_down"])
    details = "8 expected, 2 advertised", "lab2.pool.test has been missing", ": the host is up", "power"
    text = says(lambda: admin.live("--names"), 2, *details)
    assert "lab1" not in text

    @eventually_passes
    def both_say_the_same():
        assert gist(json.loads(admin.live("--format", "json").stdout)) == gist(exporter.get("/api/findings").json())

    (inventory := admin.folder / "hosts.txt").write_text("lab[1-4].pool.test\n")
    missing = [f"lab{number}.pool.test is missing" for number in (2, 3, 4)]
    says(lambda: admin.saved("--names", "--inventory", inventory, "--at", int(time.time())), 2, *missing, "CONDOR_HOST")

    assert admin.run("roster", "forget", "lab[2-4]").stdout.startswith("Forgot 3 machines (lab[2-4].pool.test)")
    assert admin.run("roster", "list", "--format", "names").stdout == "lab1.pool.test\n"
    says(admin.live, 0, "no fault found on 1 machine")
    eventually(lambda: exporter.get("/api/findings").json()["verdict"] == "ok")


@pytest.mark.nightly
def test_dropped_updates(sandbox):
    pool = Pool(OLD).start(negotiator=False, **faults.UDP_UPDATES)
    pool.add_startd()
    victim, admin = pool.add_startd(), Administrator(pool, **QUICK)
    faults.lose_all_updates(victim)
    says(admin.live, 1, f"{victim.machine} has sent no update", "the startd is alive", TCP)
    says(admin.saved, 1, f"{victim.machine} has sent no update", TCP)
    says(lambda: admin.live("--no-probe"), 1, TCP, "probes are off")


@pytest.mark.nightly
def test_a_startd_hung_in_matched(sandbox):
    pool = Pool(NEW).start(**faults.MATCH_NOTICES)
    schedd, victim, admin = pool.add_schedd(), pool.add_startd(), Administrator(pool, **QUICK)
    faults.stick_in_matched(victim, schedd, frozen=True)
    stuck = f"slot1@{victim.machine} has been Matched"
    says(admin.live, 1, stuck, "HTCondorStartdHung", "Restart the startd")
    says(admin.saved, 1, stuck, "Restart the startd")

    # As it would be mailed: the slot's ads alone, which stopped with the startd.
    (alone := admin.folder / "alone").write_text(pool.run("condor_status", "-long"))
    says(lambda: admin.run("check", "--from", alone), 3, "only one startd dates the dump")
    says(lambda: admin.run("check", "--from", alone, "--at", int(time.time())), 1, stuck, "Restart the startd")


@pytest.mark.nightly
def test_duplicate_claims(sandbox):
    pool = Pool(NEW).start()
    schedds, victim, admin = [pool.add_schedd() for _ in range(3)], pool.add_startd(), Administrator(pool)
    faults.duplicate_claims(victim, schedds)
    for check, doubt in (admin.live, ""), (admin.saved, " (unconfirmed)"):
        text = says(check, 2, f"CRITICAL{doubt} {victim.machine}", f"run on slot1_1@{victim.machine}", "StartLog")
        roles = [
            [line.rpartition(": ")[2] for line in text.splitlines() if f"1.0 of {schedd.name}" in line]
            for schedd in schedds
        ]
        assert roles == [["a ghost"], ["a ghost"], ["holds the slot"]]


@pytest.mark.parametrize("epoch_history", [True, False], ids=["epochs", "queue"])
@pytest.mark.nightly
def test_a_burst_of_activation_failures(sandbox, epoch_history):
    pool = Pool(NEW if epoch_history else OLD).start()
    schedd, victim = pool.add_schedd(epoch_history=epoch_history, gated=True), pool.add_startd()
    admin = Administrator(pool, machine_activation_failures=3)
    faults.hold_activations(victim, schedd, started=1, held=3)
    if not epoch_history:  # The queue forgets a job's reason when it starts again.
        faults.hang(pool.negotiator)
    faults.time_out_held_activations(victim, schedd, held=3)
    caveat = [] if epoch_history else ["failed starts are lower bounds"]
    headline = f"3 activations failed or hang on {victim.machine}"
    says(admin.live, 1, headline, "JOB_START_DELAY", *caveat)
    says(lambda: admin.saved(epochs=epoch_history), 1, headline, *caveat or ["JOB_START_DELAY"])
