"""An exporter on a site: every alert that it raises, and whether it saw enough for its silence to count."""

import re
import threading
import time

from tests.live.healthy.outcome import Alarm
from tests.live.services import Exporter, Metrics
from tests.live.waiting import eventually

# Parsing a whole scrape would cost as much as the poll that made it.
_FAMILIES = (
    *("finding", "judging", "up", "schedd_up", "analysis_up", "polls_total", "poll_interval_seconds"),
    *("machine_ad_age_seconds", r"threshold_\w+_seconds"),
)
_WANTED = re.compile(rf"^htcondor_(?:{'|'.join(_FAMILIES)})[{{ ].*\n", re.MULTILINE)
_THRESHOLD = re.compile(r"htcondor_threshold_(\w+)_seconds")
_SCRAPE_SECONDS = 2  # an alert lingers for at least three polls, so none falls between two scrapes
_LEAST_SIGHT = 0.8  # the share of the scrapes in which the pool must be in sight


class Watcher:
    def __init__(self, site, program):
        self.site = site
        self.alarms = {}  # each as first seen, by its alert and subject
        self.scrapes = []
        self.began = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._config = site.recipe.clock.exporter_timers() | site.recipe.exporter_config
        self.exporter = Exporter(site.pool, config=self._config, interval=None, program=program)

    def start(self):
        """The exporter's own gauges say which durations it has, so this suits any release of it."""
        self.exporter.start()
        thresholds = self.site.recipe.clock.thresholds(eventually(self._thresholds))
        self.exporter.configure(self._config | {"thresholds": {key: f"{value}s" for key, value in thresholds.items()}})
        self.exporter.reload()
        eventually(lambda: self._thresholds() == thresholds, "the exporter to take its shortened thresholds")
        self.began = time.monotonic()
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join()
        self._record()

    @property
    def judges_everything(self):
        judging = self.scrapes[-1].select("htcondor_judging") if self.scrapes else []
        return bool(judging) and all(sample.value == 1 for sample in judging)

    def doubts(self):
        """Why its silence would prove nothing."""
        last, elapsed = self.scrapes[-1], self.elapsed
        if not self.judges_everything:
            unjudged = [alert for alert, judging in last.by("alert", "htcondor_judging").items() if not judging]
            yield f"the exporter was not judging {', '.join(unjudged) or 'anything'}"
        sighted = sum(scrape.value("htcondor_up") == 1 for scrape in self.scrapes)
        if sighted < _LEAST_SIGHT * elapsed / _SCRAPE_SECONDS:
            yield f"the exporter had the pool in sight in only {sighted} scrapes of {elapsed:.0f} s"
        due = elapsed / last.value("htcondor_poll_interval_seconds")
        if (polls := last.value("htcondor_polls_total")) < _LEAST_SIGHT * due:
            yield f"the exporter made only {polls:.0f} polls of {due:.0f}"
        machines = {host for scrape in self.scrapes for host in scrape.by("machine", "htcondor_machine_ad_age_seconds")}
        for worker in self.site.recipe.workers:
            if worker.host not in machines:
                yield f"the exporter never saw {worker.host}"
        for name in self.site.recipe.schedds:
            schedd = self.site.schedds[name].name
            if 2 * sum(scrape.value("htcondor_schedd_up", schedd=schedd) == 1 for scrape in self.scrapes) < sighted:
                yield f"the exporter seldom had an answer from {schedd}"
        if not any(sample.value for scrape in self.scrapes for sample in scrape.select("htcondor_analysis_up")):
            yield "the exporter never analysed the idle jobs"

    def _watch(self):
        while not self._stopping.wait(_SCRAPE_SECONDS):
            self._record()

    def _record(self):
        self.scrapes.append(self._scrape())
        for finding in self.scrapes[-1].select("htcondor_finding"):
            labels = finding.labels
            text = labels["text"].replace("{value}", f"{finding.value:g}")
            subject = tuple(labels.get(label) for label in ("alert", "severity", "machine", "schedd"))
            self.alarms.setdefault(subject, Alarm(labels["alert"], labels["severity"], self.elapsed, text))

    @property
    def elapsed(self):
        return time.monotonic() - self.began

    def _scrape(self):
        return Metrics("".join(_WANTED.findall(self.exporter.get("/metrics").text)))

    def _thresholds(self):
        gauges = ((_THRESHOLD.fullmatch(sample.name), sample.value) for sample in self._scrape().samples)
        return {name[1]: seconds for name, seconds in gauges if name}
