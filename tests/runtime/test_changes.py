import logging

from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.model.schedd import EndedRuns, Queue
from htcondor_exporter.runtime.changes import log_changes
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD


def lines(caplog, kind, *sources):
    """What is logged as one source goes through these states."""
    caplog.set_level(logging.INFO, "htcondor_exporter")
    before = Pool(0.0)
    for source in sources:
        log_changes(before, before := Pool(0.0, {SourceId(kind, "ap1"): source}))
    return caplog.messages


def test_each_new_error_and_the_recovery_are_said_once(caplog):
    up, hung, dead = Source(True, body=Queue()), Source(False, "hung"), Source(False, "dead")
    said = lines(caplog, SCHEDD, up, hung, hung, dead, dead, up, up)
    assert said == ["schedd ap1: hung", "schedd ap1: dead", "schedd ap1 answers again"]


def test_unusable_ads_are_mentioned_when_they_appear(caplog):
    said = lines(caplog, SCHEDD, *(Source(True, body=Queue(unusable=count)) for count in (0, 2, 3)))
    assert said == ["schedd ap1 holds 2 ads that cannot be used"]


def test_falling_back_on_the_queue_is_said_once(caplog):
    (said,) = lines(caplog, HISTORY, *(Source(True, body=EndedRuns(m)) for m in ("epoch_history", "queue", "queue")))
    assert "JOB_EPOCH_HISTORY" in said


def test_a_schedd_that_is_never_asked_for_epochs_is_not_told_to_keep_them(caplog):
    (said,) = lines(caplog, HISTORY, Source(True, body=EndedRuns("queue", too_old=True)))
    assert "JOB_EPOCH_HISTORY" not in said and "23.10" in said
