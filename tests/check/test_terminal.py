import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from htcondor_exporter.hostnames import expand
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.render.report import report_on
from htcondor_exporter.render.terminal import Screen
from htcondor_exporter.sources.kinds import SCHEDD
from tests.check.pools import CONFIG, NOW, campus, collector, seen, startd


def shown(pool, config=CONFIG, **screen):
    return Screen(**screen).render(report_on(pool, config))


@pytest.fixture(scope="module")
def scattered():
    names = [
        f"{room}-pc{number:03}.campus.test" for room in ("arts", "chem", "law", "lib", "math") for number in range(900)
    ]
    random.Random(1).shuffle(names)
    return set(names[:2000]), *campus(names[2000:], names[:2000])


@pytest.mark.parametrize("width", [80, 120])
def test_2000_missing_of_4500_fit_on_a_screen(scattered, monkeypatch, width):
    _, pool, config = scattered
    monkeypatch.setenv("NO_COLOR", "1")
    text = shown(pool, config, width=width, terminal=True)
    assert sum(max(1, -(-len(line) // width)) for line in text.splitlines()) <= 42, text
    assert "HTCondorMachineMissing: 2,000 machines, 1,143 of them alive" in text
    assert text.count("    > ") == 1 + 7  # the pool's, and a cure for each cause
    assert "--names" in text


def test_whole_lists_name_them_all_and_tell_the_living(scattered):
    missing, pool, config = scattered
    lists = re.findall(
        r"^    (?:[\d,]+ (alive|off): )?(\S+\.campus\.test.*)", shown(pool, config, whole_lists=True), re.M
    )
    names = {name: label for label, line in lists for pattern in line.split() for name in expand(pattern)}
    assert names.keys() == missing
    assert {name for name in names if names[name] == "alive"} == {n for n in missing if pool.machines[n].alive}


def test_unfolded_each_machine_has_its_own_section(scattered):
    missing, pool, config = scattered
    assert set(re.findall(r"^WARNING (\S+)$", shown(pool, config, folding=False), re.M)) == missing


def test_many_slots_of_one_machine_and_many_schedds_fold():
    slot = replace(startd("big.test").slots[0], state="Matched", since=NOW - 600)
    big = startd("big.test", slots=tuple(replace(slot, name=f"slot{n}@big.test") for n in range(64)))
    down = [Answer(SourceId(SCHEDD, f"ap{n:02}.test"), NOW, error="refused") for n in range(30)]
    text = shown(seen(collector([big]), *down))
    assert "64 slots of big.test are stuck in Matched, the longest for 10m\n" in text
    assert "HTCondorScheddUnreachable: 30 schedds\n    ap[00-29].test\n" in text
    assert len(text.splitlines()) < 24


@given(
    st.sets(st.builds("{}{}.test".format, st.sampled_from(["a", "lab-"]), st.integers(0, 60)), min_size=1),
    st.integers(30, 90),
)
def test_a_brief_list_fits_and_accounts_for_every_name(names, width):
    text = brief(names, width)
    ranges, _, rest = text.partition(" and ")
    listed = [name for pattern in ranges.split() for name in expand(pattern)]
    assert len(text) <= width
    assert set(listed) <= names
    assert len(listed) + int(rest.removesuffix(" more") or 0) == len(names)
