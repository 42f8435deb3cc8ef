"""What `usage` needs from the pool, a dump or the demo. The code for each is imported only when it is needed."""

import argparse
import contextlib
from typing import Any, NamedTuple

from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.answers import Answer
from htcondor_exporter.model.collector import Children, Startd
from htcondor_exporter.model.job_use import JobUse
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.render.terminal import show_progress
from htcondor_exporter.sources.kinds import COLLECTOR, JOB_USE


class Reading(NamedTuple):
    pool: Pool
    jobs: list[JobUse]
    gaps: list[str]  # what could not be read
    simulated: bool = False


def read(arguments: argparse.Namespace, config: Config) -> Reading:
    # The site's choice of metrics must not change the split, and what the split does not need is not asked for.
    needed = replace(config.overview, jobs=True, waiting=True, resources=True)
    overview = replace(needed, holds=False, users=False, accounting_groups=False, custom=False)
    try:
        if config.demo:
            return _from_demo(config)
        config = replace(config, overview=overview)
        return _from_dumps(arguments.dumps, arguments.at, config) if arguments.dumps else _from_pool(config)
    finally:
        show_progress("")


def _from_pool(config: Config) -> Reading:
    from htcondor_exporter.commands.check.past import first_memory, read_roster, with_remembered_inventories
    from htcondor_exporter.findings import judge
    from htcondor_exporter.runtime.poller import Batch, Poller
    from htcondor_exporter.runtime.usage_plan import UsagePlan
    from htcondor_exporter.sources.preflight import check_files, with_pool

    with contextlib.closing(Poller(UsagePlan)) as poller:
        config = with_pool(config)
        roster, roster_gaps = read_roster(config)
        check_files(config, may_be_empty=roster.inventories)
        roster, judging, _ = with_remembered_inventories(roster, config)
        memory = first_memory(roster, config, clock.now())
        show_progress(f"Asking {', '.join(config.collectors)} and the schedds")
        first = []
        for batch, _ in poller.poll(memory, config):
            first += batch
            show_progress("Waiting for a daemon that is slow to answer")
        now = clock.now()  # time stands still from here, so that no answer grows old
        memory = judge(memory, _to_judge(first), judging, now)
        if not memory.pool.visible:
            sources = memory.pool.sources_of(COLLECTOR).items()
            raise InputError("; ".join(f"{name}: {source.error}" for name, source in sources))
        poller.analyse(memory, config)
        later: Batch = []
        while questions := poller.open_questions:
            schedds = sum(question.kind == JOB_USE for question in questions)
            show_progress(f"Reading the jobs of {count(schedds, 'schedd')}" if schedds else "Matching the idle jobs")
            later += poller.rest(clock.now() + 1)
        later += poller.finish()
    answers = [*first, *later]
    jobs = [job for answer in answers if answer.source.kind == JOB_USE for job in answer.body or ()]
    gaps = [gap.text for gap in roster_gaps]
    gaps += (f"{answer.source.name} ({answer.source.kind}): {answer.error}" for answer in answers if answer.error)
    return Reading(judge(memory, _to_judge(later), judging, now).pool, jobs, gaps)


def _to_judge(answers: list[Answer[Any]]) -> list[Answer[Any]]:
    return [
        replace(answer, body=replace(answer.body, startds=tuple(map(without_unread_children, answer.body.startds))))
        if answer.source.kind == COLLECTOR and answer.body
        else answer
        for answer in answers
        if answer.source.kind != JOB_USE
    ]


def without_unread_children(startd: Startd) -> Startd:
    """The busy dynamic slots were not asked for. If their parents still listed them, each would look like a lost ad."""
    was_read = {slot.name for slot in startd.dynamic}
    slots = (
        replace(slot, children=Children.of([child for child in slot.children if child[0] in was_read]))
        if slot.children
        else slot
        for slot in startd.slots
    )
    return replace(startd, slots=tuple(slots))


def _from_dumps(paths: list[str], at: float | None, config: Config) -> Reading:
    from htcondor_exporter.commands.check.saved import look_at_dumps
    from htcondor_exporter.matching.ads import job_id
    from htcondor_exporter.matching.texts import texts_of
    from htcondor_exporter.sources.dump.answers import is_running
    from htcondor_exporter.sources.dump.sorting import SortedAds, wanted_attributes
    from htcondor_exporter.sources.job_use import JOB_ROWS, read_job_use

    pool = look_at_dumps(paths, at, config, show_progress).pool
    if not pool.visible:
        raise InputError("the dump holds no usable slot ads; add the output of `condor_status -any -long`")
    ads = SortedAds.read(paths, {*wanted_attributes(config.expressions), *JOB_ROWS.attributes}, show_progress)
    # If a job was saved twice, the later copy counts. The slot tells jobs apart where the dump lacks their numbers.
    running = {
        (schedd, job_id(texts_of(ad.classad)), ad.text("RemoteHost")): ad
        for schedd, queue in ads.jobs.items()
        for ad in filter(is_running, queue)
        if config.schedds.wants(schedd)
    }
    gaps = [text for text, _ in ads.gaps]
    if not ads.jobs and not ads.empty_files:
        gaps.append("the dump holds no jobs; add the output of `condor_q -global -allusers -long`")
    return Reading(pool, [read_job_use(JOB_ROWS.read(ad), pool.now) for ad in running.values()], gaps)


def _from_demo(config: Config) -> Reading:
    from htcondor_exporter.demo.job_use import job_uses
    from htcondor_exporter.runtime.demo_poller import DemoPoller

    poller = DemoPoller(config)
    return Reading(poller.play_until_now().pool, list(job_uses(poller.world)), [], simulated=True)
