import re
import shutil
import sys
from pathlib import Path

import yaml

DEPLOY = Path(__file__).parents[3] / "deploy"


def test_the_systemd_unit(run, tmp_path):
    unit = tmp_path / "htcondor-exporter.service"
    unit.write_text(
        (DEPLOY / unit.name).read_text().replace("/opt/htcondor-exporter/bin", str(Path(sys.executable).parent))
    )
    run(
        "sh", "-c", 'test -z "$(systemd-analyze verify "$0" 2>&1 | tee /dev/stderr)"', unit
    )  # it only warns of bad keys
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


def test_the_scrape_config_loads_the_rules(run, release, tmp_path):
    shutil.copy(DEPLOY / "prometheus.yml", tmp_path)
    shutil.copytree(DEPLOY.parent / "rules", tmp_path / "rules")
    assert "1 rule files found" in run(str(release.program("promtool")), "check", "config", tmp_path / "prometheus.yml")


def test_the_compose_file_is_valid_and_wired(run):
    services = yaml.safe_load(run("docker-compose", "--file", DEPLOY / "compose.yml", "config"))["services"]
    assert "--demo" in services["exporter"]["command"]
    mounts = [volume.split(":") for service in services.values() for volume in service["volumes"]]
    files = [Path(source) for source, *_ in mounts if source.startswith("/")]
    assert all(path.exists() for path in files)
    wiring = "".join(path.read_text() for path in files if path.suffix == ".yml" and path.parent == DEPLOY)
    assert set(re.findall(r"([a-z]+):[0-9]{4,5}\b", wiring)) == {*services, "localhost"} - {"grafana"}
    (target,) = yaml.safe_load((DEPLOY / "prometheus.yml").read_text())["scrape_configs"][0]["static_configs"]
    published = services["exporter"]["ports"][0].split(":")[1]
    assert target["labels"]["instance"] == f"localhost:{published}"  # where the links in alerts lead
