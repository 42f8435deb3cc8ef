"""The manual says what the code does."""

import argparse
import operator
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from htcondor_exporter import __version__, signals, strict_yaml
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


@pytest.mark.parametrize(
    ("page", "position"), [("configuration", 0), ("expected-machines", 0), ("inventories", 0), ("inventories", 1)]
)
def test_the_example_of_a_config_loads(tmp_path, page, position):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    (tmp_path / "config.yml").write_text(examples[position])
    assert strict_yaml.load(tmp_path / "config.yml", signals.Config) != signals.Config()


def demo_excerpts():
    for page in PAGES:
        for command, shown in re.findall(r"```console\n\$ \S+ (.*--demo.*)\n([\s\S]*?)```", page.read_text()):
            yield pytest.param(command.split(), shown, id=f"{page.name}: {command}")


def figures_and_words(line):
    parts = re.split(r"(\d[\d,]*(?:\.\d+)?)", " ".join(line.split()))
    return [float(figure.replace(",", "")) for figure in parts[1::2]], parts[::2]


def is_about_the_same(shown, printed):
    figures, words = figures_and_words(shown)
    return figures_and_words(printed) == (pytest.approx(figures, rel=0.01), words)


@pytest.mark.parametrize(("arguments", "shown"), list(demo_excerpts()))
def test_the_demo_prints_what_is_shown(arguments, shown):
    result = subprocess.run([sys.executable, "-m", "htcondor_exporter", *arguments], capture_output=True, text=True)
    printed = iter(result.stdout.splitlines())  # so that the lines must come in order
    # A report's hours move a little with the minute in which it is run.
    is_same = is_about_the_same if arguments[0] == "report" else operator.eq

    for line in filter(None, shown.splitlines()):
        assert any(is_same(line, other) for other in printed), f"{line}\nis not in\n{result.stdout}{result.stderr}"


def test_the_readme_answers_its_three_questions_with_the_demo():
    commands = [excerpt.values[0][0] for excerpt in demo_excerpts() if excerpt.id.startswith("README")]
    assert commands == ["check", "why", "report"]


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in table] == []


def test_the_changelog_has_this_version():
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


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
