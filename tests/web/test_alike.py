import random
import re

import pytest

from htcondor_exporter.render.report import WaitingJobs
from htcondor_exporter.web.alike import together


def waits(why, jobs=1, reason="busy", advice="Wait.", seconds=0):
    return WaitingJobs(reason, jobs, why, advice, f"{seconds}.0", "ap.test", seconds)


@pytest.mark.parametrize(
    ("sentences", "as_one"),
    [
        (["asks for 1.5 TB.", "asks for 900 MB.", "asks for 16 GB."], "asks for 900 MB to 1.5 TB."),
        (["1 CPU free, 2 GB beside it", "1,200 CPUs free, 2 GB beside them"], "1 or 1,200 CPUs free, 2 GB beside them"),
        (["1 free slot has it", "10 free slots have it", "9 free slots have it"], "1 to 10 free slots have it"),
        (["`Memory > 10` fails on node01", "`Memory > 9` fails on node01"], "`Memory > 9 or 10` fails on node01"),
    ],
)
def test_reasons_that_differ_only_by_a_number_are_one(sentences, as_one):
    [alike] = together(map(waits, sentences))
    assert (alike.why, alike.jobs) == (as_one, len(sentences))


@pytest.mark.parametrize(
    "rows",
    [
        [waits("The group cms1 is full"), waits("The group cms2 is full")],
        [waits("needs rack-1"), waits("needs rack-2")],
        [waits("needs 10.0.0.1"), waits("needs 10.0.0.2")],
        [waits("2 GB of memory"), waits("2 GB of disk")],
        [waits("uses 1"), waits("uses 2", reason="quota")],
        [waits("uses 1"), waits("uses 2", advice="Ask.")],
    ],
)
def test_any_other_difference_keeps_them_apart(rows):
    assert len(together(rows)) == 2


def test_most_jobs_come_first_and_the_oldest_is_the_example():
    rows = [waits("other", 5), waits("asks 1", 2, seconds=90), waits("asks 2", 4, seconds=30)]
    assert [(alike.jobs, alike.oldest.example) for alike in together(rows)] == [(6, "90.0"), (5, "0.0")]


def test_no_job_is_lost_and_no_figure_is_invented():
    chance = random.Random(1)
    pieces = ["1", "20", "3,000", "4.5", " GB", " TB", " ", " ", ".", ",", "CPU", "s", "them", "\0", "9" * 400, "٣"]
    rows = [waits("".join(chance.choices(pieces, k=chance.randrange(6))), chance.randint(1, 9)) for _ in range(2000)]
    groups = together(rows)
    assert sum(alike.jobs for alike in groups) == sum(row.jobs for row in rows)
    for alike in groups:
        assert set(re.findall(r"\d+", alike.why)) <= set(re.findall(r"\d+", " ".join(row.why for row in alike.rows)))
        assert len(alike.rows) > 1 or alike.why == alike.rows[0].why
