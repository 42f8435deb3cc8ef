"""Each command that a runbook or a finding advises is run on a real pool, and must print what it is there to show."""

import os
import re
import signal
import subprocess
import time

import pytest

from htcondor_exporter.rules import Site, rule_file
from tests.live import advised, faults
from tests.live.daemons import AS_NOBODY, condor_environment
from tests.live.install import OLD
from tests.live.process import new_folder, signal_all
from tests.live.services import EXPORTER, Alertmanager, Exporter, Prometheus, Webhook
from tests.live.waiting import PATIENCE, eventually

pytestmark = pytest.mark.nightly

EXEMPT = ("systemctl", "journalctl")  # the pool has no systemd
CURES = re.compile(r"condor_(on|off|restart|vacate|vacate_job)\b|kill\b")


class Terminal:
    """An administrator's shell, in a pool with something to show for every command."""

    def __init__(self, pool):
        self.pool = pool.start(ALLOW_ADVERTISE_STARTD="*/127.0.0.*")
        self.schedd = pool.add_schedd(gated=True)
        self.startd = pool.add_startd(shared_port=True, MASTER_BACKOFF_CONSTANT=1, MASTER_BACKOFF_FACTOR=1)
        eventually(lambda: pool.ads("master", "Name"))  # condor_off finds the machine by it
        self.hosts = {"": pool, "MACHINE": self.startd, "SCHEDD": self.schedd, "COLLECTOR": pool.collector}
        self.hosts["NEGOTIATOR"] = pool.negotiator
        self.names = {
            "MACHINE": self.startd.machine,
            "SLOT": f"slot1_1@{self.startd.machine}",
            "SCHEDD": self.schedd.name,
            "COLLECTOR": pool.hosts,
        }
        self.own_environment = {}

    def run(self, command, on=""):
        filled = re.sub(r"\b[A-Z]+\b", lambda word: str(self.names.get(word[0], word[0])), command)
        environment = condor_environment(self.hosts[on].folder)
        tools = [self.pool.release.folder / "bin", self.pool.release.folder / "sbin", EXPORTER.parent]
        environment["PATH"] = os.pathsep.join([*map(str, tools), environment["PATH"]])
        ours = command.startswith(EXPORTER.name)
        done = subprocess.run(
            ["bash", "-c", filled],
            env=environment | (self.own_environment if ours else {}),
            cwd=self.pool.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            **({} if ours else AS_NOBODY),
        )
        print(f"$ {filled}\n{done.stdout[:600]}{done.stderr}")
        return done

    def startd_processes(self):
        return self.startd.master.named("condor_startd", recursive=False)  # a startd's own forks bear its name

    def running_job(self):
        """Waits for the schedd and the startd to agree on one, and names it JOB and its slot SLOT."""

        def agreed():
            busy = {slot["PublicClaimId"] for slot in self.startd.slots(constraint='Activity == "Busy"')}
            jobs = self.schedd.running_jobs("ClusterId", "ProcId", "RemoteHost", "PublicClaimId")
            return [job for job in jobs if job.get("PublicClaimId") in busy]

        job = eventually(agreed)[0]
        self.names |= {"JOB": f"{job['ClusterId']}.{job['ProcId']}", "SLOT": job["RemoteHost"]}


def commands(*, cures):
    every = dict.fromkeys([*advised.in_runbooks(), *advised.in_findings()])
    return [each for each in every if not each.command.startswith(EXEMPT) and bool(CURES.match(each.command)) == cures]


def complaint(command, done):
    """HTCondor's tools exit with 0 after most mistakes, and print `undefined` for a misspelt attribute."""
    if done.returncode or re.search(r"error|fail|can't|cannot|unknown|usage|no such|not found", done.stderr, re.I):
        return f"exit {done.returncode}: {done.stderr}"
    rows = done.stdout.strip().splitlines()[bool(re.search(r"-af:\w*h", command)) :]
    lists_jobs = command.startswith("condor_q") and not re.search(" -af| -totals", command)
    if not rows or (lists_jobs and not re.search(r"^ *\d+\.\d+ ", done.stdout, re.MULTILINE)):
        return "it shows nothing"
    if " -af" in command and all(re.search(r"\b(undefined|error)\b", row) for row in rows):
        return f"every row lacks something: {rows[0]}"
    return None


