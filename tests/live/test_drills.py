"""Each incident on real daemons, through to the notification and its resolution. See docs/drills.md."""

import re

import pytest

from tests.live import faults
from tests.live.drill import Drill
from tests.live.install import NEW, OLD
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.waiting import eventually, eventually_passes, throughout

pytestmark = pytest.mark.usefixtures("sandbox")

SILENCE = {"ad_stale": 36, "missing_grace": 40}


@pytest.mark.lengthy
def test_missing_machines():
    pool = Pool(OLD).start(negotiator=False, CLASSAD_LIFETIME=40, **faults.UDP_UPDATES)
    *_, unheard, also_unheard, unplugged = (pool.add_startd(cpus=2, static=True) for _ in range(5))
    drill = Drill(pool, **SILENCE)
    cures = [faults.lose_all_updates(unheard), faults.lose_all_updates(also_unheard), faults.cut_off(unplugged)]

    page = drill.message("HTCondorSlotsMissing", "drill")
    assert page.receiver == "pager"
    assert re.search("lost 60% of its (slots|CPUs), on 3 machines", page.title)
    assert "- slots: 10 expected" in page.text
    assert re.search(r"(?s)\(updates_not_arriving\).*UPDATE_COLL|\(host_unreachable\).*\nCheck the", page.text)

    # The page may go out as the first of the three turns stale. The alert's text then grows to cover them all.
    eventually(lambda: len(drill.folded("HTCondorMachineMissing")) == 3)
    for words in (
        "- slots: 10 expected, 4 advertised, 4 fresh\n",
        "(updates_not_arriving)\n",
        "PERMISSION DENIED in CollectorLog",
        "UPDATE_COLLECTOR_WITH_TCP = true",
        "(host_unreachable)\n",
        "known to be alive, and not in the pool: 2 machines\n",
        f"{unheard.machine}, {also_unheard.machine}, {unplugged.machine}\n",
    ):
        eventually(lambda words=words: words in drill.firing("HTCondorSlotsMissing")[0]["annotations"]["description"])

    # Twelve polls outlast the lingering of an ended finding, so only the exporter's hold can keep the alert firing.
    thaw = faults.hang(pool.collector)
    drill.message("HTCondorCollectorUnreachable", pool.hosts)
    last_poll = drill.exporter.polls() + 12
    throughout(
        lambda: drill.firing("HTCondorSlotsMissing") and len(drill.folded("HTCondorMachineMissing")) == 3,
        until=lambda: drill.exporter.polls() >= last_poll,
        every=2,
    )
    assert not drill.exporter.metrics().select("htcondor_slots_lost")
    assert not drill.webhook.alerts("resolved")

    thaw()
    for cure in cures:
        cure()
    drill.finish("HTCondorSlotsMissing", "HTCondorCollectorUnreachable")
    assert drill.notified() == {
        ("HTCondorSlotsMissing", "critical", None),
        ("HTCondorCollectorUnreachable", "critical", None),
    }
    assert len(drill.alarms()) == 2


@pytest.mark.nightly
def test_a_machine_with_one_slot_of_two():
    pool = Pool(NEW).start(negotiator=False)
    whole, half = pool.add_startd(cpus=2, static=True), pool.add_startd(cpus=1, static=True)
    inventory = new_folder("inventory") / "machines.csv"
    inventory.write_text(f"machine,slots,cpus\n{whole.machine},2,2\n{half.machine},2,2\n")
    drill = Drill(pool, "--inventory", inventory, slots_short=10)

    ticket = drill.message("HTCondorMachineSlotsMissing", half.machine)
    assert ticket.receiver == "tickets"
    assert "shows 1 of 2 slots and 1 of 2 CPUs" in ticket.title
    assert "\nRestart the startd with condor_restart -peaceful" in ticket.text

    half.configure(NUM_CPUS=2, NUM_SLOTS_TYPE_1=2).restart()
    drill.finish("HTCondorMachineSlotsMissing")
    assert drill.notified() == {("HTCondorMachineSlotsMissing", "warning", half.machine)}


@pytest.mark.lengthy
def test_dropped_updates():
    pool = Pool(NEW).start(negotiator=False, **faults.UDP_UPDATES)
    _, unheard, lossy = pool.add_startd(), pool.add_startd(shared_port=True), pool.add_startd(UPDATE_INTERVAL=1)
    drill = Drill(pool, **SILENCE)
    faults.lose_all_updates(unheard)
    faults.lose_some_updates(lossy)

    ticket = drill.message("HTCondorUpdatesLost", lossy.machine)
    assert "Set UPDATE_COLLECTOR_WITH_TCP = true" in ticket.text
    _update_by_tcp(lossy)

    def is_told_the_cure(alert):
        ticket = drill.message(alert, unheard.machine)
        assert ticket.receiver == "tickets"
        assert re.search(rf"(?s)\(updates_not_arriving\).*UPDATE_COLLECTOR_WITH_TCP = true.*{alert}", ticket.text)

    is_told_the_cure("HTCondorMachineAdStale")
    pool.expire_ads(unheard)
    is_told_the_cure("HTCondorMachineMissing")
    _update_by_tcp(unheard)

    drill.finish("HTCondorUpdatesLost", "HTCondorMachineMissing")
    assert {machine for *_, machine in drill.notified()} == {unheard.machine, lossy.machine}
    tags = [message.title.split()[0] for message in drill.messages if unheard.machine in message.title]
    assert tags == ["[WARNING]", "[WARNING]", "[RESOLVED]"], "stale, missing and back"


