"""The order of looks and probes, with a scripted poller and clock. tests/live/test_check.py has the real ones."""

import pytest
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.commands.check import live
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.model.schedd import Job, Jobs, Queue
from htcondor_exporter.render.report import report_on
from htcondor_exporter.runtime.plan import probe_question
from htcondor_exporter.sources.kinds import COLLECTOR, PROBES, SCHEDD
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.roster import RosterStore
from tests.check.pools import CONFIG, NOW, collector, known, startd

WORDS = ("--pool", "cm.test", "--state.dir", "state")
SHARING = Answer(
    SourceId(SCHEDD, "ap.test"), NOW, Queue(Jobs.of([Job(n, 0, "slot1_1@ep.test", "", "", 0) for n in (1, 2)]))
)


class ScriptedPoller:
    def __init__(self):
        self.now, self.looks, self.probe_seconds, self.probing = NOW, 0, 20, ()
        self.answers = [collector([startd("ep.test")])]

    def sleep(self, seconds):
        self.now += seconds

    def poll(self, memory, config):
        self.looks += 1
        yield [replace(answer, at=self.now) for answer in self.answers], True

    def probe(self, targets, config, seconds):
        self.probing = probe_question(targets, config, self.now, seconds).targets

    def analyse(self, memory, config):
        pass

    def finish(self):
        results, self.probing = {target.machine: ProbeResult.ANSWERS for target in self.probing}, ()
        self.sleep(self.probe_seconds if results else 0)
        return [Answer(SourceId(PROBES, ""), self.now, results)] if results else []

    def close(self):
        pass


@pytest.fixture
def poller(monkeypatch):
    scripted = ScriptedPoller()
    monkeypatch.setattr(live, "Poller", lambda: scripted)
    monkeypatch.setattr(live, "time", scripted)
    monkeypatch.setattr(clock, "now", lambda: scripted.now)
    monkeypatch.setattr(clock, "step", lambda: 0)
    return scripted


@pytest.fixture
def store(tmp_path):
    (tmp_path / "state").mkdir()
    return RosterStore(roster_path(replace(CONFIG, state_dir=tmp_path / "state")))


def test_a_healthy_pool_costs_a_second_and_leaves_no_trace(check, poller, tmp_path):
    assert (check(*WORDS).code, poller.looks, poller.now - NOW) == (0, 2, 1)
    assert not list(tmp_path.iterdir())


def test_nothing_is_asked_again_when_nothing_answers(check, poller):
    poller.answers = [Answer(SourceId(COLLECTOR, "cm.test"), NOW, error="timed out")]
    assert (check(*WORDS).code, poller.looks) == (3, 1)


def test_probes_that_outlast_the_interval_do_not_undo_the_first_look(check, poller, store):
    store.write(known(["gone.test"]), (), NOW)
    (ads,) = poller.answers
    located = replace(ads.body, schedds=(ScheddLocation("ap.test", "<192.0.2.1:9618>", "", NOW),))
    poller.answers = [replace(ads, body=located), SHARING]
    findings = check(*WORDS, "--poll.interval", "2s", "--format", "json").json["findings"]
    assert [(f["alert"], f.get("cause"), f.get("unconfirmed")) for f in findings] == [
        ("HTCondorMachineMissing", "updates_not_arriving", None),
        ("HTCondorDuplicateClaims", None, None),
    ]


@pytest.mark.parametrize(("seconds", "flags", "left"), [(40, [], 600), (1, [], 0), (40, ["--probe.time", "5m"], 0)])
def test_probing_is_bounded_and_owns_up(check, poller, store, seconds, flags, left):
    store.write(known([f"lab{number}.test" for number in range(1000)]), (), NOW)
    poller.probe_seconds = seconds
    out = check(*WORDS, *flags).out
    assert f"1,000 machines, {1000 - left:,} of them alive" in out
    assert (f"on {left} of 1,000 sick machines: raise --probe.time" in out) == bool(left)


def test_the_roster_is_only_read_and_requests_to_forget_hold(check, poller, store):
    store.write(known(["gone.test", "sold.test"]), (), NOW)
    store.request_forgetting(["sold.test"])
    before = store.path.read_bytes()
    assert check(*WORDS, "--format", "json").alerts == [("MachineMissing", "gone.test")]
    assert (store.path.read_bytes(), list(store.path.parent.iterdir())) == (before, [store.path])


def test_a_roster_under_another_spelling_of_the_pool_is_not_passed_over(check, poller, store):
    store.write(Roster(collectors={"cm.test": NOW}), (), NOW)
    done = check("--pool", "cm", "--state.dir", "state")
    assert done.code == 3
    assert "there is one for --pool cm.test" in done.out


def test_a_state_folder_without_a_roster_is_named(check, poller):
    assert "there is no roster in typo" in check("--pool", "cm.test", "--state.dir", "typo").out


def test_a_denial_is_not_called_silence(check, poller):
    poller.answers = [Answer(SourceId(COLLECTOR, "cm.test"), NOW, error="the token has expired", denied=True)]
    done = check(*WORDS)
    assert done.out.startswith("HTCONDOR UNKNOWN") and "denies us READ access" in done.out.splitlines()[0]
    assert "--token.file" in done.out and "CollectorLog" not in done.out


def test_a_damaged_roster_is_something_it_could_not_see(check, poller, store):
    store.path.write_text("not a database, though long enough to be taken for one")
    done = check(*WORDS)
    assert (done.code, done.err) == (3, "")
    assert "missing machines cannot be seen without the roster" in done.out


def test_the_exporters_inventory_applies_unless_another_is_given(check, poller, store):
    hosts = (Host("ep.test"), Host("mended.test", status="maintenance"), Host("new.test"))
    store.write(replace(known(["mended.test"]), inventories={"hosts.csv": hosts}), (), NOW)
    assert check(*WORDS, "--format", "json").alerts == [("MachineMissing", "new.test")]
    assert "the roster's copy of hosts.csv" in check(*WORDS).out


@pytest.fixture
def findings_on(poller, store):
    """As `why MACHINE` gets them."""
    store.write(known(["gone.test"]), (), NOW)

    def findings_on(name):
        look = live.look_at_pool(replace(CONFIG, state_dir=store.path.parent), 45, lambda text: None, name)
        findings = report_on(look.pool, look.config, look.gaps).findings
        return [(finding.cause, finding.unconfirmed) for finding in findings if finding.machine == f"{name}.test"]

    return findings_on


def test_asked_about_one_machine_a_sound_machine_takes_one_look_and_no_probe(findings_on, poller):
    assert (findings_on("ep"), poller.looks, poller.now) == ([], 1, NOW)


def test_asked_about_one_machine_a_missing_machine_is_probed(findings_on):
    assert findings_on("gone") == [("updates_not_arriving", False)]


def test_asked_about_one_machine_a_mismatch_is_confirmed_by_a_second_look(findings_on, poller):
    (ads,) = poller.answers
    located = replace(ads.body, schedds=(ScheddLocation("ap.test", "<192.0.2.1:9618>", "", NOW),))
    poller.answers = [replace(ads, body=located), SHARING]
    assert (findings_on("ep"), poller.looks) == ([(None, False)], 2)
