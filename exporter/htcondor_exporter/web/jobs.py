"""/jobs: why jobs wait, and which are stuck."""

from collections.abc import Mapping

import msgspec

from htcondor_exporter.errors import InputError
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.web.alike import together
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.paging import page_asked_for, paged
from htcondor_exporter.web.queues import REASONS, Queues, jobs_by_reason
from htcondor_exporter.web.snapshot import Snapshot

_REASONS_PER_PAGE = 25
_STUCK_PER_PAGE = 15


def jobs_page(snapshot: Snapshot, query: Mapping[str, str]) -> bytes:
    queues = msgspec.msgpack.decode(snapshot.jobs, type=Queues) if snapshot.jobs else Queues()
    reason = query.get("reason", "")
    if reason and reason not in REASONS:
        raise InputError(f"`reason` is one of {', '.join(sorted(REASONS))}")
    explanations = together(row for row in queues.waiting if reason in ("", row.reason))
    waiting, stuck = paged(
        page_asked_for(query), (explanations, _REASONS_PER_PAGE), ([] if reason else queues.stuck, _STUCK_PER_PAGE)
    )
    return render_page(
        "jobs.html",
        root="./",
        simulated=snapshot.simulated,
        now=snapshot.time,
        queues=queues,
        reasons=REASONS,
        reason=reason,
        by_reason=jobs_by_reason(queues.waiting),
        waiting=waiting,
        stuck=stuck,
        why_command=lambda row: command("htcondor-exporter", "why", row.example, "--schedd", row.schedd),
    )
