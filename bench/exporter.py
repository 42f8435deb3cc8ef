"""The exporter under test, made to poll when the benchmark says."""

import contextlib
import http.client
import re
import statistics
import sys
import threading
import time
import zlib

from bench import meters
from htcondor_exporter.config import Config
from tests.live.process import Process, new_folder
from tests.live.released import environment_of
from tests.live.services import Exporter
from tests.live.waiting import PATIENCE, eventually

AS_PROMETHEUS = {"Accept": "application/openmetrics-text;version=1.0.0", "Accept-Encoding": "gzip"}

DEFAULTS = Config()
SETTINGS = {"thresholds": {"collector_warmup": "0s"}, "waiting": {"interval": "1d"}}

_POLLS = re.compile(rb"^htcondor_polls_total ([0-9]+)", re.MULTILINE)
_FILE_HOST = "127.0.0.1:20000"
_FILE_SERVER = """
from aiohttp import web
app = web.Application()
app.router.add_static("/", ".")
web.run_app(app, host="127.0.0.1", port=20000, access_log=None)
"""


class Subject(Exporter):
    """The exporter being measured. It polls and analyses only when told to.

    It does not wait for the new collector to warm up, so it makes every check from its first poll.
    """

    def __init__(self, pool, version=None, **config):
        """`version` names an earlier release, to run in place of this checkout's code."""
        settings = SETTINGS | config
        if version == "0.1.0":  # it does not analyse idle jobs
            del settings["waiting"]
        super().__init__(pool, config=settings, interval=None, env=environment_of(version) if version else None)
        self.pool, self._settings = pool, settings
        self._connection = http.client.HTTPConnection(self.host)
        self._took = []

    def first_poll(self):
        """Start the program, and wait until its first poll and analysis are over."""
        self.launch()
        self._await_poll(1)
        meters.resting_megabytes(self)  # the analysis of idle jobs follows the first poll

    def poll(self):
        """A reload starts a poll at once. This returns when its figures are served."""
        self._connection.close()  # the server may have dropped it while it was idle
        count = self._polls()
        started = time.perf_counter()
        self.reload()
        # Each check costs the exporter a scrape, so first wait for most of the time that a poll takes.
        time.sleep(min(self._took, default=0) * 0.6)
        self._await_poll(count + 1)
        self._took.append(time.perf_counter() - started)

    def cost_of(self, action):
        before = self._engine_seconds()
        cost = meters.cost_of(action, self.pool, lambda: meters.cpu_seconds(self))
        return cost._replace(engine=self._engine_seconds() - before)

    def peak_over(self, polls):
        """Start it, and return its peak memory in megabytes over that many polls."""
        return meters.peak_megabytes(self, lambda: [self.first_poll(), *(self.poll() for _ in range(polls - 1))])

    def read_in_full_from_now_on(self):
        self.configure(self._settings | {"poll": self._settings.get("poll", {}) | {"full_read": "0s"}})

    def peak_of_a_full_read(self):
        """Memory peaks when a full read arrives while the last answer is still held."""
        self.read_in_full_from_now_on()
        return meters.peak_megabytes(self, self.poll)

    def report(self):
        return self.get("/api/findings").json()

    def _engine_seconds(self):
        return sum(sum(engine.cpu_times()[:2]) for engine in self.parts("engine")) if self.process else 0

    def _await_poll(self, count):
        eventually(lambda: self._polls() >= count, f"poll {count}", every=0.04, timeout=10 * PATIENCE)

    def _polls(self):
        """How many polls it has made. Only the start of the scrape is unpacked, to leave the CPU to the exporter."""
        try:
            start = zlib.decompressobj(wbits=31).decompress(_fetch(self._connection), 8192)
        except ConnectionError:
            self._connection.close()
            return 0
        return int(_POLLS.search(start)[1])


def scrape_p99s(exporter, action):
    """The 99th percentile of the seconds for a scrape, and for the same bytes served as a static file.

    The two are fetched in turn while `action` runs.
    """
    folder = new_folder("static")
    exporter_connection, file_connection = map(http.client.HTTPConnection, (exporter.host, _FILE_HOST))
    (folder / "metrics").write_bytes(_fetch(exporter_connection))
    server = Process(folder, [sys.executable, "-c", _FILE_SERVER]).start()
    eventually(lambda: _is_listening(file_connection), "the file server")

    times = {exporter_connection: [], file_connection: []}
    background = threading.Thread(target=action)
    background.start()
    while background.is_alive() or len(times[file_connection]) < 2:
        for connection, seconds in times.items():
            time.sleep(0.005)
            started = time.perf_counter()
            _fetch(connection)
            seconds.append(time.perf_counter() - started)
    server.stop()
    return [statistics.quantiles(seconds, n=100, method="inclusive")[-1] for seconds in times.values()]


def _fetch(connection):
    connection.request("GET", "/metrics", headers=AS_PROMETHEUS)
    response = connection.getresponse()
    assert response.status == 200
    return response.read()


def _is_listening(connection):
    with contextlib.suppress(ConnectionError):
        connection.connect()
    return connection.sock is not None
