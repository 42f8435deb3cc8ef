"""From the ads in which the central daemons speak of themselves."""

from htcondor_exporter.model.daemons import Cycle, DaemonStats, Direction, DroppedQueries, Load, Negotiator, Transfers
from htcondor_exporter.sources.ads import Ad, UnusableAd

_DUTY_CYCLE = "RecentDaemonCoreDutyCycle"
_STATUSES = ("Idle", "Running", "Held", "Suspended", "Completed", "Removed")
_DIRECTIONS: tuple[Direction, ...] = ("upload", "download")
_EARLIEST_UNIX_TIME = 1e9  # in 2001

COLLECTOR_ATTRIBUTES = (_DUTY_CYCLE, "DroppedQueries", "RecentDroppedQueries")
TRANSFER_ATTRIBUTES = (
    "CurbMatchmaking",
    *(f"TransferQueue{figure}{direction}ing" for figure in ("Num", "Max") for direction in _DIRECTIONS),
    *(f"TransferQueueNumWaitingTo{direction}" for direction in _DIRECTIONS),
    *(f"TransferQueue{direction}WaitTime" for direction in _DIRECTIONS),
    *(f"FileTransfer{direction}Bytes{rate}" for direction in _DIRECTIONS for rate in ("", "PerSecond_1m")),
)
NEGOTIATOR_ATTRIBUTES = (
    *("Name", "LastHeardFrom", "MyAddress", "MyCurrentTime", "DaemonStartTime", _DUTY_CYCLE),
    *(f"LastNegotiationCycle{figure}0" for figure in ("End", "Duration", "Matches", "Rejections")),
)


def known(ad: Ad, attribute: str) -> float | None:
    """The attribute's number, or None if the ad has none."""
    value = ad.number(attribute, -1)
    return None if value < 0 else value


def read_stats(ad: Ad, started: float | None = None, now: float | None = None) -> DaemonStats | None:
    """`started` and `now` are on the daemon's clock. They are for a collector, whose ad lacks the usual attributes."""
    if not (started := started or ad.number("DaemonStartTime")):
        return None
    duty_cycle = known(ad, _DUTY_CYCLE)
    uptime = max(0, (now or ad.number("MyCurrentTime")) - started)
    return DaemonStats(started, uptime, duty_cycle and round(min(duty_cycle, 1), 4))


def read_dropped(ad: Ad) -> DroppedQueries | None:
    total = known(ad, "DroppedQueries")
    return None if total is None else DroppedQueries(int(total), ad.integer("RecentDroppedQueries"))


def read_negotiator(ad: Ad, offset: float) -> Negotiator:
    if not (stamp := ad.number("LastHeardFrom")):
        raise UnusableAd("LastHeardFrom")
    heard = stamp - offset
    ended = ad.number("LastNegotiationCycleEnd0")
    cycle = None
    if ended:
        cycle = Cycle(
            ad.number("LastNegotiationCycleDuration0"),
            ad.integer("LastNegotiationCycleMatches0"),
            ad.integer("LastNegotiationCycleRejections0"),
        )
    # Both moments are on the negotiator's schedd_ad clock, so its skew cancels out.
    since, sent = ended or ad.number("DaemonStartTime"), ad.number("MyCurrentTime")
    resting_since = heard - max(0, sent - since) if since and sent else None
    return Negotiator(ad.required_text("Name"), heard, read_stats(ad), cycle, resting_since, ad.text("MyAddress"))


def read_load(schedd_ad: Ad, summary: Ad | None) -> Load:
    """`summary` is the ad of totals that ends a query of the queue.

    It counts scheduler universe jobs apart. They are added in, so that the counts match the list of condor_q.
    """
    jobs = {
        status.lower(): summary.integer(f"Allusers{status}") + summary.integer(f"AllusersScheduler{status}")
        for status in _STATUSES
        if summary and known(summary, f"Allusers{status}") is not None
    }
    shadows, most = known(schedd_ad, "ShadowsRunning"), known(schedd_ad, "MaxJobsRunning")
    return Load(
        jobs,
        None if shadows is None else int(shadows),
        None if most is None else int(most),
        read_transfers(schedd_ad),
        is_curbed(schedd_ad),
    )


def read_transfers(schedd_ad: Ad) -> tuple[Transfers, ...]:
    return tuple(
        Transfers(
            direction,
            schedd_ad.integer(f"TransferQueueNum{direction}ing"),
            schedd_ad.integer(f"TransferQueueNumWaitingTo{direction}"),
            schedd_ad.integer(f"TransferQueueMax{direction}ing"),
            _longest_wait(schedd_ad, direction),
            known(schedd_ad, f"FileTransfer{direction}Bytes"),
            known(schedd_ad, f"FileTransfer{direction}BytesPerSecond_1m"),
        )
        for direction in _DIRECTIONS
        if known(schedd_ad, f"TransferQueueNum{direction}ing") is not None
    )


def is_curbed(schedd_ad: Ad) -> bool:
    return schedd_ad.flag("CurbMatchmaking")


def _longest_wait(schedd_ad: Ad, direction: Direction) -> float | None:
    """HTCondor 25.14 gives a Unix time for it."""
    seconds = schedd_ad.number(f"TransferQueue{direction}WaitTime")
    return seconds if seconds < _EARLIEST_UNIX_TIME else None
