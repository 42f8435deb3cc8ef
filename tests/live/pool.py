"""A real HTCondor pool on loopback."""

import itertools
import json
import os
import subprocess
import time
from pathlib import Path

from tests.live.daemons import AS_NOBODY, PORT, Collector, Daemon, Schedd, Startd, condor_environment, give_to_nobody
from tests.live.gate import Gate
from tests.live.namespace import name_host, require_namespace
from tests.live.process import new_folder
from tests.live.waiting import PATIENCE, eventually

COMMON_CONFIG = Path(__file__).with_name("condor_config")
_host_numbers = itertools.count(2)


class Pool:
    """Starts empty. Upper-case keyword arguments, here and in each `add_` method, are HTCondor settings."""

    def __init__(self, release, **settings):
        self.release = release
        self.settings = settings
        self.folder = give_to_nobody(new_folder("tools"))
        self.collectors, self.schedds, self.startds = [], [], []
        self.negotiator = None

    def start(self, *, collectors=1, negotiator=True, tokens=False, shared_port=False, **settings):
        """Start the central manager. The settings hold for every daemon; with `tokens`, even READ needs an IDTOKEN."""
        machines = [_new_machine(f"cm{number + 1}") for number in range(collectors)]
        self.settings |= {"COLLECTOR_HOST": ",".join(f"{ip}:{PORT}" for _, ip in machines), **settings}
        if tokens:
            self._require_tokens()
        self._configure(self.folder, "tools.pool.test", "127.0.0.1", {})
        if tokens:
            give_to_nobody(self.token(identity="nobody", authz=None).rename(self.folder / "tokens/pool"))
        layout = _sharing_a_port("COLLECTOR") if shared_port else {}
        self.collectors = [
            self._launch(Collector, "collector", machine, layout, port=PORT, master=shared_port) for machine in machines
        ]
        if negotiator:
            self.negotiator = self._launch(Daemon, "negotiator", machines[0], {})
        return self

    @property
    def collector(self):
        return self.collectors[0]

    @property
    def hosts(self):
        """What `--pool` takes: all collectors."""
        return self.settings["COLLECTOR_HOST"]

    def add_schedd(self, name=None, *, epoch_history=True, shared_port=False, gated=False, **settings):
        """Start a schedd on `ap1.pool.test`, ... and wait for its ad. If `gated`, its shadows can be held back."""
        machine = _new_machine(name or f"ap{len(self.schedds) + 1}")
        layout = {"JOB_EPOCH_HISTORY": "$(SPOOL)/epoch" if epoch_history else ""}
        layout |= _sharing_a_port("SCHEDD") if shared_port else {}
        gate = Gate() if gated else None
        if gate:
            layout["SHADOW"] = gate.before(self.release.program("condor_shadow"))
        schedd = self._launch(Schedd, "schedd", machine, layout | settings, master=shared_port)
        schedd.shadow_gate = gate
        self.schedds.append(schedd)
        eventually(lambda: self.ads("schedd", "Name", constraint=f'Name == "{schedd.name}"'), f"the ad of {schedd}")
        return schedd

    def add_startd(self, name=None, *, cpus=4, static=False, master=False, shared_port=False, wait=True, **settings):
        """Start a startd on `ep1.pool.test`, ... and wait for its ads: one partitionable slot, or a static one a CPU.

        `shared_port` listens on 9618 and brings a master with it, as on a default installation.
        """
        machine = _new_machine(name or f"ep{len(self.startds) + 1}")
        layout = {
            "NUM_CPUS": cpus,
            "MEMORY": 1024 * cpus,
            "SLOT_TYPE_1": "cpus=1" if static else "100%",
            "SLOT_TYPE_1_PARTITIONABLE": not static,
            "NUM_SLOTS_TYPE_1": cpus if static else 1,
            "DAEMON_LIST": "MASTER STARTD",
            "USE_SHARED_PORT": shared_port,
        }
        startd = self._launch(Startd, "startd", machine, layout | settings, master=master or shared_port)
        self.startds.append(startd)
        if wait:
            eventually(lambda: len(startd.slots("Name")) >= layout["NUM_SLOTS_TYPE_1"], f"the ads of {startd}")
        return startd

    def add_daemon(self, kind, beside, *, master=False, **settings):
        """Start another kind of daemon, such as `defrag` or `had`, on the machine of the daemon `beside`."""
        return self._launch(Daemon, kind, (beside.machine, beside.ip), settings, master=master)

    def run(self, tool, *arguments, on=None, input=None, check=True, timeout=PATIENCE):
        """Run a `condor_*` tool, on the machine of the daemon `on` if given. Returns what it printed."""
        require_namespace()
        done = subprocess.run(
            [self.release.program(tool), *map(str, arguments)],
            env=condor_environment((on or self).folder),
            cwd=self.folder,
            input=input or "",
            capture_output=True,
            errors="surrogateescape",
            timeout=timeout,
            **AS_NOBODY,
        )
        assert not (check and done.returncode), f"{tool} exited with {done.returncode}: {done.stderr}{done.stdout}"
        return done.stdout

    def query(self, tool, *arguments, attributes=(), constraint="true", on=None):
        """The ads that a tool lists, as dictionaries."""
        projection = ["-attributes", ",".join(attributes)] if attributes else []
        return json.loads(self.run(tool, *arguments, "-json", "-constraint", constraint, *projection, on=on) or "[]")

    def ads(self, kind, *attributes, constraint="true", collector=None):
        """A collector's ads of one kind: `startd`, `schedd`, `master`, `collector`, ..."""
        where = ["-pool", (collector or self.collector).host, *([] if kind == "startd" else [f"-{kind}"])]
        return self.query("condor_status", *where, attributes=attributes, constraint=constraint)

    def slots(self, *attributes, **selection):
        return self.ads("startd", *attributes, **selection)

    def advertise(self, ads, command="UPDATE_STARTD_AD"):
        """Send made-up ads to every collector. An ad is a dictionary of plain values, or text in `-long` form."""
        text = "\n\n".join(ad if isinstance(ad, str) else long_form(ad) for ad in ads)
        self.run("condor_advertise", "-tcp", "-multiple", command, "-", input=text + "\n", timeout=10 * PATIENCE)

    def expire_ads(self, *startds):
        """Remove these startds' ads, as the collectors would once CLASSAD_LIFETIME had passed."""
        self.withdraw_slots(" || ".join(f'Machine == "{startd.machine}"' for startd in startds))

    def withdraw_slots(self, constraint):
        query = f'MyType = "Query"\nTargetType = "Machine"\nRequirements = {constraint}'
        self.advertise([query], "INVALIDATE_STARTD_ADS")

    def token(self, *, identity="exporter", authz="READ", expired=False):
        """A file with a new IDTOKEN, in a folder of its own."""
        limits = [*(["-authz", authz] if authz else []), *(["-lifetime", 1] if expired else [])]
        file = new_folder("token") / "token"
        file.touch(mode=0o600)
        file.write_text(self.run("condor_token_create", "-identity", f"{identity}@pool.test", *limits))
        if expired:
            eventually(lambda: time.time() > file.stat().st_mtime + 2)
        return file

    def _require_tokens(self):
        key = self.folder / "signing-key"
        key.touch(mode=0o600)
        give_to_nobody(key).write_text(os.urandom(32).hex())
        (self.folder / "tokens").mkdir(mode=0o700)
        self.settings |= {
            "SEC_DEFAULT_AUTHENTICATION_METHODS": "IDTOKENS",
            "SEC_DEFAULT_AUTHENTICATION": "REQUIRED",
            "SEC_READ_AUTHENTICATION": "REQUIRED",
            "SEC_TOKEN_POOL_SIGNING_KEY_FILE": key,
            "SEC_TOKEN_DIRECTORY": give_to_nobody(self.folder / "tokens"),
            "SEC_TOKEN_SYSTEM_DIRECTORY": self.folder / "tokens",
        }

    def _launch(self, daemon_class, kind, machine, settings, **options):
        folder = give_to_nobody(new_folder(f"{machine[0]}-{kind}"))
        address_files = {f"{name.upper()}_ADDRESS_FILE": f"$(LOCK)/{name}.address" for name in (kind, "master")}
        self._configure(folder, *machine, address_files | settings)
        return daemon_class(self, kind, *machine, folder, **options).start()

    def _configure(self, folder, name, ip, settings):
        for part in ("log", "lock", "spool", "execute"):
            (folder / part).mkdir()
            give_to_nobody(folder / part)
        local = {"RELEASE_DIR": self.release.folder, "LOCAL_DIR": folder, "NETWORK_HOSTNAME": name}
        local |= {"NETWORK_INTERFACE": ip, **self.settings, **settings}
        lines = "".join(f"{key} = {value}\n" for key, value in local.items())
        (folder / "condor_config").write_text(COMMON_CONFIG.read_text() + lines)


def _sharing_a_port(daemon):
    return {"DAEMON_LIST": f"MASTER {daemon}", "USE_SHARED_PORT": True}


def _new_machine(name):
    name = name if "." in name else f"{name}.pool.test"
    ip = f"127.0.0.{next(_host_numbers)}"
    name_host(name, ip)
    return name, ip


def long_form(ad):
    return "\n".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in ad.items())
