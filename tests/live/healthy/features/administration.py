"""What administrators do to a working pool. The manual: "Starting Up, Shutting Down and Reconfiguring the System"."""

from tests.live.healthy.proofs import Advertised, Jobs, Logged, restarted
from tests.live.install import NEW, OLD

_USER = "user7"  # whose jobs the administrator acts on


def drain(recipe, dice):
    worker = recipe.borrow_worker()
    worker.settings["MAXJOBRETIREMENTTIME"] = dice.choice([0, recipe.clock.minutes(40)])
    flags = dice.choice([["-graceful"], ["-quick"], ["-graceful", "-resume-on-completion"]])
    recipe.run(dice.randint(25, 40), "condor_drain", *flags, f"slot1@{worker.host}")
    recipe.expect(Logged(f"{worker.name}.*", "StartLog", f"Initiating {flags[0].lstrip('-')} draining"))


def defrag(recipe, dice):
    """It may drain all three of its busy machines at once."""
    clock = recipe.clock
    for number in range(3):
        machine = recipe.add_reserved_machine(f"wide{number + 1}", cpus=2)
        machine.settings["MAXJOBRETIREMENTTIME"] = clock.minutes(dice.choice([30, 300]))
        recipe.submit(0, 1, minutes=200, on=machine)
    settings = {"DEFRAG_INTERVAL": clock.minutes(10), "DEFRAG_DRAINING_MACHINES_PER_HOUR": 20 * clock.speed_up}
    settings |= {"DEFRAG_MAX_CONCURRENT_DRAINING": 3, "DEFRAG_UPDATE_INTERVAL": clock.minutes(5)}
    settings["DEFRAG_REQUIREMENTS"] = 'PartitionableSlot && regexp("^wide", Machine)'
    recipe.at(
        8, f"start defrag: {settings}", lambda site: site.pool.add_daemon("defrag", site.pool.collector, **settings)
    )
    recipe.expect(Advertised("PartitionableSlot && Draining", 2))


def reconfig(recipe, dice):
    for worker in recipe.workers:
        worker.advertises(Generation=1)
        recipe.reconfigure(dice.randint(20, 50), worker, Generation=2)
    recipe.at(30, "reconfigure the central daemons", _reconfigure_central_daemons)
    recipe.expect(Advertised("Generation == 2", 2), Logged("ap1.*", "SchedLog", "Got SIGHUP"))


def peaceful_restart(recipe, dice):
    """The job outlasts every wait, so the startd is still retiring at the end, or else has just come back."""
    machine = recipe.add_reserved_machine("peaceful", cpus=2, static=dice.choice([True, False]), master=True)
    recipe.submit(0, 1, minutes=dice.choice([45, 300]), on=machine)
    is_busy = Advertised(f'{machine.is_it} && Activity == "Busy"')

    def restart(site):
        site.pool.run("condor_restart", "-peaceful", on=site.daemons[machine.name])

    recipe.at(10, f"condor_restart -peaceful on {machine.name}", restart, once=is_busy)
    recipe.submit(14, 2, minutes=10, on=machine, user=_USER)
    recipe.expect(is_busy, Advertised(f'{machine.is_it} && Activity == "Retiring"'))


def reboot(recipe, dice):
    worker, minute = recipe.borrow_worker(), dice.randint(25, 50)
    recipe.at(minute, f"shut {worker.name} down", lambda site: site.daemons[worker.name].stop())
    recipe.at(minute + 3, f"start {worker.name}", lambda site: site.daemons[worker.name].start())
    recipe.expect(restarted(worker.name))


def upgrade(recipe, dice):
    """Two machines go from the old release to the new, one after the other."""
    for minute in (30, 45):
        worker = recipe.borrow_worker()
        worker.release = OLD
        recipe.at(minute, f"upgrade {worker.name}", lambda site, name=worker.name: site.daemons[name].upgrade(NEW))
        recipe.expect(Logged(f"{worker.name}.*", "StartLog", str(NEW.folder)), restarted(worker.name))


