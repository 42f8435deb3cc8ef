"""What users submit, mistakes included. The manual: "Users' Manual" and "DAGMan Workflows"."""

from tests.live.healthy.proofs import Advertised, Jobs, Logged, completed, never_started, started
from tests.live.healthy.recipe import USERS
from tests.live.install import OLD
from tests.live.transfers import ALL_THROUGH_THE_QUEUE, into_a_pipe, new_pipe, read_slowly

_MOMENTS = 0.1  # minutes
_LIGHT_USER = "user8"  # runs nothing for long, and so keeps getting turns in a full pool
_TRANSFERRING = {"should_transfer_files": "YES", "initialdir": "$(FILES)"}


def short_jobs(recipe, dice):
    recipe.expect(completed(recipe.submit(0, 20, minutes=_MOMENTS, user=dice.choice(USERS)), 12))


def long_and_short_jobs_in_one_cluster(recipe, dice):
    """The short ones follow each other through the one claim that the long ones leave."""
    long, short = recipe.clock.run_time(25), recipe.clock.run_time(_MOMENTS)
    count = recipe.cpus - 1
    lengths = {"length": f"$(Process) < {count} ? {long} : {short}", "arguments": "$REAL(length)"}
    recipe.expect(completed(recipe.submit(0, count + 12, minutes=25, **lengths), 12))


def failing_jobs(recipe, dice):
    for user in USERS[: dice.choice([1, 3])]:
        jobs = recipe.submit(0, 5, minutes=0, user=user, executable="/bin/false")
    recipe.expect(Jobs(f"{jobs} && ExitCode == 1", 5))


def retried_job(recipe, dice):
    """One job of the cluster fails every time."""
    recipe.files["retried"] = f'#!/bin/sh\n[ "$1" != 0 ] && exec sleep {recipe.clock.run_time(4)}\n'
    retried = {"executable": "$(FILES)/retried", "arguments": "$(Process)", "max_retries": 10}
    jobs = recipe.submit(0, 7, minutes=4, user=_LIGHT_USER, **retried)
    recipe.expect(Jobs(f"{jobs} && ExitCode == 1 && NumJobCompletions >= 10"), completed(jobs, 3))


def crashing_jobs(recipe, dice):
    recipe.files["crash"] = "#!/bin/sh\nkill -SEGV $$\n"
    jobs = recipe.submit(0, 8, minutes=0, user=dice.choice(USERS), executable="$(FILES)/crash")
    recipe.expect(Jobs(f"{jobs} && ExitBySignal", 6))


def jobs_with_a_missing_file(recipe, dice):
    mistake = dice.choice([{"transfer_output_files": "never-written"}, {"executable": "$(FILES)/no-interpreter"}])
    recipe.files["no-interpreter"] = "#!/no/such/shell\n"
    jobs = recipe.submit(0, 11, minutes=_MOMENTS, user=_LIGHT_USER, **_TRANSFERRING | mistake)
    recipe.expect(Jobs(f"{jobs} && JobStatus == 5", 8))


def jobs_that_hold_themselves(recipe, dice):
    hold = f"time() - QDate > {recipe.clock.minutes(10)}"
    jobs = recipe.submit(5, 120, minutes=10, requirements="Memory > 1000000", periodic_hold=hold)
    recipe.expect(Jobs(f"{jobs} && HoldReasonCode == 3", 120))


def impossible_jobs(recipe, dice):
    wishes = [{"request_memory": "1 TB"}, {"requirements": 'OpSys == "WINDOWS"'}, {"request_cpus": 64}]
    for user, wish in zip(USERS, dice.sample(wishes, 2), strict=False):
        jobs = recipe.submit(0, 10, minutes=10, user=user, **wish)
    recipe.expect(never_started(jobs, 20))


