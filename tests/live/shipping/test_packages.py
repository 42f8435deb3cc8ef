"""The deb in a clean Debian root, and the RPM's contents. No systemd runs there: a unit is run by its ExecStart."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import requests

from htcondor_exporter import __version__
from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.shipping import trial
from tests.live.waiting import eventually

USER = "htcondor-exporter"
CONFIG = "etc/htcondor-exporter/config.yml"


def test_the_packages(run, isolated, tmp_path):
    def build(*flags):
        run(sys.executable, "deploy/packages/build.py", "--rpm-python=3.11", *flags)

    root = tmp_path / "root"
    run("mmdebstrap", "--variant=apt", "--include=python3,passwd", "bookworm", root)
    build(f"--out={root}/first")
    build(f"--out={root}/second", "--only=deb", "--release=2")
    isolated("-m", "tests.live.shipping.test_packages", root)

    (rpm,) = root.glob("first/*.rpm")
    assert run("rpm", "-qp", "--configfiles", rpm).split() == [f"/{CONFIG}"]
    assert run("rpm", "-qp", "--queryformat=%{VERSION} %{LICENSE}", rpm) == f"{__version__} Apache-2.0"
    assert "/usr/bin/python3.11" in run("rpm", "-qp", "--requires", rpm).split()


class Host:
    def __init__(self, root):
        self.root = root
        for folder in ("proc", "dev", "etc/hosts", "etc/nsswitch.conf"):
            subprocess.run(["mount", "--rbind", f"/{folder}", root / folder], check=True)

    def command(self, user, *words):
        clean = ["env", "-i", "PATH=/usr/sbin:/usr/bin", "HOME=/nonexistent"]
        return ["chroot", f"--userspec={user}", str(self.root), *clean, *map(str, words)]

    def run(self, *words, user="root", code=0):
        done = subprocess.run(self.command(user, *words), capture_output=True, text=True)
        assert done.returncode == code, f"{words}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
        return done.stdout

    def exporter(self, *words, **options):
        return self.run("htcondor-exporter", *words, **options)

    def start(self, unit, instance=""):
        text = (self.root / "usr/lib/systemd/system" / unit).read_text().replace("%i", instance)
        user, state, start = (
            re.search(f"^{key}=(.*)", text, re.M)[1] for key in ("User", "StateDirectory", "ExecStart")
        )
        return trial.serve(self.command(f"{user}:{user}", f"STATE_DIRECTORY=/var/lib/{state}", *start.split()))

    def serves_the_demo(self):
        assert re.fullmatch(rf"\S+ {__version__} \([0-9a-f]{{12}}.*\n", self.exporter("--version"))
        shipped = self.root / "usr/share/htcondor-exporter"
        assert self.exporter("rules") == (shipped / "rules/htcondor.rules.yml").read_text()
        assert len(list(shipped.glob("dashboards/*.json"))) == 4
        (self.root / CONFIG).write_text("demo: true\n")
        server = self.start("htcondor-exporter.service")
        assert trial.scrape().value("htcondor_demo") == 1
        assert "is simulated" in requests.get(trial.URL).text
        server.kill_family()


def the_deb(host):
    host.run("sh", "-c", "dpkg --install /first/*.deb")  # there is no network here
    host.serves_the_demo()

    pool = Pool(NEW).start(negotiator=False)
    startd = pool.add_startd()
    token = host.root / "etc/htcondor-exporter/token"
    token.write_text("e30.e30.c2ln\n")
    host.run("sh", "-c", f"chgrp {USER} /etc/{USER}/token && chmod 640 /etc/{USER}/token")
    settings = f"pool: {pool.hosts}\ntoken_file: token\npoll: {{interval: 5s}}\n"
    (host.root / CONFIG).write_text(settings)
    (host.root / "etc/htcondor-exporter/pools/other.yml").write_text("pool: 127.0.0.99\n")
    host.start("htcondor-exporter@.service", "other").kill_family()
    server = host.start("htcondor-exporter.service")
    eventually(lambda: startd.machine in host.exporter("roster", "list"))
    assert startd.machine not in host.exporter("roster", "list", "--pool", "127.0.0.99")
    assert "machine" in json.loads(host.exporter("why", startd.machine, "--format=json", user="nobody:nogroup"))
    host.exporter("maintenance", "add", startd.machine, "--for=1h", "--reason=a new disk")
    eventually(lambda: "a new disk" in requests.get(f"{trial.URL}/machines/{startd.machine}").text)
    assert "roster in" not in host.exporter("check")
    assert json.loads(host.exporter("report", "--format=json"))
    server.kill_family()

    startd.kill()
    host.run("sh", "-c", "dpkg --install /second/*.deb")
    assert "-2+" in host.run("dpkg-query", "--show", USER)
    assert (host.root / CONFIG).read_text() == settings
    assert "a new disk" in host.exporter("maintenance", "list", startd.machine)
    host.run("dpkg", "--purge", USER)
    assert not (host.root / "usr/lib/htcondor-exporter").exists()
    assert list(host.root.glob("var/lib/htcondor-exporter/roster-*.sqlite"))


def the_rpm(host):
    (rpm,) = host.root.glob("first/*.rpm")
    host.run("userdel", USER)
    archive = subprocess.check_output(["rpm2archive", "-"], stdin=rpm.open("rb"))
    subprocess.run(["tar", "-xzC", host.root], input=archive, check=True)
    for script in ("PREIN", "POSTIN"):
        host.run("sh", "-ec", subprocess.check_output(["rpm", "-qp", f"--queryformat=%{{{script}}}", rpm], text=True))
    host.serves_the_demo()


if __name__ == "__main__":
    os.umask(0o022)
    Path(sys.argv[1], "etc/hosts").touch()
    host = Host(Path(sys.argv[1]))
    the_deb(host)
    the_rpm(host)
