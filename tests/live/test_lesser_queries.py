"""A query that an answer can do without costs only its own part when it fails."""

import re

import pytest

from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.proxy import Proxy
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import findings_in, no_warm_up

# HTCondor's numbers for its commands
QUERY_SCHEDD_ADS, QUERY_MASTER_ADS, QUERY_COLLECTOR_ADS, QUERY_NEGOTIATOR_ADS = 6, 7, 20, 50
QUERY_MULTIPLE_ADS = 53  # which the query for StartDaemon ads is sent as


def fails_only(exporter, *parts):
    """Wait until the pool is in sight and just these parts fail."""

    def scrape():
        metrics = exporter.metrics()
        assert metrics.all_up
        assert metrics.by("part", "htcondor_exporter_part_failing").keys() == set(parts)
        assert metrics.by("status", "htcondor_machines").get("present") == 1
        return metrics

    return eventually(scrape)


@pytest.mark.usefixtures("sandbox")
def test_a_collector_that_hangs_up_on_some_queries():
    pool = Pool(NEW).start()
    pool.add_startd()
    schedd = pool.add_schedd()
    proxy = Proxy(pool.collector.host, unknown=[QUERY_MULTIPLE_ADS])
    exporter = Exporter(None, "--pool", proxy.host, config=no_warm_up()).start()

    metrics = fails_only(exporter, "broken_reasons")
    assert proxy.commands[QUERY_MULTIPLE_ADS]
    assert not findings_in(metrics)
    exporter.logs("broken_reasons fails on", proxy.host)
    exporter.shows("htcondor_daemon_present", 1, daemon="negotiator")
    exporter.shows("htcondor_schedd_up", 1, schedd=schedd.name)

    proxy.unknown |= {QUERY_SCHEDD_ADS, QUERY_MASTER_ADS, QUERY_COLLECTOR_ADS, QUERY_NEGOTIATOR_ADS}
    metrics = fails_only(exporter, "broken_reasons", "schedd_ads", "master_ads", "collector_ad", "negotiator_ads")
    assert metrics.value("htcondor_schedd_up", schedd=schedd.name) == 1
    assert not metrics.select("htcondor_negotiator_ad_age_seconds")

    proxy.unknown.clear()
    assert fails_only(exporter).select("htcondor_negotiator_ad_age_seconds")


@pytest.mark.nightly
@pytest.mark.usefixtures("sandbox")
def test_a_query_that_hangs_and_a_schedd_that_gives_no_statistics():
    pool = Pool(NEW).start()
    pool.add_startd()
    schedd = pool.add_schedd()
    schedd.submit()
    eventually(schedd.running_jobs)
    [ad] = pool.ads("schedd", "CondorVersion")
    before_schedd = Proxy(re.search(r"[0-9.]+:[0-9]+", schedd.address)[0], unknown=[QUERY_SCHEDD_ADS])
    proxied = ad | {"MyType": "Scheduler", "Name": "proxied", "MyAddress": f"<{before_schedd.host}>"}
    pool.advertise([proxied], "UPDATE_SCHEDD_AD")
    before_collector = Proxy(pool.collector.host, ignored=[QUERY_MASTER_ADS])
    exporter = Exporter(None, "--pool", before_collector.host, config=no_warm_up(), interval="20s").start()

    metrics = fails_only(exporter, "master_ads", "schedd_statistics")
    assert metrics.value("htcondor_schedd_jobs", schedd="proxied", status="running") == 1
    assert metrics.by("schedd", "htcondor_schedd_activations_total").keys() == {schedd.name}
