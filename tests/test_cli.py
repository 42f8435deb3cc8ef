import os
import re
import socket
import subprocess
import sys

import pytest

from htcondor_exporter import __version__

NOWHERE = ["--pool", "127.0.0.1:1", "--web.listen-address", "127.0.0.1:0"]


@pytest.fixture
def run(tmp_path):
    def run(*words):
        environment = os.environ | {"XDG_STATE_HOME": str(tmp_path), "CONDOR_CONFIG": "ONLY_ENV"}
        command = [sys.executable, "-m", "htcondor_exporter", *words]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)

    (tmp_path / "file").write_text("not a token, nor a {host}\n")
    (tmp_path / "empty").touch()
    return run


def test_version_and_help(run):
    assert re.fullmatch(rf"htcondor-exporter {__version__} \([0-9a-f]{{12}}(-dirty)?\)\n", run("--version").stdout)
    assert all(word in run("--help").stdout for word in ("check", "roster", "--pool", "--web.config.file"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--polo", "x"], "unrecognized arguments: --polo"),
        (["sevre"], "'sevre' is not a command"),
        (["--pool", "cm", "check"], "the command comes before the flags"),
        (["--demo", "--inventory", "file"], "the demo has an inventory of its own"),
        (["--poll.interval", "60"], "is not a duration"),
        (["--poll.timeout", "2m"], "below the poll interval"),
        (["--pool", "cm:99999"], "HOST or HOST:PORT"),
        (["--pool", ""], "--pool is empty"),
        (["--demo", "--pool", "cm"], "not both"),
        ([], "names no collector; give --pool HOST, or try --demo"),
        (["--config.file", "gone.yml"], "gone.yml: cannot be read"),
        ([*NOWHERE, "--token.file", "gone"], "gone: cannot be read"),
        ([*NOWHERE, "--token.file", "empty"], "empty: holds no token"),
        ([*NOWHERE, "--token.file", "file"], "file:1: not an IDTOKEN"),
        ([*NOWHERE, "--inventory", "file"], "file:1: "),
        ([*NOWHERE, "--state.dir", "file"], "file: the state folder cannot be made"),
        ([*NOWHERE, "--web.config.file", "file"], "file:1: "),
        (["--config.check", "--token.file", "file"], "not an IDTOKEN"),
        (["--config.check", "--web.listen-address", "nonsense"], "nonsense"),
    ],
)
def test_a_mistake_gets_one_line(run, words, cause):
    done = run(*words)
    assert done.returncode > 0
    (line,) = done.stderr.splitlines()
    assert cause in line


def test_a_port_in_use(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("--demo", "--web.listen-address", f"127.0.0.1:{taken.getsockname()[1]}")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "in use" in line


def test_checking_a_config_warns_that_it_names_no_pool(run):
    done = run("--config.check")
    assert done.returncode == 0
    assert "Warning: this host's HTCondor configuration names no collector" in done.stderr


def test_the_example_config_is_valid(run, pytestconfig):
    done = run("--config.check", "--config.file", pytestconfig.rootpath / "deploy/config.yml")
    assert (done.returncode, done.stdout) == (0, "The configuration is valid.\n")
