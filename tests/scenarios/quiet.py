"""Ordinary pool life. None of it may page, or accuse a healthy machine. The numbers group related cases."""

import itertools

import classad2
from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.thresholds import Thresholds, minutes
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import Build, Node
from htcondor_exporter.demo.schedd import SMALL_JOB
from htcondor_exporter.model.collector import Master, Resources
from htcondor_exporter.model.schedd import EndedRuns, Job, Jobs
from htcondor_exporter.sources import job_ads
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.daemon_ads import read_masters
from tests.scenarios.incidents import DESKTOP, SERVER
from tests.scenarios.replay import FAULT, VICTIM, Scenario

QUIET: list[Scenario] = []

GLIDEIN = Build(ephemeral=True, brokered=True)
_ABOUT_A_COLLECTOR = ("HTCondorCollectorUnreachable", "HTCondorCollectorsDisagree")
_ABOUT_A_CLOCK = ("HTCondor*Clock*",)
_OPTIONAL = Config(groups=(Group("desktops", (Pattern("lab*"),), optional=True),))
_SLOW_SITE = Config(thresholds=Thresholds(ad_stale=minutes(31)))


def quiet(name, minutes=45, *arguments, **settings):
    def register(script):
        QUIET.append(Scenario(name, lambda stage: script(stage, *arguments), minutes, **settings))
        return script

    return register


def reboot(stage, node, minute, takes, build=None):
    stage.at(minute, node.shut_down)
    stage.at(minute, setattr, node, "build", build or node.build)
    stage.at(minute + takes, node.boot)


def pretend(stage, slot, host, **kind):
    """Six running jobs that all name one slot."""
    for proc, schedd in enumerate(stage.schedds * 2):
        schedd.jobs[7, proc] = Job(7, proc, slot, host(proc), f"1700000000#{proc}", FAULT - 600, **kind)


@quiet("1 the collector restarts", passing=("HTCondorCollectorUnreachable",))
def collector_restarts(stage):
    stage.at(0, setattr, stage.collector, "up", False)
    stage.at(3, stage.collector.restart)


@quiet("1 the collector refills slowly", 60)
def collector_refills_slowly(stage):
    stage.at(0, stage.collector.restart)
    for turn, node in enumerate(stage.rack("lab", 30, DESKTOP)):
        stage.between(0, turn + 1, node, drops=lambda ad: True)


@quiet("1 the collector restarts without an ad of its own")
def collector_restarts_unnoticed(stage):
    ads = stage.collector.ads
    stage.collector.ads = lambda: replace(ads(), started=None)
    stage.at(0, stage.collector.restart)


@quiet("2 one collector is dead", collectors=2, allowed=_ABOUT_A_COLLECTOR)
def twin_dies(stage):
    stage.at(0, setattr, stage.collector, "up", False)


@quiet("2 one collector answers with nothing", 75, collectors=2, allowed=_ABOUT_A_COLLECTOR)
def twin_is_empty(stage):
    stage.at(0, stage.collector.restart)
    stage.at(0, setattr, stage.collector, "deaf", True)


@quiet("2 one collector answers with old ads", collectors=2, allowed=_ABOUT_A_COLLECTOR)
def twin_falls_behind(stage):
    stage.at(0, setattr, stage.collector, "deaf", True)
    for turn, node in enumerate(stage.bystanders[:8]):  # some before the other collector has heard any more
        reboot(stage, node, turn / 2 + 0.1, 10)


@quiet("2 one collector has old ads, and the other restarts", collectors=2, allowed=_ABOUT_A_COLLECTOR)
def good_twin_restarts(stage):
    stage.at(0, setattr, stage.collector, "deaf", True)
    stage.at(13, stage.collectors[0].restart)


@quiet("2 one collector has old ads, and the other dies", collectors=2, allowed=_ABOUT_A_COLLECTOR)
def good_twin_dies(stage):
    stage.at(0, setattr, stage.collector, "deaf", True)
    stage.at(13, setattr, stage.collectors[0], "up", False)


