"""A recipe's pool on real daemons."""

import re
from collections import Counter

from tests.live.daemons import give_to_nobody
from tests.live.healthy.proofs import Advertised
from tests.live.namespace import SCRATCH
from tests.live.pool import Pool
from tests.live.process import new_folder

_FATAL_ERROR = re.compile(r'ERROR ".*" at line \d+ in file')
_PROCD = {"USE_PROCD": True}  # a startd that tracks processes by itself can crash when one of them ends


class Site:
    """Starts the daemons that are there from the beginning. The recipe's steps and proofs take it."""

    def __init__(self, recipe):
        self.recipe = recipe
        self.files = give_to_nobody(new_folder("files"))
        for name, text in recipe.files.items():
            (self.files / name).write_text(self.with_paths(text))
            give_to_nobody(self.files / name).chmod(0o755)
        self.settings = _PROCD | recipe.clock.daemon_timers() | {"FILES": self.files}
        self.pool = Pool(recipe.release, **self.settings | recipe.settings)
        self.pool.start(collectors=recipe.central_managers, negotiator=recipe.central_managers == 1)
        self.schedds = {name: self.pool.add_schedd(name) for name in recipe.schedds}
        self.daemons = {}  # the startds, and whatever else a step must find again
        for machine in recipe.machines:
            if not machine.joins_later:
                self.start(machine)
        self.most_advertised = Counter()

    def start(self, machine):
        self.pool.release = machine.release or self.recipe.release
        options = {"cpus": machine.cpus, "static": machine.static, "master": machine.master, "wait": False}
        self.daemons[machine.name] = self.pool.add_startd(machine.name, **options, **machine.settings)
        self.pool.release = self.recipe.release

    def submit(self, schedd, count, commands):
        self.schedds[schedd].submit(count, **{key: self.with_paths(value) for key, value in commands.items()})

    def with_paths(self, text):
        return str(text).replace("$(FILES)", str(self.files))

    def read_collector(self):
        """Count the ads that fit each `Advertised` proof which does not hold yet, all in one query."""
        proofs = [proof for _, proof in self.recipe.proofs if isinstance(proof, Advertised) and not proof(self)]
        if constraints := list(dict.fromkeys(proof.constraint for proof in proofs)):
            tests = [f"({constraint}) =?= true" for constraint in constraints]
            rows = self.pool.run("condor_status", "-any", "-af", *tests, check=False).splitlines()
            answers = (zip(constraints, row.split(), strict=True) for row in rows if row)
            self.most_advertised |= Counter(test for row in answers for test, answer in row if answer == "true")

    def count_jobs(self, constraint):
        selection = ("-constraint", constraint, "-af", "GlobalJobId")
        jobs = set()
        for schedd in self.schedds.values():
            jobs.update(schedd.run("condor_q", "-allusers", *selection, check=False).split())
            if (history := schedd.folder / "spool/history").exists():
                jobs.update(schedd.run("condor_history", "-file", history, *selection).split())
        return len(jobs)

    def logs(self, folder, name):
        return "".join(log.read_text(errors="replace") for log in SCRATCH.glob(f"{folder}-*/log/{name}"))


def crashed_daemons():
    """The logs that show a crash. Shadows and starters also end with an ERROR when a job is at fault."""
    crashed = []
    for log in sorted(SCRATCH.glob("*/log/*Log*")):
        text = log.read_text(errors="replace")
        if "Stack dump" in text or (_FATAL_ERROR.search(text) and not log.name.startswith(("Shadow", "Starter"))):
            crashed.append(str(log.relative_to(SCRATCH)))
    return crashed
