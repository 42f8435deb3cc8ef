"""Stage healthy pools on real daemons, and fail if the exporter raises any alert."""

import argparse
import multiprocessing
import pickle
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from tests.live.healthy.clock import Clock
from tests.live.healthy.generator import FEATURES, recipe_for
from tests.live.healthy.outcome import Outcome
from tests.live.healthy.trial import try_out
from tests.live.install import RELEASES, Unavailable, check_isolation, install
from tests.live.namespace import SCRATCH, run_isolated
from tests.live.services import EXPORTER


def main():
    options = _parser().parse_args()
    pools = _pools(options)
    if options.show:
        print(*(_recipe(pool, options) for pool in pools), sep="\n\n")
        return 0
    try:
        install()
        check_isolation()
    except Unavailable as reason:
        return f"cannot run a live pool: {reason}"
    outcomes = {}
    with ProcessPoolExecutor(options.at_once, multiprocessing.get_context("fork")) as workers:
        trials = {workers.submit(_in_a_sandbox, pool, options): pool for pool in pools}
        for trial in as_completed(trials):
            outcomes[trials[trial]] = trial.result()
            print(_account(_recipe(trials[trial], options), trial.result()), flush=True)
    print(_summary(outcomes, options))
    return int(any(outcome.result != "quiet" for outcome in outcomes.values()))


def _parser():
    parser = argparse.ArgumentParser(prog="python -m tests.live.healthy", description=__doc__)
    option = parser.add_argument
    option("seeds", nargs="+", type=seeds, metavar="SEEDS", help="such as 7, or 1-100")
    option(
        "--release",
        choices=[*(release.name for release in RELEASES), "both", "alternate"],
        default="alternate",
        help="by default, even seeds run on the old release and odd ones on the new",
    )
    option("--at-once", type=positive, default=8, metavar="N", help="pools that run side by side (8)")
    option("--exporter", type=program, default=EXPORTER, metavar="PROGRAM", help="another htcondor-exporter")
    option("--speed-up", type=positive, default=Clock().speed_up, metavar="N", help="divides every duration (60)")
    option("--only", nargs="+", choices=FEATURES, default=(), metavar="FEATURE", help="instead of the seed's own")
    option("--logs", type=Path, metavar="FOLDER", help="keep here the logs of each pool that fails")
    option("--show", action="store_true", help="print the recipes, and run nothing")
    return parser


def seeds(text):
    first, _, last = text.partition("-")
    if not (numbers := range(int(first), int(last or first) + 1)):
        raise ValueError(text)
    return numbers


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def program(text):
    if not (path := shutil.which(text)):
        raise ValueError(text)
    return Path(path).absolute()


def _pools(options):
    """Each as its seed and its release."""
    return [
        (seed, release)
        for seed in sorted(set().union(*options.seeds))
        for release in RELEASES
        if options.release in (release.name, "both")
        or (options.release == "alternate" and release == RELEASES[seed % len(RELEASES)])
    ]


def _recipe(pool, options):
    return recipe_for(*pool, Clock(options.speed_up), options.only)


def _in_a_sandbox(pool, options):
    recipe = _recipe(pool, options)
    with tempfile.TemporaryFile() as channel:

        def run():
            outcome = try_out(recipe, options.exporter)
            if options.logs and outcome.result != "quiet":
                _keep_logs(options.logs / f"{recipe.seed}-{recipe.release.name}")
            pickle.dump(outcome, channel)
            channel.flush()

        if code := run_isolated(run):
            return Outcome(doubts=[f"the sandbox ended with status {code}"])
        channel.seek(0)
        return pickle.load(channel)


def _keep_logs(folder):
    shutil.rmtree(folder, ignore_errors=True)
    for pattern in ("*/output", "*/log/*Log*", "*/spool/history", "*/spool/epoch", "files-*/*.out"):
        for log in SCRATCH.glob(pattern):
            copy = folder / log.relative_to(SCRATCH)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(log, copy)


def _account(recipe, outcome):
    cost = f"{outcome.seconds:.0f} s, {outcome.cpu_seconds:.1f} CPU-s"
    line = f"{outcome.result}: seed {recipe.seed} on {recipe.release.name} ({cost}): {', '.join(recipe.features)}"
    return line if outcome.result == "quiet" else f"{line}\n{outcome}\n{recipe}\n"


def _summary(outcomes, options):
    drawn = Counter(feature for pool in outcomes for feature in _recipe(pool, options).features)
    proven = Counter(feature for outcome in outcomes.values() for feature in outcome.proven)
    lines = ["", f"{'Feature':40}{'Drawn':>6}{'Took effect':>13}"]
    lines += [f"{feature:40}{drawn[feature]:6}{proven[feature]:13}" for feature in FEATURES]
    pools_of = {}
    for (seed, release), outcome in sorted(outcomes.items(), key=lambda item: item[0][0]):
        failures = {"ALARM": {alarm.alert for alarm in outcome.alarms}, "NOT STAGED": {"Not staged"}, "quiet": ()}
        for failure in failures[outcome.result]:
            pools_of.setdefault(failure, []).append(f"{seed} {release.name}")
    lines += ["", *(f"{failure}: {', '.join(pools)}" for failure, pools in sorted(pools_of.items()))]
    results = Counter(outcome.result for outcome in outcomes.values())
    seconds = statistics.mean(outcome.seconds for outcome in outcomes.values())
    cpu_seconds = statistics.mean(outcome.cpu_seconds for outcome in outcomes.values())
    lines += [
        f"{len(outcomes)} pools: {results['quiet']} quiet, {results['ALARM']} with an alert, "
        f"{results['NOT STAGED']} not staged. On average a pool took {seconds:.0f} s and {cpu_seconds:.1f} CPU-s."
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())
