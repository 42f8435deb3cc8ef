"""Run the benchmark, and exit with 1 if a target is missed."""

import argparse
import functools
import os
import sys

from bench.ads import CPUS
from bench.busy_pool import SCHEDDS
from bench.compare import compare
from bench.glideins import glideins
from bench.history import history
from bench.million import million
from bench.sick import sick
from bench.size import Size
from bench.static import static
from bench.usage import usage
from bench.waiting import waiting
from tests.live.install import NEW, RELEASES, Unavailable, check_isolation, install
from tests.live.namespace import run_isolated

# Each stages a pool, runs the exporter on it, and yields figures.
SCENARIOS = {
    scenario.__name__: scenario for scenario in (compare, waiting, million, static, glideins, sick, usage, history)
}


def main():
    releases = {release.name: release for release in RELEASES}
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"of {', '.join(SCENARIOS)} (default: all)")
    parser.add_argument("--slots", type=int, default=Size.slots, help="the targets are meant for the default")
    parser.add_argument("--rounds", type=int, default=Size.rounds)
    parser.add_argument("--turnovers", type=int, default=Size.turnovers, help="of the glideins")
    parser.add_argument("--release", choices=releases, default=NEW.name, help="of HTCondor's daemons and tools")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.scenarios if name not in SCENARIOS]:
        parser.error(f"there is no scenario {unknown[0]!r}; choose from {', '.join(SCENARIOS)}")
    if arguments.slots < CPUS * SCHEDDS or arguments.slots % CPUS or arguments.rounds < 1:
        parser.error(f"--slots takes a multiple of {CPUS} from {CPUS * SCHEDDS}, and --rounds a number from 1")
    try:
        install()
        check_isolation()
    except Unavailable as reason:
        return f"cannot run a live pool: {reason}"

    release, size = releases[arguments.release], Size(arguments.slots, arguments.rounds, arguments.turnovers)
    names = arguments.scenarios or SCENARIOS
    failed = [name for name in names if run_isolated(functools.partial(_run, name, release, size))]
    print(f"\nMISSED or broken: {', '.join(failed)}" if failed else "\nEvery target is met.")
    return bool(failed)


def _run(name, release, size):
    print(f"\n{name}: {SCENARIOS[name].__doc__} (load average {os.getloadavg()[0]:.1f})", flush=True)
    missed = False
    for figure in SCENARIOS[name](release, size):
        print(figure, flush=True)
        missed |= figure.missed
    return missed


if __name__ == "__main__":
    sys.exit(main())
