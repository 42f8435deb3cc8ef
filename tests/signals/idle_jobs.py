"""Made-up analyses of the idle jobs. Ages are in seconds before the first poll."""

import math

from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.model.waiting import IdleJobs, PassedOver, Wait, Waiting
from htcondor_exporter.sources.kinds import IDLE_JOBS
from tests.state.watching import START, Watch, startd

NOW = START + 60
MACHINES = [startd(f"node{number}") for number in range(5)]


def idle(count=7, waited=900, second_user_waited=-math.inf, example="1.0", schedd="ap1"):
    return IdleJobs(count, NOW - waited, example, schedd, NOW - second_user_waited)


def wait(schedd="ap1", reason="not_negotiated", jobs=7, waited=900, example="1.0", fault=True):
    return Wait(schedd, reason, "", "", jobs, NOW - waited, example, fault)


def on_machines(count, obstacle, why="", jobs=None, has_room=True):
    return tuple(PassedOver(f"node{number}", obstacle, why, jobs or idle(), has_room) for number in range(count))


def poll(watch=None, ads=MACHINES, queues=None, more=None, **analysis):
    """`more` holds other arguments for `Watch.poll`."""
    watch, queues = watch or Watch(), queues or {"ap1": Queue()}
    waiting = Waiting(**{"schedds": tuple(queues)} | analysis)
    watch.poll(*ads, schedds=queues, schedd=queues, analysis={IDLE_JOBS: waiting}, **more or {})
    return watch


def minutes_to_alert(**analysis):
    watch = poll(**analysis)
    for minute in range(30):
        if any(finding.alerts for finding in watch.memory.tracked.findings):
            return minute
        poll(watch, **analysis)
    return None
