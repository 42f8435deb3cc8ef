import json
import subprocess

import pytest
import yaml

from grafana.builders import generate
from grafana.preview.answers import DASHBOARDS, load_dashboards
from grafana.preview.draw import TOOLS, lacking
from htcondor_exporter.commands.dashboards import PROVISIONING, provisioning
from htcondor_exporter.signals import ALERTS
from tests.live.install import in_ci


def test_the_json_is_what_the_builders_generate():
    committed, generated = {path.name: path.read_text() for path in DASHBOARDS.iterdir()}, generate()
    assert not [name for name in committed | generated if committed.get(name) != generated.get(name)], "make generated"


def test_the_provisioning_file_is_the_commands():
    committed = (TOOLS / "provisioning" / PROVISIONING).read_text()
    assert committed == provisioning()
    assert yaml.safe_load(committed)["providers"][0]["options"] == {"path": "/var/lib/grafana/dashboards/htcondor"}


def test_the_uids_are_stable_and_every_alert_links_to_one():
    uids = {name: dashboard["uid"] for name, dashboard in load_dashboards().items()}
    assert uids == {uid: uid for uid in ("htcondor-wall", "htcondor-health", "htcondor-machine", "htcondor-daemons")}
    assert {alert.dashboard for alert in ALERTS} <= uids.keys()


def test_the_lock_file_names_no_registry_and_has_the_pinned_versions():
    packages = json.loads((TOOLS / "package-lock.json").read_text())["packages"]
    assert not [name for name, package in packages.items() if "resolved" in package]
    assert packages[""]["devDependencies"] == json.loads((TOOLS / "package.json").read_text())["devDependencies"]


@pytest.mark.nightly
def test_the_json_is_valid_by_grafanas_own_types():
    if reason := lacking():
        (pytest.fail if in_ci() else pytest.skip)(reason)
    spoilt = load_dashboards()["htcondor-wall"] | {"uid": "spoilt", "graphTooltip": 7}
    spoilt["panels"][0] |= {"title": "spoilt", "options": spoilt["panels"][0]["options"] | {"colorMode": "loud"}}
    request = json.dumps([*load_dashboards().values(), spoilt])
    done = subprocess.run(["node", TOOLS / "validate.cjs"], input=request, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    places = {problem.split(" must ")[0] for problem in json.loads(done.stdout)}
    assert places == {"spoilt/graphTooltip", "spoilt: options/colorMode"}, done.stdout
