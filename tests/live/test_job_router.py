"""An HTCondor-CE: a schedd and a real job router, and no machine."""

import json
import subprocess

import pytest

from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import no_warm_up

ROUTE = """JOB_ROUTER_ROUTE_NAMES = local
JOB_ROUTER_ROUTE_local @=end
UNIVERSE VANILLA
REQUIREMENTS WantRoute =?= true
SET WantRoute false
SET DeferralTime 2100000000
@end
"""


def add_job_router(pool, schedd):
    """It routes into the same queue, where the deferred copy stands in for one in a batch system."""
    routes = pool.folder / "routes"
    routes.write_text(ROUTE)
    where = {"SCHEDD_ADDRESS_FILE": schedd.folder / "lock/schedd.address", "SPOOL": schedd.folder / "spool"}
    return pool.add_daemon("job_router", schedd, LOCAL_CONFIG_FILE=routes, JOB_ROUTER_POLLING_PERIOD=2, **where)


@pytest.mark.nightly
def test_a_pool_that_only_routes_is_judged_on_its_schedds(pool):
    pool.start(negotiator=False)
    schedd = pool.add_schedd()
    schedd.submit(2)
    schedd.submit(1, **{"+WantRoute": "true"})
    config = no_warm_up() | {"waiting": {"interval": "10s"}}
    exporter = Exporter(pool, config=config).start()

    def report():
        return exporter.get("/api/findings").json()

    eventually(lambda: report()["headline"] == "no machine is in the pool, and none is expected")
    add_job_router(pool, schedd)
    eventually(lambda: schedd.jobs("ProcId", constraint="RoutedToJobId =!= undefined"))

    @eventually_passes
    def is_judged():
        seen = report()
        assert seen["verdict"] == "ok"
        waits = sorted((row["reason"], row["jobs"]) for row in seen["waiting"])
        assert waits == [("not_routed", 2), ("set_aside", 1), ("set_aside", 1)]

    def why(job):
        words = [EXPORTER, "why", job, "--schedd", schedd.name, "--config.file", exporter.config_file, "--format=json"]
        words += ["--pool", pool.hosts, "--state.dir", exporter.state_dir]
        return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["why"]

    assert "waits to be routed" in why("1.0")
    assert "The job router has taken it" in why("2.0")
