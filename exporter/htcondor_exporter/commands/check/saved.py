"""Judge saved ads as if the daemons had just given them. Nothing in them is probed or looked up."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.amounts import count
from htcondor_exporter.bugs import Bug
from htcondor_exporter.commands.check.assumptions import as_one_visit, assumed_memory
from htcondor_exporter.config import Config
from htcondor_exporter.dates import LAST_MOMENT
from htcondor_exporter.durations import humanize
from htcondor_exporter.errors import InputError
from htcondor_exporter.findings import judge
from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.matching.analysis import analyse
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.render.report import CheckedPool
from htcondor_exporter.sources.dump.answers import answers_of
from htcondor_exporter.sources.dump.dating import Dating, date
from htcondor_exporter.sources.dump.idle_jobs import is_idle, read_pool_ads
from htcondor_exporter.sources.dump.sorting import SortedAds, wanted_attributes
from htcondor_exporter.sources.inventory import load_inventory
from htcondor_exporter.sources.kinds import ANALYSIS, COLLECTOR, IDLE_JOBS, INVENTORY, SCHEDD
from htcondor_exporter.state.listing import pool_names, why_held_back
from htcondor_exporter.state.sources import bodies


def look_at_dumps(
    paths: Sequence[str], at: float | None, config: Config, progress: Callable[[str], None]
) -> CheckedPool:
    config = replace(config, pool=(), demo=False, liveness=None, probes=replace(config.probes, enabled=False))
    wanted = wanted_attributes(config.expressions, config.traits)
    ads = SortedAds.read(paths, wanted, progress)
    gaps = [Gap(*gap) for gap in ads.gaps]
    dating = date(ads)
    now = at or dating.newest or clock.now()
    answers = [*answers_of(ads, config, now, at or dating.of_status or now)]
    only_routes = any(body.has_job_router and not body.masters for body, _ in bodies(answers, COLLECTOR))
    has_idle_jobs = any(map(is_idle, itertools.chain(*ads.jobs.values())))
    if config.overview.waiting and (ads.daemons["slot"] or only_routes) and has_idle_jobs:
        idle = read_pool_ads(lambda more: SortedAds.read(paths, {*wanted, *more}, progress), now)
        idle.only_routes = only_routes
        idle.schedds = [schedd for schedd in idle.schedds if config.schedds.wants(schedd.name)]
        answers.append(Answer(SourceId(ANALYSIS, IDLE_JOBS), now, analyse(idle, config)))
    known = pool_names(Roster(), (body for body, _ in bodies(answers, COLLECTOR)))
    for settings in config.inventory_settings:
        inventory = load_inventory(settings, config.traits, known)
        if why := why_held_back(inventory, settings, Roster(), {}):
            raise InputError(why, settings.name)
        answers.append(Answer(SourceId(INVENTORY, settings.name), now, inventory))
        gaps += (Gap(f"{settings.name}: {note}") for note in inventory.notes)
    bugs: list[Bug] = []
    pool = as_one_visit(judge(assumed_memory(Roster(), config, now), answers, config, now, bugs=bugs), Roster())
    gaps += _what_is_left_out(ads, pool, config, bool(ads.empty_files))
    if pool.visible and not pool.only_routes:
        gaps += _doubts_about_ages(dating, at, config)
    empty = "".join(f" {name} holds no ads, and is taken for an empty queue or history." for name in ads.empty_files)
    return CheckedPool(pool, config, gaps, _basis(ads, at, dating) + empty, bugs)


def _what_is_left_out(ads: SortedAds, pool: Pool, config: Config, has_empty_file: bool) -> Iterator[Gap]:
    if not pool.visible:
        lack = "its slot ads lack Name, State or Activity" if ads.daemons["slot"] else "the dump holds no slot ads"
        yield Gap(
            f"{lack}, so no machine is judged; add the output of `condor_status -any -long`", could_hide_faults=True
        )
        jobs_on = Counter(job.slot for queue in pool.answers(SCHEDD).values() for job in queue.jobs)
        found = {duplicate.slot for duplicate in pool.claims.duplicates}
        if shared := [slot for slot, jobs in jobs_on.items() if jobs > 1 and slot not in found]:
            yield Gap(f"several jobs name {naming(shared, 'slot')}, which is a fault unless it is partitionable")
    busy = {ad.text("Name") for ad in ads.daemons["schedd"] if ad.integer("TotalRunningJobs")}
    how = "add the output of `condor_q -global -allusers -long`"
    if not ads.jobs and not has_empty_file:
        yield Gap(f"the dump holds no queue, so duplicate claims cannot be seen; {how}")
    elif absent := [name for name in busy if name not in ads.jobs and config.schedds.wants(name)]:
        yield Gap(f"the running jobs of {naming(absent, 'schedd')} are not in the dump; {how}")
    if gone := {startd.machine for startd in pool.startds if startd.slots} - pool.machines.keys():
        yield Gap(f"left out as ephemeral or retired, with stale ads: {naming(gone, 'machine')}")


def _doubts_about_ages(dating: Dating, at: float | None, config: Config) -> Iterator[Gap]:
    thresholds, ask = config.thresholds, "give the time of saving as --at"
    if not dating.slot_stamp:
        yield Gap(
            "ages cannot be judged, since the slot ads lack LastHeardFrom; save whole ads", could_hide_faults=True
        )
        return
    if dating.slot_stamp != "LastHeardFrom":
        yield Gap("the ads lack LastHeardFrom, so their ages rest on each machine's own clock")
    if at:
        if dating.of_status - at > thresholds.clock_skew:
            early = humanize(dating.of_status - at)
            yield Gap(f"ages cannot be judged, since --at is {early} before the newest stamp", could_hide_faults=True)
    elif not dating.witnessed:
        yield Gap(f"ages cannot be judged, since only one startd dates the dump; {ask}", could_hide_faults=True)
    elif dating.newest - dating.of_status > thresholds.ad_stale:
        later = humanize(dating.newest - dating.of_status)
        yield Gap(
            f"the jobs were saved {later} after the slots, or all machines fell silent; {ask}", could_hide_faults=True
        )


def _basis(ads: SortedAds, at: float | None, dating: Dating) -> str:
    """The sentence that says what was read, and as of when."""
    numbers = {
        "slot": len(ads.daemons["slot"]),
        "job": sum(map(len, ads.jobs.values())),
        "ended run": sum(map(len, ads.epochs.values())),
        "other ad": sum(len(of_kind) for kind, of_kind in ads.daemons.items() if kind != "slot"),
    }
    read = "Read " + (", ".join(count(number, noun) for noun, number in numbers.items() if number) or "no usable ad")
    if not 0 < (moment := at or dating.newest) < LAST_MOMENT:
        return f"{read}, with no date."
    return (
        f"{read}, as of {datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}{'' if at else ' (the newest stamp)'}."
    )
