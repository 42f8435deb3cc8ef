"""How the ordinary machines are divided into slots. The manual: "Slots: where jobs run"."""

from tests.live.healthy.proofs import Advertised
from tests.live.healthy.recipe import Machine


def partitionable_slots(recipe, dice):
    workers = _add_workers(recipe, dice, cpus=2)
    recipe.expect(Advertised("PartitionableSlot", len(workers)))


def static_slots(recipe, dice):
    workers = _add_workers(recipe, dice, cpus=2, static=True)
    recipe.expect(Advertised('SlotType == "Static"', 2 * len(workers)))


def one_slot_machines(recipe, dice):
    workers = _add_workers(recipe, dice, cpus=1, static=True, least=5)
    recipe.expect(Advertised('SlotType == "Static" && TotalSlots == 1', len(workers)))


def mixed_machines(recipe, dice):
    workers = _add_workers(recipe, dice, cpus=1)
    workers[0].cpus = 3
    workers[1].cpus, workers[1].static = 2, True
    recipe.expect(Advertised("PartitionableSlot && TotalSlotCpus == 3"), Advertised('SlotType == "Static"', 2))


def reserved_slot_on_each_machine(recipe, dice):
    start = dice.choice(["False", "TARGET.IsExpress =?= True"])
    for worker in _add_workers(recipe, dice, cpus=2):
        worker.settings |= _two_slot_types("cpus=2, memory=1024", "cpus=1, memory=512", NUM_CPUS=3)
        worker.settings |= {"SLOT_TYPE_2_PARTITIONABLE": False, "SLOT_TYPE_2_START": start}
    recipe.expect(Advertised('SlotType == "Static" && SlotID == 2', len(recipe.workers)))


def two_partitionable_slots(recipe, dice):
    for worker in _add_workers(recipe, dice, cpus=2):
        worker.settings |= _two_slot_types("50%", "50%", SLOT_TYPE_2_PARTITIONABLE=True)
    recipe.expect(Advertised("PartitionableSlot", 2 * len(recipe.workers)))


def backfill_slots(recipe, dice):
    for worker in _add_workers(recipe, dice, cpus=2):
        worker.settings |= _two_slot_types("100%", "100%", SLOT_TYPE_2_PARTITIONABLE=True, SLOT_TYPE_2_BACKFILL=True)
        worker.settings["SLOT_TYPE_2_START"] = "TARGET.BackfillJob"
        worker.settings["SLOT_TYPE_2_PREEMPT"] = 'size(ResourceConflict ?: "") > 0'
    recipe.submit(0, 2, minutes=30, **{"+BackfillJob": True, "requirements": "TARGET.BackfillSlot"})
    recipe.expect(Advertised("BackfillSlot", len(recipe.workers)))


def custom_resources(recipe, dice):
    for worker in _add_workers(recipe, dice, cpus=2):
        worker.settings["MACHINE_RESOURCE_Actuators"] = 1
    recipe.submit(0, 2, minutes=20, request_actuators=1)
    recipe.expect(Advertised("DynamicSlot && Actuators == 1"))


def _add_workers(recipe, dice, cpus, static=False, least=3):
    count = dice.randint(least, least + 1)
    recipe.workers += [Machine(f"ep{number + 1}", cpus, static=static) for number in range(count)]
    return recipe.workers


def _two_slot_types(first, second, **settings):
    return {"SLOT_TYPE_1": first, "SLOT_TYPE_2": second, "NUM_SLOTS_TYPE_2": 1, **settings}


FEATURES = (
    *(partitionable_slots, static_slots, one_slot_machines, mixed_machines, reserved_slot_on_each_machine),
    *(two_partitionable_slots, backfill_slots, custom_resources),
)
