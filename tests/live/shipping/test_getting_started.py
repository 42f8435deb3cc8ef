"""Follows docs/getting-started.md on a clean Debian 12, whose own Prometheus and Alertmanager are already at work.

Every block of the page is run or merged, by a user with sudo. Only the waits and the webhook's address are changed.
`systemctl` and `ssh` are stand-ins.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import requests
import yaml

from tests.live.gate import Gate
from tests.live.install import CACHE, NEW
from tests.live.namespace import name_host
from tests.live.pool import Pool
from tests.live.process import Process, log_tails, new_folder
from tests.live.services import Webhook
from tests.live.shipping import trial
from tests.live.shipping.host import Host
from tests.live.shipping.mailbox import Mailbox
from tests.live.waiting import PATIENCE, eventually
from tests.live.watching import no_warm_up

PAGE = Path(__file__).parents[3] / "docs/getting-started.md"
SERVICE = "htcondor-exporter"
TOKEN = f"/etc/{SERVICE}/token"
ALERT = "HTCondorGroupBelowMinimum"
PROMETHEUS, ALERTMANAGER = "http://127.0.0.1:9090", "http://127.0.0.1:9093"

QUICK_EXPORTER = no_warm_up() | {"poll": {"interval": "5s"}, "alerts": {"speed_up": 30}}
QUICK_ROUTE = {"group_wait": "1s", "group_interval": "2s"}


def blocks_by_step():
    """The page's blocks of commands and config, by the number of their step."""
    page = PAGE.read_text()
    steps = re.findall(r"^## (\d+)\.(.*?)(?=^## )", page, re.MULTILINE | re.DOTALL)
    blocks = {int(number): re.findall(r"```\w+\n(.*?)```", text, re.DOTALL) for number, text in steps}
    assert 2 * sum(map(len, blocks.values())) == page.count("```")
    return blocks


def test_the_page_leads_to_a_notification(run, isolated, tmp_path):
    root = tmp_path / "root"
    packages = "python3,passwd,sudo,prometheus,prometheus-alertmanager"
    run("mmdebstrap", "--variant=apt", f"--include={packages}", "bookworm", root)
    # The build needs the network, so it runs out here. Its package goes to the new root, and not into the checkout.
    make = blocks_by_step()[1][0].splitlines()[0]
    build = run(*shlex.split(make), "--dry-run", "--old-file=.venv/.run", "--no-print-directory")
    run(sys.executable, *shlex.split(build)[1:], f"--out={root}/checkout/dist")
    isolated("-m", "tests.live.shipping.test_getting_started", root)


def merged(ours, theirs):
    """As the page says: new entries come first in a list, and a setting that the site has already is kept."""
    if isinstance(ours, dict) and theirs:
        return theirs | {key: merged(value, theirs.get(key)) for key, value in ours.items()}
    if isinstance(ours, list) and theirs:
        return [entry for entry in ours if entry not in theirs] + theirs
    return ours if theirs is None else theirs


def answer(url, **parameters):
    try:
        return requests.get(url, params=parameters, timeout=PATIENCE)
    except requests.ConnectionError:
        return None