def hold_and_release(recipe, dice):
    jobs = _submit_long_jobs(recipe, dice.choice([2, 120]))
    recipe.run(12, "condor_hold", "-constraint", jobs, once=_is_running(recipe))
    recipe.run(40, "condor_release", "-constraint", f"{jobs} && ProcId < 2", once=Jobs(f"{jobs} && JobStatus == 5", 2))
    recipe.expect(Jobs(f"{jobs} && ReleaseReason =!= undefined", 2))


def remove(recipe, dice):
    """Four times over, and perhaps by force."""
    is_forced = dice.choice([True, False])
    machine = recipe.add_reserved_machine("busy", cpus=2)
    recipe.files["stubborn"] = "#!/bin/sh\ntrap '' TERM\nsleep $1\n"
    jobs = recipe.submit(0, 4, minutes=300, on=machine, executable="$(FILES)/stubborn")
    for process in range(4):
        job = f"{jobs} && ProcId == {process}"
        has_started = Jobs(f"{job} && JobStartDate > 0")
        for flags in ([], ["-forcex"])[: 1 + is_forced]:
            recipe.run(10 + 4 * process, "condor_rm", *flags, "-constraint", job, once=has_started, check=not flags)
    recipe.expect(Jobs(f"{jobs} && JobStatus == 3", 4))


def vacate(recipe, dice):
    jobs = _submit_long_jobs(recipe, 2)
    flags = dice.choice([[], ["-fast"]])
    is_running = Jobs(f"{jobs} && JobStatus == 2")
    recipe.run(12, "condor_vacate_job", *flags, "-constraint", f"{jobs} && JobStatus == 2", once=is_running)
    recipe.expect(Jobs(f"{jobs} && LastVacateTime > 0"))


def suspend(recipe, dice):
    jobs = _submit_long_jobs(recipe, 1)
    recipe.run(10, "condor_suspend", "-constraint", jobs, once=_is_running(recipe))
    recipe.expect(Advertised('Activity == "Suspended"'))


def schedd_restart(recipe, dice):
    """Its running jobs reconnect. A job that fails to send a checkpoint meanwhile can end as a real ghost."""
    _submit_long_jobs(recipe, 1)
    is_running, is_checkpointing = _is_running(recipe), Jobs("SuccessCheckpointExitCode > 0 && JobStatus == 2")

    def is_good_time(site):
        return is_running(site) and not is_checkpointing(site)

    recipe.at(45, "restart ap1", lambda site: site.schedds["ap1"].restart(), once=is_good_time)
    recipe.expect(restarted("ap1", "schedd", "SchedLog"), Logged("ap1.*", "ShadowLog", "Reconnect SUCCESS"))


def central_manager_restart(recipe, dice):
    def restart(site):
        for daemon in filter(None, (site.pool.collector, site.pool.negotiator)):
            daemon.restart()

    recipe.at(dice.randint(42, 48), "restart cm1", restart)
    recipe.expect(restarted("cm1", "collector", "CollectorLog"))


def _submit_long_jobs(recipe, count):
    """Only the first can run, so that they do not fill the pool."""
    recipe.add_worker()
    return recipe.submit(0, count, minutes=300, user=_USER, requirements="MY.ProcId == 0")


def _is_running(recipe):
    return Jobs(f'JobBatchName == "{recipe.features[-1]}" && JobStatus == 2 && JobCurrentStartExecutingDate > 0')


def _reconfigure_central_daemons(site):
    for daemon in filter(None, (*site.pool.collectors, site.pool.negotiator, *site.pool.schedds)):
        daemon.reconfigure()


FEATURES = (
    *(drain, defrag, reconfig, peaceful_restart, reboot, upgrade, hold_and_release, remove, vacate, suspend),
    *(schedd_restart, central_manager_restart),
)
