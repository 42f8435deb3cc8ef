"""Pools that are more than one central manager and fixed machines. The manual: "Grid Computing" and others."""

import subprocess
from functools import partial

from tests.live.daemons import Startd
from tests.live.healthy.proofs import Advertised, Logged, completed, restarted, started
from tests.live.healthy.recipe import USERS
from tests.live.namespace import drop_packets
from tests.live.pool import Pool
from tests.live.waiting import eventually

_HAD_PORTS = (51450, 51451)  # on one port, each would take any loopback address for its own


def second_access_point(recipe, dice):
    recipe.schedds.append("ap2")
    recipe.expect(completed(recipe.submit(0, 3, minutes=8, schedd="ap2", user=USERS[2]), 3))


def flocking_out(recipe, dice):
    def start_other_pool(site):
        other = Pool(recipe.release, **site.settings).start()
        other.add_startd("far", cpus=2, wait=False, START="TARGET.MayFlock =?= true")
        site.schedds["ap1"].reconfigure(FLOCK_TO=other.hosts)

    recipe.at(-1, "start another pool, and name it in FLOCK_TO", start_other_pool)
    away = {"+MayFlock": True, "requirements": 'Machine == "far.pool.test"'}
    recipe.expect(started(recipe.submit(0, 6, minutes=dice.choice([15, 300]), user="user8", **away), 2))


def flocking_in(recipe, dice):
    def start_other_pool(site):
        other = Pool(recipe.release, **site.settings).start()
        site.schedds["guest"] = other.add_schedd("guest", FLOCK_TO=site.pool.hosts)

    recipe.at(-1, "start another pool, whose schedd flocks to this one", start_other_pool)
    recipe.expect(started(recipe.submit(0, 2, minutes=dice.choice([15, 45]), user="user9", schedd="guest")))


def highly_available_negotiator(recipe, dice):
    """`condor_had` runs the negotiator on the backup, and moves it when the primary central manager joins.

    A move after a failure is not staged: its election takes 20 s at least, which would pass for 20 minutes.
    """
    recipe.central_managers = 2
    settings = {"DAEMON_LIST": "MASTER HAD NEGOTIATOR", "HAD_USE_PRIMARY": True, "HAD_CONNECTION_TIMEOUT": 1}
    settings |= {"HAD_CONTROLLEE": "NEGOTIATOR", "MASTER_NEGOTIATOR_CONTROLLER": "HAD"}
    settings["HAD_UPDATE_INTERVAL"] = recipe.clock.minutes(5)
    # One file for both stands in for `condor_replication`, so that priorities and ceilings outlast the move.
    settings["ACCOUNTANT_DATABASE_FILE"] = "$(FILES)/Accountant.log"

    def start_had(site, number):
        collectors = site.pool.collectors
        hosts = ",".join(f"{collector.ip}:{port}" for collector, port in zip(collectors, _HAD_PORTS, strict=True))
        addresses = {"HAD_LIST": hosts, "HAD_ARGS": f"-p {_HAD_PORTS[number]}"}
        site.pool.add_daemon("had", collectors[number], master=True, **settings | addresses)
        eventually(lambda: site.pool.ads("negotiator", "Name"), "condor_had to start a negotiator")

    recipe.at(-1, f"start condor_had on cm2: {settings}", lambda site: start_had(site, 1))
    recipe.at(dice.randint(2, 15), "start condor_had on cm1", lambda site: start_had(site, 0))
    recipe.expect(*(Logged(f"{name}.*-had", "NegotiatorLog", "Finished Negotiation Cycle") for name in ("cm1", "cm2")))
    recipe.expect(Logged("cm2.*-had", "NegotiatorLog", "EXITING WITH STATUS 0"))


def hibernation(recipe, dice):
    """An idle machine powers off and leaves an Offline ad. `condor_rooster` wakes it when a job matches that."""
    clock = recipe.clock
    states = "echo 'HibernationSupportedStates = \"S5\"'"
    recipe.files["power"] = f'#!/bin/sh\nif [ "$1" = ad ]; then {states}; else kill -9 $PPID; fi\n'
    recipe.files["wake"] = "#!/bin/sh\ncat > $(FILES)/woken\n"
    recipe.settings["COLLECTOR_PERSISTENT_AD_LOG"] = "$(SPOOL)/offline"
    machine = recipe.add_reserved_machine("sleeper", static=True)
    is_bored = f'State == "Unclaimed" && time() - EnteredCurrentState > {clock.minutes(15)}'
    policy = f'ifThenElse({is_bored}, "S5", "NONE")'
    machine.settings["HIBERNATION_OVERRIDE_WOL"] = True
    machine.settings |= {"HIBERNATE_CHECK_INTERVAL": clock.minutes(2), "HIBERNATION_PLUGIN": "$(FILES)/power"}

    def give_it_a_network_card(site):
        """A startd crashes as it hibernates unless its address belongs to an interface."""
        startd = site.daemons[machine.name]
        subprocess.run(["ip", "address", "add", f"{startd.ip}/32", "dev", "lo"], check=True)
        startd.configure(HIBERNATE=policy).restart()

    recipe.at(-1, f"give {machine.name} a network card, and HIBERNATE = {policy}", give_it_a_network_card)
    rooster = {"ROOSTER_INTERVAL": clock.minutes(5), "ROOSTER_WAKEUP_CMD": '"$(FILES)/wake"'}
    recipe.at(
        -1, f"start rooster: {rooster}", lambda site: site.pool.add_daemon("rooster", site.pool.collector, **rooster)
    )
    is_offline = Advertised(f"{machine.is_it} && Offline")
    jobs = recipe.submit(50, 1, minutes=60, on=machine, once=is_offline)
    recipe.at(
        50,
        f"{machine.name} powers on when rooster calls",
        lambda site: site.daemons[machine.name].start(),
        once=lambda site: (site.files / "woken").exists(),
    )
    recipe.expect(is_offline, started(jobs))


