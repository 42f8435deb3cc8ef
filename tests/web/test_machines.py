import html
import json
import re
from urllib.parse import quote

import msgspec
import pytest

from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.sources.kinds import SCHEDD
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.web.own_flags import OwnFlags, suggesting
from htcondor_exporter.web.runbooks import FOLDER
from tests.check.pools import CONFIG, NOW, campus, collector, seen, startd
from tests.web.machine_pools import BLIND, HEALTHY, LONG_BLIND, SICK, snapshot_at, stop_the_clock_at, written


@pytest.fixture
def showing(serve):
    def show(snapshot):
        served = serve()
        served.server.snapshot = snapshot
        return served

    return show


def of_pool(pool, config=CONFIG, health=None):
    return render(Memory(pool=pool), config, health or OwnHealth(polls=1))


def text(served, path, status=200):
    response = served.get(path)
    assert response.status == status
    main = response.body.decode().partition("<main>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", main)).split())


def test_the_page_says_how_it_read_the_words(showing):
    served = showing(snapshot_at(SICK))
    page = text(served, "/machines/?q=rack+a+host+unreachable+23+nonsense+stale")
    assert "rack a is read as a group: 8 machines. host unreachable is read as a cause: 1 machine." in page
    assert "23 is read as a part of a name: 1 machine. Or did you mean release:23?" in page
    assert "nonsense matches no machine. stale matches no machine, as a status." in page
    assert "none matches them all" in text(served, "/machines/?q=black+hole+rack+a")


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("1234.5", "why 1234.5 --demo"),
        ("1234", "why 1234.0 --demo"),
        ("submit2 1234.5", "why 1234.5 --schedd submit2.test --demo"),
        ("a;b#012.000.000#17", "why 12.0 --schedd 'a;b' --demo"),
        ("23.0", "why 23.0 --demo"),  # a release too
        ("23", None),
        ("23.0.3", None),
    ],
)
def test_a_job_in_the_search_gets_its_command(showing, words, command):
    with suggesting(OwnFlags([("--demo",)])):
        page = showing(snapshot_at(HEALTHY)).get(f"/machines/?q={quote(words)}").body.decode()
    commands = re.findall('class="command"[^>]*>htcondor-exporter ([^<]*)', html.unescape(page))
    assert commands == [command] * bool(command) and "No machine matches" not in page


@pytest.mark.parametrize("minute", [BLIND, LONG_BLIND])
def test_without_a_collector_no_state_is_told(showing, minute):
    served = showing(snapshot_at(minute))
    missing = text(served, "/machines/?status=missing")
    assert "Cannot tell which machines match now" in missing and "2 machines, as last seen" in missing
    for query in ("status=missing", "status=stale", "cause=host_unreachable", "q=black+hole", "q=node001+missing"):
        assert "matches" not in text(served, f"/machines/?{query}"), query
        assert served.get(f"/api/machines?{query}").status == 503, query
        names = served.get(f"/api/machines?{query}&format=names")
        assert (names.status, names.body) == (503, b""), query
    for query in ("", "status=unknown", "q=cannot+tell", "q=out+of+sight", "q=node001", "group=Rack+A"):
        response = served.get(f"/api/machines?{query}")
        assert (response.status, {row["status"] for row in json.loads(response.body)["machines"]}) == (200, {"unknown"})
    assert f"Out of sight since {written(SICK)}" in text(served, "/machines/node001")


def test_an_empty_answer_is_sound_only_if_the_pool_is_seen(showing):
    assert showing(snapshot_at(HEALTHY)).get("/api/machines?status=missing").status == 200
    withdrawn = msgspec.structs.replace(of_pool(Pool(0.0), health=OwnHealth(stale=True)), ready=True)
    served = showing(withdrawn)
    assert served.get("/api/machines").status == 503
    assert "Cannot tell whether there is a machine named ep1" in text(served, "/machines/ep1", 404)


def test_machines_that_cannot_be_judged_are_counted_beside_the_others(showing):
    pool, config = campus(["well.test", "unseen.test"], ["gone.test"])
    unseen = msgspec.structs.replace(pool.machines["unseen.test"], status=None)
    served = showing(of_pool(msgspec.structs.replace(pool, machines=pool.machines | {unseen.name: unseen}), config))
    assert "1 machine cannot be judged at present, and may match too" in text(served, "/machines/?status=missing")
    assert json.loads(served.get("/api/machines?status=missing").body)["cannot_tell"] == 1
    assert served.get("/api/machines?status=stale").status == 503
    assert served.get("/api/machines?status=stale&q=well").status == 200


def test_a_cut_list_of_daemons_says_so(showing):
    down = [Answer(SourceId(SCHEDD, f"ap{number}.test"), NOW, error="refused") for number in range(30)]
    page = text(showing(of_pool(seen(collector([startd("ep.test")]), *down))), "/machines/?q=ap")
    assert page.count("refused") == 20 and "10 more daemons match" in page


