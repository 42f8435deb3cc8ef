"""Exports of CMDBs and configuration tools. Each means node01 to node04, of which the last two are missing."""

from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases") / "inventories"
REFUSED = {
    "clush-groups.yaml": "clush-groups.yaml:1: `roles` is no machine, but holds groups of them",
}
READ = sorted({path.name for path in CASES.iterdir()} - {"status.txt", *REFUSED})


@pytest.fixture
def check_with(check):
    return lambda path, *flags: check(*flags, "--from", CASES / "status.txt", "--inventory", path)


@pytest.mark.parametrize("name", READ)
def test_an_export_gives_the_four_machines(check_with, name):
    alerts = check_with(CASES / name, "--format", "json").alerts
    missing = [machine.partition(".")[0] for alert, machine in alerts if alert == "MachineMissing"]
    assert missing == ["node03", "node04"]


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_no_list_of_machines_is_refused_with_the_cause(check_with, name):
    done = check_with(CASES / name)
    assert done.code == 3
    assert REFUSED[name] in done.err


def test_a_skipped_row_is_noted(check_with):
    assert "line 6: rows with nothing in the column `Name` are skipped" in " ".join(
        check_with(CASES / "netbox-unnamed.csv").out.split()
    )


def test_an_empty_list_is_refused(check_with, tmp_path):
    (tmp_path / "hosts").write_text("# nothing yet\n")
    done = check_with(tmp_path / "hosts")
    assert (done.code, "lists no machines" in done.err) == (3, True)
