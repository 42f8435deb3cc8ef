"""The simulated pool's slots and idle jobs as ads, so that the real matcher explains them."""

from htcondor_exporter.demo.world import World
from htcondor_exporter.matching.ads import PoolAds, ScheddAds
from htcondor_exporter.matching.texts import Texts
from htcondor_exporter.model.collector import Resources, Startd, TopSlot

_FITS = "TARGET.RequestCpus <= MY.Cpus && TARGET.RequestMemory <= MY.Memory && TARGET.RequestGPUs <= MY.GPUs"
_NEEDS = (
    "TARGET.Cpus >= RequestCpus && TARGET.Memory >= RequestMemory && TARGET.FileSystemDomain == MY.FileSystemDomain"
)
_DOMAIN = '"demo.invalid"'


def idle_job(size: Resources, requirements: str = "", user: str = "someone", **more: str) -> Texts:
    job = {f"request{name}": amount for name, amount in _amounts(size).items()}
    job |= {"requirements": " && ".join(filter(None, (requirements, _NEEDS))), "filesystemdomain": _DOMAIN}
    return job | {"jobstatus": "1", "user": f'"{user}@demo.invalid"'} | more


def pool_ads(world: World) -> PoolAds:
    now, extras = world.time.now, {node.machine: node.attributes for node in world.nodes}
    startds = next((collector for collector in world.collectors if collector.up), world.collectors[0]).ads().startds
    slots = [_slot(slot, startd) | extras.get(startd.machine, {}) for startd in startds for slot in startd.slots]
    schedds = [ScheddAds(schedd.name, schedd.own, list(schedd.idle)) for schedd in world.schedds if schedd.up]
    failed = " ".join(group.submitter for schedd in world.schedds if schedd.denies_negotiator for group in schedd.idle)
    negotiator = {"lastnegotiationcycletime0": f"{now:.0f}", "lastnegotiationcyclesubmittersfailed0": f'"{failed}"'}
    return PoolAds(now, slots, schedds, negotiators=[negotiator])


def _slot(slot: TopSlot, startd: Startd) -> Texts:
    ad = _amounts(slot.free if slot.partitionable else slot.total)
    ad |= {f"totalslot{name}": amount for name, amount in _amounts(slot.total).items()}
    ad |= {"name": f'"{slot.name}"', "machine": f'"{startd.machine}"', "state": f'"{slot.state}"'}
    ad |= {"opsysandver": f'"{startd.os}"', "filesystemdomain": _DOMAIN, "lastheardfrom": f"{slot.heard:.0f}"}
    ad |= {"partitionableslot": str(slot.partitionable).lower(), "numdynamicslots": str(len(slot.children or ()))}
    ad |= {"requirements": "START && WithinResourceLimits", "withinresourcelimits": _FITS, "recentjobstarts": "1"}
    ad |= {"start": "NODE_IS_HEALTHY", "node_is_healthy": str(slot.refusal != "unhealthy").lower()}
    if slot.refusal == "policy":
        ad |= {"start": "KeyboardIdle > 900", "keyboardidle": "0"}
    if slot.refusal == "draining":
        ad["draining"] = "true"
    return ad | ({"offline": "true"} if startd.presence != "live" else {})


def _amounts(size: Resources) -> Texts:
    return {"cpus": f"{size.cpus:.0f}", "memory": f"{size.memory_bytes / 2**20:.0f}", "gpus": f"{size.gpus:.0f}"}
