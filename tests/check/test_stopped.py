"""Dumps of pools that have stopped, and of healthy pools that look so, through the real matcher."""

import json
from pathlib import Path

import pytest

from htcondor_exporter import cli
from tests.check.ads import NOW, job, long_form, slot
from tests.check.test_waiting import FITS, idle

CASES = Path(__file__).with_name("cases")
HOSTS = ("a", "b", "c")
LONG_AGO = NOW - 9000
TWO_USERS = [idle(1, User="alice@test"), idle(2, User="bob@test")]
NO_MATCH = {"LastRejMatchReason": "no match found", "LastRejMatchTime": NOW - 30, "AutoClusterId": 1}
BUSY = {"State": "Claimed", "Activity": "Busy", "EnteredCurrentActivity": LONG_AGO}


def machine(host, start="true", name="slot1", **attributes):
    ad = slot(host, name, Memory=1024, DaemonStartTime=LONG_AGO, EnteredCurrentState=LONG_AGO) | attributes
    return f"{long_form([ad]).strip()}\nSTART = {start}\n{FITS}\n"


def running(cluster, on, **attributes):
    return long_form([job(cluster, on, ShadowBday=LONG_AGO, JobCurrentStartExecutingDate=LONG_AGO, **attributes)])


def daemon(kind, name, **attributes):
    return long_form([{"MyType": kind, "Name": name, "LastHeardFrom": NOW, "MyCurrentTime": NOW, **attributes}])


def negotiator(slots, cycle_began=NOW - 30):
    return daemon("Negotiator", "cm", LastNegotiationCycleTime0=cycle_began, LastNegotiationCycleTotalSlots0=slots)


def schedd(version):
    return daemon("Scheduler", "ap1.test", MyAddress="<192.0.2.2:9618>", CondorVersion=f"$CondorVersion: {version} $")


def quota(name, used, effective):
    figures = {"WeightedResourcesUsed": used, "EffectiveQuota": effective, "Requested": 9}
    return daemon("Accounting", name, IsAccountingGroup=True, SurplusPolicy="byquota", **figures)


@pytest.fixture
def check(capsys, tmp_path):
    def check(*ads):
        """The alerts that are found, confirmed or not, with their severities and notifications."""
        (tmp_path / "dump").write_text("".join(ads))
        cli.main(["check", "--format=json", "--from", str(tmp_path / "dump")])
        findings = json.loads(capsys.readouterr().out)["findings"]
        return [f"{found['severity']} {found['alert']}: {found['notification']}" for found in findings]

    return check


@pytest.mark.parametrize(
    ("case", "why"),
    [
        ("one-odd-job-pages", "It is matched, and its claim fails: RequestMemory is 256.5"),
        ("peaceful-shutdown", "The machines that fit are shutting down."),
    ],
)
def test_saved_pools_that_are_healthy(case, why, capsys):
    source = ["--from", *map(str, (CASES / case).glob("*.txt"))]
    assert cli.main(["check", *source]) == 0
    capsys.readouterr()
    cli.main(["why", "1.0", *source])
    assert why in capsys.readouterr().out


@pytest.mark.parametrize("reserved", ["false", "IsExpress =?= true"])
@pytest.mark.parametrize("other", [BUSY, {"start": 'TARGET.Project == "cms"'}])
def test_one_reserved_slot_does_not_stand_for_its_machine(check, reserved, other):
    slots = [machine(host, **other) + machine(host, reserved, "slot2") for host in HOSTS]
    assert check(*slots, *TWO_USERS) == []


@pytest.mark.parametrize(
    ("start", "clause"),
    [
        ('NodeHealth == "OK"', 'NodeHealth == "OK" is undefined'),
        ('Healthy1 =?= True || TARGET.Owner == "root"', "Healthy1 is false"),
    ],
)
def test_a_start_that_no_machine_can_pass(check, start, clause):
    slots = [machine(host, start, Healthy1=False) for host in HOSTS]
    [finding] = check(*slots, machine("a", start, "slot2", Healthy1=False, **BUSY), idle(1, Owner="alice"))
    assert finding.startswith("critical HTCondorJobsNotStarting")
    assert f"on 3 machines, {clause}" in finding


@pytest.mark.parametrize("start", ['Lab == "x"', 'Shared || TARGET.Lab == "x"'])
def test_it_is_a_reservation_if_some_job_sets_the_attribute(check, start):
    slots = [machine(host, start, Shared=False) for host in HOSTS]
    assert check(*slots, idle(1), running(9, "slot1@far.test"))
    assert check(*slots, idle(1), running(9, "slot1@far.test", Lab="x")) == []
    assert check(*slots, idle(1), idle(2, Lab="y")) == []


