"""The roster as seen from beside the exporter that keeps it."""

from htcondor_exporter import clock
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.membership import forget
from htcondor_exporter.state.store import RosterStore


def read_current(store: RosterStore) -> Roster:
    """Less what the exporter has been asked to forget."""
    forgotten = store.forget_requests()  # first, since the exporter deletes a request as it carries it out
    return forget(store.read(), forgotten, clock.now())