@quiet("3 the exporter restarts", 25)
def exporter_restarts(stage):
    stage.exporter_down = (0, 3)
    for node in stage.bystanders[:4]:
        reboot(stage, node, 1, 8)


@quiet("3 a schedd restarts", 25, passing=("HTCondorScheddUnreachable",))
def schedd_restarts(stage):
    stage.at(-20, faults.time_out_activations, stage, stage.victim(Build(slot_size=Resources(64))), 60, 2)
    stage.at(0, setattr, stage.schedd, "up", False)
    stage.at(2, stage.schedd.restart)


@quiet("4 a machine drains for hours", 170)
def machine_drains(stage):
    node = stage.victim(jobs=4)
    stage.at(0, node.change, f"slot1@{VICTIM}", state="Drained", activity="Retiring", refusal="draining")
    for number in range(1, 5):
        stage.at(0, node.change, f"slot1_{number}@{VICTIM}", activity="Retiring")


@quiet("4 half the pool reboots within ten minutes", 30)
def machines_reboot(stage):
    for node in [stage.victim(), *stage.bystanders[:6]]:
        reboot(stage, node, 4.9, 10)


@quiet("4 half the pool reboots just as another machine dies", 25, allowed=(f"* {VICTIM}",))
def machines_reboot_beside_a_fault(stage):
    stage.at(0, stage.victim().lose_power)
    for node in stage.bystanders[:6]:
        reboot(stage, node, 4.9, 10)


@quiet("4 machines in maintenance by the inventory", 60)
def listed_as_in_maintenance(stage):
    rack = stage.rack("rack", 6, jobs=2)
    stage.list_all()
    stage.at(-1, stage.list_all, rack="maintenance")
    for node in rack:
        stage.at(0, node.lose_power)
        stage.at(44, node.boot)
    stage.at(40, stage.list_all)


@quiet("4 machines in maintenance by the config", config=Config(maintenance=(Pattern("rack[0-5]"),)))
def configured_as_in_maintenance(stage):
    for node in stage.rack("rack", 6, jobs=2):
        stage.at(0, faults.hang_in_matched, node)


@quiet("5 glideins come and go", 80, "glidein_{0}@wn{0}.test", GLIDEIN)
@quiet("5 glideins come and go on the same hosts", 80, "glidein_{0}@wn{1}.test", GLIDEIN)
@quiet("5 glideins with their own lifetime", 80, "glidein_{0}@wn{0}.test", replace(GLIDEIN, lifetime=7200))
@quiet(
    "5 cloud machines come and go",
    80,
    "vm{0}.test",
    Build(),
    config=Config(groups=(Group("cloud", (Pattern("vm*"),), ephemeral=True),)),
)
def come_and_go(stage, name, build):
    def visit(number):
        node = stage.add(name.format(number, number % 2), build)
        stage.keep_busy(node, 2, (300, 900))
        stage.time.after(700, lambda: node.claim(SMALL_JOB))  # so its last ad is Claimed/Idle
        stage.time.after(720, node.lose_power if number % 3 else node.shut_down)

    for number in range(15):
        stage.at(2 * number - 5, visit, number)


@quiet("6 machines hibernate", 70)
def machines_hibernate(stage):
    for node in stage.rack("lab", 10, DESKTOP):
        stage.at(0, node.hibernate)
        stage.at(50, node.boot)


@quiet("6 optional desktops are shut down, and come back in the morning", 130, "shut_down", config=_OPTIONAL)
@quiet("6 optional desktops are unplugged, and come back in the morning", 130, "lose_power", config=_OPTIONAL)
def desktops_rest(stage, how):
    for turn, node in enumerate(stage.rack("lab", 20, DESKTOP)):
        stage.at(turn / 4, getattr(node, how))
        stage.at(80 + turn, setattr, node, "powered", True)
        stage.at(86 + turn, node.boot)


