"""A sick pool's findings are worded only when they are read, and read the same as if all had been."""

import gzip
import json

import msgspec
import pytest
from msgspec.structs import replace

from htcondor_exporter.model.findings import Finding
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.render.packed_report import pack, unpack
from htcondor_exporter.render.report import report_on
from htcondor_exporter.runtime.page_process import PageProcess
from htcondor_exporter.runtime.snapshots import MOST_FINDINGS_READY, render
from htcondor_exporter.store.history import History
from htcondor_exporter.store.recorder import Recorder, news_of
from tests.findings.test_bugs import sick_pool
from tests.state.watching import Watch, startd
from tests.web.serving import Served

MACHINES, SLOTS = 12, 100


@pytest.fixture(scope="module")
def watch():
    """Every machine is stale, and every slot is stuck."""
    ads = [startd(f"ep{number}", age=700, slots=SLOTS) for number in range(MACHINES)]
    stuck = [replace(ad, slots=[replace(slot, state="Preempting", since=-9999) for slot in ad.slots]) for ad in ads]
    watch = Watch()
    watch.wait(2, *stuck)
    assert len(watch.memory.tracked.findings) > MACHINES * SLOTS > MOST_FINDINGS_READY
    return watch


def test_a_poll_words_a_few_findings_of_each_machine(watch, monkeypatch):
    worded, word = [], Finding.worded
    monkeypatch.setattr(Finding, "worded", lambda finding: worded.append(finding) or word(finding))
    render(watch.memory, watch.config, OwnHealth(polls=1))
    assert 0 < len(worded) < 5 * MACHINES


def test_the_json_has_every_finding_in_either_encoding(watch):
    pages = PageProcess()
    served = Served(draw=pages.draw)
    served.run(served.server.start())
    served.server.snapshot = render(watch.memory, watch.config, OwnHealth(polls=1))
    try:
        plain, zipped = (served.get("/api/findings", {"Accept-Encoding": name}) for name in ("identity", "gzip"))
    finally:
        served.run(pages.close())
        served.close()

    expected = msgspec.json.encode([finding.worded() for finding in watch.memory.tracked.findings])
    assert json.loads(plain.body)["findings"] == json.loads(expected)
    assert (plain.getheader("Content-Encoding"), zipped.getheader("Content-Encoding")) == (None, "gzip")
    assert gzip.decompress(zipped.body) == plain.body


def test_any_finding_can_be_read_alone(watch):
    report = report_on(watch.pool, watch.config, tracked=watch.memory.tracked)
    unpacked = unpack(pack(report))
    for index in (0, 499, 500, 1100, -1, slice(498, 503)):
        assert unpacked.findings[index] == report.findings[index]


def test_every_kind_of_finding_in_the_demo_survives_packing():
    config, memory, _ = sick_pool()
    report = report_on(memory.pool, config, tracked=memory.tracked)
    assert len({finding.alert for finding in report.findings}) > 5
    assert [*unpack(pack(report)).json_pieces()] == [*report.json_pieces()]


def test_the_history_keeps_each_slot_and_the_last_day_reads_one_for_each_machine(watch, tmp_path):
    recorder, history = Recorder(tmp_path / "pool.history"), History(tmp_path / "pool.history")
    for _ in range(2):
        recorder.record(news_of(watch.pool, watch.memory), watch.config)
    every, fewer = history.episodes(0, kinds=["finding"]), history.findings_by_machine(0)

    assert len(every) == len(watch.memory.tracked.findings)
    assert len(fewer) == len(every) - MACHINES * (SLOTS - 1)
    assert {(each.machine, each.alert) for each in fewer} == {(each.machine, each.alert) for each in every}
