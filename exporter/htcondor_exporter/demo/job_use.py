"""What the simulated pool's running jobs use. Each of six made-up users has a habit of their own."""

import zlib
from collections.abc import Iterator

from htcondor_exporter.demo.overview import USE_OF_A_GPU
from htcondor_exporter.demo.world import World
from htcondor_exporter.model.job_use import JobUse

_SHARE_OF_MEMORY_USED = (0.8, 0.7, 0.1, 0.9, 0.3, 0.75)  # by user


def job_uses(world: World) -> Iterator[JobUse]:
    nodes = {node.name: node for node in world.nodes}
    for job in (job for schedd in world.schedds if schedd.up for job in schedd.jobs.values()):
        node = nodes.get(job.slot.partition("@")[2])
        if node and job.executing and (size := node.size_of(job.slot)):
            user = zlib.crc32(job.slot.encode()) % len(_SHARE_OF_MEMORY_USED)
            yield JobUse(
                user=f"user{user + 1}@demo.invalid",
                slot=job.slot,
                seconds=world.time.now - job.born,
                asked=size,
                held=size,
                cpus_used=size.cpus * node.cpu_use,
                peak_memory_bytes=size.memory_bytes * _SHARE_OF_MEMORY_USED[user],
                gpus_used=size.gpus * USE_OF_A_GPU,
            )
