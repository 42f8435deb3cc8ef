"""Machines and claims that real daemons show in ways that are easy to misread."""

import subprocess

import pytest

from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually
from tests.live.watching import alerting, alerts_are, findings_in, in_sight, no_warm_up, while_answering

pytestmark = pytest.mark.nightly

QUICK_ALERTS = {"alerts": {"speed_up": 600}}


@pytest.mark.usefixtures("sandbox")
def test_the_data_slot_of_common_input_files_is_no_stranded_claim():
    pool = Pool(NEW).start()
    schedd, startd = pool.add_schedd(), pool.add_startd(STARTER_NESTED_SCRATCH=True)
    common = pool.folder / "common.txt"
    common.write_text("for all the jobs\n")
    schedd.submit(2, should_transfer_files="YES", request_disk=10240, **{"+CommonInputFiles": f'"{common}"'})
    eventually(lambda: len(startd.named("sleep")) == 2)
    names_a_job = 'IsDataSlot && Activity == "Busy" && GlobalJobId =!= undefined'
    eventually(lambda: startd.slots("Name", constraint=names_a_job))

    exporter = Exporter(pool, config=no_warm_up() | QUICK_ALERTS).start()
    in_sight(exporter, 1)

    def is_not_stranded(metrics):
        return not metrics.select("htcondor_machine_stranded_claims") and not findings_in(metrics)

    while_answering(exporter, is_not_stranded, "schedd", schedd.name, answers=15)  # long enough to confirm one
    assert startd.slots("Name", constraint=names_a_job)


def test_live_glideins_that_keep_leaving_the_collector_are_a_warning_and_new_ones_are_not(pool):
    pool.start(negotiator=False)
    glideins = [pool.add_startd(cpus=1, IS_GLIDEIN=True, STARTD_ATTRS="IS_GLIDEIN") for _ in range(3)]
    exporter = Exporter(pool, config=no_warm_up() | QUICK_ALERTS).start()
    in_sight(exporter, 3)

    def leave_and_return(leave, come_back):
        for glidein in glideins:
            leave(glidein)
        eventually(lambda: pool.expire_ads(*glideins) or not pool.slots("Name"))
        in_sight(exporter, 0)
        for glidein in glideins:
            come_back(glidein)
        in_sight(exporter, 3)

    for _ in range(2):
        leave_and_return(lambda glidein: glidein.kill(), lambda glidein: glidein.start())
    leave_and_return(lambda glidein: glidein.freeze(), lambda glidein: glidein.thaw())
    assert exporter.shows("htcondor_collector_rejoining_startds", 0)
    assert not alerting(exporter)

    leave_and_return(lambda glidein: glidein.freeze(), lambda glidein: glidein.thaw())
    assert "keeps losing {value} live glideins" in alerts_are(exporter, ("CollectorDroppingAds", None))


def test_a_machine_that_is_shut_down_during_maintenance_keeps_that_cause(pool):
    pool.start(negotiator=False)
    stopped, _ = pool.add_startd(cpus=1), pool.add_startd(cpus=1)
    exporter = Exporter(pool, config=no_warm_up()).start()
    in_sight(exporter, 2)

    def maintenance(*words):
        subprocess.run([EXPORTER, "maintenance", *words, "--state.dir", exporter.state_dir], check=True)

    maintenance("add", stopped.machine, "--for=1h", "--reason=new disk")
    exporter.shows("htcondor_machine_status", 1, machine=stopped.machine, status="maintenance")
    stopped.stop()
    eventually(lambda: not stopped.slots("Name"))
    exporter.after_polls(3)
    maintenance("end", stopped.machine)
    exporter.shows("htcondor_machine_diagnosis", 1, machine=stopped.machine, cause="shut_down")
