"""Reading only what has changed gives the findings of full reads, at most one poll later."""

import functools
import random
import re

import classad2
import pytest
from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import Build
from htcondor_exporter.durations import Duration
from htcondor_exporter.findings import judge
from htcondor_exporter.model.collector import CollectorAds, Resources, Slots, TopSlot
from htcondor_exporter.model.schedd import Changes, EndedRuns, Jobs, Queue
from htcondor_exporter.runtime.rereading import plan_changes
from htcondor_exporter.sources.changes import changed_slots, roll_call
from htcondor_exporter.sources.job_ads import changed_jobs
from htcondor_exporter.sources.kinds import SCHEDD
from htcondor_exporter.state.advance import Memory
from tests.scenarios.replay import FAULT, Scenario, Stage

STATIC = Build(4, Resources(1), partitionable=False)


def selects(constraint):
    """Whether a daemon would send an ad with these attributes. The ClassAd library evaluates the real constraint."""
    expression = classad2.ExprTree(constraint)
    return lambda attributes: expression.eval(as_classad(*attributes.items())) is True


@functools.lru_cache(maxsize=1000)
def as_classad(*attributes):
    return classad2.ClassAd(dict(attributes))


def slot_ad(slot, offset, job_starts):
    heard = int(slot.heard + offset)
    return {
        "Name": slot.name,
        "SlotID": int(re.match(r"slot([0-9]+)", slot.name)[1]),
        "DynamicSlot": not isinstance(slot, TopSlot),
        "State": slot.state,
        "Activity": slot.activity,
        "LastHeardFrom": heard,
        "MyCurrentTime": heard,
        "EnteredCurrentActivity": int(job_starts.get(slot.job, slot.heard) + offset),
    }


def job_ad(job, offset):
    return {"JobStatus": 2, "PublicClaimId": job.claim, "RemoteHost": job.slot, "ShadowBday": int(job.born + offset)}


def changes_of_ads(ads, since, now, job_starts, with_roll_call):
    if not since.still_holds(ads.started, ads.offset):
        return ads
    is_sent = selects(changed_slots(since, now + ads.offset, after_roll_call=with_roll_call))
    is_called = selects(roll_call(since) if with_roll_call else "false")
    dynamic = [slot for startd in ads.startds for slot in startd.dynamic]
    named = {slot.name: slot.heard for slot in dynamic if is_called(slot_ad(slot, ads.offset, job_starts))}
    startds = []
    for startd in ads.startds:
        top = [slot for slot in startd.slots if is_sent(slot_ad(slot, ads.offset, job_starts))]
        dynamic = [slot for slot in startd.dynamic if is_sent(slot_ad(slot, ads.offset, job_starts))]
        if top or dynamic:
            startds.append(replace(startd, slots=tuple(top), dynamic=Slots.of(dynamic)))
    return replace(ads, startds=tuple(startds), reread=since.slots, roll_call=named)


def changes_of_queue(queue, since):
    if not since.still_holds(queue.run, queue.offset):
        return queue
    is_sent = selects(changed_jobs(since))
    jobs = [job for job in queue.jobs if is_sent(job_ad(job, queue.offset))]
    return replace(queue, jobs=Jobs(), changes=Changes(Jobs.of(jobs), since.slots, len(queue.jobs)))


def eventful(seed):
    """Turnover, lost and late updates, crashes that disconnect jobs, restarts and a stepped clock."""
    chance, stage = random.Random(seed), Stage(Scenario("", None, 0, collectors=1 + seed % 2))
    nodes = [*stage.bystanders, *stage.rack("static", 6, STATIC, jobs=4), *stage.rack("quick", 3)]
    for node in nodes[-3:]:
        stage.keep_busy(node, 6, (20, 200))
    troubles = (
        *(lambda node: node.crash(), lambda node: node.boot(), lambda node: node.hang(), lambda node: node.shut_down()),
        lambda node: faults.drop_updates(node, chance.choice((1, 2, 3))),
        lambda node: setattr(node, "drops", lambda ad: ad.startswith(("slot2", "slot1_"))),
        lambda node: setattr(node, "drops", lambda ad: False),
        lambda node: faults.pile_up_claims(stage, node, 200),
        lambda node: faults.strand_claim(stage, node),
        lambda node: faults.time_out_activations(stage, node, 4, 3),
        lambda _: chance.choice(stage.schedds).restart(),
        lambda _: chance.choice(stage.collectors).restart() if chance.random() < 0.3 else None,
        lambda _: (
            chance.choice(stage.collectors).step_clock(chance.choice((-600, 600))) if chance.random() < 0.3 else None
        ),
    )
    for _ in range(25):
        stage.at(chance.uniform(0, 40), chance.choice(troubles), chance.choice(nodes))
    return stage


