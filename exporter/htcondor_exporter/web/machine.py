"""One machine's page, and the page for a name that no machine has."""

import contextlib
import difflib
from pathlib import Path

from htcondor_exporter.errors import InputError
from htcondor_exporter.render.digest import section
from htcondor_exporter.signals.shared.causes import CURES
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.store.history import History
from htcondor_exporter.web.catalog import Catalog, short
from htcondor_exporter.web.history.timeline import remembered_name, timeline_of
from htcondor_exporter.web.polled import Polled
from htcondor_exporter.web.rows import Row
from htcondor_exporter.web.search import full_name, name_in
from htcondor_exporter.web.snapshot import Snapshot

_MOST_FINDINGS = 500
_MOST_NEAR = 8


def machine_page(snapshot: Snapshot, name: str) -> bytes | None:
    """None if no machine has or had that name, in full or in short."""
    polled = Polled(snapshot)
    rows = {row.machine: row for row in polled.catalog.rows}
    if machine := full_name(name, rows):
        return _of_expected(rows[machine], polled, snapshot)
    if name_in(name) in polled.catalog.by_name:  # several machines have this short name
        return None
    if machine := full_name(name, snapshot.departures) or remembered_name(snapshot, name):
        return polled.render(
            "former_machine.html",
            root="../",
            machine=machine,
            departure=snapshot.departures.get(machine),
            timeline=timeline_of(snapshot, machine),
            commands=[command("htcondor-exporter", "report", machine)] * bool(remembered_name(snapshot, machine)),
        )
    return None


def unknown_page(snapshot: Snapshot, name: str) -> bytes:
    polled, wanted = Polled(snapshot), name_in(name)
    near = _near(wanted, polled.catalog)
    return polled.render(
        "unknown_machine.html",
        root="../",
        name=name,
        is_ambiguous=wanted in polled.catalog.by_name,
        daemons=[source for source in polled.daemons_named(wanted) if short(name_in(source.name)) == short(wanted)][:1],
        has_machines=bool(polled.catalog.rows),
        near=near[:_MOST_NEAR],
        more=len(near[_MOST_NEAR:]),
    )


def _of_expected(row: Row, polled: Polled, snapshot: Snapshot) -> bytes:
    findings = polled.findings(row.findings[:_MOST_FINDINGS])
    recovered = _end_of_last_finding(row, snapshot)
    return polled.render(
        "machine.html",
        root="../",
        row=row,
        since=recovered or row.state_since,
        at_least=row.at_least and not recovered,
        items=section(findings).items,
        more_findings=len(row.findings[_MOST_FINDINGS:]),
        notes=polled.notes(row.notes),
        cure=CURES[row.cause] if row.cause and not findings else "",
        commands=[command("htcondor-exporter", name, row.machine) for name in ("why", "report")],
        timeline=timeline_of(snapshot, row.machine),
    )


def _end_of_last_finding(row: Row, snapshot: Snapshot) -> float | None:
    """A machine can be a black hole and recover, and be present throughout."""
    if row.state == "present" and row.state_since and snapshot.history:
        with contextlib.suppress(InputError):  # the timeline says that the history cannot be read
            history = History(Path(snapshot.history))
            episodes = history.episodes(row.state_since, machines=[row.machine], kinds=["finding"])
            return max((episode.end for episode in episodes if episode.end), default=None)
    return None


def _near(name: str, catalog: Catalog) -> list[Row]:
    """The same short name but for its zeros, then the names that hold it, and else those that are spelt alike."""
    positions = [*catalog.named(short(name)), *(at for at, row in enumerate(catalog.rows) if name in row.machine)]
    if not positions:
        alike = difflib.get_close_matches(short(name), {short(row.machine) for row in catalog.rows}, cutoff=0.7)
        positions = [position for other in alike for position in catalog.named(other)]
    return [catalog.rows[position] for position in dict.fromkeys(positions)]
