"""The example config in a real Alertmanager. Only its waits are shortened, and its mail goes to a webhook."""

import subprocess
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import requests

from htcondor_exporter import signals
from htcondor_exporter.render.exposition import expose
from tests.live.drill import EXAMPLE, Inbox
from tests.live.install import NEW
from tests.live.services import Alertmanager, Prometheus
from tests.live.waiting import eventually, eventually_passes
from tests.rules.promtool import PACK
from tests.scenarios.incidents import THOUSANDS_SILENT
from tests.scenarios.replay import replay
from tests.scenarios.test_patterns import A_RACK, A_RELEASE

SUBJECTS = {declared.name.removeprefix("HTCondor"): declared.subject for declared in signals.ALERTS}
SUBJECTS |= {
    "ExporterDown": ["instance"],
    "DataStale": ["instance"],
    "ExporterDegraded": ["instance"],
    "PoolsMerged": [],
}
NODE = {"machine": "node1", "machine_group": "compute"}
COSTING_JOBS = {"BlackHole", "DuplicateClaims", "ActivationFailures", "MachineActivationFailures"}


def amtool(release, *arguments):
    return subprocess.run([release.program("amtool"), *arguments], capture_output=True, text=True, check=True).stdout


def start(release, speed_up=30, hours=None):
    inbox = Inbox(group_wait=speed_up, group_interval=speed_up)
    if hours:
        inbox.config["time_intervals"][0]["time_intervals"] = [hours]
    return Alertmanager(release, config=inbox.config).start(), inbox


def alert(name, severity="warning", **labels):
    return {
        "labels": {"alertname": f"HTCondor{name}", "severity": severity}
        | {label: value for label, value in labels.items() if value},
        "annotations": {"headline": f"{name} here", "description": f"About {name}.", "runbook_url": f"http://x/{name}"},
    }


def post(alertmanager, *alerts):
    requests.post(f"{alertmanager.url}/api/v2/alerts", json=alerts, timeout=60).raise_for_status()


def one_of_each(pool):
    """A ticket of each kind that is no cause itself, with the labels that the pack gives it."""
    subject = NODE | {"schedd": "ap1", "collector": "cm2"}
    for name, keys in SUBJECTS.items():
        labels = {key: subject.get(key, "x") for key in keys}
        if name == "StartdHung":  # on node1 it would be a cause
            labels["machine"] = "node9"
        if name == "MachineAdStale":  # and here MachineMissing would be
            labels["machine"] = "node8"
        if name not in ("SlotsMissing", "CollectorUnreachable"):
            yield alert(name, pool=pool, **labels)


@pytest.mark.usefixtures("sandbox")
def test_amtool_accepts_it_and_routes_as_the_comments_say(release):
    def receiver(*labels):
        return amtool(release, "config", "routes", "test", f"--config.file={EXAMPLE}", *labels).strip()

    assert "SUCCESS" in amtool(release, "check-config", EXAMPLE)
    assert receiver("alertname=HTCondorSlotsMissing", "severity=critical") == "pager"
    assert receiver("alertname=HTCondorMachineMissing", "severity=warning", "machine=a") == "tickets"
    assert receiver("alertname=HTCondorSlotsMissing", "severity=critical", "machine_group=desktops") == "tickets"
    assert (
        receiver("alertname=HTCondorBlackHole", "severity=critical", "machine=a", "machine_group=desktops") == "pager"
    )
    assert receiver("alertname=HTCondorWatchdog", "severity=none") == "heartbeat"


