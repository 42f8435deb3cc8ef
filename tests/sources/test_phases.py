import random

import classad2
import pytest

from htcondor_exporter.model.phases import JobInPhase
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.daemon_statistics import is_curbed, read_transfers
from htcondor_exporter.sources.dump.phases import phases_of
from htcondor_exporter.sources.phases import ATTRIBUTES, read_phases

NOW = 1_800_000_000
ON_A_SLOT = {"RemoteHost": "slot1@ep", "JobCurrentStartDate": NOW - 900}
INPUT, OUTPUT = ON_A_SLOT | {"TransferringInput": True}, ON_A_SLOT | {"TransferringOutput": True}
SPOOLED = classad2.ExprTree("JobStatus == 4 && time() - CompletionDate < 864000")


def ad(status, **attributes):
    own = {"ClusterId": 7, "ProcId": 1, "JobStatus": status, "EnteredCurrentStatus": NOW - 1800, "ServerTime": NOW}
    return Ad(classad2.ClassAd({name: value for name, value in (own | attributes).items() if value is not None}))


@pytest.mark.parametrize(
    ("status", "attributes", "read"),
    [
        (1, INPUT, None),
        (5, OUTPUT, None),
        (2, ON_A_SLOT | {"TransferringInput": False}, None),
        (2, INPUT | {"TransferInStarted": NOW - 60}, ("upload", 60, False)),
        (2, INPUT, ("upload", 900, False)),
        (2, INPUT | {"TransferInStarted": NOW - 5000}, ("upload", 900, False)),
        (2, INPUT | {"TransferQueued": True, "TransferInQueued": NOW - 70}, ("upload", 70, True)),
        (2, OUTPUT | {"TransferOutQueued": NOW - 70, "TransferOutStarted": NOW - 60}, ("download", 60, False)),
        (2, OUTPUT | {"TransferQueued": True, "TransferOutQueued": NOW - 70}, ("download", 70, True)),
        (2, OUTPUT | {"TransferOutStarted": NOW - 5000}, ("download", 0, False)),
        (6, ON_A_SLOT | {"TransferOutStarted": NOW - 60}, ("download", 60, False)),
        (7, {"LastSuspensionTime": NOW - 60, "TransferQueued": True}, ("suspended", 60, False)),
        (7, {"LastSuspensionTime": 0}, ("suspended", 1800, False)),
        (3, {"LeaveJobInQueue": False}, ("removed", 1800, False)),
        (3, {"EnteredCurrentStatus": NOW - 1799}, None),
        (3, OUTPUT | {"EnteredCurrentStatus": NOW - 5, "LeaveJobInQueue": True}, ("removed", 5, False)),
        (4, {}, ("completed", 1800, False)),
        (4, {"LeaveJobInQueue": True}, None),
        (4, {"LeaveJobInQueue": SPOOLED, "CompletionDate": 1}, None),
        (4, {"ServerTime": None}, None),
    ],
)
def test_a_jobs_phase_and_its_age(status, attributes, read):
    phases = phases_of([ad(status, **attributes)], NOW, 1800)
    assert [(job.phase, phases.seconds_of(job), job.queued) for job in phases.jobs] == ([read] if read else [])


def test_what_a_job_holds_and_the_order_of_jobs():
    asked = {"RequestCpus": 3, "RequestGPUs": 1}
    ads = [
        ad(2, ProcId=0, **OUTPUT, **asked),
        ad(7, ProcId=1, JobUniverse=9, LastSuspensionTime=NOW, **asked),
        ad(7, ProcId=2, **ON_A_SLOT, **asked, CpusProvisioned=4, GPUsProvisioned=2, RemotePool="cm"),
        ad(7, ProcId=None),
    ]
    assert read_phases(ads * 2, offset=100) == (
        JobInPhase("7.2", "suspended", NOW - 1900, "slot1@ep", 4, 2, flocked=True),
        JobInPhase("7.1", "suspended", NOW - 100, needs_slot=False),
        JobInPhase("7.0", "download", 0, "slot1@ep", 3, 1),
    )


def test_no_value_of_any_attribute_breaks_the_reading():
    dice, found = random.Random(0), 0
    values = (None, True, False, -1, 0, 2, 1e300, NOW + 99, "text", [1], classad2.ExprTree("1 / 0"))
    for _ in range(400):
        odd = {name: dice.choice(values) for name in dice.sample(ATTRIBUTES, 6)}
        phases = phases_of([ad(dice.randint(1, 7), **INPUT | odd)], NOW, 1800)
        assert all(min(job.cpus, job.gpus, phases.seconds_of(job)) >= 0 for job in phases.jobs)
        found += len(phases.jobs)
    assert found > 50


@pytest.mark.parametrize(("said", "wait"), [(21595, 21595), (NOW, None)])
def test_a_unix_time_is_no_wait(said, wait):
    counters = {"FileTransferUploadBytes": 5.0, "FileTransferUploadBytesPerSecond_1m": 0.5}
    [transfers] = read_transfers(ad(None, TransferQueueNumUploading=1, TransferQueueUploadWaitTime=said, **counters))
    assert (transfers.longest_wait, transfers.bytes_moved, transfers.bytes_a_second) == (wait, 5, 0.5)


@pytest.mark.parametrize(("waiting", "curbed"), [(1, False), (2, True)])
def test_the_curb_is_evaluated(waiting, curbed):
    curb = classad2.ExprTree("TransferQueueNumWaitingToUpload > 1")
    assert is_curbed(ad(None, CurbMatchmaking=curb, TransferQueueNumWaitingToUpload=waiting)) is curbed