def stuck_slots(seed):
    """Dynamic slots stop being busy, and then recover, end or stay, while their machines hang or lose updates."""
    chance, stage = random.Random(seed), Stage(Scenario("", None, 0))
    nodes = stage.rack("stuck", 5, jobs=4)

    def change_a_slot(node, **changes):
        if dynamic := sorted(name for name in node.slots if name.startswith("slot1_")):
            node.change(chance.choice(dynamic), **changes)

    troubles = (
        *[lambda node: change_a_slot(node, state="Preempting", activity="Vacating")] * 4,
        lambda node: change_a_slot(node, state="Claimed", activity="Retiring"),
        lambda node: change_a_slot(node, state="Claimed", activity="Busy"),
        lambda node: faults.drop_updates(node, 2),
        lambda node: chance.choice((node.hang, node.boot))() if chance.random() < 0.3 else None,
    )
    for _ in range(30):
        stage.at(chance.uniform(0, 50), chance.choice(troubles), chance.choice(nodes))
    return stage


def carried_jobs(pool):
    return [
        job for queue in pool.answers(SCHEDD).values() if queue.changes for job in {*queue.jobs} - {*queue.changes.jobs}
    ]


def found(memory):
    return {(f.alert, f.severity, f.machine, f.slot, f.schedd) for f in memory.tracked.findings if not f.unconfirmed}


@pytest.mark.parametrize("seed", range(10))
def test_the_findings_are_those_of_full_reads(seed):
    stage = eventful(seed)
    assert_the_same_findings(stage, Config(pool=tuple(collector.name for collector in stage.collectors)))


@pytest.mark.parametrize("seed", range(5))
def test_a_roll_call_changes_no_finding(seed):
    config = Config(pool="cm1.test", thresholds=Thresholds(preempting=Duration(300)))
    seen, slots_called = assert_the_same_findings(stuck_slots(seed), config, with_roll_call=True)
    assert slots_called > 50
    assert any(alert == "HTCondorSlotStuck" for findings, _ in seen for alert, *_ in findings)


def assert_the_same_findings(stage, config, with_roll_call=False):
    """Returns each poll's findings, and how many slots were only named in a roll call."""
    full, sparing, job_starts, seen, partial_reads, slots_called = Memory(), Memory(), {}, [], 0, 0
    for poll in range(66):
        now = FAULT + 60 * (poll - 6)
        plan, answers = plan_changes(sparing.pool, config, poll, now), stage.answers(now, full.pool.to_probe)
        for schedd in stage.schedds:
            job_starts |= {f"{schedd.name}#{job.cluster}.{job.proc}": job.born for job in schedd.jobs.values()}
        reduced = []
        for answer in answers:
            body, since = answer.body, plan.get(answer.source)
            if since and isinstance(body, CollectorAds):
                body = changes_of_ads(body, since, now, job_starts, with_roll_call)
                slots_called += len(body.roll_call)
            elif since and isinstance(body, Queue):
                body = changes_of_queue(body, since)
            partial_reads += body is not answer.body
            if isinstance(body, EndedRuns) and poll:
                body = replace(body, runs=tuple(run for run in body.runs if run.ended > now - 70))
            reduced.append(replace(answer, body=body))
        full, sparing = judge(full, answers, config, now), judge(sparing, reduced, config, now)
        assert all(job.executing for job in carried_jobs(sparing.pool))
        seen.append((found(full), found(sparing)))

    assert partial_reads > 150
    assert any(findings for findings, _ in seen)
    for poll in range(1, len(seen)):
        (earlier, _), (by_full_reads, by_changes) = seen[poll - 1], seen[poll]
        assert earlier & by_full_reads <= by_changes <= earlier | by_full_reads, poll
    return seen, slots_called


def test_every_source_is_read_in_full_every_15_minutes_in_turn_and_after_a_failure():
    stage, memory, full_reads = Stage(Scenario("", None, 0)), Memory(), {}
    config = Config(pool="cm1.test")
    stage.between(19.5, 20.5, stage.schedd, up=False)
    for poll in range(40):
        now = FAULT + 60 * poll
        plan = plan_changes(memory.pool, config, poll, now)
        for key in memory.pool.sources.keys() - plan.keys():
            full_reads.setdefault(key, []).append(poll)
        assert not plan_changes(memory.pool, replace(config, poll=replace(config.poll, full_read=0)), poll, now)
        memory = judge(memory, stage.answers(now), config, now)
    assert {key.name: polls for key, polls in full_reads.items() if key.kind != "history"} == {
        "cm1.test": [15, 30],
        "submit1.test": [12, 21, 27],
        "submit2.test": [8, 23, 38],
        "submit3.test": [4, 19, 34],
    }
