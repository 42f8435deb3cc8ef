import random

import classad2
import pytest

from htcondor_exporter.matching.clauses import clauses_of, comparison, conjuncts, disjuncts
from htcondor_exporter.matching.closure import closure_of, closure_with_exceptions, emptied
from htcondor_exporter.matching.texts import is_true, texts_of, value_in

NOW = 1_800_000_000
SLOT = """Requirements = START && (WithinResourceLimits); State = "Unclaimed"; PartitionableSlot = true;
    WithinResourceLimits = (MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && MY.Disk > 0); START = true;
    Cpus = 4; TotalSlotCpus = 4; Disk = 100; TotalSlotDisk = 100"""


def slot(more=""):
    return texts_of(classad2.ClassAd(f"[{SLOT}; {more}]"))


@pytest.mark.parametrize(
    ("more", "kind", "sentence"),
    [
        (
            "START = NODE_IS_HEALTHY =?= true && TARGET.X; NODE_IS_HEALTHY = false",
            "unhealthy",
            "NODE_IS_HEALTHY is false",
        ),
        ("START = Ok; Ok = Scratch > 10 && true; Scratch = 3", "unhealthy", "Scratch > 10 is false: Scratch is 3"),
        ("Disk = 0; TotalSlotDisk = 0", "unhealthy", "MY.Disk > 0 is false: Disk is 0"),
        ("START = false; Requirements = false", "unhealthy", "START is false"),
        ("START = true && false", "unhealthy", "START has the clause false, which is never true"),
        ("START = MY.Ok", "unhealthy", "Ok is undefined"),
        ("START = KeyboardIdle > 900 && Ok; KeyboardIdle = 1; Ok = false", "unhealthy", "Ok is false"),
        (
            "Requirements = Healthy && START; Healthy = min({A > 1, B, 1}); HealthExprs = {A > 1, B}; A = 2; B = false",
            "broken",
            "a health check fails: B is false",
        ),
        ("START = KeyboardIdle > 900; KeyboardIdle = 1", "policy", "KeyboardIdle > 900 is false: KeyboardIdle is 1"),
        (f"START = Early; Early = time() < {NOW - 1}", "policy", f"time() < {NOW - 1} is false"),
        ("START = NODE_IS_HEALTY =?= true", "undefined", "NODE_IS_HEALTY is undefined"),
        ('State = "Drained"; Requirements = false', "draining", "it is draining"),
    ],
)
def test_the_clause_that_refuses_every_job(more, kind, sentence):
    closure = closure_of(slot(more), NOW)
    assert (closure.kind, closure.sentence) == (kind, sentence)


@pytest.mark.parametrize(
    "more",
    [
        "",
        "Cpus = 0; Disk = 0",
        "START = Cpus >= 2; Cpus = 1",
        "START = TARGET.Vip =?= true",
        'START = Owner == "bob"',
        'START = Ok || TARGET.Owner == "root"; Ok = false',
        'START = userMap("a", "b") =?= "c"',
        'START = eval("Ok"); Ok = true',
        f"START = CurrentTime == {NOW}",
        'State = "Preempting"; Requirements = false',
        r'START = regexp("a\\.b", Host) && Note == "x\ny"; Host = "a.b"; Note = "x\ny"',
    ],
)
def test_a_slot_that_might_take_some_job(more):
    assert closure_of(slot(more), NOW) is None


@pytest.mark.parametrize(
    ("state", "activity", "kind"),
    [
        ("Unclaimed", "Idle", "shutting_down"),
        ("Claimed", "Retiring", "shutting_down"),
        ("Matched", "Idle", None),
        ("Preempting", "Vacating", None),
    ],
)
def test_a_slot_without_start_is_shutting_down_unless_it_is_between_claims(state, activity, kind):
    closure = closure_of({"requirements": "false", "state": f'"{state}"', "activity": f'"{activity}"'}, NOW)
    assert (closure and closure.kind) == kind


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ('START = Ok =?= true || TARGET.Owner == "root"; Ok = false', "Ok is false"),
        ('START = (Owner == "root" || Ok) && true; Ok = Scratch > 10 && true; Scratch = 3', "Scratch > 10 is false"),
        ('START = Health == "OK" || TARGET.Owner == "root"', 'Health == "OK" is undefined'),
        ('START = Ok || TARGET.Owner == "root"; Ok = true', None),
        ('START = KeyboardIdle > 900 || TARGET.Owner == "root"; KeyboardIdle = 1', None),
        ('START = OwnedBy =?= undefined || TARGET.Project == OwnedBy; OwnedBy = "cms"', None),
        ('START = TARGET.Vip || TARGET.Owner == "root"', None),
    ],
)
def test_a_failed_test_that_lets_only_exceptions_in(more, why):
    closure = closure_with_exceptions(slot(more), NOW)
    assert (closure and closure.why) == why


def test_an_emptied_slot_has_all_its_gpus_but_the_offline_ones():
    full = slot("""GPUs = 0; TotalSlotGPUs = 2; AssignedGPUs = "GPU-a1,GPU-b2"; OfflineGPUs = "GPU-b2";
        AvailableGPUs = {}; GPUs_GPU_a1 = [Capability = 9]; GPUs_GPU_b2 = [Capability = 9]""")
    assert value_in("size(AvailableGPUs) == 1 && AvailableGPUs[0].Capability == 9", emptied(full), NOW) is True


def test_a_cycle_is_cut_like_anything_else():
    assert [clause.text for clause in clauses_of(slot("START = A; A = B && X; B = A"))][:2] == ["A", "X"]


def test_only_a_plain_comparison_has_two_sides():
    assert comparison('(a - f(b > c, ">")) <= MY.Disk') == ('a - f(b > c, ">")', "<=", "MY.Disk")
    assert not any(map(comparison, ["a < b == c", "a is b", "a < b || c", "a ? b : c > d", "a << b", "a & b > c"]))


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["true", "true", "false", "undefined", "1", "A", "B", "'a && b'", 'S == "a && (\\" ||"'])
    a, b, c = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    forms = [f"{a} && {b}", f"({a}) && ({b})", f"({a} && {b})", f"{a} || {b}", f"{a} ? {b} : {c}", f"{a} ?: A"]
    return rng.choice([*forms, f"{a} =?= {b}", f"!({a})", f"ifThenElse({a}, {b}, {c})", f"{{{a}, {b}}}[1]"])


def test_the_clauses_are_all_true_just_when_the_whole_is():
    rng, cuts = random.Random(1), 0
    for _ in range(3000):
        ad = classad2.ClassAd(f"[Requirements = {random_expression(rng, 4)}; A = 2 && B; B = {rng.random() < 0.7}]")
        texts = texts_of(ad)
        cuts += len(conjuncts(texts["requirements"])) > 1
        parts = all(is_true(value_in(clause.text, texts, NOW)) for clause in clauses_of(texts))
        assert parts == classad2.ClassAd().matches(ad), repr(ad)
    assert cuts > 500


def test_the_branches_joined_again_mean_what_the_whole_does():
    rng, cuts = random.Random(2), 0
    for _ in range(1000):
        ad = classad2.ClassAd(f"[Requirements = {random_expression(rng, 4)}; A = 2 && B; B = {rng.random() < 0.7}]")
        texts = texts_of(ad)
        branches = disjuncts(texts["requirements"])
        cuts += len(branches) > 1
        joined = " || ".join(f"({branch})" for branch in branches)
        assert is_true(value_in(joined, texts, NOW)) == classad2.ClassAd().matches(ad), repr(ad)
    assert cuts > 50