class Site(Host):
    """A central manager that also runs the site's monitoring, with one alert of its own that goes to a webhook."""

    def __init__(self, root, pool):
        super().__init__(root)
        self.pool, self.services = pool, {}
        self.token_gate, self.own_webhook = Gate(), Webhook()
        subprocess.run(["mount", "--mkdir", "--rbind", CACHE, self.file(CACHE)], check=True)
        self.run("useradd", "admin")
        self.file("/etc/sudoers.d/admin").write_text("admin ALL = NOPASSWD: ALL\n")
        self._add_programs()
        self._start_monitoring()

    def file(self, path):
        return self.root / Path(path).relative_to("/")

    def merge(self, path, ours):
        self.file(path).write_text(yaml.safe_dump(merged(ours, yaml.safe_load(self.file(path).read_text()))))

    def shell(self, block):
        return self.command("admin:admin", "bash", "-e", "-o", "pipefail", "-c", f"cd /checkout\n{block}")

    def type(self, block):
        done = subprocess.run(self.shell(block), capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, f"{block}{done.stdout[-2000:]}{done.stderr[-2000:]}"
        return done.stdout

    def follow(self, block):
        """Run the block, and then do what it has asked of systemd."""
        printed = self.type(block)
        self.act_as_systemd()
        return printed

    def act_as_systemd(self):
        asked = self.file("/run/systemctl-calls")
        *verb, name = asked.read_text().split()
        asked.unlink()
        if verb == ["enable", "--now"]:
            self.services[name] = self.start(f"{name}.service")
            return
        unit = self.file(f"/usr/lib/systemd/system/{name}.service")
        assert verb == ["reload"]
        assert re.search(r"^ExecReload=\S*kill -HUP \$MAINPID$", unit.read_text(), re.MULTILINE)
        self.services[name].signal(signal.SIGHUP)

    def raise_its_own_alert(self, name):
        """Wait until a new alert of the site's has gone the whole way, through whatever the configs now are."""
        rule = {"alert": name, "expr": 'up{job="prometheus"} == 1', "labels": {"severity": "critical", "team": "web"}}
        self.file("/etc/prometheus/site.yml").write_text(yaml.safe_dump({"groups": [{"name": "web", "rules": [rule]}]}))
        self.services["prometheus"].signal(signal.SIGHUP)
        eventually(lambda: self.own_webhook.alerts(alertname=name))

    def _add_programs(self):
        def condor(tool):
            return f'env CONDOR_CONFIG={self.pool.folder}/condor_config {self.pool.release.program(tool)} "$@"'

        scripts = {
            "systemctl": 'echo "$@" >>/run/systemctl-calls',
            "ssh": 'shift; exec sudo sh -c "$*"',
            "condor_config_val": condor("condor_config_val"),
            # The test pool's key belongs to nobody. The gate keeps the pipe open, so that the file is seen half made.
            "condor_token_create": f"setpriv --reuid=nobody --regid=nogroup --clear-groups "
            f"{condor('condor_token_create')}\nflock --shared {self.token_gate.path} true",
        }
        for name, script in scripts.items():
            self.file(f"/usr/bin/{name}").write_text(f"#!/bin/sh -e\n{script}\n")
            self.file(f"/usr/bin/{name}").chmod(0o755)

    def _start_monitoring(self):
        """Debian's own configs, with the site's additions."""
        self.file("/etc/prometheus/site.yml").touch()
        self.merge("/etc/prometheus/prometheus.yml", {"rule_files": ["site.yml"]})
        route = {"matchers": ["severity = critical"], "receiver": "site", **QUICK_ROUTE}
        receiver = {"name": "site", "webhook_configs": [{"url": self.own_webhook.url}]}
        self.merge("/etc/prometheus/alertmanager.yml", {"route": {"routes": [route]}, "receivers": [receiver]})
        self._serve(PROMETHEUS, "prometheus")
        self._serve(ALERTMANAGER, "prometheus-alertmanager", "--cluster.listen-address=")

    def _serve(self, url, program, *flags):
        command = self.command("prometheus:prometheus", program, *flags)
        self.services[program] = Process(new_folder(program), command).start()
        eventually(lambda: answer(f"{url}/-/ready"))


def give_it_a_token(site, block):
    token = site.file(TOKEN)
    token.unlink(missing_ok=True)
    site.token_gate.close()
    typed = subprocess.Popen(site.shell(block))
    eventually(lambda: token.exists() and token.stat().st_size)
    assert token.stat().st_mode & 0o077 == 0
    assert site.run("stat", "--format=%U", TOKEN).strip() in ("root", SERVICE)
    site.token_gate.open()
    assert typed.wait(PATIENCE) == 0
    assert site.run("stat", "--format=%U %a", TOKEN).split() == [SERVICE, "400"]
    assert site.run("cat", TOKEN, user=SERVICE).count(".") == 2
    site.run("cat", TOKEN, user="admin", code=1)


def start_it(site, configure, check):
    site.type(configure)
    with site.file(f"/etc/{SERVICE}/config.yml").open("a") as config:
        yaml.safe_dump(QUICK_EXPORTER, config)
    site.act_as_systemd()
    eventually(lambda: trial.scrape().all_up and trial.scrape().select("htcondor_schedd_up"))
    assert answer("http://127.0.0.200:19618/-/ready"), "it listens on every interface, as the page warns"
    assert eventually(lambda: site.type(check)).startswith("HTCONDOR OK")


def say_what_to_expect(site, list_machines, use_the_list):
    machines = [startd.machine for startd in site.pool.startds]
    assert site.type(list_machines).split() == machines
    assert site.follow(use_the_list).endswith("The configuration is valid.\n")
    eventually(lambda: trial.scrape().value("htcondor_inventory_machines") == len(machines))


def add_it_to_prometheus(site, copy, config, reload):
    site.type(copy)
    site.merge("/etc/prometheus/prometheus.yml", yaml.safe_load(config))
    site.follow(reload)
    eventually(lambda: answer(f"{PROMETHEUS}/api/v1/query", query="htcondor_up == 1").json()["data"]["result"])


def add_it_to_alertmanager(site, webhook, config, webhook_config, reload):
    ours = yaml.safe_load(config)
    ours["route"]["routes"][0] |= QUICK_ROUTE
    ours["receivers"][0] |= yaml.safe_load(re.sub(r"https://\S+", webhook.url, webhook_config))
    example = re.search(r"`inhibit_rules` in `(\S+)`", PAGE.read_text())[1]
    ours["inhibit_rules"] = yaml.safe_load(site.file(example).read_text())["inhibit_rules"]
    site.merge("/etc/prometheus/alertmanager.yml", ours)
    site.follow(reload)
    eventually(lambda: "htcondor-pager" in answer(f"{ALERTMANAGER}/api/v2/receivers").text)

    def receivers(*labels):
        return site.run("amtool", "config", "routes", "test", "--config.file=/etc/prometheus/alertmanager.yml", *labels)

    assert receivers("alertname=HTCondorBlackHole", "severity=critical", "machine=ep1") == "htcondor-pager\n"
    assert receivers("alertname=HTCondorSlotsMissing", "severity=critical") == "htcondor-pager\n"
    assert receivers("alertname=HTCondorMachineMissing", "severity=warning", "machine=ep1") == "htcondor-tickets\n"


def see_an_alert_arrive(site, webhook, cause, subject, undo):
    mailbox, subject = Mailbox(), subject.strip()
    config = site.file(f"/etc/{SERVICE}/config.yml")
    before = config.read_text()

    site.follow(cause)
    alert, *_ = eventually(lambda: webhook.alerts(alertname=ALERT, machine_group="test-alert", pool="campus"))
    assert ALERT in requests.get(alert["annotations"]["runbook_url"], timeout=PATIENCE).text
    mail, *_ = eventually(lambda: mailbox.with_subject(subject))
    assert mail["To"] == "htcondor-admins@example.org"

    site.follow(undo)
    assert config.read_text() == before
    eventually(lambda: webhook.alerts("resolved", alertname=ALERT))
    eventually(lambda: mailbox.with_subject(subject.replace("[WARNING]", "[RESOLVED]")))


def follow_the_page(root):
    pool = Pool(NEW).start(tokens=True)
    pool.add_schedd(), pool.add_startd(), pool.add_startd()
    name_host("cm.example.org", pool.collector.ip)
    name_host("monitor.example.org", "127.0.0.1")
    site, webhook, steps = Site(root, pool), Webhook(), blocks_by_step()
    site.raise_its_own_alert("Before")

    (install,) = steps.pop(1)
    site.type(install.partition("\n")[2])
    for block in steps.pop(2):
        give_it_a_token(site, block)
    start_it(site, *steps.pop(3))
    say_what_to_expect(site, *steps.pop(4))
    add_it_to_prometheus(site, *steps.pop(5))
    add_it_to_alertmanager(site, webhook, *steps.pop(6))
    see_an_alert_arrive(site, webhook, *steps.pop(7))
    assert not steps

    site.raise_its_own_alert("After")
    assert {alert["labels"]["alertname"] for alert in site.own_webhook.alerts()} == {"Before", "After"}
    assert not webhook.alerts(team="web")


if __name__ == "__main__":
    os.umask(0o022)
    try:
        follow_the_page(Path(sys.argv[1]))
    except AssertionError:
        print(*(tail for name, tail in log_tails(8).items() if name.startswith(("installed", "prometheus"))), sep="\n")
        raise
