import os
import pty
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from htcondor_exporter.commands import check as command
from tests.check.ads import WELL, long_form, slot

STALE = [*WELL, slot("ep3", age=800)]


def test_the_demo_names_each_incident_and_its_cure(check):
    done = check("--demo", "--names")
    assert done.code == 2
    assert done.out.startswith("HTCONDOR CRITICAL (simulated): ")
    for subject, cure in {
        "lab[060-077].demo.invalid": "power",
        "lab[020-043].demo.invalid": "UPDATE_COLLECTOR_WITH_TCP = true",
        "slot1@node042.demo.invalid has been Matched": "Restart the startd",
        "run on slot1_1@node023.demo.invalid": "condor_vacate_job",
        "hang on big02.demo.invalid": "JOB_START_DELAY",
    }.items():
        assert any(subject in block and cure in block for block in done.out.split("\n\n")), subject


def test_every_format_has_the_same_exit_code(check):
    text, as_json, metrics = (check("--format", form, "--from", STALE) for form in ("text", "json", "prometheus"))
    assert (text.code, as_json.code, metrics.code) == (1, 1, 1)
    assert as_json.json["sources"] == [{"kind": "collector", "name": "dump", "up": True, "error": None}]
    assert {"alert", "severity", "summary", "evidence", "next_steps", "cause"} < as_json.json["findings"][0].keys()
    (status,) = (each for each in text_string_to_metric_families(metrics.out) if each.name == "htcondor_machine_status")
    assert [(sample.labels["machine"], sample.labels["status"]) for sample in status.samples] == [("ep3.test", "stale")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--bogus"], "unrecognized"),
        (["--at", "1800000000"], "needs --from"),
        (["--from", "x", "--at", "01/02/2027 08:00"], "could be 2027-02-01 or 2027-01-02"),
        (["--from", "x", "--at", "yesterday"], "is not a time"),
        (["--from", "x", "--at", "1800000000000"], "is not a time"),
        (["--from", "x", "--demo"], "not two of them"),
        (["--from", "x"], "x: cannot be read"),
        (["--from", WELL, "--inventory", "x"], "x: cannot be read"),
    ],
)
def test_mistakes_exit_3_with_one_line(check, words, message):
    done = check(*words)
    assert (done.code, done.out, done.err.count("\n")) == (3, "", 1)
    assert message in done.err


def test_so_does_a_crash(check, monkeypatch):
    monkeypatch.setattr(command, "report_on", lambda *_, **__: {}["two\nlines"])
    done = check("--from", WELL)
    assert (done.code, done.err.count("\n")) == (3, 1)
    assert "crashed: KeyError" in done.err


def test_foreign_text_steers_neither_nagios_nor_a_terminal(check, tmp_path):
    (tmp_path / "odd").write_text(long_form([*WELL, slot("a|b\x9b2J\N{RIGHT-TO-LEFT OVERRIDE}", age=800)]))
    done = check("--from", "odd")
    assert r"a\x7cb\x9b2j\u202e.test has sent no update" in done.out.splitlines()[0]
    assert done.out.isascii() and "|" not in done.out


@pytest.mark.parametrize("plain", [{}, {"NO_COLOR": "1"}, {"TERM": "dumb"}], ids=str)
def test_on_a_terminal(tmp_path, plain):
    (tmp_path / "status").write_text(long_form(STALE))
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "60"} | plain
    words = [sys.executable, "-m", "htcondor_exporter", "check", "--from", "status"]
    assert subprocess.run(words, stdout=theirs, stderr=theirs, cwd=tmp_path, env=environment).returncode == 1
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
        while True:
            shown += screen.read(4096)
    assert (b"Reading status..." in shown) == ("TERM" not in plain)
    assert (b"\x1b[1;33mWARNING" in shown) == (not plain)
    if plain:
        assert max(len(line) for line in shown.split(b"\r\n")[1:] if b"$ " not in line) <= 60
