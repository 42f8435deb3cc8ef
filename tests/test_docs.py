"""The manual says what the code does."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from htcondor_exporter import signals, strict_yaml
from htcondor_exporter.commands import serve
from htcondor_exporter.config.settings import Config, Group
from tools.alert_reference import NOTES_PAGE, with_current_table
from tools.metric_reference import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
CONFIGURATION = (ROOT / "docs/configuration.md").read_text()


def test_the_metric_reference_is_current():
    assert (ROOT / "docs/metrics.md").read_text() == reference(), "run `make generated`"


def test_every_key_and_flag_is_documented():
    keys = list(Group.__struct_fields__)
    for field in msgspec.structs.fields(Config):
        section = (
            getattr(field.type, "__struct_fields__", None) if field.name not in ("thresholds", "overview") else None
        )
        keys += [f"{field.name}.{key}" for key in section] if section else [field.name]
    parser = argparse.ArgumentParser(add_help=False)
    serve.add_arguments(parser)
    flags = re.findall(r"--[\w.-]+", re.sub(r"collector\.[\w-]+", "collector.NAME", parser.format_usage()))
    assert [name for name in keys + flags if f"`{name}`" not in CONFIGURATION] == []


def test_the_example_loads(tmp_path):
    (tmp_path / "c.yml").write_text(re.search(r"```yaml\n(.*?)```", CONFIGURATION, re.DOTALL)[1])
    assert strict_yaml.load(tmp_path / "c.yml", signals.Config).group("desktops").optional


@pytest.mark.parametrize("page", ["README.md", "docs/waiting-jobs.md"])
def test_the_demo_prints_what_is_shown(page):
    command, *shown = re.search(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1].splitlines()
    words = [sys.executable, "-m", "htcondor_exporter", *command.split()[2:]]
    printed = subprocess.run(words, capture_output=True, text=True, check=False).stdout.splitlines()

    assert [line for line in shown if line not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor


def test_the_table_of_notes_is_current():
    page = NOTES_PAGE.read_text()
    assert page == with_current_table(page), "run `make generated`"
    assert all(f"`{topic.name}`" in page for topic in signals.TOPICS)
