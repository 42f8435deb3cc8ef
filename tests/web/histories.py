"""Made-up histories of several days, written by the real recorder."""

from datetime import datetime

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Poll
from htcondor_exporter.durations import Duration
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.history import CpuTimeKey, Episode
from htcondor_exporter.model.modes import ModeKey, ModePeriod
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.store.recorder import News, Recorder
from tests.web.serving import snapshot

HOUR, DAY = 3600, 86400
MONDAY = datetime(2026, 3, 9, 9).timestamp()  # now: 09:00 by local time, after a weekend
MACHINES = [f"node{number:02}.test" for number in range(1, 21)]
CPUS = 64
SATURDAY_NIGHT = MONDAY - 35 * HOUR

_CONFIG = Config(poll=Poll(interval=Duration(HOUR)))


def outage(machine, start, hours, cause="host_unreachable"):
    return Episode("outage", machine, "cluster", start, hours and start + hours * HOUR, cause, CPUS)


def finding(alert, start, hours, machine="", severity="warning", **fields):
    group = "cluster" if machine else ""
    end = hours and start + hours * HOUR
    return Episode("finding", machine, group, start, end, alert=alert, severity=severity, **fields)


def missing(machine, start, hours):
    """The outage, and its finding in the words that 0.2.0 stored too."""
    text = f"{machine} has been missing for 18m: the host cannot be reached"
    later = finding("HTCondorMachineMissing", start + 0.3 * HOUR, hours and hours - 0.3, machine, text=text)
    return [outage(machine, start, hours), replace(later, cause="host_unreachable")]


def a_bad_weekend():
    """Eight machines are out for nine hours, and one has been for thirty. A schedd was down for two."""
    rack = (missing(name, SATURDAY_NIGHT + 30 * number, 9) for number, name in enumerate(MACHINES[:8]))
    return [
        *(episode for episodes in rack for episode in episodes),
        *missing("node12.test", MONDAY - 30 * HOUR, None),
        *(outage("node15.test", MONDAY - days * DAY, 2, "startd_down") for days in (3, 4, 5.5)),
        finding("HTCondorScheddUnreachable", MONDAY - 20 * HOUR, 2, severity="critical", subject="ap.test"),
    ]


def _found(episode):
    about = {"machine": episode.machine, "machine_group": episode.group, "slot": episode.subject}
    how = {"alert": episode.alert, "severity": episode.severity, "cause": episode.cause}
    return Finding(since=episode.start, facts=Wording(episode.text), **about, **how)


def recorded(folder, episodes=(), days=8, unwatched=(0, 0), standings=lambda now: {}):
    """A snapshot whose history has a poll every hour. `standings` changes a machine's, and None takes it away."""
    recorder = Recorder(folder / "pool.history")
    waiting = list(episodes)
    for now in range(int(MONDAY - days * DAY), int(MONDAY) + 1, HOUR):
        if unwatched[0] < now < unwatched[1]:
            continue
        ended = [each for each in waiting if each.end and each.end <= now]
        waiting = [each for each in waiting if each not in ended]
        lasting = [replace(each, end=None) for each in waiting if each.start <= now]
        expected = len(MACHINES) * CPUS * HOUR
        lost = sum(each.cpus * HOUR for each in lasting if each.kind == "outage")
        shares = {"computing": 0.7, "claimed_unused": 0.1, "free": 0.2}
        seconds = {ModeKey("cluster", "cpu", mode): share * (expected - lost) for mode, share in shares.items()}
        modes = ModePeriod(now - HOUR, now, seconds | {ModeKey("cluster", "cpu", "lost", "host_unreachable"): lost})
        present = {name: each for name, each in (dict.fromkeys(MACHINES, "expected") | standings(now)).items() if each}
        added = {CpuTimeKey("expected", "cluster"): expected}
        outages = [each for each in lasting if each.kind != "finding"]
        findings = [_found(each) for each in waiting if each.kind == "finding" and each.start <= now and not each.end]
        news = News(now, now, outages, ended, added, modes=modes, standings=present, findings=findings)
        recorder.record(news, _CONFIG)
    return showing(recorder.path)


def showing(path, now=MONDAY):
    return replace(snapshot(), history=str(path), time=now, moment=now)
