"""The attributes that are read of the ads of slots and masters.

Where 0 is a real value, -1 stands for a missing number.
"""

from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.model.collector import startd_name
from htcondor_exporter.sources.ads import Ad, UnusableAd
from htcondor_exporter.sources.rows import Integer, Number, Row, Text


class RollCallRow(Row):
    Name: Text = ""
    LastHeardFrom: Number = 0


class BusyDynamicRow(Row):
    """The few that are read of a busy dynamic slot. Most slots of a large pool are such slots."""

    Name: Text = ""
    LastHeardFrom: Number = 0
    PublicClaimId: Text = ""
    GlobalJobId: Text = ""
    IsDataSlot: bool = False


class MachineRow(Row):
    """What the ads of a slot and of a master have in common."""

    Name: Text = ""
    Machine: Text = ""
    MyAddress: Text = ""
    LastHeardFrom: Number = 0
    MyCurrentTime: Number = -1
    DaemonStartTime: Integer = 0
    IS_GLIDEIN: bool = False
    GLIDEIN_Site: object = None
    GLIDEIN_Name: object = None
    GLIDEIN_ToDie: object = None
    GLIDEIN_ToRetire: object = None

    @property
    def machine(self) -> str:
        if name := self.Machine.lower().rstrip("."):
            return name
        raise UnusableAd("Machine")

    def is_ephemeral(self, ad: Ad, expressions: Expressions) -> bool:
        marks = (self.GLIDEIN_Site, self.GLIDEIN_Name, self.GLIDEIN_ToDie, self.GLIDEIN_ToRetire)
        if self.IS_GLIDEIN or marks.count(None) < len(marks) or startd_name(self.Name).startswith("glidein_"):
            return True
        return ad.evaluate(expressions.ephemeral) is True

    def seconds_since(self, moment: float) -> float:
        """From a moment on the machine's own clock to the sending of this ad, so that its skew cancels out."""
        return max(0, (self.LastHeardFrom if self.MyCurrentTime < 0 else self.MyCurrentTime) - moment)


class SlotRow(MachineRow):
    """Of any other slot."""

    # Its startd
    CondorVersion: Text = ""
    OpSysAndVer: Text = ""
    OpSys: Text = ""
    UtsnameRelease: object = None
    TotalSlots: Integer = 0
    TotalCpus: Number = -1
    TotalMemory: Number = 0
    DetectedMemory: Number = 0
    TotalDisk: Number = -1
    TotalCondorLoadAvg: Number = -1
    TotalLoadAvg: Number = -1

    # The ad itself
    ClassAdLifetime: Number = 0
    Offline: bool = False
    Absent: bool = False
    UpdatesTotal: Integer = 0
    UpdatesSequenced: Integer = 0
    UpdatesLost: Integer = 0
    UpdatesHistory: Text = ""
    LastForwarded: object = None

    # Its state and its claim
    State: Text = ""
    Activity: Text = ""
    EnteredCurrentState: Number = 0
    EnteredCurrentActivity: Number = 0
    Draining: bool = False
    PublicClaimId: Text = ""
    GlobalJobId: Text = ""
    IsDataSlot: bool = False
    TotalClaimRunTime: object = None
    RemoteUser: Text = ""
    OCU: bool = False

    # Its kind and its size
    SlotType: Text = ""
    DynamicSlot: bool = False
    PartitionableSlot: bool = False
    BackfillSlot: bool = False
    NumDynamicSlots: Integer = -1
    ChildName: object = None
    ChildEnteredCurrentState: object = None
    Cpus: Number = 0
    Memory: Number = 0
    GPUs: Number = 0
    TotalSlotCpus: Number = 0
    TotalSlotMemory: Number = 0
    TotalSlotGPUs: Number = -1

    # What is broken or offline
    SlotBrokenReason: Text = ""
    BrokenSlotCpus: Number = -1
    BrokenSlotMemory: Number = -1
    BrokenSlotGPUs: object = None
    AssignedGPUs: Text = ""
    OfflineGPUs: Text = ""
    OfflineUniverses: object = None
    # These two are named here only so that they are asked for. `offline_universes` reads them from the ad.
    VMOfflineReason: Text = ""
    DockerOfflineReason: Text = ""


class MasterRow(MachineRow):
    STARTD_StartTime: Number = 0
