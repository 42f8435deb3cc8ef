"""An explanation as text."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.durations import humanize
from htcondor_exporter.matching.explanation import Explanation, JobsAlike
from htcondor_exporter.matching.texts import shortened

_WHATEVER_FITS = ("set_aside", "away", "faulty")  # with these reasons, matching does not matter


def lines_of(found: Explanation, simulated: bool) -> Iterator[str]:
    yield f"{_subject(found)}{' (simulated)' if simulated else ''}: {found.reason}"
    yield f"  {found.why}"
    yield from (f"  {standing.sentence}" for standing in found.priorities)
    if found.advice:
        yield f"  > {found.advice}"
    for alike in found.jobs:
        yield from _jobs_alike(alike)
    if found.compared and found.reason not in _WHATEVER_FITS:
        yield from _fitting(found)


def _subject(found: Explanation) -> str:
    if not found.job:
        return found.machine or f"User {found.user}"
    subject = f"Job {found.job} of {found.schedd}"
    if found.waited_seconds is not None:
        return f"{subject}, idle for {humanize(found.waited_seconds)}"
    return subject if found.status_seconds is None else f"{subject}, for {humanize(found.status_seconds)}"


def _jobs_alike(alike: JobsAlike) -> Iterator[str]:
    lasted = "" if alike.longest_seconds is None else f", for {humanize(alike.longest_seconds)}"
    oldest = f"; the oldest is {alike.example}{lasted}" if alike.example else ""
    yield from ("", f"{alike.jobs:,} {alike.reason} on {alike.schedd}{oldest}", f"  {alike.why}")
    if alike.advice:
        yield f"  > {alike.advice}"


def _fitting(found: Explanation) -> Iterator[str]:
    noun, fit = ("machine", "would take it when empty") if found.job else ("idle job", "would fit it when it is empty")
    yield from ("", f"Of {count(found.compared, noun)}, {found.fitting:,} {fit}, and {found.fitting_now:,} now.")
    if found.clauses:
        shares = [f"{clause.passing:,} of {clause.among:,}" for clause in found.clauses]
        heading = f"{noun.capitalize()}s that pass"
        width = max(map(len, (heading, *shares)))
        yield from ("", f"  {heading:>{width}}  Whose    Clause")
        for share, clause in zip(shares, found.clauses, strict=True):
            yield f"  {share:>{width}}  {clause.of:<7}  {shortened(clause.clause)}"
