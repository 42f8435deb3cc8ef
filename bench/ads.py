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
# Attributes that the collector adds to an ad.
_OF_THE_COLLECTOR = ("LastHeardFrom", "UpdatesTotal", "UpdatesSequenced", "UpdatesLost", "UpdatesHistory")
# The attributes that a thin ad keeps.
_THIN = {
    "MyType",
    "Name",
    "Machine",
    "MyAddress",
    "DaemonStartTime",
    "MyCurrentTime",
    "PublicClaimId",
    "State",
    "Activity",
    "EnteredCurrentState",
    "EnteredCurrentActivity",
    "SlotType",
    "SlotID",
    "DSlotId",
    "DynamicSlot",
    "PartitionableSlot",
    "Cpus",
    "Memory",
    "TotalSlotCpus",
    "TotalSlotMemory",
    "TotalCpus",
    "TotalSlots",
    "NumDynamicSlots",
    "ChildName",
    "ChildEnteredCurrentState",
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

    def fill_in(self, text):
        """Put its host name and address into a sample's text."""
        return text.replace(_HOST, self.host).replace(_IP, self.ip)


@dataclass(frozen=True)
class Samples:
    """Ads taken from real daemons. Each maps attribute names to values as ClassAd text."""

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
            attributes = (line.split(" = ", 1) for line in lines)
            return {name: value for name, value in attributes if name not in _OF_THE_COLLECTOR}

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
        records = re.findall(r"(?s).*?\n\*\*\*[^\n]*\n", epochs.read_text())
        record = next(record for record in records if "ExitCode = 0" in record)
        samples = replace(samples, epoch=record)
        for daemon in (dynamic, static, dynamic.master, schedd, pool.negotiator, pool.collector):
            daemon.stop()
        return samples

    def thin(self):
        """Without the attributes that say nothing of a slot's state."""

        def thinned(ad):
            return {name: value for name, value in ad.items() if name in _THIN}

        return replace(self, parent=thinned(self.parent), child=thinned(self.child), static=thinned(self.static))

    def claim(self, machine, number):
        address, started, _, rest = machine.fill_in(json.loads(self.child["PublicClaimId"])).split("#")
        return f"{address}#{started}#{number}#{rest}"

    def epoch_record(self, job, slot, began, ended):
        values = {"ClusterId": job[0], "ProcId": job[1], "RemoteHost": f'"{slot}"', "EpochWriteDate": ended}
        values |= dict.fromkeys(("JobCurrentStartDate", "JobCurrentStartExecutingDate", "ShadowBday"), began)
        lines = (line.partition(" = ") for line in self.epoch.splitlines())
        return "".join(f"{name}{equals}{values.get(name, value)}\n" for name, equals, value in lines)

    def partitionable_ads(self, machine, every=None, children=None, renewed=None, only=None):
        """The ads of a partitionable slot and its busy dynamic slots.

        `every` overrides attributes in all of them, and `children` in the dynamic ones. `renewed` maps the name of a
        slot that has had a new job to its claim's number and start time. `only` lists the dynamic slots to include.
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
            values = {"Name": name, "DSlotId": number, "PublicClaimId": self.claim(machine, claim)}
            values["EnteredCurrentActivity"] = began
            yield _text(self.child, machine, **values, **every, **children or {})

    def varied_ads(self, machine):
        """A machine's ads, varied so that machines differ in free memory, and some in size or START policy."""
        total = (64, 128, 256, 512)[machine.number % 4] * 1024
        values = {"TotalSlotMemory": total, "TotalMemory": total, "Memory": machine.number * 7919 % total}
        parent, *children = self.partitionable_ads(machine, values)
        policy = 'TARGET.Project =?= "cms"' if machine.number % 10 == 0 else "true"
        return [f"{parent}\nStart = {policy}", *children]

    def static_ads(self, machine):
        for number in range(1, CPUS + 1):
            values = {"Name": machine.slot(number), "SlotID": number, "PublicClaimId": self.claim(machine, number)}
            yield _text(self.static, machine, **values, TotalSlots=CPUS, TotalCpus=float(CPUS))

    def master_ad(self, machine):
        return _text(self.master, machine, Name=machine.prefix + machine.host)


def _text(sample, machine, **values):
    _sent[values["Name"]] += 1
    values = {"MyCurrentTime": int(time.time()), "UpdateSequenceNumber": _sent[values["Name"]]} | values
    ad = sample | {name: json.dumps(value) for name, value in values.items()}
    return machine.fill_in("\n".join([f"{name} = {value}" for name, value in ad.items()]))
