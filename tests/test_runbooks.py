"""The runbooks as text. Their commands are run in tests/live/test_runbook_commands.py."""

import re
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from htcondor_exporter.config.settings import Group
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.model.schedd import Reason
from htcondor_exporter.signals import Config, with_defaults
from htcondor_exporter.sources.kinds import KINDS
from htcondor_exporter.web.runbooks import FOLDER, runbook_page

TEXTS = {file.name: file.read_text() for file in sorted(FOLDER.glob("*.md"))}
ALIKE = [f"HTCondor{name}.md" for name in ("MachineBroken", "MachineUnusable", "MachineUnused", "MachinesRefusingWork")]
each_runbook = pytest.mark.parametrize("name", TEXTS)


@each_runbook
def test_it_has_the_common_shape(name):
    assert re.findall(r"^##? (.*)", TEXTS[name], re.MULTILINE) == [
        name.removesuffix(".md"),
        *("Cost", "Confirm", "Cure", "When it is harmless"),
    ]


@each_runbook
def test_its_links_lead_somewhere(name):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", TEXTS[name]):
        assert (file or name) in TEXTS
        assert not anchor or f'id="{anchor}"' in runbook_page(file or name).plain.decode()


@each_runbook
def test_the_settings_that_it_names_exist(name):
    for section, key in re.findall(r"`([a-z_]+)\.([a-z_]+)`", TEXTS[name]):
        settings = Group("any") if section == "groups" else getattr(Config(), section)
        assert key in msgspec.structs.asdict(settings), f"{section}.{key}"


@each_runbook
def test_the_defaults_that_it_gives_are_true(name):
    for default, key in re.findall(r"(\d\S*)\s\(`thresholds\.(\w+)`\)", TEXTS[name]):
        assert f"{default} (`{key}`)" == with_defaults(f"`{key}`")


@each_runbook
def test_it_says_what_its_alert_rests_on(name):
    assert "**What it rests on:**" in TEXTS[name].partition("## Cost")[0]


@pytest.mark.parametrize("name", ALIKE)
def test_it_begins_by_telling_itself_from_the_alerts_like_it(name):
    beginning = TEXTS[name].partition("**What it rests on:**")[0]
    assert all(f"]({other})" in beginning for other in ALIKE if other != name)


def test_each_source_that_degrades_the_exporter_has_its_cost_and_its_cure():
    cost, _, cure = TEXTS["HTCondorExporterDegraded.md"].partition("## Cure")
    for kind in (kind for kind, declared in KINDS.items() if declared.loss):
        assert f"`{kind}`" in cost and f"`{kind}`" in cure, kind


def test_each_cause_and_reason_has_its_cure():
    assert all(f"### {cause}\n" in TEXTS["HTCondorMachineMissing.md"] for cause in get_args(Cause))
    of_activations = set(get_args(Reason)) - {"no_scratch_dir", "not_prepared"}
    assert all(f"| `{reason}` |" in TEXTS["HTCondorMachineActivationFailures.md"] for reason in of_activations)


def test_the_docs_lead_to_the_same_files():
    docs = Path(__file__).parents[1] / "docs/runbooks"
    assert {file.name: file.read_text() for file in docs.glob("*.md")} == TEXTS
