import json

import pytest
import yaml

from grafana.preview.answers import DASHBOARDS
from htcondor_exporter.cli import main


def path_in(folder):
    return yaml.safe_load((folder / "htcondor.yml").read_text())["providers"][0]["options"]["path"]


def test_it_writes_the_dashboards_and_a_file_that_points_at_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["dashboards", "new/wall: #1"]) == 0
    folder = tmp_path / "new/wall: #1"
    assert path_in(folder) == str(folder)
    assert {path.name for path in folder.iterdir()} == {"htcondor.yml", *(path.name for path in DASHBOARDS.iterdir())}
    assert all((folder / path.name).read_bytes() == path.read_bytes() for path in DASHBOARDS.iterdir())
    assert f"Wrote 4 dashboards and htcondor.yml to {folder}." in capsys.readouterr().out


def test_a_second_run_replaces_its_own_files_only(tmp_path):
    (tmp_path / "ours.json").write_text("{}")
    assert main(["dashboards", str(tmp_path)]) == 0
    assert main(["dashboards", str(tmp_path), "--job", "batch|grid", "--path", "/srv/$HOME"]) == 0
    assert (tmp_path / "ours.json").read_text() == "{}"
    assert path_in(tmp_path) == "/srv/$$HOME"
    for path in DASHBOARDS.iterdir():
        assert json.loads((tmp_path / path.name).read_text())["templating"]["list"][1]["allValue"] == "batch|grid"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "required: DIR"),
        ([""], "the folder's name is empty"),
        (["file"], "file: is not a folder"),
        (["file/below"], "below: cannot be written: Not a directory"),
        (["two\nlines"], "cannot hold"),
        (["out", "--path", "relative"], "--path: 'relative' is not an absolute path"),
        (["out", "--job", "(condor"], "--job: '(condor' is not a regular expression"),
        (["out", "--job", 'job="condor"'], "--job: must be 1 to 200 printable characters"),
        (["out", "--job", ""], "--job: must be 1 to 200 printable characters"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(words, complaint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("kept")
    assert main(["dashboards", *words]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "kept"}


def test_a_file_that_cannot_be_replaced_is_named_and_no_draft_is_left(tmp_path, capsys):
    (tmp_path / "htcondor-wall.json").mkdir()
    assert main(["dashboards", str(tmp_path)]) == 1
    assert "htcondor-wall.json: cannot be written: Is a directory" in capsys.readouterr().err
    assert not list(tmp_path.glob(".*"))
