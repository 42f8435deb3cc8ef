"""`why MACHINE` on real daemons, with no exporter."""

import json

import pytest

from tests.live import faults
from tests.live.test_check import QUICK, Administrator
from tests.live.waiting import eventually_passes


@pytest.mark.nightly
def test_a_hung_a_missing_and_a_sound_machine(pool):
    pool.start()
    pool.add_schedd()
    sound, hung = pool.add_startd(), pool.add_startd()
    admin = Administrator(pool, **QUICK)
    (hosts := admin.folder / "hosts").write_text(f"{sound.machine}\n{hung.machine}\ngone.pool.test\n")
    faults.hang(hung)

    def run(*words):
        return json.loads(admin.run(*words, "--pool", pool.hosts, "--inventory", hosts, "--format=json").stdout)

    def gist(findings, machine):
        return {(finding["alert"], finding.get("cause")) for finding in findings if finding.get("machine") == machine}

    @eventually_passes
    def why_says_what_check_does():
        checked = run("check")["findings"]
        assert ("HTCondorMachineAdStale", "startd_hung") in gist(checked, hung.machine)
        assert ("HTCondorMachineMissing", "never_seen") in gist(checked, "gone.pool.test")
        reasons = {hung.machine: ("away", "faulty"), "gone.pool.test": ("not_in_pool",), sound.machine: ("no_jobs",)}
        for machine, expected in reasons.items():
            answer = run("why", machine.partition(".")[0])
            assert gist(answer["findings"], machine) == gist(checked, machine)
            assert answer["reason"] in expected
