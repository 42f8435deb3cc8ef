"""Run in a namespace: an installed exporter must serve the demo and a live pool. Arguments are its command."""

import json
import os
import subprocess
import sys

import requests

from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.process import Process, new_folder
from tests.live.services import Metrics
from tests.live.waiting import eventually

URL = "http://127.0.0.1:19618"


def serve(command, *flags):
    folder = new_folder("installed")
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    server = Process(folder, [*command, *flags], env=environment | {"XDG_STATE_HOME": str(folder)}).start()

    def ready():
        if not server.running:
            raise RuntimeError(server.log())
        try:
            return requests.get(f"{URL}/-/ready").ok
        except requests.ConnectionError:
            return False

    eventually(ready)
    return server


def scrape():
    return Metrics(requests.get(f"{URL}/metrics").text)


def main(command):
    health_check = json.loads(os.environ.get("HEALTH_CHECK", "[]"))
    if health_check:
        assert subprocess.run(health_check, capture_output=True).returncode != 0
    demo = serve(command, "--demo")
    assert scrape().value("htcondor_demo") == 1
    assert scrape().select("htcondor_machine_diagnosis", cause="startd_hung")
    eventually(lambda: "the verdict is critical" in demo.log())
    assert "simulated" in requests.get(URL).text.lower()
    assert "condor_status" in requests.get(f"{URL}/runbooks/HTCondorMachineMissing").text
    assert "Idiomorph" in requests.get(f"{URL}/refresh.js").text
    if health_check:
        subprocess.run(health_check, check=True)
    demo.kill_family()

    pool = Pool(NEW).start(negotiator=False)
    schedd, startd = pool.add_schedd(), pool.add_startd()
    serve(command, "--pool", pool.hosts, "--poll.interval", "5s")
    eventually(lambda: scrape().value("htcondor_machine_slots_advertised", machine=startd.machine) == 1)
    eventually(lambda: scrape().value("htcondor_schedd_up", schedd=schedd.name) == 1)
    assert scrape().value("htcondor_roster_up") == 1


if __name__ == "__main__":
    main(sys.argv[1:])
