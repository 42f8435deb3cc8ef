"""Schedds that are out of reach or gone, and central daemons in maintenance."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.live.drill import Drill
from tests.live.namespace import drop_packets
from tests.live.services import EXPORTER, Exporter, Prometheus
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import no_warm_up

pytestmark = pytest.mark.nightly

UNREACHABLE = "HTCondorScheddUnreachable"
RELEASED_RULES = Path(__file__).parents[1] / "compatibility/0.2.0/htcondor.rules.yml"


@pytest.mark.lengthy
def test_schedds_out_of_reach_are_a_ticket_and_their_death_is_one_page(pool):
    pool.start(negotiator=False)
    walled, denying = pool.add_schedd(), pool.add_schedd()
    pool.add_startd(cpus=1)
    names = {walled.name, denying.name}
    drill = Drill(pool, schedds_gone=20)
    released = Prometheus(pool.release, [drill.exporter], rules=[RELEASED_RULES], interval="3s").start()

    def notified(severity, status="firing"):
        alerts = drill.webhook.alerts(status, alertname=UNREACHABLE, severity=severity)
        return {alert["labels"]["schedd"] for alert in alerts}

    def by_released_rules():
        firing = [alert["labels"] for alert in released.firing() if alert["labels"]["alertname"] == UNREACHABLE]
        return sorted(labels["schedd"] for labels in firing)

    open_the_firewall = drop_packets(f"ip saddr 127.0.0.1 ip daddr {walled.ip}")
    denying.reconfigure(DENY_READ="127.0.0.1")
    eventually(lambda: notified("warning") == names)
    assert not drill.exporter.metrics().select("htcondor_finding", alert=UNREACHABLE, severity="critical")

    walled.kill()
    denying.stop()
    open_the_firewall()
    eventually(lambda: notified("critical") == names)
    eventually(lambda: not drill.exporter.metrics().select("htcondor_finding", alert=UNREACHABLE, severity="warning"))
    drill.exporter.after_polls(4)  # longer than a group's interval, after which the tickets' end would be sent
    [page] = [message for message in drill.messages if message.receiver == "pager" and UNREACHABLE in message.text]
    print(page.title, page.text, sep="\n")
    assert not notified("warning", "resolved")
    assert by_released_rules() == sorted(names)
    assert drill.exporter.get("/api/findings").json()["verdict"] == "critical"


def test_each_daemon_is_excused_by_its_name_in_the_roster(pool):
    pool.start()
    schedd = pool.add_schedd()
    pool.add_startd(cpus=1)
    exporter = Exporter(pool, config=no_warm_up(negotiator_missing="10s", schedds_gone="10s")).start()

    def run(*words):
        return subprocess.run([EXPORTER, *words, "--state.dir", exporter.state_dir], capture_output=True, text=True)

    def is_judged(verdict, *alerts):
        @eventually_passes
        def on_one_poll():
            report = exporter.get("/api/findings").json()
            assert (report["verdict"], {finding["alert"] for finding in report["findings"]}) == (verdict, set(alerts))

    def names_by_kind():
        names = {entry["kind"]: entry["name"] for entry in json.loads(run("roster", "list", "--format=json").stdout)}
        return len(names) == 4 and names

    def excuse(name):
        run("maintenance", "add", name, "--for=1h", "--reason=upgrade").check_returncode()

    is_judged("ok")
    names = eventually(names_by_kind)
    schedd.stop()
    pool.negotiator.stop()
    is_judged("critical", UNREACHABLE, "HTCondorNegotiatorMissing")
    excuse(names["negotiator"])
    is_judged("critical", UNREACHABLE)
    excuse(schedd.machine)
    is_judged("ok")
    checked = run("check", "--pool", pool.hosts)
    print(checked.stdout, run("maintenance", "list").stdout)
    assert f"The schedd {schedd.name} is in maintenance" in checked.stdout and UNREACHABLE not in checked.stdout

    excuse(names["collector"])
    pool.collector.stop()
    is_judged("unknown")
    run("maintenance", "end", names["collector"]).check_returncode()
    is_judged("unknown", "HTCondorCollectorUnreachable")
