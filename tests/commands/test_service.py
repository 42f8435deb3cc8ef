import argparse
from pathlib import Path

import pytest

from htcondor_exporter.commands.flags import add_access_flags, add_dump_flags, load_config

STATE = Path("/var/lib/htcondor-exporter")


@pytest.mark.parametrize(
    ("words", "serving", "collectors", "state"),
    [
        ("", False, ("cm1.test", "cm2.test"), STATE),
        ("--state.dir /x", False, ("cm1.test", "cm2.test"), Path("/x")),
        ("--pool CM2.test:9618", False, ("CM2.test:9618",), STATE),
        ("--pool other.test", False, ("other.test",), Path("/other")),
        ("--config.file config.yml", False, ("cm1.test", "cm2.test"), STATE),
        ("--pool stranger.test", False, ("stranger.test",), None),
        ("--from dump", False, (), None),
        ("--demo", False, (), None),
        ("", True, (), None),
    ],
)
def test_which_service_a_command_follows(tmp_path, monkeypatch, words, serving, collectors, state):
    (tmp_path / "pools").mkdir()
    (tmp_path / "config.yml").write_text("pool: [cm1.test, cm2.test]")
    (tmp_path / "pools/broken.yml").write_text("polo: 1")
    (tmp_path / "pools/other.yml").write_text("pool: other.test\nstate_dir: /other")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HTCONDOR_EXPORTER_SERVICE", str(tmp_path))
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    add_access_flags(parser := argparse.ArgumentParser())
    add_dump_flags(parser)
    config = load_config(parser.parse_args(words.split()), serving=serving)
    assert (tuple(config.collectors), config.state_dir) == (collectors, state)