@pytest.mark.usefixtures("sandbox")
def test_a_cause_silences_its_symptoms_in_its_own_pool(release):
    absent = {"MachineMissing", "MachineAdStale", "MachineSlotsMissing"}
    idle = absent | {"UpdatesLost", "StartdHung", "SlotStuck", "SlotStuckMatched", "GroupBelowMinimum"}
    every = {posted["labels"]["alertname"].removeprefix("HTCondor") for posted in one_of_each("")}
    of_the_machine = {name for name, keys in SUBJECTS.items() if "machine" in keys} - {"StartdHung", "MachineAdStale"}
    exporter = {"ExporterDown", "DataStale", "PoolsMerged"}
    needing_a_collector = every - exporter - COSTING_JOBS - {"ExporterDegraded", "InventoryFailing", "TokenExpiring"}
    causes = {  # by pool: the cause, and what it silences
        "no cause": (alert("Watchdog", "none"), set()),
        "no exporter": (alert("ExporterDown", "critical", instance="other"), every - exporter),
        "one exporter of two": (alert("ExporterDown", instance="other"), set()),
        "no collector": (alert("CollectorUnreachable", "critical", collector="cm1"), needing_a_collector),
        "one collector of two": (alert("CollectorUnreachable", collector="cm2"), {"CollectorsDisagree"}),
        "": (alert("SlotsMissing", "critical"), idle),
        "small loss": (alert("SlotsMissing"), absent),
        "loss in its group": (alert("SlotsMissing", "critical", machine_group="compute"), idle),
        "loss in another group": (alert("SlotsMissing", "critical", machine_group="gpu"), set()),
        "its page": (alert("BlackHole", "critical", **NODE), of_the_machine),
        "another's page": (alert("BlackHole", "critical", machine="node2", machine_group="compute"), set()),
        "hung": (alert("StartdHung", **NODE), {"MachineMissing", "SlotStuck"}),
        "hung and stale": (alert("StartdHung", machine="node8"), {"MachineAdStale"}),
        "missing": (alert("MachineMissing", machine="node8"), {"MachineAdStale"}),
        "escalation": (alert("ActivationFailures", "critical", schedd="ap1"), {"ActivationFailures"}),
    }
    alertmanager, _ = start(release, speed_up=1)
    for pool, (cause, _) in causes.items():
        post(alertmanager, cause | {"labels": cause["labels"] | ({"pool": pool} if pool else {})}, *one_of_each(pool))

    def silenced():
        found = {pool: set() for pool in causes}
        for received in alertmanager.get("/api/v2/alerts").json():
            if received["status"]["inhibitedBy"]:
                found[received["labels"].get("pool", "")].add(received["labels"]["alertname"].removeprefix("HTCondor"))
        return found

    @eventually_passes
    def just_the_symptoms_are_silenced():
        assert silenced() == {pool: names for pool, (_, names) in causes.items()}


@pytest.mark.usefixtures("sandbox")
def test_one_machines_alerts_are_one_notification_and_so_is_their_end(release):
    alertmanager, inbox = start(release, speed_up=60)
    hung = [alert(name, pool="main", **NODE) for name in ("SlotStuckMatched", "StartdHung")]

    post(alertmanager, *hung, alert("StartdHung", pool="other", **NODE), alert("StartdHung", **NODE))
    eventually(lambda: len(inbox.messages) >= 3)
    now = datetime.now(UTC)
    for posted, seconds in zip(hung, (3920, 700), strict=True):
        posted.update(startsAt=(now - timedelta(seconds=seconds)).isoformat(), endsAt=now.isoformat())
    post(alertmanager, *hung)
    eventually(lambda: len(inbox.messages) >= 4)

    sent = {message.title: message for message in inbox.messages}
    assert len(inbox.messages) == 4
    assert {message.receiver for message in sent.values()} == {"tickets"}
    assert sent.keys() > {"[WARNING] other: StartdHung here", "[WARNING] StartdHung here"}
    text = sent["[WARNING] main: SlotStuckMatched here (2 alerts)"].text
    assert text.startswith("About SlotStuckMatched.\nAlert: HTCondorSlotStuckMatched (warning), since ")
    assert "\nRunbook: http://x/SlotStuckMatched\n\nAbout StartdHung.\n" in text
    assert sent["[RESOLVED] main: SlotStuckMatched here (2 alerts)"].text.splitlines() == [
        "Resolved: HTCondorSlotStuckMatched for node1, after 1h 5m",
        "Resolved: HTCondorStartdHung for node1, after 11m",
    ]


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(("years", "sent"), [("1999", 1), ("2000:2999", 2)])
def test_desktops_wait_for_working_hours(release, years, sent):
    alertmanager, inbox = start(release, hours={"years": [years]})

    post(alertmanager, alert("MachineMissing", machine="lab1", machine_group="desktops"))
    post(alertmanager, alert("MachineMissing", **NODE))
    eventually(lambda: len(inbox.messages) >= sent)
    post(alertmanager, alert("BlackHole", "critical", machine="lab2", machine_group="desktops"))
    eventually(lambda: any(message.receiver == "pager" for message in inbox.messages))

    assert [message.receiver for message in inbox.messages] == ["tickets"] * sent + ["pager"]


