"""The exporter, and what stands behind it: Prometheus, Alertmanager and a webhook."""

import itertools
import json
import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.live.namespace import require_namespace
from tests.live.process import Process, new_folder
from tests.live.waiting import PATIENCE, eventually

EXPORTER = Path(sys.executable).with_name("htcondor-exporter")
_ports = itertools.count(20001)


class Metrics:
    """One scrape. Names are given whole, and labels select: `metrics.value("htcondor_slots_fresh", ...)`."""

    def __init__(self, text):
        self.text = text
        self.samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def select(self, name, /, **labels):
        return [sample for sample in self.samples if sample.name == name and labels.items() <= sample.labels.items()]

    def value(self, name, /, **labels):
        """The value of the one such series, or None if there is none."""
        found = self.select(name, **labels)
        assert len(found) <= 1, f"several series: {found}"
        return found[0].value if found else None

    @property
    def all_up(self):
        """The pool is in sight, and every source answered when last asked."""
        ups = [sample.value for sample in self.samples if sample.name.endswith("_up") and "warming" not in sample.name]
        return self.value("htcondor_up") == 1 and all(ups)

    def by(self, label, name, /, **labels):
        """Values summed by one label, such as {"ep1.pool.test": 4.0}."""
        sums = {}
        for sample in self.select(name, **labels):
            sums[sample.labels[label]] = sums.get(sample.labels[label], 0) + sample.value
        return sums


class Server(Process):
    """A program with a `/-/ready` route. Its constructor does not start it: call `start()`."""

    def __init__(self, folder, command, **options):
        self.host = f"127.0.0.1:{next(_ports)}"
        self.url = f"http://{self.host}"
        super().__init__(folder, [*command, f"--web.listen-address={self.host}"], **options)

    def launch(self):
        """Start it without waiting."""
        return super().start()

    def start(self):
        self.launch()
        eventually(self._ready, f"{self.command[0]} to be ready", every=0.2)
        return self

    def get(self, path, *, timeout=PATIENCE, **parameters):
        return requests.get(self.url + path, params=parameters, timeout=timeout)

    def _ready(self):
        if not self.running:
            raise RuntimeError(f"{self.command[0]} ended with {self.wait()}:\n{self.log()[-2000:]}")
        try:
            return self.get("/-/ready").ok
        except requests.ConnectionError:
            return False


class Exporter(Server):
    """`Exporter(pool, "--no-probe", config={...})`. With `pool=None` it gets no `--pool`. State outlives restarts."""

    def __init__(self, pool, *flags, config=None, interval="2s", env=None, program=EXPORTER):
        folder = new_folder("exporter")
        self.state_dir = folder / "state"
        self.config_file = _write_yaml(folder / "config.yml", config or {})
        command = [program, *(["--pool", pool.hosts] if pool else []), "--state.dir", self.state_dir]
        command += [*(["--poll.interval", interval] if interval else []), "--config.file", self.config_file, *flags]
        super().__init__(folder, command, env=os.environ | {"HOME": str(folder)} | (env or {}))

    def metrics(self):
        response = self.get("/metrics")
        response.raise_for_status()
        return Metrics(response.content.decode())

    def value(self, name, /, **labels):
        return self.metrics().value(name, **labels)

    def configure(self, config):
        """Rewrite the config file; it takes effect at a reload."""
        _write_yaml(self.config_file, config)

    def reload(self):
        self.signal(signal.SIGHUP)

    def shows(self, name, value, /, **labels):
        """The first scrape in which the series has this value. None is no series, while every source answers."""

        def scrape():
            metrics = self.metrics()
            assert metrics.value(name, **labels) == value, metrics.select(name)
            assert value is not None or metrics.all_up
            return metrics

        return eventually(scrape, f"{name}{labels or ''} to be {value}")

    def logs(self, *phrases):
        """Wait for one line of its log that has all these phrases."""
        return eventually(
            lambda: [line for line in self.log().splitlines() if all(phrase in line for phrase in phrases)],
            f"a log line with {phrases}",
        )

    def parts(self, name):
        """Its living processes of one kind: `engine`, `forkserver` or `worker`."""
        return self.named(f"htcx-{name}")

    def after_polls(self, count):
        """The metrics once `count` more polls have ended."""
        target = self.polls() + count
        eventually(lambda: self.polls() >= target, f"{count} more polls")
        return self.metrics()

    def polls(self):
        """How many have ended. The count is not served while the exporter's data is stale."""
        return eventually(lambda: self.metrics().select("htcondor_polls_total"))[0].value


class Prometheus(Server):
    """Scrapes `exporters` as job `htcondor` with `labels`; `config` adds to, or replaces, the top-level keys."""

    def __init__(self, release, exporters=(), *, rules=(), alertmanager=None, labels=None, interval="1s", config=None):
        folder = new_folder("prometheus")
        targets = {"targets": [exporter.host for exporter in exporters], "labels": labels or {}}
        settings = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "scrape_configs": [{"job_name": "htcondor", "static_configs": [targets]}],
            "rule_files": [str(Path(file).absolute()) for file in rules],
        }
        if alertmanager:
            settings["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [alertmanager.host]}]}]}
        self.config_file = _write_yaml(folder / "prometheus.yml", settings | (config or {}))
        flags = [f"--config.file={self.config_file}", f"--storage.tsdb.path={folder}/data"]
        super().__init__(folder, [release.program("prometheus"), *flags, "--rules.alert.resend-delay=2s"])

    def query(self, expression):
        """An instant vector, as a list of (labels, value)."""
        answer = self.get("/api/v1/query", query=expression).json()
        if answer["status"] != "success":
            raise ValueError(f"{expression}: {answer['error']}")
        return [(series["metric"], float(series["value"][1])) for series in answer["data"]["result"]]

    def firing(self):
        return [alert for alert in self.get("/api/v1/alerts").json()["data"]["alerts"] if alert["state"] == "firing"]


class Alertmanager(Server):
    """Runs `config` (a dictionary), or else sends everything to `webhook` within a second or two."""

    def __init__(self, release, webhook=None, *, config=None):
        folder = new_folder("alertmanager")
        config = config or {
            "route": {"receiver": "webhook", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"},
            "receivers": [{"name": "webhook", "webhook_configs": [{"url": webhook.url}]}],
        }
        self.config_file = _write_yaml(folder / "alertmanager.yml", config)
        flags = [f"--config.file={self.config_file}", f"--storage.path={folder}/data", "--cluster.listen-address="]
        super().__init__(folder, [release.program("prometheus-alertmanager"), *flags])


class Webhook:
    """Records each JSON body posted to `url`, or to any path below it, in `notifications`."""

    def __init__(self):
        require_namespace()
        self.notifications = notifications = []

        class Recorder(BaseHTTPRequestHandler):
            def do_POST(self):
                notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"ok")

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", next(_ports)), Recorder)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def alerts(self, status="firing", **labels):
        """The alerts received so far with this status and these labels."""
        received = [alert for notification in self.notifications for alert in notification.get("alerts", [])]
        return [alert for alert in received if alert["status"] == status and labels.items() <= alert["labels"].items()]


def _write_yaml(path, content):
    path.write_text(yaml.safe_dump(content))
    return path
