"""A simulated host whose clock can be wrong, with the real state folder of an exporter that watches a simulated pool.

The pool's time is the true time.
"""

import contextlib
import json
import sqlite3
import time

import msgspec
from msgspec.structs import replace

from htcondor_exporter import cli, clock, signals
from htcondor_exporter.demo.node import Build
from htcondor_exporter.demo.world import World
from htcondor_exporter.runtime.live_watcher import LiveWatcher

START = 1_790_000_000.0
_MOMENTS = ("at", "heard", "seen", "since", "busy_since", "began")


def as_read(value, ahead):
    """An answer as a source gives it to an exporter whose timeline is so far ahead of the true time."""
    if type(value) is tuple:
        return tuple(as_read(item, ahead) for item in value)
    if not isinstance(value, msgspec.Struct):
        return value
    fields = {name: as_read(getattr(value, name), ahead) for name in value.__struct_fields__}
    fields |= {name: fields[name] + ahead for name in _MOMENTS if fields.get(name)}
    if "offset" in fields:
        fields["offset"] -= ahead
    return replace(value, **fields)


def connect_without_syncing(*arguments, connect=sqlite3.connect, **options):
    """Waiting for the disk would be most of a test's time."""
    db = connect(*arguments, **options)
    db.execute("PRAGMA synchronous = OFF")
    return db


class Watcher(LiveWatcher):
    def __init__(self):
        """It asks nothing, so it needs no workers."""


class Host:
    def __init__(self, folder, monkeypatch, capsys):
        self.world = World(START, ["cm.test"], [])
        self.nodes = [self.world.add(f"node{number}.test", Build()) for number in range(10)]
        self.config = signals.Config(pool="cm.test", state_dir=folder)
        self.clock_error = 0
        self._booted, self._monkeypatch, self._capsys = START - 500, monkeypatch, capsys
        monkeypatch.setattr(sqlite3, "connect", connect_without_syncing)
        monkeypatch.setattr(time, "time", lambda: self.now + self.clock_error)
        monkeypatch.setattr(clock, "_uptime", lambda: self.now - self._booted)
        monkeypatch.setattr(clock, "boot_id", lambda: f"booted at {self._booted}")
        monkeypatch.setattr("htcondor_exporter.store.location.socket.getaddrinfo", lambda *_, **__: [])

    @property
    def now(self):
        return self.world.time.now

    def wait(self, seconds):
        self.world.time.run_until(self.now + seconds)

    def start(self):
        """Start the exporter, in place of the one that ran."""
        self._watcher = None  # which lets go of the roster
        self._monkeypatch.setattr(clock, "_EPOCH", self._booted + self.clock_error)
        self._watcher = Watcher()
        _, self.memory = self._watcher.begin(self.config, True, None)

    def reboot(self, clock_error, downtime=120):
        self.wait(downtime)
        self._booted, self.clock_error = self.now - 30, clock_error
        self.start()

    def watch(self, minutes):
        """Returns the alerts after each poll, less the one about the clock itself."""
        alerts = []
        for _ in range(minutes):
            before = self.memory.pool
            answers = self.world.answers(self.now + 60, before.to_probe)
            batch = [as_read(answer, clock.now() - self.now) for answer in answers]
            self.memory = self._watcher.judge(self.memory, batch, self.config, None)
            assert self._watcher.save_roster(self.memory)
            assert self._watcher.save_history(before, self.memory, self.config)
            firing = {(found.alert, found.machine) for found in self.memory.tracked.findings if found.alerts}
            alerts.append(firing - {("HTCondorClockSkew", None)})
        return alerts

    def run(self, *words):
        """A command's output. As a new process, it has a timeline of its own."""
        with contextlib.ExitStack() as restoring:
            restoring.callback(setattr, clock, "_EPOCH", clock._EPOCH)
            clock._EPOCH = self._booted + self.clock_error
            code = cli.main([*words, "--state.dir", str(self.config.state_dir)])
        out, err = self._capsys.readouterr()
        assert code == 0, err
        return out

    def json_of(self, *words):
        return json.loads(self.run(*words, "--format=json"))
