"""The negotiator's and the schedd's less known rules, each beside a case that it must not catch."""

import random

import pytest

from htcondor_exporter.config import Config
from htcondor_exporter.matching.priority import Standing, standing_of
from htcondor_exporter.matching.reasons import Matchmaker
from tests.matching.pools import NEEDS, analysis_of, job, pool_of, slot, texts, wait_of

OPAQUE = 'userMap("groups", Owner) == "cms"'


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        (f"Open || {OPAQUE}", "unexplained"),
        (f"Shut || {OPAQUE}", "unknown"),
        (f"{OPAQUE} || Open", "unknown"),
        (f"(TARGET.RequestCpus > 1 && {OPAQUE}) || Shut", "refused_by_machines"),
        (f"(Missing && {OPAQUE}) || Shut", "unknown"),
        (f"ifThenElse(Open, true, {OPAQUE})", "unexplained"),
        (f"1 + ifThenElse(Shut, 0, size({OPAQUE})) > 0", "unknown"),
        (f"Shut ? {OPAQUE} : Open ? true : {OPAQUE}", "unexplained"),
        (f"Open ? (Shut ? true : {OPAQUE}) : true", "unknown"),
        ("Open || Mapped", "unexplained"),
        ("Shut || MY.Mapped", "unknown"),
        ("Shut || TARGET.Evaluated", "unknown"),
        ("Shut || Evaluated", "unknown"),
        ("Shut || TARGET.Guarded", "unexplained"),
        ("Shut || Circle", "unknown"),
        ('size(evalInEachContext(Open || eval("x"), {[Open = false]})) > 0', "unknown"),
    ],
)
def test_only_a_branch_that_is_reached_makes_a_match_unknown(start, reason):
    machine = slot(START=start, Open="true", Shut="false", Mapped=OPAQUE, Circle=f"Circle || {OPAQUE}")
    assert wait_of([machine], job(Evaluated='eval("x")', Guarded="RequestCpus == 1 || Evaluated")).reason == reason


def test_a_clause_is_in_doubt_exactly_where_lazy_evaluation_comes_to_its_opaque_part():
    rng = random.Random(1)

    def draw(depth):
        """An expression's text, and a function that gives its value on a slot, or None if that is opaque."""
        if not depth:
            bit = rng.randrange(4)
            return ('eval("true")', lambda _: None) if bit == 3 else (f"B{bit}", lambda row: bool(row >> bit & 1))
        (a, first), (b, second), (c, third) = (draw(rng.randrange(depth)) for _ in range(3))

        def chosen(row):
            return None if first(row) is None else second(row) if first(row) else third(row)

        return rng.choice(
            [
                (f"({a} || {b})", lambda row: second(row) if first(row) is False else first(row)),
                (f"({a} && {b})", lambda row: first(row) and second(row)),
                (f"(!{a})", lambda row: None if first(row) is None else not first(row)),
                (f"({a} ? {b} : {c})", chosen),
                (f"ifThenElse({a}, {b}, {c})", chosen),
            ]
        )

    slots = [slot(str(row), **{f"B{bit}": bool(row >> bit & 1) for bit in range(3)}) for row in range(8)]
    matchmaker = Matchmaker(pool_of(slots), Config())
    for text, value in (draw(4) for _ in range(150)):
        [check, *_] = matchmaker.fit(job(Requirements=f"bool({text})")).checks
        assert check.doubtful == sum(1 << row for row in range(8) if value(row) is None), text
        assert check.empty == sum(1 << row for row in range(8) if value(row) is not False), text


@pytest.mark.parametrize(
    ("policy", "memory", "reason"),
    [
        ({"ConsumptionMemory": 128}, 2**21, "unexplained"),
        ({"ConsumptionMemory": 128, "Memory": 100}, 2**21, "busy"),
        ({"ConsumptionMemory": "Capped", "Capped": "min({TARGET.RequestMemory, Memory})"}, 2**21, "unexplained"),
        ({"ConsumptionMemory": "TARGET.RequestMemory", "ConsumptionCpus": 8}, "2000 * RequestCpus", "unexplained"),
        ({"ConsumptionMemory": "4 * TARGET.RequestMemory"}, 4096, "refused_by_machines"),
        ({"ConsumptionMemory": "quantize(target.RequestMemory,{ 128 })"}, 2**21, "no_machine"),
        ({"ConsumptionMemory": 128, "PartitionableSlot": "false"}, 2**21, "no_machine"),
    ],
)
def test_a_consumption_policy_overrides_the_request(policy, memory, reason):
    assert wait_of([slot(**policy)], job(RequestMemory=memory)).reason == reason


