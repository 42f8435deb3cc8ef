from htcondor_exporter.config.overview import CustomMetric, Overview
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.counts import Holds, Readings
from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.runtime.plan import Plan
from htcondor_exporter.state.advance import advance
from tests.state.watching import START, Watch

METRICS = tuple(CustomMetric(name, ads, aggregate="count") for name, ads in (("a", "slot"), ("b", "any"), ("c", "job")))


def following(watch, kind, name, body, after=60):
    plan = Plan(watch.memory, watch.config, watch.now + after)
    return {each.source.kind: each for each in plan.following(Answer(SourceId(kind, name), watch.now, body))}


def test_by_default_a_collector_is_asked_nothing_more():
    assert not following(Watch(), "collector", "cm", CollectorAds())


def test_each_question_waits_for_its_daemon():
    watch = Watch(overview=Overview(users=True), custom_metrics=METRICS)
    watch.poll(schedds=["ap"])
    for daemon, body, kinds in (
        (("collector", "cm"), CollectorAds(), ["accounting", "custom:a", "custom:b"]),
        (("schedd", "ap"), Queue(), ["history", "holds", "phases", "custom:c"]),
    ):
        questions = following(watch, *daemon, body)
        assert list(questions) == kinds
        assert {each.daemon for each in questions.values()} == {daemon}


def test_a_slow_metric_goes_last():
    watch = Watch(custom_metrics=METRICS)
    answers = [
        Answer(SourceId("custom:a", "cm"), START, seconds=45),
        Answer(SourceId("custom:b", "cm"), START, Readings()),
    ]
    watch.memory = advance(watch.memory, answers, watch.config, START)
    assert list(following(watch, "collector", "cm", CollectorAds())) == ["custom:b", "custom:a"]


def test_a_schedd_is_left_in_peace_with_no_held_jobs_and_after_a_hard_count():
    watch, counted = Watch(), Holds({"other": 9}, 0, good_until=START + 300)
    watch.poll(schedds=["ap"], schedd={"ap": Queue()}, holds={"ap": counted})
    none, some = Queue(load=Load({"held": 0})), Queue(load=Load({"held": 9}))
    assert following(watch, "schedd", "ap", none)["holds"].ask() == Holds()
    assert following(watch, "schedd", "ap", some)["holds"].ask() == counted
    assert following(watch, "schedd", "ap", some, after=240)["holds"].known is None
