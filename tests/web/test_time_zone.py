"""Every page tells time in the host's zone."""

import re

import pytest

from tests.web.machine_pools import SICK, snapshot_at, stop_the_clock_at


@pytest.mark.usefixtures("in_berlin")
def test_each_time_on_each_page_names_the_hosts_zone(serve, tmp_path, monkeypatch):
    stop_the_clock_at(SICK, monkeypatch)
    served = serve()
    served.server.snapshot = snapshot_at(SICK, tmp_path)
    machine = served.get("/api/machines?status=missing&format=names").body.decode().split()[0]
    for path in ("/", "/machines/", f"/machines/{machine}", "/jobs", "/history", f"/history?machine={machine}"):
        assert set(re.findall(r"\b\d\d:\d\d (\w+)", served.get(path).body.decode())) == {"CET"}, path
