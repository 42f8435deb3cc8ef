"""Who may start where, and who must make way. The manual: "Configuration for Execution Points"."""

import os
import time

from tests.live.healthy.proofs import Advertised, Jobs, Logged, completed, started
from tests.live.healthy.recipe import USERS


def machines_owned_by_projects(recipe, dice):
    """Only the first project has work."""
    for number, project in enumerate(("physics", "physics", "biology")):
        machine = recipe.add_machine(f"owned{number + 1}", static=True)
        machine.advertises(OwnedBy=f'"{project}"')
        machine.start_only_if("TARGET.Project =?= MY.OwnedBy")
    jobs = recipe.submit(0, 8, minutes=45, requirements="OwnedBy =!= undefined", **{"+Project": '"physics"'})
    recipe.expect(started(jobs, 2), Advertised('OwnedBy == "biology" && State == "Unclaimed"'))


def health_check_that_passes(recipe, dice):
    recipe.files["health"] = "#!/bin/sh\necho NodeIsHealthy = true\n"
    for worker in recipe.workers:
        worker.settings |= {"STARTD_CRON_JOBLIST": "health", "STARTD_CRON_HEALTH_EXECUTABLE": "$(FILES)/health"}
        worker.settings["STARTD_CRON_HEALTH_PERIOD"] = recipe.clock.minutes(5)
        worker.start_only_if("NodeIsHealthy =?= true")
    recipe.expect(Advertised("NodeIsHealthy", len(recipe.workers)))


def working_hours(recipe, dice):
    """It is day, and these machines work only at night. Since `ClockMin` is real, their night never comes."""
    for number in range(dice.randint(1, 3)):
        machine = recipe.add_machine(f"night{number + 1}", settings={"IS_OWNER": dice.choice(["START =?= False", 0])})
        machine.start_only_if("ClockMin < 0 || ClockDay > 6")
    recipe.expect(Advertised('regexp("^night", Machine) && Start =?= false'))


def desktops_that_suspend(recipe, dice):
    """The owner comes back to a running job, and later leaves. A file stands in for the keyboard's device."""
    minutes = recipe.clock.minutes
    recipe.files["keyboard"] = ""
    desktop = recipe.add_reserved_machine("desktop", static=True)
    desktop.start_only_if(f"KeyboardIdle > {minutes(5)}")
    desktop.settings |= {"CONSOLE_DEVICES": "..$(FILES)/keyboard", "IS_OWNER": "START =?= False"}
    desktop.settings |= {"SLOTS_CONNECTED_TO_KEYBOARD": 1, "SLOTS_CONNECTED_TO_CONSOLE": 1, "WANT_SUSPEND": True}
    desktop.settings |= {"SUSPEND": f"KeyboardIdle < {minutes(1)}", "CONTINUE": f"KeyboardIdle > {minutes(5)}"}
    patience = minutes(dice.choice([10, 120]))
    desktop.settings["PREEMPT"] = f'Activity == "Suspended" && time() - EnteredCurrentActivity > {patience}'
    recipe.submit(0, 2, minutes=300, on=desktop)

    def type_for_a_while(site):
        last_key = time.time() + minutes(40)
        os.utime(site.files / "keyboard", (last_key, last_key))

    is_busy = Advertised(f'{desktop.is_it} && Activity == "Busy"')
    recipe.at(15, "the owner types for 40 minutes", type_for_a_while, once=is_busy)
    recipe.expect(is_busy, Logged("desktop.*", "StartLog", "Busy -> Suspended"))


def machine_rank_preemption(recipe, dice):
    machine = recipe.add_reserved_machine("ranked", static=True, settings={"RANK": f'TARGET.Owner == "{USERS[1]}"'})
    jobs = recipe.submit(0, 1, minutes=300, on=machine)
    for minute in range(8, 72, 10):
        recipe.submit(minute, 1, minutes=2, on=machine, user=USERS[1])
    recipe.expect(Jobs(f"{jobs} && NumJobMatches >= 3"))


