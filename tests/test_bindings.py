import os
import socket
import subprocess
import sys

import pytest

from htcondor_exporter import bindings, cli


@pytest.mark.parametrize(("words", "code"), [(["--demo"], 1), (["check", "--demo"], 3), (["why", "1.0", "--demo"], 1)])
def test_fips_mode_gets_a_message_instead_of_an_abort(words, code):
    command, fips = [sys.executable, "-m", "htcondor_exporter", *words], {"OPENSSL_FORCE_FIPS_MODE": "1"}
    done = subprocess.run(command, env=os.environ | fips, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (code, 1)
    assert "on a host without FIPS mode" in done.stderr


def test_a_python_without_the_bindings(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "classad2", None)
    assert cli.main(["check", "--demo"]) == 3
    assert "install with an older one" in capsys.readouterr().err


@pytest.mark.parametrize(("error", "stalls"), [(socket.EAI_AGAIN, True), (socket.EAI_NONAME, False)])
def test_a_host_whose_own_name_does_not_resolve(monkeypatch, capsys, error, stalls):
    def fail(*_):
        raise socket.gaierror(error, "")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    bindings.check_host()
    assert (f"`127.0.1.1 {socket.gethostname()}` to /etc/hosts" in capsys.readouterr().err) == stalls
