"""A real Prometheus as an inventory and as the liveness source."""

import json

import pytest

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.sources.inventory import load_inventory
from tests.live.services import Prometheus
from tests.live.waiting import eventually


def test_queries(sandbox, release):
    prometheus = Prometheus(release)
    targets = [
        {"targets": [prometheus.host], "labels": {"instance": "Node1.pool.test:9100", "rack": "r1"}},
        {"targets": ["127.0.0.1:1"], "labels": {"instance": "https://node2.pool.test/ping", "rack": "r2"}},
    ]
    jobs = [{"job_name": "node", "static_configs": targets}]
    prometheus.config_file.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": jobs}))
    prometheus.start()
    eventually(lambda: sorted(value for _, value in prometheus.query("up")) == [0, 1])

    def ask(query):
        hosts = list(load_inventory(InventorySettings(prometheus.url, query=query, group_label="rack")).hosts)
        return sorted(hosts, key=lambda host: host.name)

    alive, dead = Host("node1.pool.test", group="r1"), Host("node2.pool.test", group="r2")
    assert ask('up{job="node"}') == ask('up{job="node"}[1h]') == [alive, dead]
    assert ask('max_over_time(up{job="node"}[1h]) == 1') == [alive]
    assert ask("probe_success == 1") == []
    for query, cause in [("up{", "parse error"), ("1", "must give series"), ("sum(up)", "no label `instance`")]:
        with pytest.raises(InputError, match=cause):
            ask(query)
