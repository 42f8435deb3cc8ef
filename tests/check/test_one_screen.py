"""`check` fits a screen whatever the pool's state, and says what it has left out."""

import random
import re

import pytest
from msgspec.structs import replace

from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.findings.wording import WordedWhenRead
from htcondor_exporter.model.findings import Finding, WordedNote
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.render.one_screen import HEIGHT, on_one_screen
from htcondor_exporter.render.report import report_on
from htcondor_exporter.render.terminal import Screen
from htcondor_exporter.signals import ALERT_NAMED
from tests.check.pools import CONFIG, collector, seen, startd

WELL = report_on(seen(collector([startd("ep.test")])), CONFIG)


@pytest.fixture(autouse=True)
def no_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")


def finding(alert, severity, machine, cure="Mend it.", summary=""):
    words = Wording(summary or f"{machine or 'The pool'} is sick", (f"$ look at {machine}", cure), ("it seems",))
    return Finding(alert=alert, severity=severity, machine=machine, facts=words)


def report_with(findings, **others):
    return replace(WELL, findings=WordedWhenRead(findings), **others)


def rows(text, width):
    return sum(max(1, -(-len(line) // width)) for line in text.splitlines())


def test_the_demo_has_its_criticals_with_their_cure_and_a_line_for_every_other_kind(check):
    text, whole, report = check("--demo").out, check("--demo", "--all").out, check("--demo", "--format=json").json
    lines = text.splitlines()
    assert len(lines) <= HEIGHT
    assert lines[0] == whole.splitlines()[0]
    for each in report["findings"]:
        assert sum(line.startswith(f"{each['severity'].upper()} {each['alert']}: ") for line in lines) == 1
        if each["severity"] == "critical":
            assert f"    > {each['next_steps'][-1]}" in lines
    assert f"\n{len(report['notes'])} note" in text
    assert f"\nCaveat: {report['gaps'][0]['text']}\n" in text
    assert "--names" in lines[-1] and "--all" in lines[-1]


def test_on_a_narrow_terminal_the_warnings_make_room_for_every_cure(check, monkeypatch):
    monkeypatch.setattr(Screen, "of_stdout", lambda **_: Screen(width=80, terminal=True))
    text = check("--demo").out
    assert rows(text, 80) <= HEIGHT
    assert text.count("\n    > ") == text.count("\nCRITICAL ") == int(re.search(r"(\d+) critical", text)[1])


def test_a_report_that_fits_keeps_its_evidence():
    report = report_with([finding("HTCondorClockSkew", "warning", "ep.test")])
    text = on_one_screen(Screen(), report)
    assert "    - it seems\n    $ look at ep.test\n    > Mend it.\n" in text
    assert "summary" not in text


def test_hundreds_of_criticals_with_cures_of_their_own_are_counted():
    findings = [finding("HTCondorBlackHole", "critical", f"ep{n:03}.test", f"Mend disk {n}.") for n in range(500)]
    text = on_one_screen(Screen(), report_with(findings))
    assert "CRITICAL HTCondorBlackHole: 500 machines: ep[000-499].test\n" in text
    assert "  For example, ep000.test is sick\n    $ look at ep000.test\n    > Mend disk 0.\n" in text
    assert "The cure is different for 498 of them." in text


def test_a_long_warning_is_marked_as_cut_and_keeps_its_machine():
    findings = [
        finding("HTCondorClockSkew", "warning", "ep.test", summary="ep.test is" + " very" * 50),
        finding("HTCondorSlotStuck", "warning", "ep.test", summary="very " * 50 + "ep.test"),
    ]
    text = on_one_screen(Screen(width=50), report_with(findings, gaps=[Gap("unseen")] * 50))
    assert "WARNING HTCondorClockSkew: ep.test is very...\nWARNING HTCondorSlotStuck: ep.test\n" in text
    assert "And 47 more caveats." in text


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize("seed", range(20))
def test_any_pool_fits_and_every_kind_of_finding_is_named_or_counted(seed, width):
    chance = random.Random(seed)
    alerts = chance.sample(sorted(ALERT_NAMED), len(ALERT_NAMED) * (seed + 1) // 20)
    findings = [
        finding(alert, severity, machine, "Mend it. " * chance.randint(1, 30))
        for alert in alerts
        for severity in [chance.choice(["critical", "warning"])]
        for machine in [f"{chance.getrandbits(24):x}.test" for _ in range(chance.choice([0, 1, 3, 40]))] or [None]
    ]
    notes = [WordedNote(topic=f"topic_{n}", summary="odd", evidence=(), next_steps=()) for n in range(3 * seed)]
    report = report_with(findings, notes=notes, gaps=[Gap("unseen " * 5 * seed)] * seed)
    text = on_one_screen(Screen(width=width, terminal=True), report)
    assert rows(text, width) <= HEIGHT, text
    unnamed = [each for each in findings if each.alert not in re.findall(r"HTCondor\w+", text)]
    if unnamed:
        assert {each.severity for each in unnamed} == {"warning"}
        assert f"And {len(unnamed)} more warning" in text
    assert ("> Mend it." in text) or all(each.severity == "warning" for each in findings)
