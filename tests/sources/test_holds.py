from collections import Counter
from unittest import mock

import classad2
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.model.counts import HoldMessages, Holds
from htcondor_exporter.sources import holds
from htcondor_exporter.sources.ads import Ad

SAMPLE = 4
SINCE = 100


def count(jobs):
    """The result, and how many queries it took. Constraints are evaluated as a schedd would."""
    names = ("HoldReasonCode", "EnteredCurrentStatus", "Owner")
    ads = [Ad(classad2.ClassAd({"JobStatus": 5, **dict(zip(names, job, strict=True))})) for job in jobs]
    queries = []

    def matching(constraint):
        queries.append(constraint)
        return [ad for ad in ads if ad.evaluate(constraint) is True]

    with mock.patch.object(holds, "SAMPLE", SAMPLE):
        return holds.count_holds(lambda c, _: matching(c)[:SAMPLE], lambda c: len(matching(c)), SINCE), len(queries)


NAMES = {1: "user_request", 3: "job_policy", 5: "job_policy", 13: "transfer_input", 16: "spooling"}


CODES = st.sampled_from([*NAMES, 0, 999, "13", 13.0, None])


@given(st.lists(st.tuples(CODES, st.sampled_from([99, 100, 101]), st.sampled_from(["a", 'b"'])), max_size=30))
def test_the_count_is_exact_however_it_is_reached(jobs):
    counted, _ = count(jobs)
    assert counted.by_reason == Counter(NAMES.get(code, "other") if type(code) is int else "other" for code, *_ in jobs)
    assert counted.recent == sum(at > SINCE and code not in (1, 16) for code, at, _ in jobs)
    failed = Counter(owner for code, at, owner in jobs if at > SINCE and code not in (1, 16, 3, 5))
    assert counted.failed == failed.total()
    assert counted.failed - counted.failed_of_other_users in (failed.values() or [0])


def test_one_users_failures_are_told_from_the_others():
    for many in (2, 500):
        counted, _ = count([(13, 101, 'a"')] * many + [(13, 101, "b")])
        assert (counted.failed, counted.failed_of_other_users) == (many + 1, 1)


def test_queries_grow_with_the_large_reasons_and_not_with_the_jobs():
    assert count([(3, 101, "a")] * 3) == (Holds({"job_policy": 3}, 3, recent_messages=HoldMessages(3, 3)), 1)
    assert count([(13, 0, "a")] * 500 + [(3, 0, "a")]) == (Holds({"transfer_input": 500, "job_policy": 1}), 4)
    sampled = HoldMessages(SAMPLE, SAMPLE)
    assert count([(13, 101, "a")] * 500) == (Holds({"transfer_input": 500}, 500, 500, 0, sampled, sampled), 7)
