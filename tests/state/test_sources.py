from htcondor_exporter.config.settings import Group, Schedds
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.schedd import EndedRuns, Queue
from tests.state.watching import DOWN, Watch, startd

UNREACHABLE = {"cm": DOWN}


def test_an_answer_stands_for_three_polls_with_its_ages_frozen():
    watch = Watch()
    watch.poll(startd("a", age=650))

    for _ in range(3):
        watch.poll(of=UNREACHABLE)
        assert (watch.series("up"), watch.series("machine_ad_age_seconds")) == ({"": 0}, {"a default": 650})

    watch.poll(of=UNREACHABLE)
    for name in ("machines", "slots", "slots_expected", "slots_fresh", "machine_status", "slot_dwell_max_seconds"):
        assert watch.series(name) == {}
    assert [(each.alert, each.severity) for each in watch.findings] == [("HTCondorCollectorUnreachable", "critical")]


def test_groups_are_known_while_no_collector_answers_even_after_a_restart():
    watch = Watch(groups=(Group("gpu", (Pattern("g*"),)),))
    watch.poll(startd("g1"), startd("g2", ephemeral=True))

    watch.wait(90, of=UNREACHABLE)
    assert (watch.pool.group_of("g1"), watch.pool.group_of("g2")) == ("gpu", "gpu")

    watch.restart()
    assert watch.poll(of=UNREACHABLE).group_of("g1") == "gpu"


def test_a_schedd_whose_ad_is_gone_is_still_unreachable_until_it_is_forgotten():
    watch = Watch()
    watch.poll(schedds=["s"], schedd={"s": Queue()})

    watch.wait(40, schedd={"s": DOWN})
    assert [finding.schedd for finding in watch.found("ScheddUnreachable")] == ["s"]

    watch.poll(schedd={"s": DOWN}, forget={"": ("s",)})
    watch.poll()
    assert (watch.memory.roster.schedds, watch.series("schedd_up")) == ({}, {})


def test_a_schedds_newest_ad_gives_its_address_even_after_our_clock_went_back():
    watch = Watch()
    watch.poll(schedds=["s"])
    watch.restart()

    watch.poll(schedds=["s"], after=-3600)

    assert watch.memory.roster.schedds["s"].location.heard == watch.now


def test_excluding_a_schedd_leaves_the_collector_of_the_same_name():
    watch = Watch()
    watch.poll(startd("a"), schedds=["cm"], schedd={"cm": Queue()}, history={"cm": EndedRuns("queue")})
    watch.config = Watch(schedds=Schedds(exclude=(Pattern("cm"),))).config

    watch.poll(startd("a"), schedds=["cm"])

    assert list(watch.pool.sources) == [("collector", "cm")]


def test_a_schedd_that_no_collector_names_still_counts_beside_its_answer():
    assert "s" in Watch().poll(schedd={"s": Queue()}).answers("schedd")


def test_the_last_good_inventory_stays_in_use_even_across_a_restart():
    watch = Watch(inventories=("hosts",))
    watch.poll(inventory={"hosts": (Host("a"),)})
    watch.restart()

    watch.poll(inventory={"hosts": DOWN})

    assert (watch.statuses, watch.series("inventory_up")) == ({"a": "missing"}, {"hosts": 0})
    assert len(watch.found("InventoryFailing")) == 1