def leave_traces_of_trouble(terminal):
    pool, schedd, startd = terminal.pool, terminal.schedd, terminal.startd
    startd.kill()
    startd.process = eventually(terminal.startd_processes).pop()
    eventually(lambda: startd.slots("Name", constraint=f"DaemonStartTime >= {int(startd.process.create_time())}"))
    faults.time_out_activations(startd, schedd, jobs=2)
    schedd.submit(on=startd, input="/no/such/file", skip_filechecks="true")
    eventually(lambda: schedd.jobs("ProcId", constraint="JobStatus == 5"))
    eventually(lambda: pool.ads("schedd", "Name", constraint="RecentJobsNotStarted > 0"))

    terminal.running_job()
    signal_all(schedd.descendants(), signal.SIGKILL)
    eventually(lambda: "died with signal" in schedd.log())
    again = f"JobStatus == 2 && JobCurrentStartExecutingDate >= {int(time.time())}"
    eventually(lambda: len(schedd.jobs("ProcId", constraint=again)) == 2)

    refused = pool.add_startd("refused", wait=False, NETWORK_INTERFACE="127.0.1.1")
    eventually(lambda: "PERMISSION DENIED" in pool.collector.log())
    refused.kill()
    silent = startd.slots(constraint="PartitionableSlot")[0] | {"Name": "slot1@silent.pool.test"}
    kept = {
        key: value
        for key, value in silent.items()
        if isinstance(value, int | float | str) and "Expr(" not in str(value)
    }
    pool.advertise([kept | {"Machine": "silent.pool.test", "LastHeardFrom": int(time.time()) - 700}])
    terminal.running_job()


def start_monitoring(terminal):
    folder, release = new_folder("monitoring"), terminal.pool.release
    (folder / "hosts.txt").write_text(terminal.startd.machine)
    (folder / "rules.yml").write_text(rule_file(Site(watchdog=True)))
    state = {"STATE_DIRECTORY": str(folder / "state")}
    exporter = Exporter(terminal.pool, "--inventory", folder / "hosts.txt", "--state.dir", *state.values()).start()
    (folder / "hosts.txt").unlink()
    webhook = Webhook()
    alertmanager = Alertmanager(release, webhook).start()
    prometheus = Prometheus(release, [exporter], rules=[folder / "rules.yml"], alertmanager=alertmanager).start()
    eventually(webhook.alerts)
    eventually(lambda: exporter.value("htcondor_inventory_up") == 0)
    terminal.own_environment = state
    terminal.names |= {"EXPORTER": exporter.host, "CONFIG": exporter.config_file}
    terminal.names |= {"PROMETHEUS": prometheus.host, "ALERTMANAGER": alertmanager.host}


def test_commands_that_look(pool):
    terminal = Terminal(pool)
    leave_traces_of_trouble(terminal)
    start_monitoring(terminal)
    complaints = {each.command: complaint(each.command, terminal.run(*each)) for each in commands(cures=False)}
    wrong = [f"{command}\n    {text}" for command, text in complaints.items() if text]
    assert not wrong, "\n".join(wrong)


def test_commands_that_cure(pool):
    """Each must have its effect. A command with no known effect fails here until it is given one."""
    terminal = Terminal(pool)
    schedd, startd = terminal.schedd, terminal.startd

    def pids():
        return {process.pid for process in terminal.startd_processes()}

    def turn_on():
        terminal.run("condor_on -startd", "MACHINE")
        eventually(lambda: startd.slots("Name"))

    def vacated():
        return "Vacate" in "".join(schedd.jobs(constraint=f"ClusterId == {terminal.names['JOB']}")[0])

    for each in commands(cures=True):
        if pool.release is OLD and each.command == "condor_vacate -fast -name SLOT":
            continue  # as its runbook says
        program, before = each.command.split()[0], pids()
        terminal.names["PID"] = min(before)
        if program == "condor_on":
            terminal.run("condor_off -startd", "MACHINE")
            eventually(lambda: not pids() and not startd.slots("Name"))
        elif program.startswith("condor_vacate"):
            schedd.submit()
            terminal.running_job()

        done = terminal.run(*each)
        assert (done.returncode, done.stderr) == (0, ""), each

        if program == "condor_off":
            eventually(lambda: not pids() and not startd.slots("Name"), each.command)
            turn_on()
        elif program.startswith("condor_vacate"):
            eventually(vacated, each.command)
            schedd.remove_jobs()
            eventually(lambda: not schedd.jobs("ProcId") and len(startd.slots("Name")) == 1)
        else:
            eventually(lambda before=before: pids() - before, each.command)
            eventually(lambda: startd.slots("Name", constraint="time() - LastHeardFrom < 2"))


@pytest.mark.parametrize("program", EXEMPT)
def test_each_exemption_is_needed(program):
    assert any(each.command.startswith(program) for each in advised.in_runbooks())
