"""Made-up answers for the overview's signals."""

from msgspec.structs import replace

from htcondor_exporter.model.counts import Holds
from htcondor_exporter.model.daemons import Cycle, DaemonStats, Load, Negotiator
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.sources.kinds import COLLECTOR
from tests.state.watching import DOWN, LONG_AGO, Watch, startd, with_slot

SETTLED = DaemonStats(LONG_AGO, 86400, 0.1)
QUICK = Cycle(5, 3, 1)


def negotiator(name="cm", age=0, cycle_age=10, cycle=QUICK, stats=SETTLED, address="<192.0.2.3:9618>"):
    """Its moments count from the poll that it is given to."""
    return Negotiator(name, -age, stats, cycle, -age - cycle_age, address)


class Overview(Watch):
    """Every collector that answers also holds `negotiators`, and has these `stats` and `dropped`."""

    negotiators, stats, dropped = (), SETTLED, None
    unread = ()  # the lesser queries that fail

    def _answer(self, kind, name, body):
        if kind == COLLECTOR and body is not DOWN:
            stamped = (
                replace(each, heard=self.now + each.heard, resting_since=self.now + each.resting_since)
                for each in self.negotiators
            )
            body = replace(body, unread=body.unread or self.unread)
            body = replace(body, negotiators=tuple(stamped), stats=self.stats, dropped=self.dropped)
        return super()._answer(kind, name, body)

    def poll_schedd(self, *ads, name="ap", holds=None, after=60, **queue):
        held = {"holds": {name: holds}} if holds else {}
        return self.poll(*ads, schedds=[name], schedd={name: Queue(**queue)}, after=after, **held)


def every_finding():
    """Each of the overview's alerts, in each of its forms."""
    watch = Overview(pool="cm.example.org")
    watch.negotiators = negotiator("a@cm", age=1000), negotiator("b@cm", cycle_age=1300)
    watch.stats = DaemonStats(LONG_AGO, 86400, 0.99)
    machines = [with_slot(startd(f"node{number}", skew=600), refusal="broken") for number in range(3)]
    machines.append(startd("free"))
    for run in range(4):
        queue = {"stats": DaemonStats(100 + 60 * run, 10), "load": Load({"idle": 1}, 10, 10)}
        watch.poll_schedd(*machines, name="ap.example.org", holds=Holds({"transfer_input": 100}, 100, 100, 50), **queue)
    ahead = Overview(pool="cm.example.org")
    ahead.poll(offset=3600)
    return watch.findings + ahead.findings