def priority_preemption(recipe, dice):
    machine = recipe.add_reserved_machine("shared", cpus=2, static=True)
    machine.settings["MAXJOBRETIREMENTTIME"] = dice.choice([0, recipe.clock.minutes(10)])
    recipe.settings["PREEMPTION_REQUIREMENTS"] = f"MY.{machine.is_it[1:-1]} && RemoteUserPrio > 1.2 * SubmitterUserPrio"
    recipe.submit(0, 2, minutes=300, on=machine, nice_user=True)
    for minute in (15, 40):
        recipe.submit(minute, 2, minutes=8, on=machine, user=USERS[1])
    recipe.expect(Logged("shared.*", "StartLog", "preempting claim based on user priority"))


def run_time_limit(recipe, dice):
    """All these machines share it, and one job keeps passing it."""
    limit = recipe.clock.minutes(dice.choice([5, 8]))
    for number in range(dice.randint(1, 2)):
        machine = recipe.add_machine(f"brief{number + 1}", settings={"PREEMPT": f"time() - JobStart > {limit}"})
        machine.start_only_if("TARGET.IsBrief =?= true")
    brief = {"+IsBrief": True, "requirements": 'regexp("^brief", Machine)'}
    jobs = recipe.submit(0, 1, minutes=300, **brief)
    recipe.expect(Jobs(f"{jobs} && NumJobMatches >= 4"))


def hold_when_over_a_limit(recipe, dice):
    machine = recipe.add_reserved_machine("strict", cpus=2)
    is_over = f"time() - JobStart > {recipe.clock.minutes(5)}"
    machine.settings |= {"PREEMPT": is_over, "WANT_HOLD": is_over, "WANT_HOLD_REASON": '"ran too long"'}
    jobs = recipe.submit(0, 6, minutes=300, on=machine, user=dice.choice(USERS))
    recipe.expect(Jobs(f"{jobs} && HoldReasonCode == 21", 4))


def long_retirement(recipe, dice):
    """The policy wants the job gone at once, and has promised it hours."""
    machine = recipe.add_reserved_machine("patient", settings={"MAXJOBRETIREMENTTIME": recipe.clock.minutes(600)})
    machine.settings["PREEMPT"] = f"time() - JobStart > {recipe.clock.minutes(2)}"
    recipe.submit(0, 2, minutes=300, on=machine)
    recipe.expect(Advertised(f'{machine.is_it} && Activity == "Retiring"'))


def depth_first_filling(recipe, dice):
    recipe.settings |= {"NEGOTIATOR_DEPTH_FIRST": True, "NEGOTIATOR_PRE_JOB_RANK": "-Cpus"}
    recipe.expect(completed(recipe.submit(0, 2, minutes=10)))


def short_claim_worklife(recipe, dice):
    recipe.settings["CLAIM_WORKLIFE"] = dice.choice([0, recipe.clock.minutes(3)])
    claims_closed = Logged("ap1.*", "ShadowLog", "EXITING WITH STATUS 115", 6)  # JOB_EXITED_AND_CLAIM_CLOSING
    recipe.expect(completed(recipe.submit(0, 8, minutes=4), 6), claims_closed)


def gpu_machines(recipe, dice):
    """They take only jobs that ask for a GPU, and so mostly stand empty."""
    for number in range(2):
        machine = recipe.add_machine(f"gpu{number + 1}", cpus=2, settings={"MACHINE_RESOURCE_GPUs": "GPU-1"})
        machine.start_only_if("TARGET.RequestGPUs > 0")
    recipe.expect(started(recipe.submit(0, dice.choice([1, 5]), minutes=60, request_gpus=1)))


FEATURES = (
    *(machines_owned_by_projects, health_check_that_passes, working_hours, desktops_that_suspend, gpu_machines),
    *(machine_rank_preemption, priority_preemption, run_time_limit, hold_when_over_a_limit, long_retirement),
    *(depth_first_filling, short_claim_worklife),
)