def autoscaling(recipe, dice):
    """Cloud machines are started for waiting jobs. Afterwards they are ended, with a goodbye or without."""
    recipe.add_group(name="cloud", machines=["cloud*"], ephemeral=True)
    _machines_come_and_go(recipe, dice, "cloud")


def glideins(recipe, dice):
    for machine in _machines_come_and_go(recipe, dice, "pilot"):
        machine.advertises(IS_GLIDEIN=True, GLIDEIN_Site='"campus"')


def desktops_switched_off(recipe, dice):
    """They stop answering too: a host that is up and out of the pool would be a fault."""
    recipe.add_group(name="desktops", machines=["lab*"], optional=True)
    reconnect = {}

    def switch_off(site, name):
        # The network says that the host is gone. With silence, a probe's 20 s would pass for 20 minutes.
        connections = f"ip daddr {site.daemons[name].ip} tcp flags == syn"
        reconnect[name] = drop_packets(connections, "reject with icmp type host-unreachable")
        site.daemons[name].stop()

    def switch_on(site, name):
        reconnect[name]()
        site.daemons[name].start()

    for number in range(3):
        name = recipe.add_machine(f"lab{number + 1}", static=True).name
        recipe.at(dice.randint(15, 20), f"switch {name} off", partial(switch_off, name=name))
    recipe.at(60, f"switch {name} on", partial(switch_on, name=name))
    recipe.expect(Logged("lab*", "StartLog", "EXITING WITH STATUS 0", 3), restarted(name))


def grid_universe(recipe, dice):
    """HTCondor-C hands the jobs to a second schedd."""
    recipe.schedds.append("ce")
    recipe.settings |= {f"C_GAHP_{name}": f"$(LOG)/CGAHP_{name}" for name in ("LOG", "LOCK")}
    recipe.settings |= {f"C_GAHP_WORKER_THREAD_{name}": f"$(LOG)/CGAHPWorker_{name}" for name in ("LOG", "LOCK")}
    recipe.settings |= {"GRIDMANAGER_CONTACT_SCHEDD_DELAY": 1, "C_GAHP_CONTACT_SCHEDD_DELAY": 1}
    recipe.settings["GRIDMANAGER_JOB_PROBE_INTERVAL"] = recipe.clock.minutes(5)
    remote = {"+remote_JobUniverse": 5, "+remote_Requirements": True, "+remote_ShouldTransferFiles": '"NO"'}
    resource = {"universe": "grid", "grid_resource": "condor nobody@ce.pool.test cm1.pool.test"}
    recipe.submit(0, 2, minutes=dice.choice([10, 45]), user="nobody", **resource | remote)
    recipe.expect(started("SubmitterId =!= undefined"))


def connection_broker(recipe, dice):
    for worker in recipe.workers:
        worker.settings["CCB_ADDRESS"] = "$(COLLECTOR_HOST)"
    recipe.expect(Advertised('regexp("CCBID", MyAddress)', len(recipe.workers)))


def masters_and_shared_ports(recipe, dice):
    """As on a default installation."""
    machine = recipe.add_machine("stock", cpus=2, master=True, settings={"USE_SHARED_PORT": True})
    recipe.expect(Advertised(f'{machine.is_it} && regexp("sock=", MyAddress)', 2))


def second_negotiator(recipe, dice):
    """It alone matches the machine of one department. NEGOTIATOR_JOB_CONSTRAINT is left out: it can stall jobs."""
    machine = recipe.add_reserved_machine("department")
    recipe.settings["NEGOTIATOR_SLOT_CONSTRAINT"] = f"!{machine.is_it}"
    settings = {"NEGOTIATOR_NAME": machine.name, "NEGOTIATOR_SLOT_CONSTRAINT": machine.is_it}

    def start(site):
        site.pool.add_daemon("negotiator", site.daemons[machine.name], **settings)

    recipe.at(1, f"start a negotiator on {machine.name}: {settings}", start)
    recipe.expect(started(recipe.submit(0, 6, minutes=dice.choice([15, 25]), on=machine), 3))


def _machines_come_and_go(recipe, dice, kind):
    elsewhere = {"requirements": f'regexp("^{kind}", Machine)', "+Project": f'"{kind}"'}
    jobs = recipe.submit(0, 4, minutes=dice.choice([8, 40]), user=USERS[1], **elsewhere)
    machines = [recipe.add_machine(f"{kind}{number + 1}", joins_later=True) for number in range(3)]
    for machine in machines:
        machine.start_only_if(f'TARGET.Project =?= "{kind}"')
        recipe.at(dice.randint(18, 28), f"start {machine.name}", lambda site, machine=machine: site.start(machine))
        end = dice.choice([Startd.stop, Startd.kill_family])
        description = f"{end.__name__} {machine.name}"
        recipe.at(dice.randint(42, 50), description, lambda site, end=end, name=machine.name: end(site.daemons[name]))
    recipe.expect(started(jobs, 2))
    return machines


FEATURES = (
    *(second_access_point, flocking_out, flocking_in, highly_available_negotiator, hibernation, autoscaling),
    *(glideins, desktops_switched_off, grid_universe, connection_broker, masters_and_shared_ports),
    second_negotiator,
)
