"""What `why` says of jobs that are not idle, are too wide, or are started by other rules: live, and from a dump."""

import os

import pytest

from tests.live.process import new_folder
from tests.live.test_waiting import run
from tests.live.waiting import eventually, eventually_passes

pytestmark = pytest.mark.nightly


def told_both_ways(pool, schedd, expected):
    """`expected` has each job's reason, and words of its explanation. Gives the flags for the pool and for its dump."""
    first = next(iter(expected))

    def told_by(*source):
        told = {alike["example"]: alike for alike in run("why", "--user", "nobody", *source)["jobs"]}
        for cluster, (reason, words) in expected.items():
            alike = told.get(f"{cluster}.0")
            assert alike, (cluster, told)
            assert (alike["reason"], words in alike["why"], alike["longest_seconds"] is None) == (
                reason,
                True,
                False,
            ), alike
        assert run("why", first, *source)["why"] == told[f"{first}.0"]["why"]
        return told

    print(*eventually(lambda: told_by("--pool", pool.hosts), every=2).values(), sep="\n")
    dump = new_folder("dump") / "pool.txt"
    dump.write_text(pool.run("condor_status", "-any", "-long") + "\n" + schedd.run("condor_q", "-allusers", "-long"))
    told_by("--from", dump)
    return ["--pool", pool.hosts], ["--from", dump]


def status_of(schedd, cluster):
    return schedd.run("condor_q", "-allusers", cluster, "-af", "JobStatus").strip()


def test_jobs_that_are_not_idle(pool):
    pool.start()
    schedd = pool.add_schedd(MAX_CONCURRENT_DOWNLOADS=1, BYTES_REQUIRED_TO_QUEUE_FOR_TRANSFER=0)
    pool.add_startd(cpus=6, WANT_VACATE=True, MachineMaxVacateTime=3600, KILLING_TIMEOUT=3600)
    folder = new_folder("files")
    folder.chmod(0o777)
    os.mkfifo(folder / "fifo")
    (folder / "fifo").chmod(0o666)

    def script(name, body):
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
        return {"executable": folder / name}

    writer = script("writer", "echo result > out") | {"should_transfer_files": "YES", "skip_filechecks": True}
    writer |= {"transfer_output_files": "out", "transfer_output_remaps": f'"out={folder}/fifo"'}
    suspended, held = schedd.submit(), schedd.submit(hold=True)
    removed = schedd.submit(**script("deaf", f"trap '' TERM; touch {folder}/deaf.ready; sleep 3600"))
    completed = schedd.submit(seconds=0, leave_in_queue=True)
    eventually(lambda: (folder / "deaf.ready").exists() and status_of(schedd, suspended) == "2")
    schedd.run("condor_rm", removed)

    @eventually_passes
    def is_suspended():
        schedd.run("condor_suspend", suspended, check=False)  # it fails before the job's start, and once it has worked
        assert status_of(schedd, suspended) == "7"

    sending = schedd.submit(**writer)
    eventually(lambda: schedd.run("condor_q", "-allusers", sending, "-af", "TransferOutStarted").strip().isdigit())
    queued = schedd.submit(**writer)

    told_both_ways(
        pool,
        schedd,
        {
            sending: ("transferring", "the transfer of its output from slot1_"),
            queued: ("transferring", "transfer queue, for its turn to transfer its output"),
            suspended: ("suspended", "keeps that slot"),
            held: ("held", "submitted on hold"),
            removed: ("removed", "to be stopped on slot1_"),
            completed: ("completed", "leave_in_queue"),
        },
    )


def test_wide_jobs_users_and_their_accounting_domain(pool):
    pool.start(NEGOTIATOR_UPDATE_INTERVAL=2)
    schedd = pool.add_schedd(ACCOUNTING_DOMAIN="accounts.test")
    first, second = pool.add_startd(), pool.add_startd()
    ann, bob = ({"accounting_group": "any", "accounting_group_user": name} for name in ("ann", "bob"))
    schedd.submit(on=first, **ann)
    schedd.submit(on=second, request_cpus=2, **bob)
    eventually(lambda: len(schedd.running_jobs()) == 2)
    pool.run("condor_userprio", "-setfactor", "any.ann@accounts.test", 10**6)
    wide, hungry = schedd.submit(3, request_cpus=4, **ann), schedd.submit(request_memory=4096, **ann)
    schedd.submit(request_cpus=4, **bob)

    @eventually_passes
    def ann_comes_second():
        told = run("why", wide, "--pool", pool.hosts)
        assert told["shortage"] == {"resource": "cpus", "machines_if_drained": 2, "free_cpus": 5}
        places = [(standing["submitter"], standing["ahead"], standing["among"]) for standing in told["priorities"]]
        assert places == [("any.ann@accounts.test", 1, 2)]

    sources = told_both_ways(
        pool,
        schedd,
        {
            wide: ("busy", "5 CPUs free in all, and at most 3 in one slot; the job asks for 4 CPUs. 2 machines would"),
            hungry: ("busy", "of memory left beside them; the job asks for 4 GB of memory"),
        },
    )
    for source in sources:
        told = run("why", "--user", "ann", *source)
        assert (told["why"], told["priorities"][0]["ahead"]) == ("5 jobs: 4 busy, 1 running.", 1)
    assert run("why", "--user", 'no"one', *sources[0])["reason"] == "no_jobs"


def test_other_universes_and_a_consumption_policy(pool):
    pool.start()
    schedd = pool.add_schedd(
        START_LOCAL_UNIVERSE='TARGET.Project =!= "banned"', START_SCHEDULER_UNIVERSE="TotalSchedulerJobsRunning < 1"
    )
    name = f'"DedicatedScheduler@{schedd.name}"'
    pool.add_startd("dedicated", cpus=2, static=True, DedicatedScheduler=name, STARTD_ATTRS="DedicatedScheduler")
    policy = pool.add_startd("policy", cpus=1, CONSUMPTION_POLICY=True, CONSUMPTION_MEMORY=128)

    # Jobs that do start show that the others are kept back by what `why` says.
    overridden = schedd.submit(on=policy, request_memory="2T")
    starting = [overridden, schedd.submit(universe="scheduler"), schedd.submit(universe="local")]
    eventually(lambda: all(status_of(schedd, cluster) == "2" for cluster in starting))
    never = {
        schedd.submit(on=policy, request_memory="2T"): ("busy", "none has a free CPU"),
        schedd.submit(universe="scheduler"): ("schedd_limit", "START_SCHEDULER_UNIVERSE"),
        schedd.submit(universe="scheduler", requirements="TARGET.HasDocker"): ("refused_by_schedd", "HasDocker"),
        schedd.submit(universe="local", request_memory="200T"): ("refused_by_schedd", "can never start"),
        schedd.submit(universe="local", request_cpus=9999): ("refused_by_schedd", "RequestCpus"),
        schedd.submit(universe="local", **{"+Project": '"banned"'}): ("refused_by_schedd", "START_LOCAL_UNIVERSE"),
    }
    last = [schedd.submit(universe="local"), schedd.submit(universe="parallel", machine_count=2)]
    eventually(lambda: all(status_of(schedd, cluster) == "2" for cluster in last))
    never |= {
        schedd.submit(universe="parallel", machine_count=2): ("set_aside", "parallel"),
        schedd.submit(universe="parallel", machine_count=3): ("no_machine", "needs 3 nodes at once"),
        schedd.submit(universe="parallel", machine_count=1, on=policy): ("no_machine", "DedicatedScheduler"),
    }
    told_both_ways(pool, schedd, never)
