from collections import Counter
from unittest import mock

import classad2
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.sources import holds
from htcondor_exporter.sources.ads import Ad

SAMPLE = 4
SINCE = 100


def count(jobs):
    """The result, and how many queries it took. Constraints are evaluated as a schedd would."""
    ads = [
        Ad(classad2.ClassAd({"JobStatus": 5, "HoldReasonCode": code, "EnteredCurrentStatus": at})) for code, at in jobs
    ]
    queries = []

    def matching(constraint):
        queries.append(constraint)
        return [ad for ad in ads if ad.evaluate(constraint) is True]

    with mock.patch.object(holds, "SAMPLE", SAMPLE):
        return *holds.count_holds(lambda c: matching(c)[:SAMPLE], lambda c: len(matching(c)), SINCE), len(queries)


NAMES = {1: "user_request", 3: "job_policy", 5: "job_policy", 13: "transfer_input", 16: "spooling"}


@given(
    st.lists(
        st.tuples(st.sampled_from([*NAMES, 0, 999, "13", 13.0, None]), st.sampled_from([99, 100, 101])), max_size=30
    )
)
def test_the_count_is_exact_however_it_is_reached(jobs):
    by_reason, recent, _ = count(jobs)
    assert by_reason == Counter(NAMES.get(code, "other") if type(code) is int else "other" for code, _ in jobs)
    assert recent == sum(at > SINCE and code not in (1, 16) for code, at in jobs)


def test_queries_grow_with_the_large_reasons_and_not_with_the_jobs():
    assert count([(3, 101)] * 3) == ({"job_policy": 3}, 3, 1)
    assert count([(13, 0)] * 500 + [(3, 101)]) == ({"transfer_input": 500, "job_policy": 1}, 1, 4)
