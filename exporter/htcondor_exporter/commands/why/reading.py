"""What `why` needs from the pool, a dump or the demo. The code for each is imported only when it is needed."""

import argparse
import contextlib
import dataclasses
import sys
from collections.abc import Collection
from pathlib import Path

from htcondor_exporter import clock
from htcondor_exporter.commands.check import look_at
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.matching.ads import PoolAds
from htcondor_exporter.matching.selection import Selection
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.render.report import CheckedPool, Report, report_on
from htcondor_exporter.text import printable

_READING_SECONDS = 120
_MATCHING_SECONDS = 120


def matching_deadline() -> float:
    return clock.now() + _MATCHING_SECONDS


def read_judgement(arguments: argparse.Namespace, config: Config, machine: str) -> tuple[Pool, Report]:
    """The pool as `check` judges it. If that fails, as for a faulty inventory, the jobs can still be matched."""
    try:
        checked = look_at(arguments, config, machine)
    except InputError as error:
        checked = CheckedPool(
            Pool(clock.now()), config, [Gap(f"no machine is judged: {error}", could_hide_faults=True)]
        )
    return checked.pool, report_on(checked.pool, checked.config, checked.gaps, bugs=list(checked.bugs))


def read_ads(arguments: argparse.Namespace, config: Config, selection: Selection, schedd: str | None) -> PoolAds:
    """The ads to match. Given a `schedd`, only that one's jobs are read."""
    ads = _from_anywhere(arguments, config, selection, schedd)
    if not ads.slots:  # only the roster and the inventories tell an HTCondor-CE from a pool that has lost its machines
        ads.only_routes = read_judgement(arguments, config, "")[0].only_routes
    if arguments.dumps and not ads.slots and not ads.only_routes:
        raise InputError("the dump holds no slot ads; add the output of `condor_status -any -long`")
    return ads


def _from_anywhere(arguments: argparse.Namespace, config: Config, selection: Selection, schedd: str | None) -> PoolAds:
    if not arguments.dumps and not config.demo:
        return _from_pool(config, selection, schedd)
    dumps = arguments.dumps
    ads = _from_dumps(dumps, arguments.at, config, selection) if dumps else _from_demo(config, selection)
    chosen = _chosen([queue.name for queue in ads.schedds], schedd, config)
    ads.schedds = [queue for queue in ads.schedds if queue.name in chosen]
    return ads


def _chosen(names: Collection[str], wanted: str | None, config: Config) -> list[str]:
    if wanted is None:
        return [name for name in names if config.schedds.wants(name)]
    hosts = {name: name.rpartition("@")[2] for name in names}
    short_hosts = {name: host.partition(".")[0] for name, host in hosts.items()}
    for spellings in ({name: name for name in names}, hosts, short_hosts):
        if found := [name for name in names if spellings[name].lower() == wanted.lower()]:
            return found
    raise InputError(f"no schedd is named {quoted(wanted)}; there {'are ' + brief(names, 80) if names else 'is none'}")


def _from_pool(config: Config, selection: Selection, schedd: str | None) -> PoolAds:
    from htcondor_exporter.sources.condor import use_token
    from htcondor_exporter.sources.idle_jobs import WaitingQuestion
    from htcondor_exporter.sources.preflight import with_pool
    from htcondor_exporter.sources.question import SourceError
    from htcondor_exporter.sources.token import make_token_folder, read_token

    errors = []
    with contextlib.ExitStack() as stack:
        if config.token_file:
            use_token(read_token(config.token_file), Path(stack.enter_context(make_token_folder())))
        for collector in with_pool(config).collectors:
            deadline = clock.now() + _READING_SECONDS
            question = WaitingQuestion(
                name="why", deadline=deadline, config=config, collector=collector, failed_before=True
            )
            try:
                known = {location.name: location for location in question.locate_schedds()}
                names = _chosen(known, schedd, config)
                question = dataclasses.replace(question, schedds=tuple(known[name] for name in names))
                ads = question.read(deadline, selection)
            except SourceError as error:
                errors.append(f"{collector}: {error}")
                continue
            if unread := set(names) - {queue.name for queue in ads.schedds}:
                trouble = f"{brief(unread, 80)} gave no jobs; `htcondor-exporter check` says why"
                if selection.is_narrow and not any(queue.has_jobs for queue in ads.schedds):
                    raise InputError(trouble)
                print(printable(f"Warning: {trouble}."), file=sys.stderr)
            return ads
    raise InputError("; ".join(errors))


def _from_dumps(paths: list[str], at: float | None, config: Config, selection: Selection) -> PoolAds:
    from htcondor_exporter.sources.dump.dating import date
    from htcondor_exporter.sources.dump.idle_jobs import read_pool_ads
    from htcondor_exporter.sources.dump.sorting import SortedAds, wanted_attributes

    def read(more: Collection[str]) -> SortedAds:
        return SortedAds.read(paths, {*wanted_attributes(config.expressions), *more}, lambda text: None)

    ads = read(())
    if not ads.jobs and not ads.empty_files:
        print("Warning: the dump holds no jobs; add those of `condor_q -global -allusers -long`.", file=sys.stderr)
    now = at or date(ads).newest or clock.now()
    return read_pool_ads(read, now, selection)


def _from_demo(config: Config, selection: Selection) -> PoolAds:
    from htcondor_exporter.demo import Demo
    from htcondor_exporter.demo.ads import pool_ads

    demo = Demo(clock.now(), config)
    demo.answers(demo.now)
    ads = pool_ads(demo.world)
    for schedd in ads.schedds:
        if selection.job:
            schedd.groups = [group for group in schedd.groups if group.example == selection.job]
        else:
            schedd.groups = [group for group in schedd.groups if selection.has(group.ad)]
    return ads
