"""In seeded pools, unrelated failures name no trait, and a planted one is found."""

import random
from collections import defaultdict

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.signals.machines import presence, together

POOLS = 1000


def seeded_pool(seed):
    chance = random.Random(seed)
    size, a_rack = chance.choice((30, 100, 300)), chance.choice((10, 20, 40))
    machines = {}
    for number in range(size):
        traits = [
            ("release", chance.choices(("25.0.3", "24.0.12", "23.0.28"), (8, 3, 1))[0]),
            ("operating system", chance.choices(("AlmaLinux9", "Ubuntu24"), (5, 1))[0]),
            ("kernel", f"5.14.0-{chance.randrange(6)}"),
            ("Rack", str(number // a_rack)),
        ]
        name, address = f"node{number:03}.test", f"<10.0.{chance.randrange(size // 15)}.1:9618>"
        machines[name] = Machine(
            name, f"group{number % 3}", "present", address=address, traits=tuple(traits), stale_after=660
        )
    return chance, machines


def named(chance, machines, sick):
    """The failures are spread over three days."""
    missing = {name: replace(machines[name], status="missing", silent_for=chance.uniform(900, 259200)) for name in sick}
    pool = Pool(0, machines=machines | missing, visible=True)
    findings = together.review(list(presence.find(pool, Config())), pool, Config())
    return [set(each.machines) for each in findings if each.alert == together.TOGETHER.name]


def test_unrelated_failures_name_a_trait_in_under_one_pool_of_a_hundred():
    wrong = 0
    for chance, machines in map(seeded_pool, range(POOLS)):
        wrong += bool(named(chance, machines, chance.sample(sorted(machines), chance.randint(5, len(machines) // 4))))
    print(f"named in {wrong} of {POOLS}")
    assert wrong < POOLS / 100


def test_a_planted_trait_is_found_in_over_95_pools_of_a_hundred():
    """Each of its machines fails with a chance of 0.9, and each other with one of 0.02."""
    found = 0
    for chance, machines in map(seeded_pool, range(POOLS)):
        holders = defaultdict(list)
        for machine in machines.values():
            for trait in (*machine.traits, machine.address):
                holders[trait].append(machine.name)
        planted = chance.choice([names for names in holders.values() if 8 <= len(names) <= 0.7 * len(machines)])
        sick = {name for name in machines if chance.random() < (0.9 if name in planted else 0.02)}
        found += any(
            len(each.intersection(planted)) >= 0.9 * len(sick.intersection(planted))
            for each in named(chance, machines, sick)
        )
    print(f"found in {found} of {POOLS}")
    assert found > 0.95 * POOLS
