"""What `usage` asks: a first poll without the busy slots and their claims, and with what the running jobs use."""

import dataclasses
from collections.abc import Iterator

from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.runtime.plan import Plan
from htcondor_exporter.sources.collector import CollectorQuestion
from htcondor_exporter.sources.job_use_question import JobUseQuestion
from htcondor_exporter.sources.question import Question
from htcondor_exporter.sources.schedd import QueueQuestion

_READING_SECONDS = 180


class UsagePlan(Plan):
    def _collector(self, name: str) -> CollectorQuestion:
        return dataclasses.replace(super()._collector(name), with_busy_slots=False)

    def _queue(self, location: ScheddLocation) -> QueueQuestion:
        return dataclasses.replace(super()._queue(location), with_running_jobs=False, expected_ads=0)

    def _schedd_extras(self, location: ScheddLocation, queue: Queue) -> Iterator[Question]:
        yield from super()._schedd_extras(location, queue)
        yield JobUseQuestion(
            name=location.name,
            deadline=self.started + _READING_SECONDS,
            expected_ads=location.running_jobs,
            background=True,  # so that the idle jobs can be matched meanwhile
            location=location,
            offset=queue.offset,
        )
