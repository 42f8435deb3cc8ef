"""What alerts, and when, as a serving exporter goes from poll to poll."""

import pytest

from htcondor_exporter import signals
from htcondor_exporter.config.settings import Alerts, Poll
from htcondor_exporter.durations import Duration
from htcondor_exporter.findings.wording import WordedWhenRead
from htcondor_exporter.model.schedd import Jobs, Queue
from htcondor_exporter.render.report import report_on, served_samples
from htcondor_exporter.signals.shared.alert import ANY_WARNING
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.memory import encode, read_memory, restore, write_memory
from tests.state.watching import DOWN, Watch, job, partitioned, startd, with_slot

WELL = [startd(f"well{number}") for number in range(10)]
STUCK = with_slot(startd("stuck"), state="Matched", since=-999)
BLIND = {"of": {"cm": DOWN}}


def series(watch, name="finding"):
    tracked = watch.memory.tracked
    samples = served_samples(watch.pool, report_on(watch.pool, watch.config, tracked=tracked), watch.config, tracked)
    return [dict(zip(m.labels, labels, strict=True), value=value) for m, labels, value in samples if m.name == name]


def alerts(watch, name="finding"):
    return {(each["alert"].removeprefix("HTCondor"), each["machine"]) for each in series(watch, name)}


def restart(watch, after=0):
    watch.now += after
    watch.memory = restore(Memory(watch.memory.roster), encode(watch.memory), watch.now)


@pytest.mark.parametrize(("speed_up", "polls"), [(1, 5), (5, 1)])
def test_it_waits_and_a_blip_never_alerts(speed_up, polls):
    watch = Watch(alerts=Alerts(speed_up))
    for _ in range(2):
        watch.poll(*WELL)
        watch.wait(polls, **BLIND)
        assert (alerts(watch), alerts(watch, "finding_pending")) == (set(), {("CollectorUnreachable", "")})
    watch.poll(**BLIND)
    assert alerts(watch) == {("CollectorUnreachable", "")}


def test_an_alert_lingers_and_a_relapse_does_not_wait_again():
    watch = Watch()
    watch.wait(6, **BLIND)
    watch.wait(5, *WELL)
    assert alerts(watch) and not watch.memory.tracked.findings
    watch.poll(**BLIND)
    assert alerts(watch) and not alerts(watch, "finding_pending")
    watch.wait(6, *WELL)
    assert not alerts(watch)


def test_a_finding_stays_as_last_seen_for_as_long_as_the_pool_cannot_be_seen():
    watch = Watch()
    watch.poll(*WELL, STUCK)
    watch.wait(100, **BLIND)
    restart(watch)
    watch.wait(100, **BLIND)
    [stuck] = [each for each in series(watch) if each["machine"]]
    assert stuck["text"].startswith("slot1@stuck has been Matched for {value}\n")
    assert stuck["text"].endswith("As last seen: it cannot be judged at present.")
    assert stuck["value"] == 999
    watch.wait(6, *WELL, startd("stuck"))
    assert not alerts(watch)


def test_what_only_waits_does_not_ripen_unseen():
    watch = Watch()
    watch.poll(*WELL, startd("skewed", skew=900))
    watch.wait(20, **BLIND)
    assert alerts(watch) == {("CollectorUnreachable", "")}


@pytest.mark.parametrize(("down", "stays"), [("showed", True), ("other", False)])
def test_only_the_schedd_that_showed_a_fault_keeps_it(down, stays):
    watch, ads = Watch(), {"schedds": ["showed", "other"]}
    ghost = Queue(Jobs.of([job(1, "slot1_1@ep", "1#7")]))
    watch.wait(2, partitioned("ep", ["1#1"]), schedd={"showed": ghost, "other": Queue()}, **ads)
    watch.wait(30, partitioned("ep", ["1#1"]), schedd={"showed": Queue(), "other": Queue(), down: DOWN}, **ads)
    assert (("GhostJobs", "ep") in alerts(watch)) == stays


