"""Ads of made-up machines, copied from those of real daemons."""

import ipaddress
import json
import re
import time
from collections import Counter
from dataclasses import dataclass, replace

from tests.live.pool import Pool
from tests.live.waiting import eventually

CPUS = 32

_sent = Counter()
_LONG_AGO = int(time.time()) - 3600
_HOST, _IP = "<<host>>", "<<ip>>"
_FIRST_IP = ipaddress.ip_address("127.1.0.0")
_OF_THE_COLLECTOR = ("LastHeardFrom", "UpdatesTotal", "UpdatesSequenced", "UpdatesLost", "UpdatesHistory")
_THIN = {
    *("MyType", "Name", "Machine", "MyAddress", "DaemonStartTime", "MyCurrentTime", "PublicClaimId"),
    *(
        "State",
        "Activity",
        "EnteredCurrentState",
        "EnteredCurrentActivity",
        "SlotType",
        "SlotID",
        "DSlotId",
        "DynamicSlot",
        "PartitionableSlot",
    ),
    *("Cpus", "Memory", "TotalSlotCpus", "TotalSlotMemory", "TotalCpus", "TotalSlots"),
    *("NumDynamicSlots", "ChildName", "ChildEnteredCurrentState"),
}


@dataclass(frozen=True)
class Machine:
    number: int
    children: int = CPUS - 1
    prefix: str = ""  # of its startd's name

    @property
    def host(self):
        return f"node{self.number:06}.pool.test"

    @property
    def ip(self):
        return str(_FIRST_IP + self.number)

    def slot(self, number):
        return f"slot{number}@{self.prefix}{self.host}"

    def own(self, text):
        return text.replace(_HOST, self.host).replace(_IP, self.ip)


@dataclass(frozen=True)
class Samples:
    """Each is an ad's attributes, with their values as ClassAd text."""

    parent: dict
    child: dict
    static: dict
    master: dict
    epoch: str = ""  # the record of a run that ended well

    @classmethod
    def take(cls, release):
        """Run a job on a partitionable slot and one on a static slot, in a small pool that then ends."""
        pool = Pool(release).start()
        schedd = pool.add_schedd()
        dynamic, static = pool.add_startd(cpus=CPUS, master=True), pool.add_startd(cpus=1, static=True)
        for startd in (dynamic, static):
            schedd.submit(on=startd)

        def sample(startd, constraint, *flags):
            constraint = f'Machine == "{startd.machine}" && {constraint}'
            text = eventually(lambda: pool.run("condor_status", *flags, "-long", "-constraint", constraint).strip())
            lines = text.replace(startd.machine, _HOST).replace(startd.ip, _IP).splitlines()
            return {name: value for name, value in (x.split(" = ", 1) for x in lines) if name not in _OF_THE_COLLECTOR}

        busy = 'Activity == "Busy"'
        samples = cls(
            child=sample(dynamic, busy),
            parent=sample(dynamic, "NumDynamicSlots == 1"),
            static=sample(static, busy),
            master=sample(dynamic, "STARTD_StartTime > 0", "-master"),
        )
        schedd.submit(seconds=0, on=dynamic)
        epochs = schedd.folder / "spool/epoch"
        eventually(lambda: epochs.exists() and "ExitCode = 0" in epochs.read_text())
        record = next(
            each for each in re.findall(r"(?s).*?\n\*\*\*[^\n]*\n", epochs.read_text()) if "ExitCode = 0" in each
        )
        samples = replace(samples, epoch=record)
        for daemon in (dynamic, static, dynamic.master, schedd, pool.negotiator, pool.collector):
            daemon.stop()
        return samples

    def thin(self):
        """Without the attributes that say nothing of a slot's state."""
        slots = {kind: getattr(self, kind) for kind in ("parent", "child", "static")}
        return replace(self, **{kind: {k: v for k, v in ad.items() if k in _THIN} for kind, ad in slots.items()})

    def claim(self, machine, number):
        address, started, _, rest = machine.own(json.loads(self.child["PublicClaimId"])).split("#")
        return f"{address}#{started}#{number}#{rest}"

    def epoch_record(self, job, slot, began, ended):
        values = {"ClusterId": job[0], "ProcId": job[1], "RemoteHost": f'"{slot}"', "EpochWriteDate": ended}
        values |= dict.fromkeys(("JobCurrentStartDate", "JobCurrentStartExecutingDate", "ShadowBday"), began)
        lines = (line.partition(" = ") for line in self.epoch.splitlines())
        return "".join(f"{name}{equals}{values.get(name, value)}\n" for name, equals, value in lines)

    def partitionable_ads(self, machine, every=None, children=None, renewed=None, only=None):
        """A partitionable slot and its busy children, with other values in `every` ad or in the `children`'s.

        `renewed` has, for children that have had a new job, its claim's number and its start.
        """
        numbers = range(1, machine.children + 1)
        every = {"TotalSlots": machine.children + 1, "TotalCpus": machine.children + 1.0, **(every or {})}
        lists = {
            name: "{" + ",".join([value.strip("{ }")] * machine.children) + "}"
            for name, value in self.parent.items()
            if name.startswith("Child")
        }
        lists["ChildName"] = "{" + ",".join(json.dumps(machine.slot(f"1_{number}")) for number in numbers) + "}"
        sizes = {"NumDynamicSlots": machine.children, "TotalSlotCpus": machine.children + 1, "Cpus": 1}
        yield _text(self.parent | lists, machine, Name=machine.slot(1), **sizes, **every)
        for number in numbers if only is None else only:
            name = machine.slot(f"1_{number}")
            claim, began = (renewed or {}).get(name, (number, _LONG_AGO))
            own = {"Name": name, "DSlotId": number, "PublicClaimId": self.claim(machine, claim)}
            own["EnteredCurrentActivity"] = began
            yield _text(self.child, machine, **own, **every, **children or {})

    def varied_ads(self, machine):
        """No two have the same free memory, and a few are of another size or policy."""
        total = (64, 128, 256, 512)[machine.number % 4] * 1024
        own = {"TotalSlotMemory": total, "TotalMemory": total, "Memory": machine.number * 7919 % total}
        parent, *children = self.partitionable_ads(machine, own)
        policy = 'TARGET.Project =?= "cms"' if machine.number % 10 == 0 else "true"
        return [f"{parent}\nStart = {policy}", *children]

    def static_ads(self, machine):
        for number in range(1, CPUS + 1):
            own = {"Name": machine.slot(number), "SlotID": number, "PublicClaimId": self.claim(machine, number)}
            yield _text(self.static, machine, **own, TotalSlots=CPUS, TotalCpus=float(CPUS))

    def master_ad(self, machine):
        return _text(self.master, machine, Name=machine.prefix + machine.host)


def _text(sample, machine, **values):
    _sent[values["Name"]] += 1
    values = {"MyCurrentTime": int(time.time()), "UpdateSequenceNumber": _sent[values["Name"]]} | values
    ad = sample | {name: json.dumps(value) for name, value in values.items()}
    return machine.own("\n".join([f"{name} = {value}" for name, value in ad.items()]))
