import json
import re
from html import unescape

import pytest
from msgspec.structs import replace

from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.model.waiting import WAIT_REASONS
from htcondor_exporter.sources.kinds import ANALYSIS, COLLECTOR, IDLE_JOBS, PHASES, SCHEDD
from htcondor_exporter.web.queues import REASONS
from tests.check.pools import CONFIG, NOW, campus, collector, seen, startd
from tests.web.queued import failing, queued, snapshot_of, suspended, wait

LARGE = [
    wait(f"The job asks for {size} GB.", size, "no_machine", "Lower request_memory.", job=f"{size}.0")
    for size in (300, 500, 400)
]


@pytest.fixture
def showing(serve):
    def show(pool, config=CONFIG):
        served = serve()
        served.server.snapshot = snapshot_of(pool, config)
        return served

    return show


def words(served, path="/jobs"):
    html = served.get(path).body.decode().partition("<main>")[2]
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def as_word(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def test_every_reason_has_words():
    assert sorted(REASONS) == sorted(WAIT_REASONS)


def test_reasons_come_with_advice_and_a_command(showing):
    served = showing(queued([*LARGE, wait("All are busy.", 2, job="9.1")]))
    text = words(served)
    assert "Why 1,202 jobs wait" in text
    assert re.search(r"1,200 jobs ?The job asks for 300 GB to 500 GB\. Lower request_memory\.", text)
    assert "400 jobs: The job asks for 400 GB." in text
    assert "htcondor-exporter why 9.1 --schedd ap.test" in text
    only_busy = words(served, "/jobs?reason=busy")
    assert "All are busy" in only_busy and "asks for" not in only_busy
    assert "1,200 no machine meets their requirements" in words(served, "/")


@pytest.mark.parametrize(
    ("source", "caveat"),
    [
        ((COLLECTOR, "cm.test"), "cannot be told while no collector answers"),
        ((ANALYSIS, IDLE_JOBS), "The analysis of idle jobs fails: it timed out"),
        ((SCHEDD, "ap.test"), "The idle jobs of 1 schedd (ap.test) cannot be seen"),
    ],
)
def test_old_reasons_are_not_shown_as_current(showing, source, caveat):
    served = showing(failing(queued(LARGE), *source))
    assert caveat in words(served)
    assert "asks for" not in words(served) and "No job was waiting." not in words(served)
    assert "Why jobs wait Cannot tell" in words(served, "/")
    assert json.loads(served.get("/api/findings").body)["waiting"] == []


def test_no_job_waits_only_if_an_analysis_says_so(showing):
    assert "No job was waiting." in words(showing(queued()))
    assert words(showing(Pool(0.0))).count("without a current poll") == 2
    newcomer = Answer(SourceId(SCHEDD, "new.test"), NOW, Queue())
    text = words(showing(queued(pool=seen(collector([startd("ep.test")]), newcomer))))
    assert "1 schedd (new.test) have not been analysed yet" in text and "No job was waiting." not in text
    unanalysed = seen(collector([startd("ep.test")]))
    assert "not been analysed yet" in words(showing(unanalysed))
    text = words(showing(unanalysed, replace(CONFIG, overview=replace(CONFIG.overview, waiting=False, jobs=False))))
    assert "--no-collector.waiting" in text and "--no-collector.jobs" in text and "No job" not in text


def test_stuck_jobs_are_listed_with_their_cure_while_they_can_be_seen(showing):
    pool = queued(phases={"ap.test": suspended(23)})
    text = words(showing(pool))
    assert "23 jobs of ap.test have been suspended" in text and "condor_continue -name ap.test 0.0" in text
    assert "19.0 for 23h 59m, on slot1_19@ep.test These are the oldest. There are 3 more." in text
    assert "23 stuck" in words(showing(pool), "/") and "and 20 more jobs" in words(showing(pool), "/")
    text = words(showing(failing(pool, PHASES, "ap.test")))
    assert "The stuck jobs of 1 schedd (ap.test) cannot be seen" in text and "slot1_19" not in text


def test_findings_about_schedds_are_shown_and_the_rest_are_counted(showing):
    down = [Answer(SourceId(SCHEDD, f"ap{number}.test"), NOW, error="refused") for number in range(8)]
    text = words(showing(seen(collector([startd("ep.test", age=900)]), *down)))
    assert text.count("Runbook") == 6 and "2 more are on the overview" in text and "ep.test" not in text


def test_with_5000_machines_and_as_many_reasons_the_pages_stay_small(showing):
    pool, config = campus([f"up{n}.test" for n in range(2500)], [f"gone{n}.test" for n in range(2500)])
    waits = [wait(f"It needs {as_word(kind)}.") for kind in range(5000)]
    served = showing(queued(waits, {f"ap{number}.test": suspended(100) for number in range(50)}, pool), config)
    for path in ("/", "/jobs"):
        response = served.get(path)
        assert (response.status, len(response.body) < 300_000) == (200, True)


def test_long_lists_are_paged_and_nothing_is_lost(showing):
    waits = [wait(f"Needs {as_word(kind)}: {'x' * 300} {size}.") for kind in range(60) for size in range(20)]
    served = showing(queued(waits, {f"ap{number}.test": suspended(50) for number in range(40)}))
    paths = [f"/jobs?page={page}" for page in (1, 2, 3)]
    assert max(len(served.get(path).body) for path in paths) < 300_000
    text = " ".join(words(served, path) for path in paths)
    assert (len(set(re.findall(r"Needs \w+", text))), len(set(re.findall(r"of ap\d+", text)))) == (60, 40)
    assert "25 of the 60 explanations" in text and "The other 12, with 12 jobs" in text
    assert "Page 3 of 3" in words(served, "/jobs?page=99")


@pytest.mark.parametrize("query", ["reason=tired", "page=0", "page=x", "page=%C2%B2", "page=" + "9" * 5000])
def test_a_wrong_parameter_is_named(showing, query):
    served = showing(queued())
    assert served.get(f"/jobs?{query}").status == 400
    said = "reason is one of " if query.startswith("reason") else "page cannot be "
    assert said in words(served, f"/jobs?{query}")


def test_foreign_text_stays_text(showing):
    name = '"><script>; rm x'
    served = showing(queued([wait(name, advice=name, schedd=name)], {name: suspended(1)}))
    assert "<script>" not in served.get("/jobs").body.decode()
    assert f"--schedd '{name}'" in words(served)
