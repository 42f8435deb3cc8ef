from msgspec.structs import replace

from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.render.digest import section
from tests.state.watching import Watch, startd


def stuck(*slots, **sources):
    """The findings of a machine whose slots have been in those states for so many seconds."""
    ad = startd("a", slots=len(slots))
    changed = (
        replace(slot, state=state, since=-seconds) for slot, (state, seconds) in zip(ad.slots, slots, strict=True)
    )
    watch = Watch()
    watch.poll(replace(ad, slots=tuple(changed)), **sources)
    return watch.findings


def test_slots_that_are_stuck_in_one_state_are_worded_together():
    findings = stuck(("Claimed", 1900), ("Claimed", 7200), ("Preempting", 4000), ("Claimed", 2000), ("Claimed", 2100))
    claimed, preempting = section(findings).items
    assert claimed.finding.summary == "4 slots of a are stuck in Claimed, the longest for 2h"
    assert claimed.evidence == ["they are slot[1-2,4-5]@a", "a slot should leave Claimed/Idle within 30m"]
    assert [step.split('"')[1] for step in claimed.steps[:-1]] == ["a", "slot2@a", "slot5@a", "slot4@a"]
    assert preempting.finding.summary == "slot3@a has been Preempting/Idle for 1h 6m"


def test_they_keep_their_cause():
    findings = stuck(("Matched", 200), ("Matched", 300), probes={"": {"a": ProbeResult.SILENT}})
    _, matched = section(findings).items
    assert matched.finding.summary == "2 slots of a are stuck in Matched, the longest for 5m: the startd is hung"


def test_unfolded_each_slot_has_its_own_finding():
    items = section(stuck(("Matched", 200), ("Matched", 300)), folding=False).items
    assert [item.finding.slot for item in items] == ["slot1@a", "slot2@a"]
