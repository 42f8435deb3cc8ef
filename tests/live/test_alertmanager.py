"""The example config in a real Alertmanager. Only its waits are shortened, and its mail goes to a webhook."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import requests
import yaml

from htcondor_exporter.render.exposition import expose
from htcondor_exporter.rules import ALERTS
from tests.live.services import Alertmanager, Prometheus, Webhook
from tests.live.waiting import eventually
from tests.rules.promtool import FOLDER, PACK
from tests.scenarios.incidents import THOUSANDS_SILENT
from tests.scenarios.replay import replay

EXAMPLE = FOLDER / "alertmanager.yml"
NODE = {"machine": "node1", "machine_group": "compute"}
COSTING_JOBS = {"BlackHole", "DuplicateClaims", "ActivationFailures", "MachineActivationFailures"}


def amtool(release, *arguments):
    return subprocess.run([release.program("amtool"), *arguments], capture_output=True, text=True, check=True).stdout


def start(release, speed_up=30, hours=None):
    """Mail becomes a Slack message, which is JSON with the same two templates, and the receiver as its id."""
    config, inbox = yaml.safe_load(EXAMPLE.read_text()), Webhook()
    for route in (config["route"], *config["route"]["routes"]):
        for key in route.keys() & {"group_wait", "group_interval"}:
            route[key] = f"{int(route[key][:-1]) * {'s': 1000, 'm': 60_000}[route[key][-1]] // speed_up}ms"
    for receiver in config["receivers"]:
        for mail in receiver.pop("email_configs", ()):
            message = {"title": mail["headers"]["Subject"], "text": mail["text"], "callback_id": receiver["name"]}
            receiver["slack_configs"] = [{"api_url": inbox.url, "send_resolved": mail["send_resolved"], **message}]
    config["templates"] = [str(FOLDER / name) for name in config["templates"]]
    config["time_intervals"][0]["time_intervals"] = [hours] if hours else config["time_intervals"][0]["time_intervals"]
    return Alertmanager(release, config=config).start(), inbox


def messages(inbox):
    return [
        SimpleNamespace(**each, to=each["callback_id"]) for sent in inbox.notifications for each in sent["attachments"]
    ]


def alert(name, severity="warning", **labels):
    return {
        "labels": {"alertname": f"HTCondor{name}", "severity": severity} | {k: v for k, v in labels.items() if v},
        "annotations": {"summary": f"{name}.", "description": f"About {name}.", "runbook_url": f"http://x/{name}"},
    }


def post(alertmanager, *alerts):
    requests.post(f"{alertmanager.url}/api/v2/alerts", json=alerts, timeout=60).raise_for_status()


def one_of_each(pool):
    """A ticket of each kind that is no cause itself, with the labels that the pack gives it."""
    subject = NODE | {"schedd": "ap1", "collector": "cm2"}
    for each in ALERTS:
        name, labels = each.name.removeprefix("HTCondor"), {key: subject.get(key, "x") for key in each.fault.subject}
        if name == "StartdHung":  # on node1 it would be a cause
            labels["machine"] = "node9"
        if name not in ("SlotsMissing", "CollectorUnreachable"):
            yield alert(name, pool=pool, **labels)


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
    every = {each["labels"]["alertname"].removeprefix("HTCondor") for each in one_of_each("")}
    of_the_machine = {each.name.removeprefix("HTCondor") for each in ALERTS if "machine" in each.fault.subject}
    exporter = {"ExporterDown", "DataStale"}
    needing_a_collector = every - exporter - COSTING_JOBS - {"ExporterDegraded", "InventoryFailing"}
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
        "its page": (alert("BlackHole", "critical", **NODE), of_the_machine - {"StartdHung"}),
        "another's page": (alert("BlackHole", "critical", machine="node2", machine_group="compute"), set()),
        "hung": (alert("StartdHung", **NODE), {"MachineAdStale", "MachineMissing", "SlotStuck"}),
        "escalation": (alert("ActivationFailures", "critical", schedd="ap1"), {"ActivationFailures"}),
    }
    alertmanager, _ = start(release, speed_up=1)
    for pool, (cause, _) in causes.items():
        post(alertmanager, cause | {"labels": cause["labels"] | ({"pool": pool} if pool else {})}, *one_of_each(pool))

    def silenced():
        found = {pool: set() for pool in causes}
        for each in alertmanager.get("/api/v2/alerts").json():
            if each["status"]["inhibitedBy"]:
                found[each["labels"].get("pool", "")].add(each["labels"]["alertname"].removeprefix("HTCondor"))
        return found

    eventually(lambda: silenced()["escalation"])
    assert silenced() == {pool: names for pool, (_, names) in causes.items()}


@pytest.mark.usefixtures("sandbox")
def test_one_machines_alerts_are_one_notification_and_so_is_their_end(release):
    alertmanager, inbox = start(release, speed_up=60)
    hung = [alert(name, pool="main", **NODE) for name in ("SlotStuckMatched", "StartdHung")]

    post(alertmanager, *hung, alert("StartdHung", pool="other", **NODE), alert("StartdHung", **NODE))
    eventually(lambda: len(messages(inbox)) >= 3)
    post(alertmanager, *(each | {"endsAt": "2001-01-01T00:00:00Z"} for each in hung))
    eventually(lambda: len(messages(inbox)) >= 4)

    sent = {each.title: each for each in messages(inbox)}
    assert len(messages(inbox)) == 4
    assert {each.to for each in sent.values()} == {"tickets"}
    assert sent.keys() > {"[WARNING] other: node1: StartdHung.", "[WARNING] node1: StartdHung."}
    text = sent["[WARNING] main: node1: SlotStuckMatched. (2 alerts)"].text
    assert "About SlotStuckMatched.\nRunbook: http://x/SlotStuckMatched\n\nHTCondorStartdHung (warning), since " in text
    assert sent["[RESOLVED] main: node1: SlotStuckMatched. (2 alerts)"].text.splitlines() == [
        "Resolved: HTCondorSlotStuckMatched for node1",
        "Resolved: HTCondorStartdHung for node1",
    ]


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(("years", "sent"), [("1999", 1), ("2000:2999", 2)])
def test_desktops_wait_for_working_hours(release, years, sent):
    alertmanager, inbox = start(release, hours={"years": [years]})

    post(alertmanager, alert("MachineMissing", machine="lab1", machine_group="desktops"))
    post(alertmanager, alert("MachineMissing", **NODE))
    eventually(lambda: len(messages(inbox)) >= sent)
    post(alertmanager, alert("BlackHole", "critical", machine="lab2", machine_group="desktops"))
    eventually(lambda: any(each.to == "pager" for each in messages(inbox)))

    assert [each.to for each in messages(inbox)] == ["tickets"] * sent + ["pager"]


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
def test_two_thousand_machines_falling_silent_make_one_page_and_no_ticket(release):
    """The signals' real output, from the first poll that finds anything and from the last, in a real Prometheus."""
    polls = [expose(poll.samples).text for poll in replay(THOUSANDS_SILENT) if poll.findings]
    alertmanager, inbox = start(release, speed_up=10)
    pages = [polls[0]]
    Prometheus(release, [serve(pages)], rules=[PACK], alertmanager=alertmanager, interval="15s").start()

    def held():
        return alertmanager.get("/api/v2/alerts", filter="alertname=HTCondorMachineAdStale").json()

    eventually(lambda: messages(inbox))
    pages.append(polls[-1])
    eventually(lambda: len(held()) == 2000, every=3)
    post(alertmanager, alert("GhostJobs", **NODE))  # its ticket is due after any of theirs
    eventually(lambda: len(messages(inbox)) >= 2)

    page, last = messages(inbox)
    assert (page.to, page.title) == ("pager", "[CRITICAL] HTCondor has lost a large share of its slots.")
    assert "The pool has lost 80% of its capacity, on 2000 machines. Slots: 5012 expected" in page.text
    assert last.title == "[WARNING] node1: GhostJobs."
    assert all(each["status"]["inhibitedBy"] for each in held())
