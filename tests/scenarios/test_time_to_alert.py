"""The table of docs/alerts.md is measured here. `make generated` writes it."""

import os
import re
from pathlib import Path

from htcondor_exporter.findings.metrics import FINDING
from tests.scenarios.alerts import SCRAPE_AND_EVALUATION, served
from tests.scenarios.incidents import INCIDENTS
from tests.scenarios.replay import replay

PAGE = Path(__file__).parents[2] / "docs/alerts.md"
HEAD = "| Fault | First alert | Minutes |\n|---|---|---|\n"
FAULTS = {
    "missing machines": "13 of 43 machines fall silent",
    "machines shut down for good": "6 machines are shut down",
    "listed machines never join": "3 listed machines never join",
    "dropped updates": "A machine's updates are all dropped",
    "partial loss, busy": "A busy machine loses every second update",
    "partial loss, idle": "An idle one does",
    "one slot of two": "A machine returns with one slot of two",
    "hung startd": "A startd hangs in Matched",
    "hung while busy": "A startd hangs in another state",
    "duplicate claims": "A second job lands on a slot",
    "activation failures": "One burst of activations times out",
    "black hole, starts fail": "A machine swallows four jobs a minute",
}
BEGAN = {"duplicate claims": -4}  # its deadline counts from the third job


def row(scenario):
    alert = scenario.expected[0].alert
    first = next(poll for poll in replay(scenario) if any(labels["alert"] == alert for labels in served(poll, FINDING)))
    minutes = first.minute - BEGAN.get(scenario.name, 0) + SCRAPE_AND_EVALUATION
    assert minutes > 0, scenario.name
    return f"| {FAULTS[scenario.name]} | `{alert.removeprefix('HTCondor')}` | {minutes:.1f} |\n"


def test_the_manual_gives_the_measured_times():
    by_name = {scenario.name: scenario for scenario in INCIDENTS}
    table = HEAD + "".join(row(by_name[name]) for name in FAULTS)
    if os.environ.get("UPDATE_GOLDEN"):
        PAGE.write_text(re.sub(rf"{re.escape(HEAD)}(\|.*\n)*", lambda _: table, PAGE.read_text()))

    assert table in PAGE.read_text(), "run `make generated`"
