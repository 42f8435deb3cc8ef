"""The routes that the first page has a site merge are those of the example, which the drills try."""

import re
from pathlib import Path

import yaml

from tests.rules.promtool import FOLDER

PAGE = Path(__file__).parents[2] / "docs/getting-started.md"


def test_its_routes_and_receivers_are_the_examples():
    (block,) = (text for text in re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL) if "route:" in text)
    page = yaml.safe_load(re.sub(r"htcondor-(tickets|pager)", r"\1", block))
    example = yaml.safe_load((FOLDER / "alertmanager.yml").read_text())
    _watchdog, _desktops, *routes = example["route"]["routes"]

    assert page["route"]["routes"] == [example["route"] | {"matchers": ['alertname =~ "HTCondor.*"'], "routes": routes}]
    assert [receiver for receiver in page["receivers"] if receiver not in example["receivers"]] == []
