"""The machines that the roster has lately stopped expecting, and why."""

from htcondor_exporter.model.roster import Retirement, Roster
from htcondor_exporter.web.snapshot import Departure


def departures_of(roster: Roster, clock_step: float) -> dict[str, Departure]:
    return {name: Departure(left.at + clock_step, _why(left)) for name, left in roster.retired.items()}


def _why(retirement: Retirement) -> str:
    if retirement.record is None:
        return "Somebody ran `roster forget` for it. It is expected again if it joins the pool."
    if retirement.run is not None:
        return "It was taken off the inventory."
    return "The config or an inventory marks it as retired."
