"""The sources that have neither answered nor failed yet, as just after a start. Their silence proves nothing."""

from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import COLLECTOR, INVENTORY, KINDS, SCHEDD, is_configured


def awaited_sources(roster: Roster, pool: Pool, config: Config) -> frozenset[SourceId]:
    of_a_schedd = [SCHEDD, *(kind for kind, declared in KINDS.items() if declared.daemon == SCHEDD)]
    expected = [
        *(SourceId(COLLECTOR, name) for name in config.collectors),
        *(SourceId(INVENTORY, inventory.name) for inventory in config.inventory_settings),
        *(SourceId(kind, name) for name in roster.schedds if config.schedds.wants(name) for kind in of_a_schedd),
    ]
    return frozenset(source for source in expected if source not in pool.sources and is_configured(source, config))
