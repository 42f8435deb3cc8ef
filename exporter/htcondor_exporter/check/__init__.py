"""One look at a pool, live or saved, and how it is put to a person."""

from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.output.gaps import Gap


class Look(NamedTuple):
    pool: Pool
    config: Config  # as it was applied
    gaps: list[Gap]  # beyond those that the pool's state shows
    basis: str = ""  # what it rests on, where the reader cannot know
