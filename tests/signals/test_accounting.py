from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.config.overview import Overview
from htcondor_exporter.model.counts import Account, Accounts
from tests.state.watching import DOWN, Watch, startd


def accounts(**running):
    each = tuple(Account(name, {"running": n}, usage=n, priority=500, quota=1) for name, n in running.items())
    return Accounts(each, each)


@given(st.dictionaries(st.sampled_from(["a", "b", "c", "d", "other"]), st.integers(0, 9)), st.integers(1, 5))
def test_the_cap_keeps_the_busiest_and_the_sum(running, most):
    watch = Watch(pool="cm1,cm2", overview=Overview(users=True, max_users=most))
    watch.poll(accounting=dict.fromkeys(["cm1", "cm2"], accounts(**running)))
    named, usage = watch.series("user_priority").keys(), watch.series("user_usage")
    assert sum(watch.series("user_jobs").values()) == sum(usage.values()) == sum(running.values())
    assert len(named) == min(most, len(running.keys() - {"other"}))
    assert watch.series("users_folded") == {"": len(running) - len(named)}
    assert all(running[kept] >= running[rest] for kept in named for rest in running.keys() - named - {"other"})
    assert not watch.series("accounting_group_jobs")


def test_groups_alone_name_no_user():
    watch = Watch(overview=Overview(accounting_groups=True, max_accounting_groups=1))
    watch.poll(accounting={"cm": accounts(a=1, b=2, c=3)})
    assert watch.series("accounting_group_quota") == {"c": 1, "other": 2}
    assert not watch.series("user_jobs")


def test_the_collector_with_the_fullest_view_is_believed():
    watch = Watch(pool="cm1,cm2", overview=Overview(users=True))
    watch.poll(startd("a"), of={"cm1": []}, accounting={"cm1": accounts(a=1), "cm2": accounts(a=2)})
    assert watch.series("user_usage") == {"a": 2}
    watch.poll(startd("a"), of={"cm1": []}, accounting={"cm1": accounts(a=1), "cm2": DOWN})
    assert watch.series("user_usage") == {"a": 1}
    assert watch.series("collector_accounting_up") == {"cm1": 1, "cm2": 0}


def test_running_jobs_rank_first_and_then_all_jobs():
    jobs = {"a": {"idle": 1}, "b": {"idle": 9}, "c": {"running": 1}}
    groups = tuple(Account(name, by_status) for name, by_status in jobs.items())
    watch = Watch(overview=Overview(accounting_groups=True, max_accounting_groups=2))
    watch.poll(accounting={"cm": Accounts(groups=groups)})
    assert watch.series("accounting_group_jobs") == {"c running": 1, "b idle": 9, "other idle": 1}
    assert (watch.series("accounting_groups_folded"), watch.series("accounting_group_quota")) == ({"": 1}, {})