def deferred_jobs(recipe, dice):
    """One is due within the hour, and may wait for that on its slot. The others are due tomorrow."""
    # No administrator stops this machine. A starter that is stopped during the wait leaves a real ghost job.
    machine = recipe.add_reserved_machine("punctual")
    minutes = recipe.clock.minutes
    deferral = {"deferral_window": minutes(60), "deferral_prep_time": minutes(dice.choice([1, 40]))}
    for count, delay in ((1, 45), (3, 1440)):
        jobs = recipe.submit(0, count, minutes=5, on=machine, deferral_time=f"QDate + {minutes(delay)}", **deferral)
    recipe.expect(completed(f"{jobs} && CompletionDate >= DeferralTime"), never_started(jobs, 3))


def parallel_jobs(recipe, dice):
    for number in range(2):
        # With partitionable slots, the dedicated scheduler of 23.9 can crash its schedd.
        is_static = dice.choice([True, False]) or recipe.release == OLD
        machine = recipe.add_machine(f"mpi{number + 1}", static=is_static)
        machine.advertises(DedicatedScheduler='"DedicatedScheduler@nobody@ap1.pool.test"')
        machine.settings["RANK"] = "Scheduler =?= $(DedicatedScheduler)"
        machine.start_only_if("Scheduler =?= $(DedicatedScheduler)")
    for minute in (0, 5, 10, 15):
        jobs = recipe.submit(minute, 1, minutes=3, universe="parallel", machine_count=2)
    recipe.expect(Jobs(f"{jobs} && JobStatus == 4", 3))


def local_and_scheduler_jobs(recipe, dice):
    for universe, number in (("local", 12), ("scheduler", 7)):
        jobs = recipe.submit(dice.choice([0, 20]), 6, minutes=dice.choice([2, 20]), universe=universe)
        recipe.expect(completed(f"{jobs} && JobUniverse == {number}", 6))


def dag(recipe, dice):
    """A diamond, with a script before one node, and a node that is tried three times in vain."""
    node = "executable = $(program)\narguments = {}\nshould_transfer_files = NO\ntransfer_executable = false\n"
    recipe.files["node.sub"] = node.format(recipe.clock.run_time(3)) + "request_memory = 32\npriority = 10\nqueue\n"
    programs = dict.fromkeys("ABCD", "/bin/sleep") | {"E": "/bin/false"}
    lines = [f'JOB {name} $(FILES)/node.sub\nVARS {name} program="{path}"' for name, path in programs.items()]
    lines += ["PARENT A CHILD B C", "PARENT B C CHILD D", "SCRIPT PRE B /bin/true", "RETRY E 2"]
    recipe.files["diamond.dag"] = "\n".join(lines) + "\n"
    dagman = recipe.release.folder / "bin/condor_dagman"
    recipe.run(0, "condor_submit_dag", "-no_submit", "-dagman", dagman, "$(FILES)/diamond.dag")
    recipe.run(0, "condor_submit", "$(FILES)/diamond.dag.condor.sub")
    recipe.expect(completed('DAGNodeName == "D"'), Jobs('DAGNodeName == "E" && ExitCode == 1', 3))


def self_checkpointing_jobs(recipe, dice):
    script = f"sleep {recipe.clock.run_time(4)}\necho step >> steps\n[ $(wc -l < steps) -ge 8 ] || exit 85\n"
    recipe.files["checkpointing"] = f"#!/bin/sh\n{script}"
    saving = {"checkpoint_exit_code": 85, "transfer_checkpoint_files": "steps", "transfer_output_files": "steps"}
    machine = recipe.add_reserved_machine("saving", cpus=2)  # so that they start at once, even in a full pool
    jobs = recipe.submit(0, 2, minutes=32, on=machine, executable="$(FILES)/checkpointing", **_TRANSFERRING | saving)
    recipe.expect(Jobs(f"{jobs} && CheckpointNumber >= 3"))


def common_files(recipe, dice):
    recipe.files["catalogue"] = "shared by all the jobs\n"
    machine = recipe.add_reserved_machine("common", cpus=2)
    common = {"+CommonInputFiles": '"$(FILES)/catalogue"'}
    minutes = dice.choice([4, 300])
    for minute in (0, 10, 20, 30):
        jobs = recipe.submit(minute, 2, minutes=minutes, on=machine, **_TRANSFERRING | common)
    recipe.expect(started(jobs, 2), Logged("common.*", "StarterLog*", "common files"))