@quiet("7 a machine's clock is an hour ahead", 25, 3600, allowed=_ABOUT_A_CLOCK)
@quiet("7 a machine's clock is an hour behind", 25, -3600, allowed=_ABOUT_A_CLOCK)
def machine_clock_is_off(stage, skew):
    stage.victim(Build(skew=skew), jobs=3)


@quiet("7 the exporter's clock is an hour off", 25, allowed=_ABOUT_A_CLOCK)
def exporter_clock_is_off(stage):
    stage.collector.offset = 3600


@quiet("7 the collector's clock steps an hour ahead", 45, 3600, allowed=_ABOUT_A_CLOCK)
@quiet("7 the collector's clock steps an hour back", 45, -3600, allowed=_ABOUT_A_CLOCK)
@quiet("7 one collector's clock steps an hour ahead", 45, 3600, collectors=2, allowed=_ABOUT_A_CLOCK)
@quiet("7 one collector's clock steps an hour back", 45, -3600, collectors=2, allowed=_ABOUT_A_CLOCK)
def collector_clock_steps(stage, seconds):
    stage.at(0, stage.collector.step_clock, seconds)


@quiet("8 short jobs turn slots over between queries", 15, history=8)
def short_jobs(stage):
    stage.schedd_lag = 8
    for node in stage.bystanders[:4]:
        stage.keep_busy(node, 3, (4, 50))


@quiet("9 jobs name a partitionable slot", 10)
def old_daemons(stage):
    node = stage.victim()
    pretend(stage, f"slot1@{VICTIM}", lambda proc: node.ip)


@quiet("9 jobs name a partitionable slot whose ad is gone", 15)
def old_daemons_unseen(stage):
    old_daemons(stage)
    stage.at(0, stage.collector.restart)


@quiet("9 a parallel job", 10)
def parallel_job(stage):
    node = stage.victim(SERVER)
    job = stage.schedd.start(node, 7200, cluster=7)
    for proc in range(-4, 0):
        stage.schedd.jobs[7, proc] = replace(job, proc=proc, parallel=True)
    stage.schedd.jobs[7, job.proc] = replace(job, parallel=True)


@quiet("9 jobs flock to slots that are named like ours", 10)
def flocked_jobs(stage):
    stage.victim(jobs=1)
    pretend(stage, f"slot1_1@{VICTIM}", lambda proc: f"192.0.2.{proc}", flocked=True)


@quiet("9 glideins have the same name", 30)
def twin_glideins(stage):
    for minute in range(3):
        stage.at(minute, lambda: stage.keep_busy(stage.add("glidein_1@localhost", GLIDEIN), 2, (300, 900)))


@quiet("10 a startd restart leaves a ghost", 50, allowed=(f"HTCondorDuplicateClaims {VICTIM}", f"*GhostJobs {VICTIM}"))
def startd_restarts(stage):
    node = stage.victim(jobs=1)
    stage.at(0, node.boot)
    stage.at(1, stage.schedds[1].start, node, 7200)


@quiet("11 a claim is kept idle after its job", 130, "after_job")
@quiet("11 a claim is kept idle for the parallel universe", 270, "on_purpose")
def claim_kept_idle(stage, why):
    node = stage.victim(SERVER)
    stage.at(0, node.claim, SMALL_JOB)
    stage.at(0, node.change, f"slot1@{VICTIM}", kept_idle=why)


@quiet("11 jobs transfer input for an hour", 65)
def long_transfers(stage):
    def start():
        job = stage.schedd.start(node, 3600)
        stage.schedd.jobs[job.cluster, job.proc] = replace(job, executing=False)

    node = stage.victim()
    for _ in range(8):
        stage.at(0, start)


