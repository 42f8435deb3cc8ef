from collections import Counter

import msgspec
import pytest

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Group, Series
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.schedd import Jobs, Queue
from htcondor_exporter.render.report import report_on, served_samples
from tests.state.watching import Watch, job, partitioned, startd, with_slot


def served(watch, **series):
    config = Config(pool="cm", groups=watch.config.groups, series=Series(**series))
    return served_samples(watch.pool, report_on(watch.pool, config), config)


def machine_of(sample):
    return dict(zip(sample.metric.labels, sample.labels, strict=True)).get("machine")


def per_machine(samples):
    return Counter(filter(None, map(machine_of, samples)))


def totals(samples):
    return {(each.metric.name, each.labels): each.value for each in samples if not machine_of(each)}


@pytest.fixture(scope="module")
def all_sick():
    """Every machine is sick; the worst and the rarest faults have the last names."""
    watch = Watch()
    ads = [startd(f"m{number:03}", age=700) for number in range(300)]
    ads += [with_slot(startd("y"), state="Matched", since=-999), partitioned("z", ["1#0"])]
    jobs = Queue(Jobs.of([job(number, "slot1_1@z", f"1#{number}") for number in range(3)]))
    watch.wait(2, *ads, schedds=["s"], schedd={"s": jobs})
    return watch


def test_a_healthy_machine_costs_at_most_four_series_and_a_setting_turns_those_off():
    watch = Watch()
    watch.poll(partitioned("well", [f"1#{n}" for n in range(99)]), startd("sick", 700), startd("g", ephemeral=True))

    usual = per_machine(served(watch))

    assert (set(usual), usual["well"] <= 4) == ({"well", "sick"}, True)
    assert per_machine(served(watch, healthy_machines=False)) == {"sick": usual["sick"]}


@pytest.mark.parametrize("limit", [1, 7, 50, 1000])
def test_the_limit_holds_and_totals_stay_exact(all_sick, limit):
    whole, limited = served(all_sick), served(all_sick, fault_limit=limit)
    kept = per_machine(limited).total()

    assert limit - 10 < kept <= limit
    assert totals(limited) == totals(whole) | {("fault_series_omitted", ()): per_machine(whole).total() - kept}


def test_findings_are_cut_last_and_no_alert_is_crowded_out(all_sick):
    def findings(samples):
        return [each for each in samples if machine_of(each) and each.metric.name.startswith("finding")]

    whole = served(all_sick)
    alerts = {each.labels[0] for each in findings(whole)}

    assert findings(served(all_sick, fault_limit=len(findings(whole)))) == findings(whole)
    assert {each.labels[0] for each in findings(served(all_sick, fault_limit=len(alerts)))} == alerts
    assert per_machine(served(all_sick, fault_limit=1)) == {"z": 1}


def test_then_the_worst_machines_come_first_and_whole(all_sick):
    def others(samples):
        return per_machine(each for each in samples if not each.metric.name.startswith("finding"))

    whole = others(served(all_sick))
    findings = per_machine(served(all_sick)).total() - whole.total()

    for machines in (["z"], ["z", "m000", "y"]):
        room = findings + sum(whole[name] for name in machines)
        assert others(served(all_sick, fault_limit=room)) == {name: whole[name] for name in machines}


def test_nothing_grows_as_glideins_turn_over():
    watch = Watch(groups=(Group("site", (Pattern("*"),)),))
    sizes = []
    for poll in range(150):
        names = [f"glidein@wn{poll:03}-{number}" for number in range(10)]
        jobs = Queue(Jobs.of([job(poll, f"slot1_1@{name}", "1#9") for name in names]))
        watch.poll(*(partitioned(name, ["1#1"], ephemeral=True) for name in names), schedds=["s"], schedd={"s": jobs})
        assert per_machine(served(watch)) == {}
        sizes.append((len(served(watch)), len(msgspec.msgpack.encode(watch.memory, enc_hook=str))))

    assert sizes[-1][0] == sizes[0][0]
    assert sizes[-1][1] <= sizes[125][1] * 1.01  # departures are remembered for two hours
    assert watch.memory.roster.machines == {}
