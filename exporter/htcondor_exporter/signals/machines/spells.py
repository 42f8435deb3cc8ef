"""Since when each machine has been as it is. This raises nothing; a machine's page shows it."""

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.signals.shared.declaring import Remembered
from htcondor_exporter.sources.kinds import COLLECTOR


class Spell(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """The time in which a machine has kept its status, its reason to take no jobs, and its startd."""

    state: str
    run: int  # of its youngest startd, while it is present
    since: Moment
    at_least: bool  # nobody saw it begin, so it may be older
    started: Moment = 0.0  # when that startd did


class Spells(msgspec.Struct, frozen=True):
    at: Moment = 0.0  # when a collector last answered
    machines: dict[str, Spell] = {}
    unseen: dict[str, Moment] = {}  # the machines whose status is unknown, and when it was last known


def _follow(before: Spells, pool: Pool, config: Config) -> Spells:
    collectors = pool.answered(COLLECTOR)
    if not pool.visible or not collectors:
        return before
    newest = max(collectors, key=lambda name: collectors[name].answered)
    at, offset = collectors[newest].answered, pool.collectors[newest].offset
    watched = abs(at - before.at) <= config.poll.longest_gap
    spells, unseen = {}, {}
    for name, machine in pool.machines.items():
        spell = before.machines.get(name)
        if machine.status is None:
            unseen[name] = before.unseen.get(name, before.at)
        elif (now := _state_and_run(machine)) != (spell and (spell.state, spell.run)):
            seen_to_begin = watched and spell is not None and name not in before.unseen
            starts = (startd.run - startd.skew - offset for startd in machine.startds if startd.run == now[1] != 0)
            spell = Spell(*now, since=at, at_least=not seen_to_begin, started=min(next(starts, 0.0), at))
        if spell:
            spells[name] = spell
    return Spells(at, spells, unseen)


def _state_and_run(machine: Machine) -> tuple[str, int]:
    if machine.status != "present":
        return str(machine.status), 0
    refusal, broken = machine.refusal, any(startd.broken for startd in machine.startds)
    state = "broken" if broken else refusal.word if refusal else "present"
    return state, max([startd.run for startd in machine.startds], default=0)


SPELLS = Remembered("spells", Spells, _follow)
