import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.errors import InputError
from htcondor_exporter.sources.dump import SIZE_LIMIT, EmptyDump, read_dump
from tests.sources.dump.samples import FORMATS, SLOTS, parse, plain

COMMAND = "condor_status -any -long"
TABLE = (
    "Name       OpSys  Arch   State     Activity LoadAv Mem  ActvtyTime\n\nslot1@ep1  LINUX  X86_64 Unclaimed Idle\n"
)


@pytest.mark.parametrize("text", ["", " \n", "[\n]\n", "{\n}\n", FORMATS["xml"]([]), "-- Schedd: a : <b>\n", "Error\n"])
def test_no_ads(text):
    with pytest.raises(EmptyDump, match=f"^dump: the dump (is empty|holds no ads).*{COMMAND}"):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "-- Schedd: a : <b>\nOWNER BATCH_NAME  SUBMITTED  DONE  RUN  IDLE  TOTAL JOB_IDS\n",
        " ID      OWNER     SUBMITTED     RUN_TIME ST PRI SIZE CMD\n   1.0   u  1/2 03:04  0+00:00:08 R  0  0.0 a=b\n",
    ],
)
def test_a_table(text):
    with pytest.raises(InputError, match=f"summary table.*{COMMAND}"):
        parse(text)


def test_a_table_beside_ads_is_only_a_warning():
    dump = parse(TABLE + FORMATS["long"](SLOTS))
    assert plain(dump) == SLOTS
    assert dump.warnings[0].startswith("dump:1: this is a summary table")


@pytest.mark.parametrize("form", ["new", "json", "xml"])
def test_a_list_cut_anywhere_is_refused(form):
    text = FORMATS[form](SLOTS[:2]).rstrip()
    for length in range(text.index("<classads>") + 2 if form == "xml" else 1, len(text)):
        with pytest.raises(InputError, match=f"cut off.*{COMMAND}"):
            parse(text[:length])


@pytest.mark.parametrize("form", ["new", "new indented", "json", "xml"])
def test_a_lost_beginning_or_middle_is_refused(form):
    text = FORMATS[form](SLOTS)
    cut = text.index("\n", text.index("ep2"))
    for damaged in text[cut:] if form != "new indented" else text[text.index("Cpus") :], text[:cut] + "\n" + text:
        with pytest.raises(InputError, match="cut off"):
            parse(damaged)


@pytest.mark.parametrize("form", ["long", "jsonl", "new indented"])
def test_no_cut_inside_the_last_ad_passes_in_silence(form):
    text, before = FORMATS[form](SLOTS).rstrip(), FORMATS[form](SLOTS[:2])
    for length in range(len(before) + 6, len(text)):
        try:
            assert "may be cut off" in parse(text[:length]).warnings[-1]
        except InputError as error:
            assert "is cut off" in str(error)


def test_long_cut_at_the_end_of_a_line():
    lines = FORMATS["long"](SLOTS).splitlines(keepends=True)
    with pytest.raises(InputError, match=r"dump:28: the dump is cut off: the last ad lacks the last 4 attributes"):
        parse("".join(lines[:-5]))


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"A = 1\nBad = {value}\nZ = 2\n\n"
            for value in ('"s3cret', "s3cret x", "1]", "1; Z = 3", "1 /*", "", "9" * 20)
        ),
        'A = 1\nBad = "\0"\nZ = 2\n\n',
        "A = 1\nBad = " + "(" * 5000 + "\nZ = 2\n\n",
        'A = 1\nClaimId "s3cret"\nZ = 2\n\n',
        "[ A = 1;\nBad = s3cret x;\nZ = 2 ]",
        '[ A = 1;\nBad = "s3cret;\nZ = 2 ]',
        "[ A = 1;\ns3cret;\nZ = 2 ]",
        '{"A": 1,\n"Bad": s3cret,\n"Z": 2}',
        '{"A": 1,\n"Bad": "s3cret,\n"Z": 2}',
        '{"A": 1,\n"Bad": "\\ud800",\n"Z": 2}',
        '{"A": 1,\n"Bad": "\\/Expr(s3cret +)\\/",\n"Z": 2}',
        '{"A": 1,\n"Bad": ' + "[" * 5000 + "]" * 5000 + ',\n"Z": 2}',
        *(
            f'<c><a n="A"><i>1</i></a>\n<a n="Bad">{value}</a>\n<a n="Z"><i>2</i></a></c>'
            for value in ("<s><s3cret></s>", "<s>&s3cret;</s>", "<i></i>", "<x/>", "<l>" * 5000 + "</l>" * 5000)
        ),
    ],
    ids=lambda text: repr(text[:60]),
)
def test_a_bad_attribute_costs_only_itself(text):
    dump = parse(text)
    assert plain(dump) == [{"A": 1, "Z": 2}]
    (warning,) = dump.warnings
    assert warning.startswith("dump:2: ")
    assert "s3cret" not in warning


def test_warnings_are_capped():
    dump = parse("A = 1\nB = )\n\n" * 1000)
    assert (len(dump.ads), len(dump.warnings), dump.warnings[-1]) == (1000, 21, "dump: 980 more warnings")


def test_entities_are_refused():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(InputError, match="dump:1: XML entities are refused"):
        parse(f'<!DOCTYPE classads [<!ENTITY e0 "x">{entities}]><classads><c><a n="A"><s>&e9;</s></a></c></classads>')


def test_size_limit(tmp_path):
    with (tmp_path / "dump").open("wb") as sparse:
        sparse.truncate(SIZE_LIMIT + 1)
    with pytest.raises(InputError, match="limit of 1000 MB"):
        read_dump(str(tmp_path / "dump"))


@pytest.mark.parametrize("form", FORMATS)
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), st.text("\n \"'\\[]{}<>/=;,&c\0", max_size=3))))
def test_damage_never_crashes_or_shows_a_secret(form, edits):
    text = FORMATS[form]([{**slot, "ClaimId": "<192.0.2.1:9>#1#2#[Integrity=YES;]s3cret"} for slot in SLOTS])
    for permille, removed, inserted in edits:
        place = len(text) * permille // 1000
        text = text[:place] + inserted + text[place + removed :]
    try:
        dump = parse(text)
        plain(dump)
        messages = dump.warnings
    except InputError as error:
        messages = [str(error)]
    assert all(re.fullmatch(r"dump(:\d+)?: [ -~]+", message) and "s3cret" not in message for message in messages)
