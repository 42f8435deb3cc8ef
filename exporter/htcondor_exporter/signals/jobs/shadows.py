"""Shadows that crash or are killed. Each takes its job's run with it, and the machine is not to blame."""

from collections.abc import Iterator

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import Wording, counted
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.sources.kinds import SCHEDD

DEATHS = Metric(
    "schedd_recent_shadow_deaths", "Shadows that died of a signal within recent_window, at least.", ("schedd",)
)

OCCASIONS = Threshold("shadow_deaths", 3, "Polls within recent_window that must each find newly dead shadows")

DYING = Alert(
    name="HTCondorShadowsDying",
    summary="The shadows of an HTCondor schedd crash or are killed.",
    tile="Shadows dying",
    when="A schedd's shadows die of a signal on `shadow_deaths` occasions within `recent_window`",
    rank=75,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    needs_pool=False,
    rests_on=(SCHEDD,),
    replaces=("HTCondorActivationFailures", "HTCondorJobsRestarting"),
    needs_queries=(LesserQuery.SCHEDD_STATISTICS,),
)


class Toll(msgspec.Struct, frozen=True):
    run: int
    highest: int  # shadows that are starting or ending pull the schedd's figure down, so only a new high is news
    deaths: tuple[tuple[Moment, int], ...] = ()


def _step(before: dict[str, Toll], pool: Pool, config: Config) -> dict[str, Toll]:
    tolls = {name: toll for name, toll in before.items() if name in pool.sources_of(SCHEDD) or not pool.sources}
    for name, queue in pool.answers(SCHEDD).items():
        if LesserQuery.SCHEDD_STATISTICS in queue.unread:
            continue
        toll = tolls.get(name) or Toll(queue.run, max(0, queue.vanished))
        highest = toll.highest if toll.run == queue.run else 0
        deaths = [each for each in toll.deaths if each[0] > pool.now - config.thresholds.recent_window]
        deaths += [(pool.now, queue.vanished - highest)] if queue.vanished > highest else []
        tolls[name] = Toll(queue.run, max(highest, queue.vanished), tuple(deaths))
    return tolls


TOLLS = Remembered("shadows", dict[str, Toll], _step)


def losing_shadows(pool: Pool) -> set[str]:
    return {name for name, toll in TOLLS(pool).items() if toll.deaths}


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name in TOLLS(pool).keys() & pool.answers(SCHEDD).keys():
        yield DEATHS(sum(number for _, number in TOLLS(pool)[name].deaths), name)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name in sorted(TOLLS(pool).keys() & pool.answers(SCHEDD).keys()):
        if len(deaths := TOLLS(pool)[name].deaths) >= OCCASIONS(config):
            dead = sum(number for _, number in deaths)
            yield DYING(
                dead,
                Wording(
                    f"{counted(dead, 'shadow')} of {name} died in the last {humanize(config.thresholds.recent_window)}",
                    key_evidence=["each job starts again from the beginning; the machines are not at fault"],
                    steps=[
                        "Look for `died with signal` in its SchedLog. Signal 9 is mostly the"
                        " kernel's out-of-memory killer:"
                        " add memory or lower MAX_JOBS_RUNNING. For any other, read ShadowLog."
                    ],
                ),
                schedd=name,
            )
