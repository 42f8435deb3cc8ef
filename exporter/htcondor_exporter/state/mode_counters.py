"""Adding up the modes over time. What was seen at one poll counts until the next."""

from collections import defaultdict

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.model.modes import ModeKey
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.sources.kinds import COLLECTOR
from htcondor_exporter.state.modes import split_into_modes


class ModeCounters(msgspec.Struct, frozen=True):
    at: Moment = 0.0  # the seconds are counted up to here
    last_step: float = 0.0  # how many seconds the last step counted
    seconds: dict[ModeKey, float] = {}
    polled: Moment = 0.0  # when the collector was asked for the answer that `current` comes from
    current: dict[ModeKey, float] = {}  # CPUs and GPUs
    while_blind: dict[ModeKey, float] = {}  # the same, all `unknown`, and without the ephemeral machines
    groups: dict[str, Moment] = {}  # when each last had a machine


def count_modes(before: ModeCounters, pool: Pool, config: Config) -> ModeCounters:
    # After a start, only a collector's clock may tell for how long the exporter was down, and no count can be undone.
    if not pool.watched_since:
        return before
    # No machine is known for longer than `forget_after` without being heard.
    elapsed = min(max(0.0, pool.now - before.at), config.forget_after) if before.at else 0.0
    seconds = dict(before.seconds)
    for key, amount in (before.current if elapsed <= config.poll.longest_gap else before.while_blind).items():
        seconds[key] = seconds.get(key, 0.0) + amount * elapsed

    polled = max((collector.answered for collector in pool.answered(COLLECTOR).values()), default=0.0)
    if not pool.visible:
        current = while_blind = before.while_blind
    elif polled == before.polled:  # other sources answer between two polls, and the split is the costly part
        current, while_blind = before.current, before.while_blind
    else:
        current, while_blind = _by_group(pool)

    groups = before.groups | {key.group: pool.now for key in current}
    groups = {group: seen for group, seen in groups.items() if pool.now - seen < config.forget_after}
    seconds = {key: total for key, total in (dict.fromkeys(current, 0.0) | seconds).items() if key.group in groups}
    return ModeCounters(pool.now, elapsed, seconds, polled, current, while_blind, groups)


def _by_group(pool: Pool) -> tuple[dict[ModeKey, float], dict[ModeKey, float]]:
    """The new `current` and `while_blind`."""
    sums = defaultdict[tuple[str, bool, str, str], list[float]](lambda: [0.0, 0.0])
    for name, shares in split_into_modes(pool).items():
        machine = pool.machines[name]
        for share in shares:
            amounts = sums[machine.group, machine.ephemeral, share.mode, share.cause]
            amounts[0] += share.cpus
            amounts[1] += share.gpus
    current, while_blind = defaultdict[ModeKey, float](float), defaultdict[ModeKey, float](float)
    for (group, is_ephemeral, mode_name, cause), amounts in sums.items():
        for resource, amount in zip(("cpu", "gpu"), amounts, strict=True):
            if amount > 0:
                current[ModeKey(group, resource, mode_name, cause)] += amount
                if not is_ephemeral:
                    while_blind[ModeKey(group, resource, "unknown")] += amount
    return dict(current), dict(while_blind)
