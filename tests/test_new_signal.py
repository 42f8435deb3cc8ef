"""The example of docs/contributing.md is dropped into a copy of the package, and must show up everywhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ALERT = "HTCondorMachineCrowded"


def test_one_file_gives_a_metric_a_config_key_a_rule_a_tile_and_rows_in_the_docs(tmp_path):
    for folder in ("exporter", "tools", "grafana/builders"):
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/contributing.md").read_text(), re.DOTALL)[1]
    (tmp_path / "exporter/htcondor_exporter/signals/machines/crowded.py").write_text(example)
    (tmp_path / "config.yml").write_text("thresholds: {crowded: 4}")

    def python(*words):
        environment = os.environ | {"PYTHONPATH": f"{tmp_path / 'exporter'}:{tmp_path}"}
        done = subprocess.run([sys.executable, *words], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert not done.stderr
        return done.stdout

    metrics = python("-m", "htcondor_exporter", "check", "--demo", "--config.file=config.yml", "--format=prometheus")
    assert "\nhtcondor_most_slots 4.0\n" in metrics
    assert "\nhtcondor_threshold_crowded 4.0\n" in metrics
    assert re.search(f'\nhtcondor_finding(_folded)?{{alert="{ALERT}",severity="warning",machine="win20.demo', metrics)
    assert f'\nhtcondor_alert_rank{{alert="{ALERT}",severity="warning",tile="Crowded"}}' in metrics
    assert f"- alert: {ALERT}\n" in python("-m", "htcondor_exporter", "rules")
    wall = python("-Wignore", "-c", "from grafana.builders import wall; print(wall.build().finish())")
    assert "An HTCondor machine has very many slots" in wall
    assert "A machine has 500 (`crowded`) slots" in python("-c", "from tools.alert_reference import *; print(tables())")
    assert "| `htcondor_most_slots` | gauge |" in python("tools/metric_reference.py")