def test_the_pools_finding_folds_its_machines_but_ends_no_alert_that_is_still_true():
    watch, first = Watch(), startd("first", age=700)
    watch.poll(*WELL, first)
    watch.poll(*WELL, first, *(startd(f"rack{number}", age=700) for number in range(4)))
    assert alerts(watch) == {("SlotsMissing", ""), ("MachineAdStale", "first")}
    assert [each["into"] for each in series(watch, "finding_folded")] == ["HTCondorSlotsMissing"] * 4
    assert [e["value"] for e in series(watch, "findings") if e["alert"] == "HTCondorMachineAdStale"] == [5]


def test_a_stale_machine_that_goes_missing_changes_alerts_in_one_poll():
    watch = Watch()
    watch.poll(*WELL, startd("ep", age=900))
    assert alerts(watch) == {("MachineAdStale", "ep")}
    watch.poll(*WELL)
    assert alerts(watch) == {("MachineMissing", "ep")}


def test_quick_polls_do_not_rule_out_a_duplicate_before_it_could_be_confirmed():
    watch, judged = Watch(poll=Poll(interval=Duration(3))), []
    for _ in range(12):
        watch.poll(*WELL, after=3)
        judged += [each["value"] for each in series(watch, "judging") if each["alert"] == "HTCondorDuplicateClaims"]
    assert (any(judged[:7]), judged[-1]) == (False, True)


def test_it_judges_at_once_after_a_restart_but_not_after_a_start_with_no_memory():
    def judging(watch):
        return {each["alert"]: each["value"] for each in series(watch, "judging")}

    watch = Watch()
    watch.poll(*WELL)
    assert not any(judging(watch).values())
    watch.wait(3, *WELL)
    assert (judging(watch)["HTCondorMachineMissing"], judging(watch)["HTCondorCollectorUnreachable"]) == (True, False)
    watch.wait(90, *WELL)
    restart(watch)
    watch.poll(*WELL)
    assert all(judging(watch).values())


def test_findings_from_before_a_long_stop_are_dropped():
    watch = Watch()
    watch.poll(*WELL, STUCK)
    restart(watch, after=3 * 3600)
    watch.poll(*WELL, startd("stuck"))
    assert not alerts(watch)


def test_the_memory_is_read_back_and_a_damaged_one_is_only_a_warning(tmp_path, caplog):
    watch, roster = Watch(), tmp_path / "roster-cm.sqlite"
    watch.poll(*WELL, STUCK)
    write_memory(roster, watch.memory)
    read = read_memory(roster, Memory(), watch.now)
    assert WordedWhenRead(read.tracked.findings) == WordedWhenRead(watch.memory.tracked.findings) != []
    stored = {declared.name: declared(watch.pool) for declared in signals.MEMORIES if declared.stored}
    assert read.pool.remembered == stored

    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:50])
    assert read_memory(roster, Memory(), watch.now) == Memory()
    assert "cannot be read" in caplog.text


def test_no_control_character_of_an_ad_reaches_a_label():
    watch = Watch()
    watch.poll(*WELL, with_slot(startd("a\x1b[2J\nb\u202e" + "x" * 900), state="Matched", since=-999))
    [labels] = series(watch)
    assert "\nb" not in labels["text"] and len(labels["text"]) <= 1000
    assert all(str(value).isprintable() for value in (labels | {"text": labels["text"].replace("\n", "")}).values())


def test_alerts_replace_only_alerts_that_exist():
    replaced = {name for alert in signals.ALERTS for name in (*alert.replaces, *alert.replaces_when_critical)}
    assert replaced - {ANY_WARNING} <= signals.ALERT_NAMED.keys()


def test_of_very_many_findings_about_slots_the_first_are_stored_and_so_is_every_other(monkeypatch):
    monkeypatch.setattr("htcondor_exporter.store.memory.MOST_SLOTS", 2)
    watch = Watch()
    stuck = [with_slot(startd(name), state="Matched", since=-999) for name in "abc"]
    watch.wait(6, *WELL, *stuck, startd("fast", skew=999))
    stored = restore(Memory(), encode(watch.memory), watch.now).tracked.findings
    assert [finding.machine for finding in watch.memory.tracked.findings] == ["a", "b", "c", "fast"]
    assert [finding.machine for finding in stored] == ["a", "b", "fast"]
