"""The log of what each inventory gave, and of everything that leaves the roster."""

import logging
from collections.abc import Collection

from htcondor_exporter.hostnames import fold, match_names
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import INVENTORY
from htcondor_exporter.state.advance import Memory

log = logging.getLogger(__name__)


def log_roster_changes(before: Memory, memory: Memory) -> None:
    _log_readings(before, memory)
    _log_departures(before.roster, memory.roster)


def _log_readings(before: Memory, memory: Memory) -> None:
    earlier = before.pool.sources_of(INVENTORY)
    for name, read in memory.pool.answers(INVENTORY).items():
        last = earlier.get(name)
        is_news = not (last and last.answered) or read.hosts != before.roster.inventories.get(name)
        if is_news or (last and last.body and last.body.notes != read.notes):
            log.info("inventory %s: %s", name, read.summary)
            for note in read.notes:
                log.warning("inventory %s: %s", name, note)


def _log_departures(old: Roster, new: Roster) -> None:
    gone = old.machines.keys() - new.machines.keys()
    retired = {name for name in gone if name in new.retired and new.retired[name].record}
    forgotten = (gone & new.retired.keys()) - retired
    unseen = {name for name in gone - forgotten if old.machines[name].listed and not old.machines[name].heard}
    joined = match_names(unseen, new.machines)[0].keys() if unseen else set()  # under their full names
    _say(retired, "retired by the inventory or the config, and remembered for `forget_after`")
    _say(unseen - joined, "retired by the inventory or the config, and never seen")
    _say(forgotten, "forgotten, as `roster forget` asked")
    _say(gone - retired - forgotten - unseen, "no longer expected, since away for `forget_after` or ephemeral")
    ended = {name for name in old.retired.keys() - new.retired.keys() if old.retired[name].record}
    _say(ended & new.machines.keys(), "expected again after their retirement")
    _say(ended - new.machines.keys(), "retired, and no longer remembered")
    for kind, names in (
        ("schedd", old.schedds.keys() - new.schedds.keys()),
        ("negotiator", old.negotiators.keys() - new.negotiators.keys()),
    ):
        for name in sorted(names):
            log.info("the %s %s is no longer expected", kind, name)


def _say(names: Collection[str], what: str) -> None:
    if names:
        log.info("machines %s (%d): %s", what, len(names), ", ".join(fold(names)))