def test_on_5000_machines_no_search_makes_a_large_page(showing):
    served = showing(of_pool(*campus([], [f"pc{number}.test" for number in range(5000)])))
    jobs, ranges = [f"{number}.1" for number in range(200)], [f"pc[{number}-{number + 200}]" for number in range(200)]
    for words in (jobs, ranges, ["pc"] * 200):
        response = served.get(f"/machines/?q={quote(' '.join(words))}")
        assert response.status == 200 and len(response.body) < 300_000
    assert len(served.get("/machines/pc").body) < 300_000


@pytest.mark.parametrize("query", ["status=gone", "sort=age", "page=two", "page=0"])
def test_a_bad_filter_gets_a_page_that_names_it(showing, query):
    assert "{} cannot be {}; it is ".format(*query.split("=")) in text(
        showing(snapshot_at(HEALTHY)), f"/machines/?{query}", 400
    )


def test_a_misspelt_parameter_is_named(showing):
    assert "stauts is no filter, and is ignored" in text(showing(snapshot_at(HEALTHY)), "/machines/?stauts=missing")


def test_every_machines_page_says_since_when(showing):
    served = showing(snapshot_at(SICK))
    assert f"present node001.test At least since {written(-6)}, for 46m or more" in text(served, "/machines/node001")
    assert f"Startd started{written(-30)}" in text(served, "/machines/node001")
    assert f"draining node004.test Since {written(10)}, for 30m." in text(served, "/machines/node004")
    assert f"offline node005.test Since {written(20)}, for 20m." in text(served, "/machines/node005")
    assert f"present node006.test Since {written(30)}, for 10m." in text(served, "/machines/node006")
    for row in json.loads(served.get("/api/machines").body)["machines"]:
        assert re.search(r"(At least s|S)ince \w{3} \d+ Jan 2027", text(served, f"/machines/{row['machine']}")), row


@pytest.mark.parametrize(
    ("name", "reason", "near"),
    [
        ("node17.wrong.test", "No inventory lists it, no collector has an ad of it", "node017.test"),
        ("ndoe007", "No machine is named ndoe007", "node007.test"),
        ("ode0", "No machine is named ode0", "17 more"),
        ("twin", "Several machines are named twin", "twin.east.test present twin.west.test"),
        ("submit1", "submit1 is a schedd", ""),
    ],
)
def test_an_unknown_name_gets_a_reason_and_near_matches(showing, name, reason, near):
    page = text(showing(snapshot_at(HEALTHY)), f"/machines/{name}", 404)
    assert reason in page and near in page.partition("Did you mean")[2]


def test_a_machine_that_was_present_throughout_is_dated_by_its_last_finding(showing, tmp_path, monkeypatch):
    stop_the_clock_at(SICK, monkeypatch)
    page = text(showing(snapshot_at(SICK, tmp_path)), "/machines/node008")
    assert any(f"present node008.test Since {written(minute)}" in page for minute in (14, 15)), page


def test_a_forgotten_machine_keeps_its_history(showing, tmp_path, monkeypatch):
    stop_the_clock_at(SICK, monkeypatch)
    forgotten = snapshot_at(SICK, tmp_path, forgetting=["node002.test"])
    page = text(showing(forgotten), "/machines/node002")
    assert f"no longer expected node002.test Since {written(SICK)}" in page and "roster forget" in page
    assert "cannot be reached" in page
    much_later = text(showing(msgspec.structs.replace(forgotten, departures={})), "/machines/node002")
    assert "Only the history knows it" in much_later and "cannot be reached" in much_later


def test_a_findings_runbook_has_its_machine_filled_in(showing):
    served = showing(snapshot_at(SICK))
    for machine in ("node002", "node016"):
        link = re.search(r'href="\.\.(/runbooks/[^"#]+)#', served.get(f"/machines/{machine}").body.decode())[1]
        with suggesting(OwnFlags(collector="cm.test")):
            page = text(served, html.unescape(link))
        assert machine != "node016" or link.startswith("/runbooks/HTCondorBlackHole?")
        assert f"filled in for the machine {machine}.test" in page and "-pool cm.test" in page
        assert not re.search(r"\bMACHINE\b", page)


@pytest.mark.parametrize("name", ["a;reboot", "a'b", 'a"b', "$(id)", "-all", "a b", "a\n", "<b>"])
def test_a_name_that_a_shell_could_misread_is_not_filled_in(serve, name):
    served = serve()
    plain = text(served, "/runbooks/HTCondorMachineMissing")
    refused = text(served, f"/runbooks/HTCondorMachineMissing?machine={quote(name)}")
    assert refused == f"MACHINE is not filled in, because a shell could misread that name. {plain}"


def test_the_index_says_what_each_alert_means(serve):
    meanings = re.findall("<dd>(.*?)</dd>", serve().get("/runbooks/").body.decode(), re.DOTALL)
    assert len(meanings) == len([*FOLDER.glob("*.md")])
    assert all(meaning.endswith(".") and 20 < len(meaning) < 800 for meaning in meanings)
