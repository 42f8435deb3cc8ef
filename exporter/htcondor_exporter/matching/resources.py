"""What a job requests of a slot, by the resource's name in lower case, and how an amount of it is written."""

import math

from htcondor_exporter.matching.table import Inputs
from htcondor_exporter.matching.texts import Texts, value_in

BYTES = {"memory": 2**20, "disk": 2**10}  # the bytes in one unit of each, as ads count it

_NOUNS = {"cpus": "CPU", "gpus": "GPU"}


def requested(job: Texts, resource: str, now: float) -> float:
    """0 if the job asks for none, or for an amount that depends on the slot."""
    asked = value_in(f"Request{resource}", job, now)
    return asked if type(asked) in (int, float) and 0 < asked < math.inf else 0


def resource_tested_by(inputs: Inputs) -> str:
    """The resource that a clause tests, by comparing the job's request with the slot's amount. Empty if none."""
    read = {name.removeprefix("available") for name in inputs.of_slot}
    # A request for memory may be worked out from the request for CPUs, so "cpus" comes last.
    tested = sorted((name for name in read if f"request{name}" in inputs.of_job), key=lambda name: name == "cpus")
    return tested[0] if tested else next((name for name in ("memory", "disk") if inputs.of_slot == {name}), "")


def noun_of(resource: str) -> str:
    return _NOUNS.get(resource, resource)


def amount_of(resource: str, amount: float) -> str:
    """As `2 GB of memory` or `4 CPUs`."""
    if resource in BYTES:
        return f"{size_of(amount * BYTES[resource])} of {resource}"
    return f"{amount:g} {noun_of(resource)}{'s' if amount != 1 and resource in _NOUNS else ''}"


def size_of(size: float) -> str:
    """In the units of a submit file, which are powers of 1,024."""
    power = min(5, max(1, (int(size).bit_length() - 1) // 10))
    return f"{size / 1024**power:.4g} {' KMGTP'[power]}B"