def test_jobs_that_match_free_slots_and_never_start(check):
    [finding] = check(machine("a"), machine("b", **BUSY), negotiator(0), *TWO_USERS)
    assert finding.startswith("critical HTCondorJobsNotStarting")
    assert "the negotiator saw no slot" in finding
    [finding] = check(machine("a"), negotiator(0, cycle_began=LONG_AGO + 5), idle(1), idle(2, RequestMemory=1))[:1]
    assert finding.startswith("warning HTCondorJobsNotStarting")
    assert "saw no slot" not in finding
    assert check(machine("a", EnteredCurrentState=NOW - 30), *TWO_USERS) == []


def test_a_match_that_cannot_be_evaluated_counts_only_if_the_negotiator_sees_no_slot(check):
    opaque = machine("a", 'userMap("x", Owner) == "y"')
    assert check(opaque, negotiator(1), *TWO_USERS) == []
    assert check(opaque, negotiator(0), *TWO_USERS)


def test_accounting_groups_tell_a_portals_users_apart_and_do_not_split_one_user(check):
    pool = [machine("a"), machine("b", **BUSY)]
    assert check(*pool, idle(1, AccountingGroup="cms.alice"), idle(2, AccountingGroup="cms.bob"))
    assert check(*pool, idle(1, AccountingGroup="cms.someone"), idle(2)) == []


def test_users_who_run_jobs_may_be_at_a_limit_that_cannot_be_read(check):
    pool = [
        machine("a"),
        running(8, "slot1@far.test", User="alice@test"),
        running(9, "slot2@far.test", User="bob@test"),
    ]
    stamped = [idle(1, User="alice@test", **NO_MATCH), idle(2, User="bob@test", **NO_MATCH)]
    assert check(*pool, schedd("25.4.0"), negotiator(1), *TWO_USERS) == []
    assert check(*pool, schedd("25.3.0"), negotiator(1), *TWO_USERS)
    assert check(*pool, schedd("25.4.0"), negotiator(0), *TWO_USERS)
    assert check(*pool, schedd("25.4.0"), negotiator(1), *stamped)
    assert check(pool[0], schedd("25.4.0"), negotiator(1), *TWO_USERS)


def test_a_quota_further_up_or_the_negotiators_own_reason_is_policy(check):
    jobs = [idle(1, AccountingGroup="lab.a.alice"), idle(2, AccountingGroup="lab.a.bob")]
    assert check(machine("a"), quota("lab", 4, 4), quota("lab.a", 1, 2), *jobs) == []
    assert check(machine("a"), quota("lab", 3, 4), quota("lab.a", 1, 2), *jobs)
    assert check(machine("a"), quota("lab", 0, 0), negotiator(0), *jobs)
    assert check(machine("a"), quota("lab", 0, 4), quota("<none>", 0, 0), *TWO_USERS) == []
    assert check(machine("a"), quota("<none>", 0, 0), *TWO_USERS)
    assert check(machine("a"), idle(1, **NO_MATCH | {"LastRejMatchReason": "submitter limit exceeded"})) == []


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    ("one", "other", "alerts"),
    [((4, 4), (0, 0.5), False), ((1, 1), (30, 50), False), ((3, 4), (0, 0), True), ((0, 4), (0, 0), True)],
)
def test_a_group_is_at_its_quota_if_its_jobs_fill_that_of_either_negotiator(check, order, one, other, alerts):
    jobs = [idle(1, AccountingGroup="lab.alice"), idle(2, AccountingGroup="lab.bob")]
    assert bool(check(machine("a"), *order([quota("lab", *one), quota("lab", *other)]), *jobs)) == alerts


def test_a_machine_whose_owner_has_no_jobs_is_not_unused(check):
    def pool(start="true", **odd):
        usual = {"OwnedBy": "cms", "FileSystemDomain": "test"}
        return [machine(host, start, **usual, **BUSY) for host in "ab"] + [machine("c", start, **usual | odd)]

    waiting = idle(1, 'TARGET.FileSystemDomain == "test"', Project="cms")
    assert check(*pool("TARGET.Project =?= MY.OwnedBy", OwnedBy="atlas"), waiting) == []
    [finding] = check(*pool(FileSystemDomain="elsewhere"), waiting)
    assert finding.startswith("warning HTCondorMachineUnused")
