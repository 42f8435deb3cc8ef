import argparse
import os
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


@pytest.fixture
def load_with_private(tmp_path, monkeypatch):
    """Root can read anything, so the refusals are simulated here. The package test has real ones."""
    (tmp_path / "config.yml").write_text(
        "pool: cm.test\ntoken_file: token\n"
        "inventories: [hosts, {source: 'https://cmdb.test', token_file: cmdb-token}]\n"
        "liveness: {source: 'https://prometheus.test', query: up == 1, token_file: ping-token}\n"
    )
    monkeypatch.setenv("HTCONDOR_EXPORTER_SERVICE", str(tmp_path))
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    real_open, real_access = os.open, os.access

    def load(private):
        def refusing(path, *more, **options):
            if path == tmp_path / private:
                raise PermissionError
            return real_open(path, *more, **options)

        monkeypatch.setattr(os, "open", refusing)
        monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path / private and real_access(path, mode))
        return load_config(argparse.Namespace())

    return load


@pytest.mark.parametrize(
    ("private", "left_out"),
    [
        ("nothing", []),
        ("token", ["token_file"]),
        ("hosts", ["inventories"]),
        ("cmdb-token", ["inventories"]),
        ("ping-token", ["liveness"]),
        ("config.yml", ["token_file", "inventories", "liveness"]),
    ],
)
def test_a_user_does_without_what_is_private(load_with_private, capsys, private, left_out):
    config = load_with_private(private)
    assert [key for key in ("token_file", "inventories", "liveness") if not getattr(config, key)] == left_out
    assert config.state_dir == STATE
    assert ("you may not read" in capsys.readouterr().err) == (private == "config.yml")
