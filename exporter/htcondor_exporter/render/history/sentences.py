"""The sentences about a summary that `report` and /history share."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.durations import humanize
from htcondor_exporter.render.history.figures import hours_text, share_text
from htcondor_exporter.render.history.hours import UNREMARKABLE_SECONDS, Loss, ModeHours
from htcondor_exporter.render.history.summary import Summary
from htcondor_exporter.text import printable

NOT_WATCHED = "The pool was not watched in that time, so nothing is known of it."

_DAY = 86400


def about_outages(summary: Summary) -> Iterator[str]:
    if not summary.watched_seconds:
        yield "Nothing is known of outages in that time: the pool was out of sight, or it is beyond history.keep."
        return
    if summary.unwatched_seconds > UNREMARKABLE_SECONDS:
        known, unknown = humanize(summary.watched_seconds), humanize(summary.unwatched_seconds)
        if summary.modes and summary.modes.recorded_seconds > summary.watched_seconds + _DAY:
            yield f"Outages are known for {known}. The other {unknown} are beyond history.keep, or were not watched."
        else:
            yield f"The pool was watched for {known}. The other {unknown} are unknown, and count neither way."
    machines = count(len({outage.machine for outage in summary.outages}), "machine")
    outages = f"{count(len(summary.outages), 'outage')} on {machines}" if summary.outages else "No outage"
    yield f"{outages}, and {count(summary.restarts, 'restart') if summary.restarts else 'no restart'}."
    wasted = "" if summary.wasted_cpu_hours is None else f" Wasted: {hours_text(summary.wasted_cpu_hours)} CPU-hours."
    cpu_hours, gpu_hours = hours_text(summary.lost_cpu_hours), hours_text(summary.lost_gpu_hours)
    yield f"Lost: {cpu_hours} CPU-hours and {gpu_hours} GPU-hours.{wasted}"


def about_thrown_away(modes: ModeHours) -> str:
    share, hours = share_text(modes.thrown_away_share), hours_text(modes.thrown_away_cpu_hours)
    return f"Thrown away: {share} of the claimed CPU time ({hours} CPU-hours), leaving out jobs that checkpoint."


def about_loss(loss: Loss, modes: ModeHours) -> str:
    amounts = []
    for unit, hours, by_mode in (("CPU", loss.cpu_hours, modes.cpu_hours), ("GPU", loss.gpu_hours, modes.gpu_hours)):
        if hours:
            total = sum(by_mode.values())
            amounts.append(f"{hours_text(hours)} {unit}-hours" + (f" ({share_text(hours / total)})" if total else ""))
    cause = f" ({loss.cause})" if loss.cause else ""
    where = f", most of all in {loss.group}" if len(modes.groups) > 1 else ""
    return printable(f"{loss.mode}{cause}: {' and '.join(amounts)}{where}")
