"""The deb in a clean Debian root, and the RPM's contents."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import requests
import yaml

from htcondor_exporter import __version__
from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.shipping import trial
from tests.live.shipping.host import Host
from tests.live.waiting import eventually
from tests.live.watching import no_warm_up

USER = "htcondor-exporter"
LOST = "lost.pool.test"
NOBODY = "nobody:nogroup"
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


class PackagedHost(Host):
    def answers(self, user):
        """What the commands that only read say, less what changes from moment to moment."""
        check = json.loads(self.exporter("check", "--format=json", user=user, code=None))
        report = json.loads(self.exporter("report", "--format=json", user=user))
        return {
            "check": (check["verdict"], {(finding["alert"], finding.get("machine")) for finding in check["findings"]}),
            "report": {(outage["machine"], outage["start"]) for outage in report["outages"]},
            "roster": self.exporter("roster", "list", "--format=names", user=user).split(),
            "maintenance": self.exporter("maintenance", "list", "--format=names", user=user).split(),
        }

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


def everybody_gets_roots_answer(host, startd):
    answers = host.answers("root")
    assert (answers["roster"], answers["maintenance"]) == ([startd.machine, LOST], [startd.machine])
    assert [machine for machine, _ in answers["report"]] == [LOST]
    assert host.answers(NOBODY) == answers
    return True


def the_deb(host):
    host.run("sh", "-c", "dpkg --install /first/*.deb")  # there is no network here
    host.serves_the_demo()

    pool = Pool(NEW).start(negotiator=False)
    startd = pool.add_startd()
    token = host.root / "etc/htcondor-exporter/token"
    token.write_text("e30.e30.c2ln\n")
    token.with_name("machines.txt").write_text(f"{startd.machine}\n{LOST}\n")
    host.run("sh", "-c", f"cd /etc/{USER} && chgrp {USER} token machines.txt && chmod 640 token machines.txt")
    settings = f"pool: {pool.hosts}\ntoken_file: token\ninventories: [machines.txt]\npoll: {{interval: 5s}}\n"
    settings += yaml.safe_dump(no_warm_up())
    (host.root / CONFIG).write_text(settings)
    (host.root / "etc/htcondor-exporter/pools/other.yml").write_text("pool: 127.0.0.99\n")
    host.start("htcondor-exporter@.service", "other").kill_family()
    server = host.start("htcondor-exporter.service")
    eventually(lambda: startd.machine in host.exporter("roster", "list"))
    assert startd.machine not in host.exporter("roster", "list", "--pool", "127.0.0.99")
    assert "machine" in json.loads(host.exporter("why", startd.machine, "--format=json", user=NOBODY))
    assert sum(mode["cpus"] for mode in json.loads(host.exporter("usage", "--format=json"))["modes"].values()) >= 4
    host.exporter("maintenance", "add", startd.machine, "--for=1h", "--reason=a new disk")
    eventually(lambda: "a new disk" in requests.get(f"{trial.URL}/machines/{startd.machine}").text)
    assert "roster in" not in host.exporter("check")
    eventually(lambda: everybody_gets_roots_answer(host, startd))
    server.kill_family()

    state = list(host.root.glob(f"var/lib/{USER}/roster-*"))
    assert not any(b"e30.e30.c2ln" in file.read_bytes() for file in state)
    assert {file.stat().st_mode & 0o007 for file in state if file.suffix == ".lock"} == {0}
    for file in state:
        file.chmod(0o640)  # as release 0.2.0 left them
    host.exporter("roster", "list", user=NOBODY, code=1)
    server = host.start("htcondor-exporter.service")
    eventually(lambda: everybody_gets_roots_answer(host, startd))
    (host.root / CONFIG).chmod(0o600)
    assert LOST in host.exporter("roster", "list", "--pool", pool.hosts, user=NOBODY)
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
    host = PackagedHost(Path(sys.argv[1]))
    the_deb(host)
    the_rpm(host)
