import sqlite3
import time
from contextlib import closing

import pytest

from htcondor_exporter.commands.check.past import read_roster
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.windows import WindowStore
from tests.store.host import Host

DAMAGE = ["UPDATE windows SET until = 'soon'", "UPDATE windows SET until = NULL", "ALTER TABLE windows DROP who"]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("serving", [True, False])
def test_damaged_windows_are_set_aside_and_cost_no_machine(tmp_path, monkeypatch, capsys, caplog, damage, serving):
    host = Host(tmp_path, monkeypatch, capsys)
    host.start()
    host.watch(2)
    host.run("maintenance", "add", "node0", "--for=1h", "--reason=a new disk")
    host.watch(1)
    with closing(sqlite3.connect(roster_path(host.config))) as db:
        db.executescript(damage)

    roster, [gap] = read_roster(host.config)
    assert len(roster.machines) == 10 and "the maintenance windows cannot be read" in str(gap)

    if not serving:
        host.start()
    host.watch(3)

    assert caplog.text.count("the roster is damaged") == len(list(tmp_path.glob("*.damaged-*"))) == 1
    assert len(host.run("roster", "list", "--format=names").split()) == 10
    assert host.run("maintenance", "list", "--format=names").split() == (["node0.test"] if serving else [])


def test_ending_many_windows_goes_through_them_once(tmp_path):
    store, names = WindowStore(tmp_path / "roster.sqlite"), [f"node{number}" for number in range(20_001)]
    store.add((Window(name, 100, 200, "a new disk", "ops") for name in names), 100)

    began = time.process_time()
    store.end(names[1:])

    assert time.process_time() - began < 1
    assert [window.machine for window in store.read(100)] == ["node0"]
