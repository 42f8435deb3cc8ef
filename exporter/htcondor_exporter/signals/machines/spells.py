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
        elif not spell or (spell.state, spell.run) != _state_and_run(machine):
            spell = _begun(machine, at, offset, is_seen=watched and spell is not None and name not in before.unseen)
        if spell:
            spells[name] = spell
    return Spells(at, spells, unseen)


def _begun(machine: Machine, at: float, collector_offset: float, is_seen: bool) -> Spell:
    state, run = _state_and_run(machine)
    starts = (run - startd.skew - collector_offset for startd in machine.startds if run and startd.run == run)
    earlier = _retiring_since(machine) if state == "draining" and not is_seen else []
    return Spell(state, run, min([at, *earlier]), at_least=not is_seen, started=min(next(starts, 0.0), at))


def _state_and_run(machine: Machine) -> tuple[str, int]:
    if machine.status != "present":
        return str(machine.status), 0
    refusal, broken = machine.refusal, any(startd.broken for startd in machine.startds)
    state = "broken" if broken else refusal.word if refusal else "present"
    return state, max([startd.run for startd in machine.startds], default=0)


def _retiring_since(machine: Machine) -> list[float]:
    """A job's slot turns to Retiring when a drain begins."""
    slots = (slot for startd in machine.startds for slot in (*startd.slots, *startd.dynamic))
    return [slot.busy_since for slot in slots if slot.activity == "Retiring" and slot.busy_since]


SPELLS = Remembered("spells", Spells, _follow)
