import gzip
import io

import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.sources.dump import read_dump
from tests.sources.dump.samples import FORMATS, JOBS, MAILINGS, SLOTS, parse, plain

each_format = pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)


@each_format
@pytest.mark.parametrize("mail", [str, *MAILINGS.values()], ids=["clean", *MAILINGS])
def test_every_format_however_it_was_mailed(write, mail):
    dump = parse(mail(write(SLOTS)))
    assert (plain(dump), dump.warnings) == (SLOTS, [])


@given(
    st.lists(
        st.dictionaries(
            st.sampled_from(["A", "b_2", "Target_", "c"]),
            st.one_of(
                st.integers(-(2**62), 2**62),
                st.booleans(),
                st.integers(-999, 999).map(lambda number: number / 8),
                st.text("a é\\\"'=;,[]{}<>&/*-#$n0", max_size=12),
                st.lists(st.text('a,;]}"', max_size=4) | st.integers(0, 9), max_size=3),
            ),
        ),
        min_size=1,
        max_size=4,
    )
)
@each_format
def test_what_the_classad_library_prints_is_read_back(write, ads):
    ads = [{"Name": f"slot{number}", **ad} for number, ad in enumerate(ads)]
    dump = parse(write(ads))
    assert (plain(dump), dump.warnings) == (ads, [])


@each_format
@pytest.mark.parametrize("second", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("joint", ["", "\ufeff", "$ condor_q -long\n"])
def test_two_dumps_in_one_file(write, second, joint):
    assert plain(parse(write(SLOTS) + joint + second(JOBS))) == SLOTS + JOBS


@pytest.mark.parametrize("encode", [lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")])
def test_files_and_standard_input(tmp_path, monkeypatch, encode):
    data = encode(FORMATS["xml"](SLOTS).replace("\n", "\r\n"))
    (tmp_path / "dump").write_bytes(data)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert plain(read_dump(str(tmp_path / "dump"))) == plain(read_dump("-")) == SLOTS


@each_format
def test_banners_name_the_schedd(write):
    dump = parse(
        f"\n\n-- Schedd: ap1.example : <192.0.2.1:9618?... @ 01/02/26 03:04:05\n{write(JOBS)}"
        "-- Schedd: idle.example : <192.0.2.2:9618>\n"
        "-- Failed to fetch ads from: <192.0.2.3:9618> : down.example\n"
        f"-- Submitter: q@ap2.example : <192.0.2.4:9618> : ap2.example\n{write(JOBS)}"
        f"$ condor_status -long\n{write(SLOTS[:1])}"
    )
    assert [each.schedd for each in dump.ads] == ["ap1.example"] * 2 + ["q@ap2.example"] * 2 + [None]
    assert [warning.split(": ")[1] for warning in dump.warnings] == [
        "condor_q could not read a schedd, so its jobs are missing"
    ]


def test_history_banners_part_the_ads_and_lines_are_the_file_s():
    banner = '*** EPOCH ClusterId=7 ProcId=0 RunInstanceId=0 Owner="u" CurrentTime=1\n'
    dump = parse(f"title\n\nProcId = 0\n{banner}ProcId = 0\nA = 1\n{banner}\n[ ProcId = 2 ]\n")
    assert plain(dump) == [{"ProcId": 0}, {"ProcId": 0, "A": 1}, {"ProcId": 2}]
    assert [each.line for each in dump.ads] == [3, 5, 9]


@each_format
def test_only_what_is_wanted_and_never_secrets(write):
    text = write([{"Name": "a", "Cpus": 1, "ClaimId": "x", "_condor_privKey": "x", "PublicClaimId": "p"}])
    assert plain(parse(text, {"NAME", "claimid"})) == [{"Name": "a"}]
    assert plain(parse(text)) == [{"Name": "a", "Cpus": 1, "PublicClaimId": "p"}]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r'V = "C:\condor\new\tmp\"', "C:\\condor\\new\\tmp\\"),
        (r'V = "\\server\share"', r"\\server\share"),
        (r'V = "say \"hi\""', 'say "hi"'),
        (r'V = { "C:\a\","b" }', ["C:\\a\\", "b"]),
        ("V = \u201cword\u201d", "word"),
        ("V=TRUE", True),
        ('V = "two\n  lines"', "two lines"),
        ('V =\n"wrapped"', "wrapped"),
        ("V = W == 1\n && W == 2\nW = 1", False),
        ('[ V = "two\nlines"; ]', "two lines"),
        (r'[ V = "\303\251 \351" ]', "é \ufffd"),
        ('{"V": "two\nlines"}', "two lines"),
        (r'{"V": "\/Expr(W + 1)\/", "W": 1}', 2),
        ('{"V": null}', classad2.Value.Undefined),
        ('{"V": -Infinity}', float("-inf")),
        (r'<c><a n="V"><s>C:\condor\new</s></a></c>', r"C:\condor\new"),
        (r'<c><a n="V"><s>C:\\condor\\new</s></a></c>', r"C:\condor\new"),
        ('<c><a n="V"><e>1 &lt; 2</e></a></c>', True),
        ('<c><a n="V"><r>INF</r></a></c>', float("inf")),
        ('<c><a n="V"><er/></a></c>', classad2.Value.Error),
        ('<c><a n="V"><e>W.x</e></a><a n="W"><c><a n="x"><i>3</i></a></c></a></c>', 3),
    ],
)
def test_values(text, value):
    dump = parse(text + "\n\n")
    found = dump.ads[0].ad.eval("V")
    assert (found, type(found), dump.warnings) == (value, type(value), [])


def test_long_ads_with_no_blank_line_between():
    ads = [{"Activity": "Idle", "Name": "a"}, {"AccountingGroup": "g", "Activity": "Busy", "Name": "b"}]
    text = "".join(f'{name} = "{value}"\n' for ad in ads for name, value in ad.items())
    assert plain(parse(text)) == ads
    assert plain(parse('Name = "a"\nCpus = 1\nName = "b"\nCpus = 2\n')) == [
        {"Name": "a", "Cpus": 1},
        {"Name": "b", "Cpus": 2},
    ]


def test_a_repeated_attribute_does_not_split_an_ad():
    assert plain(parse("ClusterId = 1\nJobStatus = 1\nProcId = 0\nJobStatus = 2\n\n")) == [
        {"ClusterId": 1, "JobStatus": 2, "ProcId": 0}
    ]


def test_projected_slots_and_jobs_stay_apart():
    assert plain(parse('Name = "a"\n\nClusterId = 1\n\n')) == [{"Name": "a"}, {"ClusterId": 1}]
