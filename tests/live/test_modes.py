"""The modes' counters and `report` on real daemons. Nothing here depends on the host's load."""

import json
import subprocess

import pytest

from tests.live.process import new_folder
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually_passes
from tests.live.watching import no_warm_up

pytestmark = pytest.mark.nightly

# In place of condor_gpu_utilization: GPU-1 is busy all the time, and GPU-2 never.
MONITOR = """#!/bin/sh
report() {
    echo "SlotMergeConstraint = StringListMember(\\"GPU-$1\\", AssignedGPUs)"
    echo "UptimeGPUsSeconds = $2.0"
    echo "UptimeGPUsMemoryPeakUsage = 1"
    echo "- GPUsSlot$1"
}
last=$(date +%s)
while sleep 2; do
    now=$(date +%s)
    report 1 $((now - last))
    report 2 0
    last=$now
done
"""
MONITORED = {
    "STARTD_CRON_JOBLIST": "GPUs_MONITOR",
    "STARTD_CRON_GPUs_MONITOR_MODE": "WaitForExit",
    "STARTD_CRON_GPUs_MONITOR_PERIOD": 300,
    "STARTD_CRON_GPUs_MONITOR_METRICS": "SUM:GPUs, PEAK:GPUsMemory",
}


def test_gpus_that_work_rest_have_no_monitor_or_are_left_over(pool):
    (monitor := new_folder("monitor") / "monitor").write_text(MONITOR)
    monitor.chmod(0o755)
    pool.start()
    schedd = pool.add_schedd()
    gpus = {"MACHINE_RESOURCE_GPUs": "GPU-1 GPU-2"}
    monitored = pool.add_startd(**gpus, **MONITORED, STARTD_CRON_GPUs_MONITOR_EXECUTABLE=monitor)
    unmonitored = pool.add_startd(cpus=1, **gpus)
    for startd in (monitored, monitored, unmonitored, unmonitored):  # the last finds a free GPU, and no free CPU
        schedd.submit(on=startd, request_gpus=1)
    exporter = Exporter(pool, config=no_warm_up() | {"waiting": {"interval": "5s"}}).start()

    def seconds(resource):
        return exporter.metrics().by("mode", f"htcondor_{resource}_seconds_total")

    @eventually_passes
    def each_gpu_has_its_mode():
        before = seconds("gpu")
        exporter.after_polls(2)
        risen = {mode: total - before.get(mode, 0) for mode, total in seconds("gpu").items()}
        assert sum(risen.values())
        shares = {mode: amount / sum(risen.values()) for mode, amount in risen.items() if amount}
        expected = dict.fromkeys(("computing", "claimed_unused", "claimed_unknown", "leftover"), 0.25)
        assert shares == pytest.approx(expected, abs=0.1)

    counted = sum(seconds("cpu").values())
    exporter.stop()
    words = [EXPORTER, "report", "--format=json", "--state.dir", exporter.state_dir]
    modes = json.loads(subprocess.check_output(words))["modes"]
    assert counted - 0.1 <= sum(modes["cpu_hours"].values()) * 3600 == pytest.approx(5 * modes["recorded_seconds"])