def test_a_consumption_policy_counts_only_on_its_own_slot():
    slots = [slot("policy", ConsumptionMemory=128), slot("plain")]
    assert [*analysis_of(slots, job(RequestMemory=2**21)).stall.free_since] == ["policy"]
    assert wait_of(slots, job(Requirements="TARGET.Memory >= 100 * RequestMemory")).reason == "no_machine"
    assert sorted(analysis_of(slots, job()).stall.free_since) == ["plain", "policy"]


IPV4, IPV6, BOTH = (
    '"<10.0.0.1:9618>"',
    '"<[::1]:9618?addrs=[--1]-9618>"',
    '"<[::1]:9618?addrs=[--1]-9618+10.0.0.1-9618>"',
)


@pytest.mark.parametrize(
    ("schedd", "machines", "reason"),
    [
        (IPV4, [(IPV6, 8), (IPV4, 0)], "no_common_protocol"),
        (IPV6, [(IPV4, 0)], "no_common_protocol"),
        (IPV4, [(IPV6, 0), (IPV4, 0)], "busy"),
        (IPV4, [(IPV6, 8), (BOTH, 8)], "unexplained"),
        (BOTH, [(IPV4, 8)], "unexplained"),
        ("undefined", [(IPV6, 8)], "unexplained"),
    ],
)
def test_a_schedd_and_a_machine_need_a_common_protocol(schedd, machines, reason):
    slots = [slot(str(row), MyAddress=address, Cpus=cpus) for row, (address, cpus) in enumerate(machines)]
    assert wait_of(slots, job(), schedd=texts(MyAddress=schedd)).reason == reason


def test_a_pool_that_its_schedd_cannot_reach_has_stalled():
    assert analysis_of([slot(MyAddress=IPV6)], job(), schedd=texts(MyAddress=IPV4)).stall


@pytest.mark.parametrize(
    ("requirements", "start", "reason", "words"),
    [
        (f'{NEEDS} && TARGET.Arch == "X86_64" && TARGET.Disk > 1', "true", "set_aside", "local"),
        ("TARGET.Memory >= 9000", "true", "refused_by_schedd", "can never start"),
        ("TARGET.HasDocker", "true", "refused_by_schedd", "HasDocker is undefined"),
        ("TARGET.TotalLocalJobsRunning < 2", "true", "refused_by_schedd", "cannot start now"),
        ("time() < 5", "true", "refused_by_schedd", "cannot start now"),
        (OPAQUE, "true", "set_aside", ""),
        ("true", "TotalLocalJobsRunning < 2", "schedd_limit", "TotalLocalJobsRunning is 2"),
        ("true", "false", "refused_by_schedd", "START_LOCAL_UNIVERSE"),
        ("true", "TARGET.Unread", "set_aside", ""),
    ],
)
def test_a_local_job_is_matched_against_its_schedd(requirements, start, reason, words):
    schedd = texts(DetectedCpus=4, DetectedMemory=8000, TotalLocalJobsRunning=2, StartLocalUniverse=start)
    waiting = analysis_of([slot()], job(JobUniverse=12, Requirements=requirements), schedd=schedd)
    assert (waiting.waits[0].reason, words in waiting.waits[0].why, waiting.withheld) == (reason, True, ())


@pytest.mark.parametrize(
    ("scheduler", "request_", "reason", "words"),
    [
        ("ap", {"MinHosts": 4, "RequestCpus": 2}, "set_aside", "parallel"),
        (
            "ap",
            {"MinHosts": 5, "RequestCpus": 2},
            "no_machine",
            "needs 5 nodes at once, and its dedicated machines hold only 4",
        ),
        ("ap", {"RequestMemory": 2**21}, "no_machine", "2 TB"),
        ("other", {}, "no_machine", '"DedicatedScheduler@ap", and the pool has none'),
    ],
)
def test_a_parallel_job_needs_enough_dedicated_machines(scheduler, request_, reason, words):
    name = f'"DedicatedScheduler@{scheduler}"'
    dedicated = slot(DedicatedScheduler=name, START=f"TARGET.Scheduler =?= {name}", Cpus=0)
    wait = wait_of([dedicated, slot("plain")], job(JobUniverse=11, **request_))
    assert (wait.reason, words in wait.why) == (reason, True)


