"""Every alert, causes before their symptoms. Each mirrors the finding of its name in `signals/`."""

from htcondor_exporter.rules.alerts import capacity, daemons, exporter, jobs, machines, sources

ALERTS = (*exporter.ALERTS, *sources.ALERTS, *capacity.ALERTS, *machines.ALERTS, *jobs.ALERTS, *daemons.ALERTS)
