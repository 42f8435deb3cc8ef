"""A simulated campus, as `check` sees it."""

from msgspec.structs import replace

from htcondor_exporter.commands.check.assumptions import as_one_visit, assumed_memory
from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import CollectorAds, Resources, Startd, TopSlot
from htcondor_exporter.model.inventory import Host, Inventory
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.roster import Record, Roster
from htcondor_exporter.sources.kinds import COLLECTOR, INVENTORY, PROBES
from htcondor_exporter.state.advance import advance

NOW = 1_800_000_000.0
CONFIG = Config(pool="cm.test")

_PROBES = [ProbeResult.ANSWERS, ProbeResult.UNREACHABLE, ProbeResult.REFUSED, ProbeResult.SILENT, ProbeResult.UNKNOWN]


def startd(name, age=0, **changes):
    slots = tuple(TopSlot(f"slot{n}@{name}", "Unclaimed", "Idle", NOW - age, total=Resources(1)) for n in (1, 2))
    return replace(Startd(name, name, 1, NOW, slots), **changes)


def known(names, away=3600):
    return Roster({name: Record(slots=2, cpus=2, heard=NOW - away, away_since=NOW - away) for name in names})


def collector(startds, started=0.0, name="cm.test"):
    return Answer(SourceId(COLLECTOR, name), NOW, CollectorAds(tuple(startds), started=started))


def seen(*answers, roster=None, config=CONFIG):
    roster = roster or Roster()
    return as_one_visit(advance(assumed_memory(roster, config, NOW), answers, config, NOW), roster)


def campus(present, missing):
    """The missing machines take every cause in turn. Returns the pool and its config."""
    never_seen, shut_down = set(missing[5::7]), set(missing[6::7])
    records = known(set(missing) - never_seen).machines
    roster = Roster({name: replace(r, status="missing", shut_down=name in shut_down) for name, r in records.items()})
    probes = {name: [*_PROBES, ProbeResult.NO_SUCH_HOST, ProbeResult.REFUSED][n % 7] for n, name in enumerate(missing)}
    config = replace(CONFIG, inventories=("hosts.txt",))
    listing = Answer(
        SourceId(INVENTORY, "hosts.txt"), NOW, Inventory(tuple(Host(name, 2, 2) for name in [*present, *missing]))
    )
    answers = collector(map(startd, present)), listing, Answer(SourceId(PROBES, ""), NOW, probes)
    return seen(*answers, roster=roster, config=config), config