def _update_by_tcp(startd):
    """The cure that the alert names. The network goes on dropping UDP."""
    startd.configure(UPDATE_COLLECTOR_WITH_TCP=True)
    startd.pool.run("condor_reconfig", "-addr", startd.master_address or startd.address, on=startd)


@pytest.mark.lengthy
def test_hung_startd():
    pool = Pool(OLD).start(**faults.MATCH_NOTICES)
    schedd, _, hung = pool.add_schedd(), pool.add_startd(), pool.add_startd(cpus=54, shared_port=True)
    drill = Drill(pool, matched=20, dwell_report=3, ad_stale=60)
    restart = faults.stick_in_matched(hung, schedd, frozen=True)

    ticket = drill.message("HTCondorSlotStuckMatched", hung.machine)
    assert ticket.receiver == "tickets"
    assert re.search(rf"slot1@{hung.machine} has been Matched for \d", ticket.text)
    assert "HTCondorStartdHung (warning)" in ticket.text
    assert re.search(r"(?s)\(startd_hung\).*\nRestart the startd if it stays hung: kill -9 it", ticket.text)

    # Its ad turns stale later. That is the same fault, and no news.
    eventually(lambda: drill.folded("HTCondorMachineAdStale"))
    drill.exporter.after_polls(5)
    assert len(drill.alarms()) == 1

    restart()
    drill.finish("HTCondorSlotStuckMatched", "HTCondorStartdHung")
    assert {machine for *_, machine in drill.notified()} == {hung.machine}


@pytest.mark.lengthy
def test_duplicate_claims():
    pool = Pool(NEW).start()
    schedds = [pool.add_schedd() for _ in range(3)]
    _, broken = pool.add_startd(), pool.add_startd()
    drill = Drill(pool)
    cure = faults.duplicate_claims(broken, schedds)

    def pages():
        return [message for message in drill.messages if message.receiver == "pager"]

    page = eventually(pages)[0]
    assert broken.machine in page.title
    assert "HTCondorDuplicateClaims (critical)" in page.text
    assert f"3 jobs of 3 schedds run on slot1_1@{broken.machine}" in page.title
    assert "Find out from StartLog why the startd or its starters die" in page.text

    @eventually_passes
    def each_job_has_its_role():
        jobs = eventually(lambda: drill.finding("HTCondorDuplicateClaims"))["evidence"]
        roles = {re.search(r" of ([^,:]+)", job)[1]: job.rpartition(": ")[2] for job in jobs}
        assert roles == {schedds[0].name: "a ghost", schedds[1].name: "a ghost", schedds[2].name: "holds the slot"}

    # The ghosts are in the page already, so no ticket follows it.
    eventually(lambda: drill.firing("HTCondorGhostJobs") or drill.folded("HTCondorGhostJobs"))
    drill.exporter.after_polls(7)
    assert [alarm["receiver"] for alarm in drill.alarms()][-1] == "pager"

    cure()
    drill.finish("HTCondorDuplicateClaims")
    assert len([alarm for alarm in drill.alarms() if alarm["receiver"] == "pager"]) == 1
    assert {machine for *_, machine in drill.notified()} == {broken.machine}


@pytest.mark.nightly
def test_black_hole():
    pool = Pool(OLD).start()
    schedd, _, hole = pool.add_schedd(), pool.add_startd(cpus=2), pool.add_startd()
    drill = Drill(pool)
    mend = faults.black_hole(hole)
    schedd.submit(14)

    page = drill.message("HTCondorBlackHole", hole.machine)
    assert page.receiver == "pager"
    assert re.search(r"swallowed \d+ jobs?", page.title)
    assert "- all of them never started there\n$ condor_off -peaceful -startd" in page.text

    mend()
    drill.set_thresholds(recent_window=20)
    drill.finish("HTCondorBlackHole")
    assert [alarm["commonLabels"].get("machine") for alarm in drill.alarms()] == [hole.machine]


@pytest.mark.parametrize(
    ("release", "method"),
    [
        pytest.param(NEW, "epoch_history", id="epoch-history"),
        pytest.param(OLD, "queue", id="no-epoch-history", marks=pytest.mark.nightly),
    ],
)
@pytest.mark.lengthy
def test_activation_failures(release, method):
    pool = Pool(release).start()
    schedd = pool.add_schedd(epoch_history=method == "epoch_history", gated=True)
    _, big = pool.add_startd(), pool.add_startd(cpus=14)
    # No activation counts as hanging, so the ticket waits for the timeouts and can give their reason.
    drill = Drill(pool, activation_stall=600)
    eventually(lambda: drill.exporter.value("htcondor_schedd_activation_method_info", method=method))
    faults.hold_activations(big, schedd, started=7, held=7)
    # The queue forgets a job's reason when it starts again, so none is matched again until the reasons have been read.
    match_again = faults.hang(pool.negotiator)
    faults.time_out_held_activations(big, schedd, held=7)
    drill.exporter.shows("htcondor_machine_recent_activation_failures", 7, reason="timed_out_or_refused")
    match_again()

    ticket = drill.message("HTCondorMachineActivationFailures", big.machine)
    assert ticket.receiver == "tickets"
    assert int(re.search(r"(\d+) activations failed", ticket.title)[1]) >= 5
    assert "the startd did not answer in time" in ticket.text
    assert "JOB_START_DELAY" in ticket.text
    page = drill.message("HTCondorActivationFailures", schedd.name)
    assert page.receiver == "pager"
    assert re.search(rf"% of the activations of {schedd.name} fail\n- \d+ of 2\d recent attempts", page.text)

    drill.set_thresholds(recent_window=20)
    drill.finish("HTCondorMachineActivationFailures", "HTCondorActivationFailures")
    assert {machine for *_, machine in drill.notified()} == {big.machine, None}
