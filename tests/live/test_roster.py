"""Missing machines stay missing, however the pool is named."""

import pytest

from tests.live.install import NEW
from tests.live.namespace import name_host
from tests.live.pool import Pool
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import in_sight, no_warm_up, statuses

pytestmark = pytest.mark.nightly


def test_a_pool_is_respelt_and_a_second_exporter_is_started(sandbox):
    pool = Pool(NEW).start(collectors=2, negotiator=False)
    _, lost = pool.add_startd(), pool.add_startd()
    address, other_collector = pool.hosts.split(",")
    first = Exporter(None, "--pool", address, config=no_warm_up()).start()
    in_sight(first, 2)
    lost.stop()
    eventually(lambda: statuses(first.metrics()) == {lost.machine: "missing"})

    def beside(spelling):
        return Exporter(None, "--pool", spelling, "--state.dir", first.state_dir, config=no_warm_up())

    twin = beside(address)
    twin.launch()
    twin.logs("another exporter is serving from this roster")
    assert twin.wait() == 1
    first.kill()

    name_host("alias.pool.test", pool.collector.ip)
    by_name = beside(address.replace(pool.collector.ip, "alias.pool.test")).start()
    eventually(lambda: statuses(by_name.metrics()) == {lost.machine: "missing"})
    by_name.kill()

    with_no_name_in_common = beside(other_collector).start()
    with_no_name_in_common.logs("this pool has the startds of")
    eventually(lambda: statuses(with_no_name_in_common.metrics()) == {lost.machine: "missing"})
    assert len(list(first.state_dir.glob("roster-*.sqlite"))) == 1
