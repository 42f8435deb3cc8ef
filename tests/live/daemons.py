"""One HTCondor daemon, on a machine of its own. `Pool` makes these."""

import shutil
import signal

from tests.live.process import Process
from tests.live.waiting import eventually

AS_NOBODY = {"user": "nobody", "group": "nogroup", "extra_groups": []}
PORT = 9618


def give_to_nobody(path):
    shutil.chown(path, "nobody", "nogroup")
    return path


def condor_environment(folder):
    return {"CONDOR_CONFIG": str(folder / "condor_config"), "PATH": "/usr/bin:/bin"}


class Daemon(Process):
    """Its `machine` name resolves to its `ip`. Under a `master`, signals still go to the daemon itself."""

    def __init__(self, pool, kind, machine, ip, folder, *, master=False, port=None):
        def launch(kind, *arguments):
            return [pool.release.program(f"condor_{kind}"), "-f", *arguments]

        options = {"env": condor_environment(folder), **AS_NOBODY}
        super().__init__(folder, launch(kind, *(["-p", port] if port else [])), **options)
        self.pool, self.kind, self.machine, self.ip = pool, kind, machine, ip
        self.master = Process(folder, launch("master"), **options) if master else None

    def __repr__(self):
        return f"<{self.kind} on {self.machine}>"

    def start(self):
        """Start it, or have its master do so, and wait until it listens."""
        self._address_file(self.kind).unlink(missing_ok=True)
        if not self.master:
            super().start()
        elif self.master.process and self.master.running:
            self.pool.run("condor_on", "-addr", self.master_address, "-daemon", self.kind)
        else:
            self.master.start()
        eventually(self._address_file(self.kind).exists, f"{self} to listen", every=0.1)
        self.address = self._address_file(self.kind).read_text().splitlines()[0]
        if self.master:
            self.process = self.master.named(f"condor_{self.kind}")[0]
        return self

    def stop(self):
        """Shut down cleanly and fast, evicting jobs. A master stays up."""
        if self.master and self.master.running:
            self.pool.run("condor_off", "-fast", "-addr", self.master_address, "-daemon", self.kind)
        else:
            self.signal(signal.SIGQUIT)
        return self.wait()

    def configure(self, **settings):
        """These settings hold from its next start or `reconfigure`."""
        with (self.folder / "condor_config").open("a") as config:
            config.writelines(f"{key} = {value}\n" for key, value in settings.items())
        return self

    def reconfigure(self, **settings):
        self.configure(**settings).signal(signal.SIGHUP)

    @property
    def master_address(self):
        return self._address_file("master").read_text().splitlines()[0] if self.master else None

    def log(self, name=None):
        """Its own log, or another on its machine, such as `ShadowLog`."""
        name = name or {"startd": "Start", "schedd": "Sched"}.get(self.kind, self.kind.title()) + "Log"
        file = self.folder / "log" / name
        return file.read_text(errors="replace") if file.exists() else ""

    def _address_file(self, kind):
        return self.folder / "lock" / f"{kind}.address"


class Collector(Daemon):
    @property
    def host(self):
        """What `--pool` takes."""
        return f"{self.ip}:{PORT}"


class Startd(Daemon):
    def slots(self, *attributes, constraint="true"):
        """Its slot ads, as the first collector holds them."""
        return self.pool.slots(*attributes, constraint=f'Machine == "{self.machine}" && ({constraint})')

    def upgrade(self, release):
        """Shut down cleanly, and come back as that release. Not under a master."""
        self.stop()
        self.configure(RELEASE_DIR=release.folder)
        self.command[0] = str(release.program("condor_startd"))
        return self.start()


class Schedd(Daemon):
    shadow_gate = None  # a Gate, if it was added as `gated`

    @property
    def name(self):
        return f"nobody@{self.machine}"

    def run(self, tool, *arguments, **options):
        """Run a tool on this schedd's machine, so that `condor_rm` and the like need no `-name`."""
        return self.pool.run(tool, *arguments, on=self, **options)

    def submit(self, count=1, *, seconds=3600, on=None, **commands):
        """Queue sleeping jobs, for the startd `on` if given. Returns the cluster's number."""
        description = {"executable": "/bin/sleep", "arguments": seconds, "should_transfer_files": "NO"}
        description |= {"transfer_executable": "false", "request_memory": 32, "request_disk": 1024}
        if on:
            description["requirements"] = f'Machine == "{on.machine}"'
        text = "".join(f"{key} = {value}\n" for key, value in (description | commands).items())
        return int(self.run("condor_submit", "-terse", "-", input=f"{text}queue {count}\n").split(".")[0])

    def jobs(self, *attributes, constraint="true"):
        if attributes:  # Given only half of a job's number, condor_q prints one job for all that share that half.
            attributes = ("ClusterId", "ProcId", *attributes)
        return self.pool.query("condor_q", "-allusers", attributes=attributes, constraint=constraint, on=self)

    def running_jobs(self, *attributes):
        return self.jobs(*attributes or ["RemoteHost"], constraint="JobStatus == 2")

    def refusals(self):
        """Activations that a startd refused. A healthy one does so when a claim ends just as its next job comes."""
        return self.log("ShadowLog").count(" was REFUSED")

    def activation_timeouts(self):
        return self.log("ShadowLog").count("DCStartd::activateClaim: Failed")

    def remove_jobs(self):
        self.run("condor_rm", "-all", check=False)