def test_a_conflict_of_three_clauses_names_just_those():
    slots = [slot(name, **dict.fromkeys(name, "true")) for name in ("xy", "yz", "xz")]
    why = wait_of(slots, job(Requirements=f"TARGET.X && {NEEDS} && TARGET.Y && TARGET.Z")).why
    assert "passes `TARGET.X` and `TARGET.Y` and `TARGET.Z` at once" in why


def test_a_jobs_own_clause_is_named_only_if_it_turns_down_a_machine_that_accepts_it():
    picky, pinned = slot("a", START='TARGET.Project == "cms"'), job(Requirements='Machine == "a"')
    assert 'own clause `Machine == "a"` excludes the 1 machine' in wait_of([picky, slot("b")], pinned).why
    assert "own clause" not in wait_of([picky, slot("b", START="false")], pinned).why


@pytest.mark.parametrize(
    ("machine", "requirements", "advice"),
    [
        ({}, "TARGET.HasCvmfs", "Check the spelling"),
        ({"GLIDEIN_Site": '"A"'}, "TARGET.HasCvmfs", "Wait for a glidein"),
        ({}, 'GLIDEIN_Site == "B"', "Wait for a glidein"),
        ({"GLIDEIN_Site": '"A"'}, 'GLIDEIN_Site == "B"', "Wait for a glidein"),
    ],
)
def test_a_job_that_waits_for_glideins_is_not_told_to_check_its_spelling(machine, requirements, advice):
    assert wait_of([slot(**machine)], job(Requirements=requirements)).advice.startswith(advice)


@pytest.mark.parametrize(
    ("schedd", "submitters", "submitter"),
    [
        ({"accountingdomain": '"site"'}, [], "ann@site"),
        ({}, [("ann@site", "ap")], "ann@site"),
        ({}, [("ann@site", "ap"), ("ann@test", "ap")], "ann@test"),
        ({}, [("ann@site", "other"), ("bob@site", "ap")], "ann@test"),
    ],
)
def test_a_submitter_is_named_with_its_schedds_accounting_domain(schedd, submitters, submitter):
    ads = [texts(Name=f'"{name}"', ScheddName=f'"{where}"') for name, where in submitters]
    pool = pool_of([], job(), schedd=schedd, submitters=ads)
    pool.add_accounting_domains()
    assert pool.schedds[0].groups[0].submitter == submitter


@pytest.mark.parametrize(
    ("name", "group"), [("cms.prod.ann", "cms.prod"), ("CMS.prod", "cms"), ("cms.other.ann", "cms"), ("cms", None)]
)
def test_a_submitters_group_is_its_name_without_the_last_part(name, group):
    used_up = texts(IsAccountingGroup="true", EffectiveQuota=0, Requested=1, SurplusPolicy='"no"')
    accounting = [used_up | {"name": f'"{known}"'} for known in ("cms", "cms.prod")]
    wait = wait_of([slot()], job(AccountingGroup=f'"{name}"'), accounting=accounting)
    assert f"group {group} uses" in wait.why if group else wait.reason == "unexplained"


def test_a_user_is_ranked_among_those_of_their_group_who_wait():
    users = {"ann": (700, "x"), "bob": (500, "x"), "cy": (900, "x"), "done": (1, "x"), "apart": (1, "y")}
    accounting = [
        texts(Name=f'"{name}@test"', Priority=priority, AccountingGroup=f'"{group}"')
        for name, (priority, group) in users.items()
    ]
    submitters = [texts(Name=f'"{name}@test"', IdleJobs=int(name != "done")) for name in users]
    pool = pool_of([], job(), accounting=accounting, submitters=submitters)
    standing = standing_of("ann@test", pool)
    assert (standing, standing_of("new@test", pool)) == (Standing("ann@test", 700, 1, 3, "x"), None)
    assert "number 2 of 3 users with idle jobs in the group x" in standing.sentence
