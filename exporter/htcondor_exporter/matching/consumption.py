"""Consumption policies: a partitionable slot's ConsumptionCpus and the like stand in for the job's requests.

The negotiator works them out from the requests as submitted, and then matches with the results as the requests. To do
that in one evaluation, the policy and the submitted requests are copied under other names.
"""

from collections.abc import Collection, Iterable

from htcondor_exporter.matching.closure import resources_of
from htcondor_exporter.matching.table import Inputs
from htcondor_exporter.matching.texts import Texts, is_literal, reach, with_prefix

_COPY = "_submitted_"


def governed_resources(slots: Iterable[Texts]) -> set[str]:
    """The resources for which some slot's policy decides how much a job gets."""
    return {
        resource
        for slot in slots
        if slot.get("partitionableslot") == "true"
        for resource in resources_of(slot)
        if f"consumption{resource}" in slot
    }


def slot_with_policy(slot: Texts, governed: Collection[str]) -> Texts:
    if not governed or not (own := governed_resources([slot])):
        return slot
    return slot | _copies(slot, [f"consumption{resource}" for resource in own], governed)


def job_under_policies(job: Texts, governed: Collection[str]) -> Texts:
    """The job, with requests that follow the slot's policy if it has one. A policy takes a missing request for 0."""
    if not governed:
        return job
    asked = [resource for resource in governed if f"request{resource}" in job]
    missing = {f"{_COPY}request{resource}": "0" for resource in governed if resource not in asked}
    overridden = {f"request{name}": f"TARGET.{_COPY}consumption{name} ?: MY.{_COPY}request{name}" for name in asked}
    return job | _copies(job, [f"request{resource}" for resource in asked], governed) | missing | overridden


def reads_a_policy(inputs: Inputs) -> bool:
    return any(name.startswith(_COPY) for name in inputs.of_slot)


def _copies(ad: Texts, names: list[str], governed: Collection[str]) -> Texts:
    """Renamed copies of these attributes and of the expressions that they use. They read the submitted requests."""
    copied = {*names, *(name for name in reach(" ".join(names), ad)[0] if not is_literal(ad.get(name, "undefined")))}
    renamed = copied | {f"request{resource}" for resource in governed}
    return {_COPY + name: with_prefix(ad[name], renamed, _COPY) for name in copied}