def claims_kept_idle(recipe, dice):
    machine = recipe.add_reserved_machine("kept", static=True, settings={"CLAIM_WORKLIFE": -1})
    recipe.submit(0, 1, minutes=3, on=machine, keep_claim_idle=recipe.clock.minutes(60))
    kept = f'State == "Claimed" && Activity == "Idle" && time() - EnteredCurrentActivity > {recipe.clock.minutes(35)}'
    recipe.expect(Advertised(f"{machine.is_it} && {kept}"))


def jobs_that_limit_themselves(recipe, dice):
    """They are held when they run too long, and release themselves to try again."""
    # 23.9 ignores the other limit if the job begins to execute in the second in which its shadow starts.
    limit = "allowed_job_duration" if recipe.release == OLD else "allowed_execute_duration"
    policy = {limit: recipe.clock.minutes(3), "periodic_release": "NumHolds < 6"}
    jobs = recipe.submit(0, 2, minutes=300, user=_LIGHT_USER, **policy)
    recipe.expect(Jobs(f"{jobs} && NumHolds >= 2"))


def jobs_that_rerun(recipe, dice):
    """A service that ends well, and stays in the queue to run again."""
    minutes = dice.choice([_MOMENTS, 3])
    jobs = recipe.submit(0, 1, minutes=minutes, user=_LIGHT_USER, on_exit_remove="NumJobCompletions >= 12")
    recipe.expect(Jobs(f"{jobs} && NumJobCompletions >= 5"))


def jobs_left_in_the_queue(recipe, dice):
    recipe.expect(completed(recipe.submit(0, 4, minutes=3, leave_in_queue=True, **_TRANSFERRING), 4))


def full_transfer_queue(recipe, dice):
    """Outputs go one at a time to a slow disk, so the last waits for most of an hour."""
    recipe.settings |= ALL_THROUGH_THE_QUEUE | {"MAX_CONCURRENT_DOWNLOADS": 1}
    machine = recipe.add_reserved_machine("writer", cpus=5)
    jobs = _submit_to_a_slow_disk(recipe, 5, machine, minutes=12)
    recipe.expect(completed(f"{jobs} && TransferOutStarted - TransferOutQueued > {recipe.clock.minutes(30)}"))


def long_transfer(recipe, dice):
    """No job waits behind it, since its reports of bytes come too seldom for the shortened time."""
    machine = recipe.add_reserved_machine("archiver")
    jobs = _submit_to_a_slow_disk(recipe, 1, machine, minutes=300)
    recipe.expect(Jobs(f"{jobs} && TransferringOutput && time() - TransferOutStarted > {recipe.clock.minutes(45)}"))


def _submit_to_a_slow_disk(recipe, count, machine, minutes):
    """Each job's output takes so many minutes. They have a schedd to themselves, so that they hold up no others."""
    recipe.schedds.append(schedd := f"ap-{machine.name}")
    name = f"{machine.name}.pipe"
    recipe.at(-1, f"make {name}, and read it slowly", lambda site: read_slowly(new_pipe(site.files / name)))
    output = into_a_pipe(f"$(FILES)/{name}", recipe.clock.minutes(minutes))
    return recipe.submit(0, count, minutes=0, on=machine, schedd=schedd, **output)


def fractional_request(recipe, dice):
    """One job asks for half a megabyte more, which some releases match and then cannot carve."""
    recipe.submit(0, 1, minutes=10, user=USERS[2], **{"+RequestMemory": 256.5})
    recipe.expect(Jobs("RequestMemory == 256.5"), Logged("cm*", "NegotiatorLog", USERS[2]))


FEATURES = (
    *(short_jobs, long_and_short_jobs_in_one_cluster, failing_jobs, retried_job, crashing_jobs),
    *(jobs_with_a_missing_file, jobs_that_hold_themselves, impossible_jobs, deferred_jobs, parallel_jobs),
    *(local_and_scheduler_jobs, dag, self_checkpointing_jobs, common_files, claims_kept_idle),
    *(jobs_that_limit_themselves, jobs_that_rerun, jobs_left_in_the_queue),
    *(full_transfer_queue, long_transfer, fractional_request),
)
