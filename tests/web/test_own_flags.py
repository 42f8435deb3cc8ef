import argparse
import importlib
import shlex

import pytest

from htcondor_exporter.commands import serve
from htcondor_exporter.commands.flags import load_config
from htcondor_exporter.commands.own_flags import own_flags
from htcondor_exporter.store.folder import state_folder
from htcondor_exporter.web.own_flags import TAKEN, pasteable, suggesting


def parsed(module, words):
    parser = argparse.ArgumentParser()
    module.add_arguments(parser)
    return parser.parse_args(words)


def serving(*words):
    arguments = parsed(serve, words)
    return suggesting(own_flags(arguments, load_config(arguments, serving=True)))


@pytest.mark.parametrize("name", TAKEN)
def test_each_command_finds_the_exporters_pool_config_and_state_from_another_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's mine.yml").write_text("retired: [old1]\n")
    flags = "--pool", "cm1.test", "--pool", "cm2.test:1", "--config.file", "it's mine.yml", "--state.dir", "state"
    rest = {"why": "ep1", "roster": "forget ep1", "maintenance": "list"}.get(name, "")
    with serving(*flags, "--token.file", "token", "--inventory", "hosts", "--no-probe"):
        words = shlex.split(pasteable(f"htcondor-exporter {name} {rest}"))
    monkeypatch.chdir("/")
    config = load_config(parsed(importlib.import_module(f"htcondor_exporter.commands.{name}"), words[2:]))
    assert (config.collectors, config.retired) == (("cm1.test", "cm2.test:1"), ("old1",))
    assert state_folder(config) == tmp_path / "state"
    if name in ("check", "why", "usage"):
        assert (config.token_file, config.inventories) == (tmp_path / "token", (str(tmp_path / "hosts"),))


@pytest.mark.parametrize(
    ("command", "pasted"),
    [
        ("htcondor-exporter why 'a #b | c'", "htcondor-exporter why 'a #b | c' --pool cm.test --state.dir /s"),
        ("htcondor-exporter roster list | head", "htcondor-exporter roster list --pool cm.test --state.dir /s | head"),
        ("htcondor-exporter check --pool other", "htcondor-exporter check --pool other --state.dir /s"),
        ("htcondor-exporter check --from dump", None),
        ("htcondor-exporter rules --watchdog", None),
        ("htcondor-exporter", None),
        ("condor_status ep1", "condor_status -pool cm.test ep1"),
        ("condor_q -name ap1 -totals", "condor_q -pool cm.test -name ap1 -totals"),
        ("condor_status -pool other -total", None),
        ("condor_q -totals", None),
        ("condor_on -startd  # on ep1", None),
        ("condor_status", None),
        ("START = 'false", None),
        ("", None),
    ],
)
def test_where_the_flags_go(command, pasted):
    with serving("--pool", "cm.test", "--state.dir", "/s"):
        assert pasteable(command) == (pasted or command)
    assert pasteable(command) == command


def test_the_demo():
    with serving("--demo"):
        assert pasteable("htcondor-exporter report ep1") == "htcondor-exporter report ep1 --demo"
        assert "# not for the demo" in pasteable("htcondor-exporter roster list")


def test_an_inventorys_password_is_never_shown():
    with serving("--inventory", "https://me:secret@cmdb.test/hosts"):
        assert "secret" not in pasteable("htcondor-exporter check")


def test_the_packaged_service_needs_no_flags(tmp_path, monkeypatch):
    (tmp_path / "config.yml").write_text("pool: cm.test\n")
    monkeypatch.setenv("HTCONDOR_EXPORTER_SERVICE", str(tmp_path))
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/htcondor-exporter")
    with serving("--config.file", str(tmp_path / "config.yml")):
        assert pasteable("htcondor-exporter why ep1") == "htcondor-exporter why ep1"
