"""Which schedds to ask: those that the collectors name, and those that they once did."""

from collections.abc import Mapping

from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import CollectorAds, ScheddLocation
from htcondor_exporter.model.pool import Answered, Source
from htcondor_exporter.model.roster import KnownSchedd
from htcondor_exporter.model.schedd import Queue

_CLOCK_SLACK_SECONDS = 60


def remember_schedds(
    before: Mapping[str, KnownSchedd],
    collectors: Mapping[str, Answered[CollectorAds]],
    schedds: Mapping[str, Source[Queue]],
    config: Config,
    now: float,
) -> dict[str, KnownSchedd]:
    def recency(location: ScheddLocation) -> float:
        """A stamp in the future is from before a clock went back."""
        return location.heard if location.heard <= now + _CLOCK_SLACK_SECONDS else 0.0

    known = dict(before)
    for name, source in schedds.items():
        if name in known and source.answered > known[name].heard:
            known[name] = KnownSchedd(known[name].location, source.answered)
    locations = [location for source in collectors.values() if source.up for location in source.body.schedds]
    for location in sorted(locations, key=recency):
        last = known.get(location.name)
        if last is None or recency(location) >= recency(last.location):
            known[location.name] = KnownSchedd(location, max(location.heard, last.heard if last else 0))
    return {
        name: schedd
        for name, schedd in known.items()
        if config.schedds.wants(name) and now - schedd.heard < config.forget_after
    }
