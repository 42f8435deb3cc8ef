"""The central daemons, the queues, and the exporter itself."""

from grafana.builders import verdicts
from grafana.builders.board import Board
from grafana.builders.panels import Line, bars, graph
from grafana.builders.queries import EXPORTER_UP, WAITING, ranked, read, summed
from grafana.builders.tables import YES_OR_NO, Column, findings_table, listing
from htcondor_exporter.findings.metrics import SUBJECT_LABELS

_DAEMON = ("daemon", "daemon_name")


def build() -> Board:
    board = Board("daemons", "The central daemons, the queues, and the exporter's own health.", "3h")
    for section in (_faults, _central, _queues, _shares, _exporter):
        section(board)
    return board


def _faults(board: Board) -> None:
    """The findings that name no machine. The others are on the Pool health dashboard."""
    labels = [label for label in SUBJECT_LABELS if label not in ("machine", "slot")]
    found = ranked(*labels, "into", matcher='machine=""')
    # Join the labels that name the subject into one column, and trim the spaces that empty ones leave.
    sources = ", ".join(f'"{label}"' for label in labels)
    rows = f'label_replace(label_join({found}, "where", " ", {sources}), "where", "$1", "where", " *(.*?) *")'
    board.row(
        6, (20, findings_table("Findings about the pool and its daemons", rows, "where")), (4, verdicts.data_age(24))
    )


def _central(board: Board) -> None:
    board.section("Central daemons")
    daemons = listing(
        "Daemons",
        "Collectors and schedds are present while they answer, and a negotiator while its ad is fresh.",
        "htcondor_daemon_present",
        _DAEMON,
        Column("Busy", "htcondor_daemon_duty_cycle_ratio", "percentunit"),
        Column("Present", "htcondor_daemon_present", words=YES_OR_NO),
        Column("Recent restarts", "htcondor_daemon_recent_restarts"),
        Column("Started", "1000 * htcondor_daemon_start_timestamp_seconds", "dateTimeAsIso"),
    )
    busy = graph(
        "Duty cycle",
        "The share of recent time that each daemon was busy. It is normal for a negotiator to be always busy.",
        Line("{{daemon}} {{daemon_name}}", read("daemon_duty_cycle_ratio", *_DAEMON)),
        Line("Saturated from", "max(htcondor_threshold_duty_cycle_ratio)", limit=True),
        unit="percentunit",
    )
    board.row(8, (14, daemons), (10, busy))
    collectors = listing(
        "Collectors",
        "Each is asked separately. The collectors of one pool should hold about as many fresh machines.",
        "htcondor_collector_up",
        ("collector",),
        Column("Machines", "htcondor_collector_machines_fresh"),
        Column("Answers", "htcondor_collector_up", words=YES_OR_NO),
        Column("Refilling", "htcondor_collector_warming_up", words={0: ("No", "text"), 1: ("Yes", "blue")}),
        Column("Dropped queries", "htcondor_collector_recent_dropped_queries"),
    )
    cycle = graph(
        "Negotiation cycle",
        "How long the last known cycle took, and how long ago it was (the highest value in 5 minutes).",
        Line("Length", "max(htcondor_negotiation_cycle_duration_seconds)", "blue"),
        Line("Greatest age", "max(max_over_time(htcondor_negotiation_cycle_age_seconds[5m]))", "purple"),
        unit="s",
    )
    matches = graph(
        "Matches in a cycle",
        "How many requests the last known cycle matched, and how many it rejected.",
        Line("Matches", summed("negotiation_cycle_matches", "negotiator"), "blue"),
        Line("Rejections", summed("negotiation_cycle_rejections", "negotiator"), "purple"),
    )
    board.row(6, (10, collectors), (7, cycle), (7, matches))


