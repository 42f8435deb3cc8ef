"""Held jobs, and why they are held."""

from htcondor_exporter.metrics import Metric

UP = Metric("schedd_holds_up", "1 if the schedd's held jobs could be counted when last asked.", ("schedd",))
HELD = Metric("schedd_held_jobs", "Held jobs by HoldReasonCode; only above 0.", ("schedd", "reason"))
RECENT = Metric(
    "schedd_recent_held_jobs", "Those held within recent_window, other than by request or for spooling.", ("schedd",)
)
