"""Transfers, suspended jobs and removed jobs that are stuck, beside others that only take long."""

import json
from collections import Counter
from functools import partial

import pytest

from tests.live.daemons import give_to_nobody
from tests.live.install import OLD
from tests.live.process import new_folder
from tests.live.test_check import Administrator, says
from tests.live.transfers import ALL_THROUGH_THE_QUEUE, into_a_pipe, new_pipe, read_slowly
from tests.live.waiting import PATIENCE, eventually, eventually_passes, throughout
from tests.live.watching import alerting, alerts_are

STUCK_JOBS = "htcondor_schedd_stuck_jobs"
STALL = 90  # seconds. A long transfer reports its bytes only every 64 s, however short the setting.
THRESHOLDS = {"collector_warmup": "0s", "leaving": "10s", "long_suspension": "10s"}
THRESHOLDS |= {"transfer_stall": f"{STALL}s", "long_transfer": f"{STALL}s"}
ONE_AT_A_TIME = {
    **ALL_THROUGH_THE_QUEUE,
    "MAX_CONCURRENT_DOWNLOADS": 1,
    "MAX_CONCURRENT_UPLOADS": 1,
    "FILE_TRANSFER_DISK_LOAD_THROTTLE_WAIT_BETWEEN_INCREMENTS": 3600,  # so that a download holds up the uploads
}


def has(schedd, cluster, constraint, jobs=1):
    wanted = f"ClusterId == {cluster} && {constraint}"
    eventually(lambda: len(schedd.jobs("ProcId", constraint=wanted)) == jobs, wanted)
    return f"{cluster}.0"


def remove_under_a_frozen_starter(schedd, startd):
    cluster = schedd.submit()
    eventually(lambda: startd.named("sleep"))
    has(schedd, cluster, "JobCurrentStartExecutingDate > 0")
    [starter] = startd.named("condor_starter")
    starter.suspend()
    schedd.run("condor_rm", cluster)
    return f"{cluster}.0"


def suspend_on_both_gpus(schedd):
    cluster = schedd.submit(request_gpus=2)
    schedd.run("condor_suspend", has(schedd, cluster, "JobCurrentStartExecutingDate > 0"))
    return has(schedd, cluster, "JobStatus == 7")


def fill_the_queue(schedd, pipe):
    """One job's output goes into the pipe, and the input of three waits behind it. Returns the first."""
    holder = has(schedd, schedd.submit(**into_a_pipe(pipe, 1000)), "TransferringOutput && TransferOutStarted > 0")
    waiters = schedd.submit(3, should_transfer_files="YES", transfer_input_files="/etc/passwd")
    has(schedd, waiters, "TransferQueued", jobs=3)
    return holder


@pytest.mark.nightly
@pytest.mark.lengthy
def test_what_is_stuck_is_named_and_what_moves_is_not(pool):
    pool.start()
    files = give_to_nobody(new_folder("files"))
    stuck, moving = pool.add_schedd(**ONE_AT_A_TIME), pool.add_schedd(**ONE_AT_A_TIME)
    startd = pool.add_startd(cpus=12, MACHINE_RESOURCE_GPUs="GPU-1 GPU-2")
    removed, suspended = remove_under_a_frozen_starter(stuck, startd), suspend_on_both_gpus(stuck)
    spooled = pool.run("condor_submit", "-terse", "-spool", "-", on=moving, input="executable = /bin/true\nqueue\n")
    has(moving, int(spooled.split(".")[0]), "JobStatus == 4")
    fill_the_queue(moving, new_pipe(files / "slow"))
    read_slowly(files / "slow")
    holder = fill_the_queue(stuck, new_pipe(files / "hung"))

    administrator = Administrator(pool, **THRESHOLDS)
    administrator.config["alerts"] = {"speed_up": 60}
    exporter = administrator.serve()

    def waited(schedd):
        return exporter.value("htcondor_schedd_transfer_wait_seconds", schedd=schedd.name, direction="upload") or 0

    throughout(
        lambda: ("TransfersStuck", moving.name) not in alerting(exporter),
        until=lambda: waited(moving) > STALL + 10,
    )
    text = alerts_are(exporter, ("TransfersStuck", stuck.name), ("SlotStuck", startd.machine))
    for words in (f"job {holder} has held a place", "3 jobs and 3 CPUs", "curbed matchmaking", "job that was removed"):
        assert words in text

    @eventually_passes
    def the_figures():
        metrics = exporter.metrics()
        counts = {schedd: +Counter(metrics.by("kind", STUCK_JOBS, schedd=schedd.name)) for schedd in pool.schedds}
        assert counts == {stuck: {"transferring": 1, "suspended": 1, "removed": 1}, moving: {"transferring": 1}}
        assert STALL <= waited(stuck) < STALL + 10 * PATIENCE
        moved = metrics.by("schedd", "htcondor_schedd_transfer_bytes_total", direction="download")
        assert (moved[stuck.name], moved[moving.name] > 2**20) == (0, True)

    for check, is_by_age in ((administrator.live, False), (administrator.saved, True)):
        print(
            says(
                partial(check, "--names"),
                1,
                f"job {suspended} for",
                "1 CPU and 2 GPUs",
                f"job {removed} of {stuck.name}",
            )
        )
        findings = json.loads(check("--format", "json").stdout)["findings"]
        of_transfers = [finding for finding in findings if finding["alert"] == "HTCondorTransfersStuck"]
        assert [(finding["schedd"], finding.get("unconfirmed", False)) for finding in of_transfers] == [
            (stuck.name, is_by_age)
        ]

    # The advice cures each of them.
    stuck.run("condor_vacate_job", "-fast", holder)
    stuck.run("condor_continue", suspended)
    if pool.release is OLD:  # its condor_vacate cannot find a slot
        for starter in startd.named("condor_starter"):
            starter.resume()
    else:
        pool.run("condor_vacate", "-fast", "-constraint", f'Name == "slot1_1@{startd.machine}"')
    alerts_are(exporter)
    exporter.shows(STUCK_JOBS, 0, schedd=stuck.name, kind="suspended")
