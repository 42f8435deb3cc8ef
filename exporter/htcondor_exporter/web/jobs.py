"""/jobs: why jobs wait, and which are stuck."""

import math
from collections.abc import Mapping

import msgspec

from htcondor_exporter.errors import InputError
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.web.alike import together
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.queues import REASONS, Queues, jobs_by_reason
from htcondor_exporter.web.snapshot import Snapshot

_REASONS_PER_PAGE = 25
_STUCK_PER_PAGE = 15


def jobs_page(snapshot: Snapshot, query: Mapping[str, str]) -> bytes:
    queues = msgspec.msgpack.decode(snapshot.jobs, type=Queues) if snapshot.jobs else Queues()
    reason = query.get("reason", "")
    if reason and reason not in REASONS:
        raise InputError(f"`reason` is one of {', '.join(sorted(REASONS))}")
    waiting = together(row for row in queues.waiting if reason in ("", row.reason))
    stuck = [] if reason else queues.stuck
    pages = max(1, math.ceil(len(waiting) / _REASONS_PER_PAGE), math.ceil(len(stuck) / _STUCK_PER_PAGE))
    page = min(_page_asked_for(query), pages)  # the list may shrink under an open page
    return render_page(
        "jobs.html",
        root="./",
        simulated=snapshot.simulated,
        now=snapshot.time,
        queues=queues,
        reasons=REASONS,
        reason=reason,
        by_reason=jobs_by_reason(queues.waiting),
        waiting=waiting[(page - 1) * _REASONS_PER_PAGE : page * _REASONS_PER_PAGE],
        waiting_count=len(waiting),
        stuck=stuck[(page - 1) * _STUCK_PER_PAGE : page * _STUCK_PER_PAGE],
        page=page,
        pages=pages,
        why_command=lambda row: command("htcondor-exporter", "why", row.example, "--schedd", row.schedd),
    )


def _page_asked_for(query: Mapping[str, str]) -> int:
    digits = query.get("page") or "1"
    if not (digits.isdecimal() and len(digits) < 10 and int(digits)):
        raise InputError("`page` is a whole number, from 1 up")
    return int(digits)
