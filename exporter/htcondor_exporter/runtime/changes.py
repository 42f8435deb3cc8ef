"""Logs what has changed from one poll to the next. A trouble that lasts is thus logged only once."""

import logging

from htcondor_exporter.amounts import count
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LOSSES
from htcondor_exporter.sources.kinds import COLLECTOR, HISTORY

log = logging.getLogger(__name__)

_MOST_NAMED = 10


def log_changes(before: Pool, pool: Pool) -> None:
    for key, source in pool.sources.items():
        last = before.sources.get(key)
        if not source.up and (last is None or last.error != source.error):
            log.error("%s %s: %s", key.kind, key.name, source.error)
        elif source.up and last and not last.up:
            log.info("%s %s answers again", key.kind, key.name)
    for query, loss in LOSSES.items():
        for daemon in sorted(pool.failing(query) - before.failing(query)):
            log.warning("the query for %s fails on %s: the exporter %s", query, daemon, loss.text)
    for key, ads in pool.unusable_ads.items():
        if ads and not before.unusable_ads.get(key):
            log.warning("%s %s holds %s that cannot be used", key.kind, key.name, count(ads, "ad"))

    methods = {name: history.method for name, history in before.answers(HISTORY).items()}
    for name, history in pool.answers(HISTORY).items():
        if history.method == "queue" and methods.get(name) != "queue":
            log.warning(
                "schedd %s serves no epoch history, so failures are traced to machines from its queue, as lower bounds;"
                " exact counts need %s there",
                name,
                "HTCondor 23.10 or later" if history.too_old else "JOB_EPOCH_HISTORY set, and a first job that has run",
            )
    for name in pool.answers(COLLECTOR):
        state, was_warming = pool.collectors[name], name in before.collectors and before.collectors[name].warming
        if state.warming and not was_warming:
            why = "has had its clock stepped" if state.clock_stepped else "started lately"
            log.warning("collector %s %s: it makes no machine missing until it has refilled", name, why)
        elif was_warming and not state.warming:
            log.info("collector %s has warmed up", name)

    if pool.visible and not before.visible and not pool.has_baseline:
        log.warning(
            "no baseline yet: the %s seen now will be expected from here on, and any that are already missing"
            " cannot be noticed; give --inventory to name them",
            count(len(pool.machines), "machine"),
        )
    for name in sorted(pool.ambiguous.keys() - before.ambiguous.keys())[:_MOST_NAMED]:
        candidates = ", ".join(pool.ambiguous[name][:_MOST_NAMED])
        log.warning("the inventory's %s could be any of %s; write it in full", name, candidates)
