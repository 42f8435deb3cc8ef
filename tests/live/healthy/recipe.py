"""A healthy pool, written down: its daemons' settings, what happens when, and what shows that it did."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tests.live.healthy.clock import Clock
from tests.live.install import Release

USERS = ("user1", "user2", "user3")


@dataclass
class Machine:
    name: str
    cpus: int
    settings: dict = field(default_factory=dict)
    static: bool = False
    master: bool = False
    release: Release | None = None  # unless it is the pool's
    joins_later: bool = False

    @property
    def host(self):
        return f"{self.name}.pool.test"

    @property
    def is_it(self):
        """A constraint for its slots, which also serves as a job's requirements."""
        return f'(Machine == "{self.host}")'

    def start_only_if(self, clause):
        earlier = self.settings.get("START")
        self.settings["START"] = f"({earlier}) && ({clause})" if earlier else clause

    def advertises(self, **attributes):
        self.settings |= attributes
        self.settings["STARTD_ATTRS"] = " ".join([*self.settings.get("STARTD_ATTRS", "").split(), *attributes])

    def __str__(self):
        traits = [f"{self.cpus} CPUs", "static" if self.static else "partitionable"]
        traits += ["under a master"] if self.master else []
        traits += [f"release {self.release.name}"] if self.release else []
        return f"{self.name} ({', '.join(traits)})"


@dataclass(frozen=True)
class Step:
    minute: int
    description: str
    action: Callable  # takes the Site
    once: Callable | None  # the step also waits until this is true of the Site


@dataclass
class Recipe:
    """Features write into it. Every length of time is a real site's, and goes through `clock`."""

    seed: int
    release: Release
    clock: Clock
    features: list[str] = field(default_factory=list)
    central_managers: int = 1
    settings: dict = field(default_factory=dict)  # of every daemon
    schedds: list[str] = field(default_factory=lambda: ["ap1"])
    workers: list[Machine] = field(default_factory=list)  # the ordinary machines
    specials: list[Machine] = field(default_factory=list)  # those that a feature brings for itself
    files: dict[str, str] = field(default_factory=dict)  # in the folder that `$(FILES)` names
    exporter_config: dict = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    proofs: list[tuple[str, object]] = field(default_factory=list)  # with the feature that each is of
    _borrowed: list[Machine] = field(default_factory=list)

    @property
    def machines(self):
        return [*self.workers, *self.specials]

    @property
    def cpus(self):
        return sum(worker.cpus for worker in self.workers)

    def add_machine(self, name, cpus=1, **options):
        self.specials.append(Machine(name, cpus, **options))
        return self.specials[-1]

    def add_reserved_machine(self, name, cpus=1, **options):
        """It takes only the jobs that `submit(on=...)` sends there."""
        machine = self.add_machine(name, cpus, **options)
        machine.start_only_if(f'TARGET.Project =?= "{name}"')
        return machine

    def add_worker(self):
        """One more like the last, such as to make room for a job that never ends."""
        last = self.workers[-1]
        self.workers.append(
            replace(last, name=f"ep{len(self.workers) + 1}", release=None, settings=dict(last.settings))
        )

    def borrow_worker(self):
        """One that no other administrator is working on."""
        if len(self._borrowed) == len(self.workers):
            self.add_worker()
        self._borrowed.append(next(worker for worker in self.workers if worker not in self._borrowed))
        return self._borrowed[-1]

    def add_group(self, **group):
        self.exporter_config.setdefault("groups", []).append(group)

    def at(self, minute, description, action, once=None):
        """Minute 0 is when the exporter has the pool in sight. Steps of minute -1 come before the exporter."""
        self.steps.append(Step(minute, description, action, once))

    def run(self, minute, tool, *arguments, once=None, check=True):
        """Run a tool on the first access point."""

        def run(site):
            site.schedds["ap1"].run(tool, *map(site.with_paths, arguments), check=check)

        self.at(minute, " ".join([tool, *map(str, arguments)]), run, once)

    def reconfigure(self, minute, machine, once=None, **settings):
        def reconfigure(site):
            startd = site.daemons[machine.name].configure(**settings)
            if startd.running:
                startd.reconfigure()

        self.at(minute, f"reconfigure {machine.name}: {_listed(settings)}", reconfigure, once)

    def submit(self, minute, count, *, minutes, user=USERS[0], schedd="ap1", on=None, once=None, **commands):
        """Queue jobs that sleep. Returns a constraint for all the jobs of the present feature."""
        commands = {"arguments": self.clock.run_time(minutes), "batch_name": self.features[-1], **commands}
        commands |= {"+Owner": f'"{user}"'}
        if on:
            commands |= {"requirements": on.is_it, "+Project": f'"{on.name}"'}
        description = f"{schedd} queues {count}: {_listed(commands)}"
        self.at(minute, description, lambda site: site.submit(schedd, count, commands), once)
        return f'JobBatchName == "{self.features[-1]}"'

    def expect(self, *proofs):
        self.proofs += [(self.features[-1], proof) for proof in proofs]

    def __str__(self):
        lines = [f"Features: {', '.join(self.features)}", f"Every daemon: {_listed(self.settings)}"]
        lines += [f"Machine {machine}: {_listed(machine.settings)}" for machine in self.machines]
        lines += [f"File {name}: {text!r}" for name, text in self.files.items()]
        lines += [f"Exporter: {self.exporter_config or 'defaults'}"]
        lines += [f"Minute {step.minute}: {step.description}" for step in sorted(self.steps, key=minute_of)]
        heading = f"Seed {self.seed} on release {self.release.name}, {self.clock.speed_up} times as fast as life"
        return "\n".join([heading, textwrap.indent("\n".join(lines), "  ")])


def minute_of(step):
    return step.minute


def _listed(settings):
    return "; ".join(f"{key} = {value}" for key, value in settings.items()) or "defaults"
