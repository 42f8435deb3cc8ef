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
from tests.live.transfers import into_a_pipe, new_pipe
from tests.live.waiting import PATIENCE, eventually

pytestmark = pytest.mark.nightly

EXEMPT = ("systemctl", "journalctl")  # the pool has no systemd
CURES = re.compile(r"condor_(on|off|restart|vacate|vacate_job|drain|rm|hold|continue)\b|kill\b")


class Terminal:
    """An administrator's shell, in a pool with something to show for every command."""

    def __init__(self, pool):
        self.pool = pool.start(ALLOW_ADVERTISE_STARTD="*/127.0.0.*")
        self.schedd = pool.add_schedd(gated=True)
        self.startd = pool.add_startd(
            cpus=8,  # on 23.9, a job whose shadow is killed keeps its slot, and runs again on another
            shared_port=True,
            USE_PROCD=True,  # HTCondor's default. Without it, a 25.14 startd may crash when its starter is killed.
            MASTER_BACKOFF_CONSTANT=1,
            MASTER_BACKOFF_FACTOR=1,
            STARTD_ATTRS="OfflineUniverses",
            OfflineUniverses='{"VM"}',
        )
        eventually(lambda: pool.ads("master", "Name"))  # condor_off finds the machine by it
        self.hosts = {"": pool, "MACHINE": self.startd, "SCHEDD": self.schedd, "COLLECTOR": pool.collector}
        self.hosts["NEGOTIATOR"] = pool.negotiator
        self.names = {
            "MACHINE": self.startd.machine,
            "SLOT": f"slot1_1@{self.startd.machine}",
            "SCHEDD": self.schedd.name,
            "COLLECTOR": pool.hosts,
            "NEGOTIATOR": pool.negotiator.machine,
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

    def jobs_on_busy_slots(self):
        """The jobs that run by the account of both the schedd and the startd."""
        busy = {slot["PublicClaimId"] for slot in self.startd.slots(constraint='Activity == "Busy"')}
        jobs = self.schedd.running_jobs("RemoteHost", "PublicClaimId")
        return [job for job in jobs if job.get("PublicClaimId") in busy]

    def running_job(self):
        """Waits for one, and names it JOB and its slot SLOT."""
        job = eventually(self.jobs_on_busy_slots)[0]
        self.names |= {"JOB": f"{job['ClusterId']}.{job['ProcId']}", "SLOT": job["RemoteHost"]}


def commands(*, cures):
    every = dict.fromkeys([*advised.in_runbooks(), *advised.in_findings()])
    return [
        advice
        for advice in every
        if not advice.command.startswith(EXEMPT) and bool(CURES.match(advice.command)) == cures
    ]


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
    schedd.submit(on=startd, **into_a_pipe(new_pipe(pool.folder / "hung"), 1))
    eventually(lambda: schedd.jobs("ProcId", constraint="TransferringOutput"))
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
    # Other commands need the names that `roster forget` removes.
    in_order = sorted(commands(cures=False), key=lambda advice: "roster forget" in advice.command)
    complaints = {advice.command: complaint(advice.command, terminal.run(*advice)) for advice in in_order}
    wrong = [f"{command}\n    {text}" for command, text in complaints.items() if text]
    assert not wrong, "\n".join(wrong)


class Cures:
    """Each method runs one kind of command on a machine with two jobs, and sees that it has its effect."""

    def __init__(self, terminal):
        self.terminal, self.schedd, self.startd = terminal, terminal.schedd, terminal.startd

    def try_out(self, advice):
        """A command with no known effect fails here until it is given one."""
        self.pids = self.startd_pids()
        self.schedd.submit()
        self.bystander = eventually(lambda: self.startd.named("sleep"))[0]
        eventually(lambda: self.startd.slots("Name", constraint='Activity == "Busy"'))
        self.terminal.names["PID"] = min(self.pids)
        getattr(self, advice.command.split()[0])(advice)
        # A job that is removed while its schedd asks for a claim leaves that slot Claimed, until the lease ends.
        eventually(self.all_jobs_run_again)
        self.schedd.remove_jobs()
        eventually(lambda: not self.schedd.jobs("ProcId") and not self.startd.named("sleep"))
        eventually(lambda: [slot.get("NumDynamicSlots") for slot in self.startd.slots("NumDynamicSlots")] == [0])

    def condor_on(self, advice):
        self.terminal.run("condor_off -fast -startd", "MACHINE")
        eventually(self.is_off)
        self.succeeds(advice)
        eventually(self.is_new, advice.command)

    def condor_drain(self, advice):
        """Only its cancellation is advised."""
        self.schedd.remove_jobs()
        self.terminal.run("condor_drain -fast MACHINE")
        eventually(lambda: self.startd.slots("Name", constraint='State == "Drained"'))
        self.succeeds(advice)
        eventually(lambda: self.startd.slots("Name", constraint='State == "Unclaimed"'), advice.command)

    def condor_off(self, advice):
        self.stop_the_startd(advice)
        eventually(self.is_off, advice.command)
        self.terminal.run("condor_on -startd", "MACHINE")
        eventually(self.is_new)

    def condor_restart(self, advice):
        self.stop_the_startd(advice)
        eventually(self.is_new, advice.command)

    def kill(self, advice):
        if "STARTER" not in advice.command:
            self.succeeds(advice)
            eventually(self.is_new, advice.command)
            self.schedd.remove_jobs()
            self.schedd.run("condor_rm", "-all", "-forcex", check=False)  # its shadow would wait to reconnect
            self.terminal.pool.expire_ads(self.startd)  # the killed startd could not withdraw its dynamic slot
            return
        claim = self.claim_a_slot(seconds=3600, activity="Busy")
        slot = self.terminal.names["SLOT"].partition("@")[0]
        [starter] = [process for process in self.startd.named("condor_starter") if slot in process.cmdline()]
        self.terminal.names["STARTER"] = starter.pid
        starter.suspend()
        self.succeeds(advice)
        self.frees_only(claim, advice)

    def condor_vacate(self, advice):
        if advised.ends_other_jobs(advice.command):
            self.vacate_the_machine(advice)
        else:
            self.vacate_a_slot(advice)

    def vacate_the_machine(self, advice):
        """Both of its jobs are evicted and start again, under the same startd."""
        self.claim_a_slot(seconds=3600, activity="Busy")
        processes = self.startd.named("sleep")
        self.succeeds(advice)
        eventually(lambda: not any(process.is_running() for process in processes), advice.command)
        eventually(lambda: len(self.schedd.jobs("ProcId", constraint="NumShadowStarts > 1")) == 2, advice.command)
        assert self.startd_pids() == self.pids

    def vacate_a_slot(self, advice):
        is_for_an_idle_claim = "Idle" in advice.command
        claim = self.claim_a_slot(*((0, "Idle") if is_for_an_idle_claim else (3600, "Busy")))
        if self.terminal.pool.release is OLD:  # it cannot find a slot, as the runbook says
            assert "Can't find address" in self.terminal.run(*advice).stderr
            assert self.startd.slots("Name", constraint=claim)
            assert self.bystander.is_running()
            if is_for_an_idle_claim:
                self.condor_restart(advised.Advised("condor_restart -peaceful -startd", "MACHINE"))
        else:
            self.succeeds(advice)
            self.frees_only(claim, advice)

    def condor_vacate_job(self, advice):
        claim = self.claim_a_slot(seconds=3600, activity="Busy")
        [target] = [process for process in self.startd.named("sleep") if process != self.bystander]
        self.succeeds(advice)
        eventually(lambda: not target.is_running(), advice.command)
        self.frees_only(claim, advice)

    def condor_hold(self, advice):
        claim = self.claim_a_slot(seconds=3600, activity="Busy")
        self.succeeds(advice)
        self.frees_only(claim, advice)

    def condor_continue(self, advice):
        claim = self.claim_a_slot(seconds=3600, activity="Busy")
        self.schedd.run("condor_suspend", self.terminal.names["JOB"])
        eventually(lambda: self.startd.slots("Name", constraint='Activity == "Suspended"'))
        self.succeeds(advice)
        eventually(lambda: self.startd.slots("Name", constraint=claim), advice.command)

    def condor_rm(self, advice):
        """It is advised only for a job that was removed, and has not left."""
        cluster = self.schedd.submit(hold="true", leave_in_queue="true")
        self.schedd.run("condor_rm", cluster)
        self.terminal.names["JOB"] = f"{cluster}.0"
        assert self.schedd.jobs("ProcId", constraint="JobStatus == 3")
        self.succeeds(advice)
        eventually(lambda: not self.schedd.jobs("ProcId", constraint="JobStatus == 3"), advice.command)
        assert self.bystander.is_running()

    def stop_the_startd(self, advice):
        self.succeeds(advice)
        if advised.ends_other_jobs(advice.command):
            eventually(lambda: not self.bystander.is_running(), advice.command)
        else:
            retiring = 'Activity == "Retiring" && MyCurrentTime > EnteredCurrentActivity + 3'
            eventually(lambda: self.startd.slots("Name", constraint=retiring), advice.command)
            assert self.bystander.is_running()
            self.schedd.remove_jobs()

    def claim_a_slot(self, seconds, activity):
        """Names it SLOT and its job JOB, and returns a constraint for its claim."""
        cluster = self.schedd.submit(seconds=seconds, keep_claim_idle=600 if activity == "Idle" else 0)
        if activity == "Idle":
            eventually(lambda: not self.schedd.jobs("ProcId", constraint=f"ClusterId == {cluster}"))
        else:
            eventually(lambda: len(self.startd.named("sleep")) == 2)
        its_slot = f'State == "Claimed" && Activity == "{activity}" && (JobId ?: "{cluster}.0") == "{cluster}.0"'
        [slot] = eventually(lambda: self.startd.slots("Name", "PublicClaimId", constraint=its_slot))
        self.terminal.names |= {"SLOT": slot["Name"], "JOB": f"{cluster}.0"}
        return f'PublicClaimId == "{slot["PublicClaimId"]}" && Activity == "{activity}"'

    def frees_only(self, claim, advice):
        eventually(lambda: not self.startd.slots("Name", constraint=claim), advice.command)
        assert self.bystander.is_running()
        assert self.startd_pids() == self.pids

    def succeeds(self, advice):
        done = self.terminal.run(*advice)
        assert (done.returncode, done.stderr) == (0, ""), advice

    def startd_pids(self):
        return {process.pid for process in self.terminal.startd_processes()}

    def all_jobs_run_again(self):
        idle_or_running = self.schedd.jobs("ProcId", constraint="JobStatus <= 2")
        return len(self.terminal.jobs_on_busy_slots()) == len(idle_or_running)

    def is_off(self):
        return not self.startd_pids() and not self.startd.slots("Name")

    def is_new(self):
        """Once a new startd has advertised itself, it is the one whose jobs are looked for."""
        for process in self.terminal.startd_processes():
            started = f"DaemonStartTime >= {int(process.create_time())}"
            if process.pid not in self.pids and self.startd.slots("Name", constraint=started):
                self.startd.process = process
                return True
        return False


@pytest.mark.lengthy
def test_commands_that_cure(pool):
    """Each has its effect, and ends another job on the machine only if it is known to."""
    cures = Cures(Terminal(pool))
    for advice in commands(cures=True):
        cures.try_out(advice)


@pytest.mark.parametrize("program", EXEMPT)
def test_each_exemption_is_needed(program):
    assert any(advice.command.startswith(program) for advice in advised.in_runbooks())