@quiet("12 hidden slots", 25, Build(hidden=1))
@quiet("12 hidden static slots", 25, replace(SERVER, hidden=2))
@quiet("12 backfill slots", 25, Build(backfill=True))
def odd_slots(stage, build):
    stage.victim(build, jobs=2)


@quiet("12 two startds on one host, restarted in turn", 60)
def two_startds(stage):
    first, second = stage.victim(jobs=2), stage.add(f"second@{VICTIM}", SERVER)
    stage.keep_busy(second, 2, (300, 900))
    reboot(stage, first, 0, 8)
    reboot(stage, second, 20, 8)


@quiet("12 a machine changes its address")
def address_changes(stage):
    node = stage.victim(SERVER)
    stage.at(0, setattr, node, "ip", "192.0.2.99")
    stage.at(0, node.boot)


@quiet("12 static slots become one partitionable slot", 45, SERVER, Build(slot_size=Resources(16)))
@quiet("12 a partitionable slot becomes static slots", 45, Build(slot_size=Resources(16)), SERVER)
def layout_changes(stage, old, new):
    node = stage.victim(old)
    node.build = new
    stage.at(0, node.boot)  # with no goodbye, so the old ads linger


@quiet("13 one user's jobs die at once everywhere", 25, "errored")
@quiet("13 one user's jobs fail to start everywhere", 25, "start_failed")
@quiet("13 one user's jobs end at once everywhere", 25, "finished")
def broken_jobs(stage, outcome):
    idle = stage.victim()
    nodes = itertools.cycle([node for other in stage.bystanders for node in (idle, other)])  # half go to one machine
    stage.at(0, stage.time.every, 3, lambda: stage.schedd.start(next(nodes), 2, outcome, cluster=666, owner=66))


@quiet("14 a site updates every 15 minutes", 110, config=_SLOW_SITE)
def slow_site(stage):
    for node in stage.bystanders:
        node.build = Build(interval=900, lifetime=2700)
        node.boot()
    rack = [stage.add(f"idle{n}.test", Build(interval=900, lifetime=2700), 590 + n) for n in range(6)]
    for node in rack[:3]:
        reboot(stage, node, 7, 10)
    stage.at(55, stage.collector.restart)  # just after the other three have updated


@quiet("14 a site updates every 10 minutes, and one machine dies", 20, allowed=(f"* {VICTIM}",), watched=12)
def late_by_habit(stage):
    stage.rack("idle", 20, Build(interval=600))
    stage.at(0, stage.victim().lose_power)


@quiet("15 a rack leaves the inventory, and is then shut down", 60, "shut_down", 20)
@quiet("15 a rack leaves the inventory, and is then unplugged", 60, "lose_power", 20)
@quiet("15 a rack is unplugged, and then leaves the inventory", 60, "lose_power", -4)
def rack_retires(stage, how, minute):
    rack = stage.rack("rack", 6, jobs=2)
    stage.list_all()
    stage.at(0, stage.list_all, but=rack)
    for node in rack:
        stage.at(minute, getattr(node, how))


