import subprocess
import sys

import pytest


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout(origin, run, trial, tmp_path, pytestconfig):
    checkout, venv = pytestconfig.rootpath, tmp_path / "venv"
    if origin == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{checkout.as_uri()}"
    run(sys.executable, "-m", "venv", venv)
    run(str(venv / "bin/pip"), "install", "--constraint", checkout / "constraints.txt", package, cwd=tmp_path)
    exporter = str(venv / "bin/htcondor-exporter")

    assert run(exporter, "rules", cwd=tmp_path) == (checkout / "rules/htcondor.rules.yml").read_text()
    run(exporter, "dashboards", "out", cwd=tmp_path)
    written = {path.name: path.read_text() for path in (tmp_path / "out").rglob("*.json")}
    assert written == {path.name: path.read_text() for path in (checkout / "grafana/dashboards").glob("*.json")}
    assert len(written) == 4
    checked = subprocess.run([exporter, "check", "--demo"], cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 2 and checked.stdout.startswith("HTCONDOR CRITICAL (simulated)")
    assert "claimed_unused" in run(exporter, "usage", "--demo", cwd=tmp_path)
    trial(exporter)