def _queues(board: Board) -> None:
    board.section("Jobs")
    colours = {"running": "blue", "idle": "purple", "held": "orange"}
    schedds = listing(
        "Schedds",
        "Each queue, its limit of running jobs, and its file transfers.",
        "htcondor_schedd_up",
        ("schedd",),
        *(Column(status.capitalize(), f'htcondor_schedd_jobs{{status="{status}"}}') for status in colours),
        Column("Answers", "htcondor_schedd_up", words=YES_OR_NO),
        Column("Of its limit", "htcondor_schedd_shadows / (htcondor_schedd_running_jobs_limit > 0)", "percentunit"),
        Column("Transfers", summed("schedd_transfers_active", "direction", by="schedd")),
        Column("Waiting", summed("schedd_transfers_waiting", "direction", by="schedd")),
        Column("Longest wait", "htcondor_schedd_transfer_wait_seconds", "s"),
        Column("Stuck jobs", summed("schedd_stuck_jobs", "kind", by="schedd")),
    )
    board.row(6, (24, schedds))
    jobs = graph(
        "Jobs by status",
        "Summed over the schedds that answer.",
        *(
            Line(status.capitalize(), summed(f'schedd_jobs{{status="{status}"}}', "schedd"), colour)
            for status, colour in colours.items()
        ),
    )
    held = bars(
        "Held jobs by reason",
        "Summed over the schedds that answer.",
        Line("{{reason}}", f"sort_desc({summed('schedd_held_jobs', 'schedd', by='reason')})"),
    )
    board.row(7, (14, jobs), (10, held))
    transfers = graph(
        "File transfers",
        "What goes through the schedds' transfer queues. Input is uploaded, and output downloaded. "
        "Small sandboxes skip the queue, and are not counted.",
        Line(
            "{{direction}}",
            "sum by (direction) (max by (schedd, direction) "
            "(rate(htcondor_schedd_transfer_bytes_total[$__rate_interval])))",
        ),
        unit="Bps",
    )
    stuck = bars(
        "Stuck jobs by kind",
        "Jobs that have long been in one transfer or suspended, or have ended and do not leave. "
        "`htcondor-exporter check` names the oldest.",
        Line("{{kind}}", f"sort_desc({summed('schedd_stuck_jobs', 'schedd', by='kind')})"),
    )
    board.row(7, (14, transfers), (10, stuck))
    waiting = graph(
        "Why jobs wait",
        "Every idle job has one reason. `htcondor-exporter why JOB` explains one job.",
        Line("{{reason}}", WAITING),
        stacked=True,
    )
    oldest = bars(
        "Longest wait",
        "How long the oldest idle job with each reason has waited.",
        Line("{{reason}}", f"sort_desc({read('schedd_oldest_waiting_job_age_seconds', 'reason')})"),
        unit="s",
    )
    board.row(7, (14, waiting), (10, oldest))


def _shares(board: Board) -> None:
    board.section("Users and accounting groups, if switched on")
    users = listing(
        "Users",
        "Usage is slot weight, by default CPUs. The user with the lower priority value is served first.",
        "htcondor_user_usage or htcondor_user_jobs",
        ("user",),
        Column("Usage", "htcondor_user_usage"),
        *_jobs_of("user"),
        Column("Priority", "htcondor_user_priority"),
    )
    groups = listing(
        "Accounting groups",
        "Slot weight in use, beside each group's quota.",
        "htcondor_accounting_group_usage or htcondor_accounting_group_jobs",
        ("accounting_group",),
        Column("Usage", "htcondor_accounting_group_usage"),
        Column("Quota", "htcondor_accounting_group_quota"),
        *_jobs_of("accounting_group"),
    )
    board.row(8, (12, users), (12, groups))


def _jobs_of(whom: str) -> list[Column]:
    statuses = ("running", "idle", "held")
    return [Column(status.capitalize(), f'htcondor_{whom}_jobs{{status="{status}"}}') for status in statuses]


def _exporter(board: Board) -> None:
    board.section("The exporter")
    exporters = listing(
        "Exporters",
        "Exporters scraped in the last day. Series beyond series.fault_limit are left out, but totals stay exact.",
        EXPORTER_UP,
        ("instance",),
        Column("Scraped", "up", words=YES_OR_NO),
        Column("Polling", "1 - htcondor_data_stale", words=YES_OR_NO),
        Column("Roster saved", "htcondor_roster_up", words=YES_OR_NO),
        Column("Config loaded", "htcondor_config_last_reload_successful", words=YES_OR_NO),
        Column("Probes waiting", "htcondor_probes_waiting"),
        Column("Series left out", "htcondor_fault_series_omitted"),
        Column("Unusable ads", "sum by (instance) (htcondor_unusable_ads)"),
        labels={"version": "exporter_build_info", "part": "exporter_part_failing"},
    )
    board.row(4, (24, exporters))
    polls = graph(
        "Length of a poll",
        "From the start of a poll until its metrics were ready. It should stay well below the poll interval.",
        Line("{{instance}}", read("poll_duration_seconds", "instance")),
        unit="s",
    )
    sources = graph(
        "Time to answer",
        "How long each collector and schedd took to answer, or to fail.",
        *(Line(f"{{{{{kind}}}}}", read(f"{kind}_query_duration_seconds", kind)) for kind in ("collector", "schedd")),
        unit="s",
    )
    board.row(7, (12, polls), (12, sources))