@quiet("15 the pool is upgraded three machines at a time", 50)
def rolling_upgrade(stage):
    for turn, node in enumerate(stage.bystanders):
        reboot(stage, node, 9 * (turn // 3), 9, Build(version="25.14.1"))


def through_ads(stage, method="epoch_history", address="<{}:9618>"):
    """The first schedd's answers go through the real readers, as the ads that HTCondor would send."""
    schedd = stage.schedd
    queue, history = schedd.queue, schedd.history

    def ad(job, began, **more):
        restarted = queue().run
        own = {"ClusterId": job.cluster, "ProcId": job.proc, "RemoteHost": job.slot, "LastRemoteHost": job.slot}
        own |= {"JobCurrentStartDate": began, "JobCurrentStartExecutingDate": began, "NumJobMatches": 1}
        if began < restarted <= more.get("EpochWriteDate", restarted):
            return Ad(classad2.ClassAd(own | more | {"ShadowBday": restarted, "NumShadowStarts": 2}))
        return Ad(classad2.ClassAd(own | more | {"ShadowBday": began, "NumShadowStarts": 1}))

    def running():
        return [
            ad(job, job.born, JobStatus=2, PublicClaimId=f"{address.format(job.host)}#{job.claim}#...")
            for job in queue().jobs
        ]

    def runs():
        if method == "queue":
            return filter(None, (job_ads.read_retry(each, 0) for each in running()))
        ads = (ad(run, run.ended - run.seconds, EpochWriteDate=run.ended, ExitCode=0) for run in history().runs)
        return (job_ads.read_epoch(each, 0) for each in ads)

    schedd.queue = lambda: replace(queue(), jobs=Jobs.of([job_ads.read_job(each, 0) for each in running()]))
    schedd.history = lambda: EndedRuns(method, tuple(runs()))


_SCHEDD_AWAY = {"passing": ("HTCondorScheddUnreachable",)}


@quiet("16 a schedd restarts under running jobs", 20, "epoch_history", **_SCHEDD_AWAY)
@quiet("16 a schedd with no epoch history restarts under running jobs", 20, "queue", **_SCHEDD_AWAY)
def jobs_reconnect(stage, method):
    through_ads(stage, method)
    node = stage.victim(Build(slot_size=Resources(12, 2**36)))
    for _ in range(12):
        stage.at(-5, stage.schedd.start, node, 600, cluster=7)
    stage.at(0, setattr, stage.schedd, "up", False)
    stage.at(1, stage.schedd.restart)


@quiet("16 the network blinks", 25, **_SCHEDD_AWAY)
def network_blinks(stage):
    stage.between(0, 1.5, stage.schedd, up=False)
    for node in [stage.victim(jobs=4), *stage.bystanders[:3]]:
        stage.between(0, 1.5, node, drops=lambda ad: True)


@quiet("17 pilots' masters come before their slots, and outlast them", 70)
def pilots_with_masters(stage):
    def visit(number):
        node = Node(f"pod{number}.test", f"192.0.2.{number}", GLIDEIN, stage.time, stage.collectors)
        own = {"Machine": node.machine, "MyAddress": f"<{node.ip}:9618>", "STARTD_StartTime": 0, "GLIDEIN_ToDie": 1}
        (master,), _ = read_masters([Ad(classad2.ClassAd(own))], Config().expressions, 0, 0)
        stage.time.every(300, lambda: stage.collector.take_master(master))
        stage.time.after(1200, node.boot)
        stage.time.after(1800, node.shut_down)

    for number in range(6):
        stage.at(number, visit, number)


@quiet("17 new machines show their masters before their slots", 25)
def masters_come_first(stage):
    def begin(number):
        stage.collector.take_master(Master(f"new{number}.test", "<192.0.2.1:9618>", 0, True, began=stage.time.now))
        stage.time.after(150, lambda: stage.add(f"new{number}.test", Build()))

    for number in range(6):
        stage.at(0, begin, number)


@quiet("18 jobs turn over behind CCB", 15, history=8)
def turnover_behind_ccb(stage):
    through_ads(stage, address="<{}:9618?CCBID=192.0.2.1:9618#77&PrivNet=lab>")
    stage.schedd_lag = 8
    for node in stage.rack("nat", 3, Build(brokered=True)):
        stage.keep_busy(node, 3, (40, 200))


@quiet("27 a large transfer takes hours, and reports its bytes every eleven minutes", 150)
def a_large_transfer_moves(stage):
    def report():
        [downloads] = stage.schedd.transfers
        stage.schedd.transfers = (replace(downloads, bytes_moved=downloads.bytes_moved + 2**30),)

    stage.at(0, faults.wedge_transfers, stage, stage.schedd, stage.victim())
    stage.at(1, stage.time.every, 640, report)
