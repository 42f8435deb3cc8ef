"""Advice does no harm: whatever ends other jobs says so, and comes after something gentler."""

import re

import pytest

from htcondor_exporter.model.wording import PROMPT, is_command
from htcondor_exporter.signals.shared.causes import CURES
from tests.live.advised import BLOCK, RUNBOOKS, ends_other_jobs, steps_of_findings, unreached_commands

_SAYS_SO = re.compile(r"\b(evict|end)(s|ing)? (all|every|any|its|the|their)\b[^.]*\bjobs?\b")
_HARSH_WORDS = re.compile(r"\bkill -9\b|\bcondor_(off|restart|vacate)\b(?! -peaceful)")
_RESTARTS_A_STARTD = re.compile(r"\b[Rr]estart (the|a|its)( \w+)? startd")
_HAS_A_PEACEFUL_FORM = ("condor_off", "condor_restart")


def complaints(steps):
    """`steps` are commands and paragraphs, in their order."""
    for place, step in enumerate(steps):
        earlier = steps[:place]
        if not is_command(step):
            is_bare_restart = _RESTARTS_A_STARTD.search(step) and not any("-peaceful" in other for other in steps)
            if (_HARSH_WORDS.search(step) or is_bare_restart) and not _SAYS_SO.search(step):
                yield f"does not say that it ends jobs: {step}"
        elif ends_other_jobs(command := step.removeprefix(PROMPT)):
            before = [other for other in earlier if not is_command(other)][-1:]
            after = [other for other in steps[place:] if not is_command(other)][:1]
            if not any(_SAYS_SO.search(words) for words in before + after):
                yield f"does not say that it ends jobs: {command}"
            if not any(_is_gentler(other.removeprefix(PROMPT), command) for other in filter(is_command, earlier)):
                yield f"comes after nothing gentler: {command}"


def _is_gentler(other, command):
    program = command.split()[0]
    return not ends_other_jobs(other) and (other.startswith(program) or program not in _HAS_A_PEACEFUL_FORM)


def steps_of_runbook(text):
    for place, part in enumerate(BLOCK.split(text)):
        if place % 2:
            yield from (PROMPT + line.strip() for line in part.splitlines())
        else:
            yield from (
                " ".join(paragraph.split()) for paragraph in re.split(r"\n\n|\n(?=\|)", part.strip()) if paragraph
            )


@pytest.mark.parametrize("runbook", RUNBOOKS, ids=lambda file: file.stem)
def test_a_runbook_does_no_harm(runbook):
    """Only its Confirm and Cure give advice."""
    advice = runbook.read_text().partition("## Confirm")[2].partition("## When it is harmless")[0]
    assert list(complaints(list(steps_of_runbook(advice)))) == []


def test_no_finding_or_note_does_harm():
    assert {complaint for steps in steps_of_findings() for complaint in complaints(steps)} == set()


def test_the_made_up_facts_lead_to_every_command_of_every_signal():
    assert unreached_commands() == []


def test_no_cure_of_a_cause_does_harm():
    assert [complaint for cure in CURES.values() for complaint in complaints([cure])] == []


@pytest.mark.parametrize(
    ("steps", "faults"),
    [
        (["End the claim with condor_vacate -fast."], 1),
        (["Then restart the startd."], 1),
        (["$ condor_vacate -fast"], 2),
        (["$ condor_vacate -fast -name MACHINE", "That evicts all its jobs."], 1),
        (["$ condor_status", "This evicts all its jobs:", "$ condor_off -startd"], 1),
        (["$ condor_off -peaceful -startd", "Or:", "$ condor_off -startd"], 1),
        (["$ condor_off -peaceful -startd", "This evicts all its jobs:", "$ condor_off -startd"], 0),
        (["$ condor_vacate -fast -name SLOT"], 0),
    ],
)
def test_the_rule_finds_harmful_advice(steps, faults):
    assert len(list(complaints(steps))) == faults
