from datetime import datetime

import pytest

from htcondor_exporter.config import Config
from htcondor_exporter.state.maintenance import maintenance_of

LAST_DAY, DAY_AFTER = datetime(2026, 11, 20, 23, 59).timestamp(), datetime(2026, 11, 21).timestamp()
FORMATS = [
    "machine;status;until\na1;maintenance;{}\n",
    "- name: a1\n  status: maintenance\n  until: {}\n",
    '[{{"name": "a1", "status": "maintenance", "until": "{}"}}]',
    "[racks]\na1 status=maintenance\n[racks:vars]\nuntil={}\n",
]


def is_excused(host, moment):
    return maintenance_of(host.name, {}, host, Config(), moment) is not None


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("until", ["2026-11-20", "20.11.2026", "11/20/2026", "20 Nov 2026"])
def test_a_mark_lasts_to_the_end_of_its_day(read, form, until):
    inventory = read(form.format(until))
    (host,) = inventory.hosts
    assert (is_excused(host, LAST_DAY), is_excused(host, DAY_AFTER), inventory.notes) == (True, False, ())


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("until", "why"),
    [("01/02/2027", "could be 2027-02-01 or 2027-01-02"), ("next week", "is not a time"), ("x{{ end }}", "not a time")],
)
def test_an_unclear_end_excuses_nothing_and_says_why(read, form, until, why):
    inventory = read(form.format(until))
    (host,), (note,) = inventory.hosts, inventory.notes
    assert not is_excused(host, LAST_DAY)
    assert why in note and "No machine is excused" in note


def test_an_unclear_end_costs_only_its_own_row_and_takes_no_end_from_a_range(load):
    hosts = load("machine,status,until\na[1-2],maintenance,2030-01-01\na2,,soon\na3,maintenance,\n")
    assert [is_excused(host, LAST_DAY) for host in hosts] == [True, False, True]