def serve(pages):
    """Stands in for the exporter: serves the last of `pages`."""

    class Metrics(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(pages[-1])

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Metrics)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return SimpleNamespace(host=f"127.0.0.1:{server.server_port}")


@pytest.mark.usefixtures("sandbox")
@pytest.mark.nightly
def test_two_thousand_machines_falling_silent_make_one_page_and_no_ticket():
    """The signals' real output, from the first poll that finds anything and from the last, in a real Prometheus."""
    polls = [poll.samples for poll in replay(THOUSANDS_SILENT) if poll.findings]
    alertmanager, inbox = start(NEW, speed_up=10)
    pages = [expose(polls[0]).text]
    prometheus = Prometheus(NEW, [serve(pages)], rules=[PACK], alertmanager=alertmanager, interval="5s").start()

    eventually(lambda: inbox.messages)
    pages.append(expose(polls[-1]).text)
    eventually(lambda: prometheus.query('count(htcondor_finding_folded{alert="HTCondorMachineAdStale"}) == 2000'))
    post(alertmanager, alert("GhostJobs", **NODE))  # its ticket is due after any of theirs
    eventually(lambda: len(inbox.messages) >= 2)

    page, last = inbox.messages
    assert page.receiver == "pager"
    assert page.title.startswith("[CRITICAL] The pool has lost 80% of its slots")
    assert "2,000 machines" in page.title
    assert "slots: 5,012 expected" in page.text
    assert last.title == "[WARNING] GhostJobs here"
    assert [firing["labels"]["alertname"] for firing in prometheus.firing()] == ["HTCondorSlotsMissing"]


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    ("scenario", "trait"), [(A_RACK, "on the subnet 10.0.3.0/24"), (A_RELEASE, "with HTCondor 24.6.1")]
)
@pytest.mark.nightly
def test_forty_of_a_thousand_machines_that_share_a_trait_make_one_notification(scenario, trait):
    """From when the first is stale, through when some are missing, to when all are."""
    polls = [expose(poll.samples).text for poll in replay(scenario) if poll.findings]
    alertmanager, inbox = start(NEW, speed_up=10)
    pages = [polls[0]]
    prometheus = Prometheus(NEW, [serve(pages)], rules=[PACK], alertmanager=alertmanager, interval="2s").start()

    eventually(lambda: inbox.messages)
    pages.append(polls[-1])
    eventually(lambda: prometheus.query('count(htcondor_finding_folded{alert="HTCondorMachineMissing"}) == 40'))
    post(alertmanager, alert("GhostJobs", **NODE))  # its ticket is due after any of theirs
    eventually(lambda: len(inbox.messages) >= 2)

    ticket, last = inbox.messages
    assert ticket.title == f"[WARNING] 40 machines {trait} have fallen out of the pool"
    assert f"All 40 machines {trait}" in ticket.text
    assert last.title == "[WARNING] GhostJobs here"
