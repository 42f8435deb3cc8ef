"""For every machine with a finding in the demo, `check`, `why`, `report` and its page say the same."""

import contextlib
import html
import io
import json
import time
from collections import defaultdict

import pytest

from htcondor_exporter import cli, clock, signals
from htcondor_exporter.commands import check
from htcondor_exporter.commands.why import machine as why
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.demo_poller import DemoPoller
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.web.machine import machine_page

NOW = 1_800_000_000.0
BLACK_HOLE, REFUSES_CLAIMS = "node058.demo.invalid", "node069.demo.invalid"


def once(function):
    """The demo takes seconds to play, and is the same for every machine."""
    results = []

    def first_result(*arguments):
        if not results:
            results.append(function(*arguments))
        return results[0]

    return first_result


@pytest.fixture(scope="module", autouse=True)
def one_demo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "now", lambda: NOW)
        patch.setattr(clock, "step", lambda: 0)
        patch.setattr(time, "time", lambda: NOW + 1)  # a report ends just after the last poll
        patch.setattr(check, "set_up_logging", lambda settings: None)
        patch.setattr(why, "read_judgement", once(why.read_judgement))
        patch.setattr(why, "read_ads", once(why.read_ads))
        yield


def run(*words):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())) as out:
        cli.main([*words, "--demo"])
    return out.buffer.getvalue().decode()


@pytest.fixture(scope="module")
def findings():
    by_machine = defaultdict(list)
    for finding in json.loads(run("check", "--format=json"))["findings"]:
        if finding.get("machine"):
            by_machine[finding["machine"]].append(finding)
    assert {BLACK_HOLE, REFUSES_CLAIMS} < by_machine.keys()
    return dict(by_machine)


def useless_as(findings):
    return next(filter(None, (signals.ALERT_NAMED[finding["alert"]].useless_as for finding in findings)), None)


def is_silent(findings):
    """A stuck slot has a cause too, but its machine may well be heard from."""
    return any(finding.get("cause") for finding in findings if finding["alert"] != "HTCondorSlotStuck")


def test_why_gives_the_same_findings_and_does_not_contradict_them(findings):
    for machine, found in findings.items():
        answer = json.loads(run("why", machine.partition(".")[0], "--format=json"))
        assert (answer["machine"], answer["findings"]) == (machine, found)
        assert "may just be waiting" not in answer["why"] and "Check the name" not in answer["advice"], machine
        if useless_as(found) or is_silent(found):
            assert answer["reason"] in ("faulty", "away", "not_in_pool"), machine


def test_why_prints_the_findings_first(findings):
    first, second, *_ = lines = run("why", BLACK_HOLE).splitlines()
    assert (first, second) == (f"CRITICAL {BLACK_HOLE}", f"  HTCondorBlackHole: {findings[BLACK_HOLE][0]['summary']}")
    assert f"{BLACK_HOLE} (simulated): faulty" in lines


def test_the_report_has_the_same_findings_and_their_cost(findings):
    report = json.loads(run("report", "--format=json", "*"))
    lasting = {(event["machine"], event["alert"]) for event in report["events"] if event["alert"] and not event["end"]}
    assert lasting == {(machine, finding["alert"]) for machine, found in findings.items() for finding in found}
    outages = {outage["machine"]: outage for outage in report["outages"] if not outage["end"]}
    for machine, found in findings.items():
        if useless_as(found) or is_silent(found):
            assert outages[machine]["lost_cpu_hours"] > 0, machine
    assert (outages[BLACK_HOLE]["cause"], outages[REFUSES_CLAIMS]["cause"]) == ("black_hole", "claims_refused")
    assert outages[BLACK_HOLE]["lost_cpu_hours"] == pytest.approx(64 * outages[BLACK_HOLE]["seconds"] / 3600)


def test_the_machines_page_has_the_same_findings(findings):
    demo = DemoPoller(signals.Config())
    snapshot = render(demo.play_until_now(), demo.config, OwnHealth(polls=1))
    for machine, found in findings.items():
        page = html.unescape(machine_page(snapshot, machine).decode())
        assert page.count('<div class="head">') - page.count(">note<") == len(found), machine
        assert all(finding["summary"] in page for finding in found), machine
