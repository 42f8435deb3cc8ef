"""The matcher never tries a job on each slot. Here the bindings do, and the two must agree."""

import random

import classad2
import htcondor2  # noqa: F401  (it gives `symmetricMatch` the daemons' rules)
import pytest

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import PoolAds
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.table import rows_in
from htcondor_exporter.matching.texts import texts_of

FITS = "MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && TARGET.RequestMemory <= MY.Memory"
STARTS = (
    *("true", "true", "Healthy", 'TARGET.Project == "cms"', "TARGET.RequestCpus >= 2", "Cpus >= 2", "Vip =?= true"),
    *('Healthy && (TARGET.Project =?= "cms" || Scratch > 5)', "Scratch > TARGET.Need", "Healthy ? Scratch < 7 : false"),
    'ifThenElse(Project is undefined, Scratch != 3, Project != "atlas")',
)
WISHES = (
    *("TARGET.Memory >= RequestMemory", "RequestCpus <= TARGET.Cpus", "Memory < 9000", "TARGET.Cpus == 4"),
    *('TARGET.OpSys == "LINUX"', 'OpSys != "windows"', 'TARGET.OpSys =?= "linux"', "TARGET.HasDocker"),
    *("TARGET.Scratch > Need", "Scratch * 2 >= Need + 1", 'Machine == "ep3"', "TARGET.Memory / TARGET.Cpus > 1000"),
    *(
        "(HasDocker || Scratch == 3)",
        "!(TARGET.Scratch <= 4.5)",
        'regexp("^ep1", Machine)',
        "TARGET.Scratch != Project",
    ),
    *("TARGET.Memory >= TARGET.Cpus * 1024", "Fast", "TARGET.OpSys > 3", "TARGET.Scratch"),
)


def ad_of(chance, always, **sometimes):
    chosen = {name: chance.choice(values) for name, values in sometimes.items() if chance.random() < 0.8}
    return classad2.ClassAd("[" + ";".join(f"{name}={value}" for name, value in (always | chosen).items()) + "]")


def slot_and_emptied(chance, number):
    cpus, memory = chance.choice((1, 4, 16)), chance.choice((2000, 8000, 64000))
    always = {"Name": f'"slot1@ep{number}"', "Machine": f'"ep{number}"', "State": '"Unclaimed"'}
    always |= {"PartitionableSlot": "true", "TotalSlotCpus": cpus, "TotalSlotMemory": memory, "Fast": "Scratch > 4"}
    always |= {"Cpus": chance.randint(0, cpus), "Memory": chance.randint(0, memory), "START": chance.choice(STARTS)}
    always |= {"Requirements": "START && WithinResourceLimits", "WithinResourceLimits": FITS}
    slot = ad_of(
        chance,
        always,
        OpSys=('"LINUX"', '"linux"', '"WINDOWS"', "7"),
        Scratch=(0, 3, 4.5, 9, '"none"', "true"),
        Healthy=("true", "true", "false"),
        HasDocker=("true", "false"),
    )
    emptied = classad2.ClassAd(repr(slot))
    emptied.update({"Cpus": cpus, "Memory": memory})
    return slot, emptied


def job(chance):
    wishes = " && ".join(chance.sample(WISHES, chance.randint(1, 3)))
    always = {
        "RequestCpus": chance.choice((1, 2, 8)),
        "RequestMemory": chance.choice((1, 2000, 30000, "RequestCpus*900")),
    }
    return ad_of(chance, always | {"Requirements": wishes}, Project=('"cms"', '"CMS"', '"atlas"'), Need=(1, 4.5, 8))


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_trying_every_job_on_every_slot(seed):
    chance = random.Random(seed)
    slots, emptied = zip(*(slot_and_emptied(chance, number) for number in range(chance.choice((5, 90)))), strict=True)
    judge, matches = Matchmaker(PoolAds(0, list(map(texts_of, slots))), Config()), 0
    for each in (job(chance) for _ in range(60)):
        now = {row for row, slot in enumerate(slots) if each.symmetricMatch(slot)}
        when_empty = {row for row, slot in enumerate(emptied) if each.symmetricMatch(slot)}
        fit = judge.fit(texts_of(each))
        assert (set(rows_in(fit.now)), set(rows_in(fit.empty))) == (now, when_empty | now), each
        matches += len(when_empty)
    assert matches
