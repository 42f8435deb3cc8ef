"""A query that only some reasons need must cost only those reasons."""

import classad2
import htcondor2
import pytest
from htcondor2 import AdType

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.sources import idle_jobs

SLOT = 'Name = "slot1@a"; Machine = "a"; State = "Unclaimed"; Memory = 100; Requirements = true'
FITTING = 'Id = 1; JobCount = 2; JobIds = "1.0 ... 1.1"; User = "alice@test"; Requirements = TARGET.Memory > 1'
TOO_LARGE = 'Id = 2; JobCount = 1; JobIds = "2.0"; User = "bob@test"; Requirements = TARGET.Memory > 999'


class Daemons:
    """A collector and a schedd, which fail the queries that are named."""

    def __init__(self, failing):
        self.failing = failing

    def query(self, what, *_, **__):
        if what in self.failing:
            raise htcondor2.HTCondorException("Failed communication")
        ads = {AdType.Startd: [SLOT], AdType.Negotiator: ['Name = "cm"'], "JobStatus == 1": [FITTING, TOO_LARGE]}
        return [classad2.ClassAd(f"[{ad}]") for ad in ads.get(what, [])]

    def queryUserAds(self, *_):
        return self.query("users")


@pytest.mark.parametrize(
    ("failing", "is_stalled"),
    [
        ((), True),
        ((AdType.Submitter, AdType.Negotiator), True),
        (("users",), True),
        (("JobStatus == 2",), True),
        (("users", "JobStatus == 2"), False),
        ((AdType.Schedd,), False),
        ((AdType.Accounting,), False),
    ],
)
def test_reasons_are_still_given_and_a_limit_that_is_unread_accuses_nobody(monkeypatch, failing, is_stalled):
    monkeypatch.setattr(htcondor2, "Collector", lambda name: Daemons(failing))
    monkeypatch.setattr(idle_jobs, "schedd_at", lambda location: Daemons(failing))
    schedd = ScheddLocation("ap1", "<127.0.0.1:9>", "25.14.1")
    waiting = idle_jobs.WaitingQuestion(
        name="idle_jobs", deadline=clock.now() + 60, config=Config(), collector="127.0.0.1:9", schedds=(schedd,)
    ).ask()
    assert {wait.reason: wait.jobs for wait in waiting.waits} == {"unexplained": 2, "no_machine": 1}
    assert (bool(waiting.stall), waiting.no_negotiator, waiting.unread) == (is_stalled, False, ())
