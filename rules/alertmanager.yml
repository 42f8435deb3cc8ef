# A whole config for the HTCondor alerts; put in your own addresses. If you have a config already, getting-started.md
# in the manual gives the part to merge into it.
# If you tell pools apart with `rules --keep-label`, add that label wherever `pool` stands.
global:
  smtp_smarthost: localhost:25
  smtp_require_tls: false # only because the relay is on this host
  smtp_from: alertmanager@example.org

templates:
  - htcondor.tmpl

route:
  receiver: tickets
  # One machine's alerts arrive as one notification. An alert about no machine gets a group of its kind, below.
  group_by: [pool, machine]
  group_wait: 2m # time for the machine's other alerts to join this one, or for a page to silence it
  group_interval: 5m
  repeat_interval: 24h
  routes:
    # The dead-man's switch, from `htcondor-exporter rules --watchdog`.
    - matchers: [alertname = HTCondorWatchdog]
      receiver: heartbeat
      group_wait: 0s
      group_interval: 1m
      repeat_interval: 1m

    # Nobody gets up for desktops. What still fires in the morning is sent then.
    - matchers: ['machine_group =~ "desktops?([-_].*)?"', alertname !~ "HTCondor(BlackHole|DuplicateClaims)"]
      group_by: [pool, machine_group, machine]
      active_time_intervals: [working-hours]

    - matchers: [severity = critical, machine != ""]
      receiver: pager
      group_wait: 30s
      repeat_interval: 4h

    - matchers: [severity = critical]
      receiver: pager
      group_by: [pool, alertname]
      group_wait: 30s
      repeat_interval: 4h

    - matchers: [machine = ""]
      group_by: [pool, alertname]

# The exporter folds an incident's findings into one. These rules are a second line, for a symptom that fired first.
# A label that both alerts lack counts as equal, so all of this works without `pool` too.
inhibit_rules:
  # A page makes the ticket for the same thing needless.
  - source_matchers: [alertname =~ "HTCondor.*", severity = critical]
    target_matchers: [severity = warning]
    equal: [alertname, pool, instance, collector, schedd, machine_group, machine]

  # One sick machine is one story: its page stands for its tickets, and a hung startd for the silence that follows.
  - source_matchers: [alertname =~ "HTCondor.*", severity = critical, machine != ""]
    target_matchers: [alertname =~ "HTCondor.*", severity = warning]
    equal: [pool, machine]
  - source_matchers: [alertname = HTCondorStartdHung]
    target_matchers: [alertname =~ "HTCondor(MachineAdStale|MachineMissing|SlotStuck)"]
    equal: [pool, machine]

  # A stale machine that goes missing has not recovered, so the end of its first alert is no news.
  - source_matchers: [alertname = HTCondorMachineMissing]
    target_matchers: [alertname = HTCondorMachineAdStale]
    equal: [pool, machine]

  # With no working exporter, the pool's other alerts are only as last seen.
  - source_matchers: [alertname =~ "HTCondor(ExporterDown|DataStale)", severity = critical]
    target_matchers: [alertname =~ "HTCondor.*", alertname !~ "HTCondor(ExporterDown|DataStale|PoolsMerged|Watchdog)"]
    equal: [pool]

  # With no collector, so are all but those that rest on the exporter, its token, an inventory or the schedds' jobs.
  - source_matchers: [alertname = HTCondorCollectorUnreachable, severity = critical]
    target_matchers:
      - alertname =~ "HTCondor.*"
      - alertname !~ "HTCondor(ExporterDown|DataStale|ExporterDegraded|PoolsMerged|Watchdog)"
      - alertname !~ "HTCondor(CollectorUnreachable|InventoryFailing|TokenExpiring)"
      - alertname !~ "HTCondor(BlackHole|DuplicateClaims|ActivationFailures|MachineActivationFailures)"
    equal: [pool]

  - source_matchers: [alertname = HTCondorCollectorUnreachable]
    target_matchers: [alertname = HTCondorCollectorsDisagree]
    equal: [pool, collector]

  # The loss of a share of the pool, or of a group, stands for the machines that make it up.
  - source_matchers: [alertname = HTCondorSlotsMissing, machine_group = ""]
    target_matchers: &absent [alertname =~ "HTCondorMachine(Missing|AdStale|SlotsMissing)"]
    equal: [pool]
  - source_matchers: [alertname = HTCondorSlotsMissing, machine_group != ""]
    target_matchers: *absent
    equal: [pool, machine_group]

  # A critical loss silences the other tickets about idle machines too. What costs jobs always gets through.
  - source_matchers: [alertname = HTCondorSlotsMissing, machine_group = "", severity = critical]
    target_matchers: &idle [alertname =~ "HTCondor(UpdatesLost|StartdHung|SlotStuck|SlotStuckMatched|GroupBelowMinimum)"]
    equal: [pool]
  - source_matchers: [alertname = HTCondorSlotsMissing, machine_group != "", severity = critical]
    target_matchers: *idle
    equal: [pool, machine_group]
  - source_matchers: [alertname = HTCondorSlotsMissing, machine_group = "", severity = critical]
    target_matchers: [alertname = HTCondorSlotsMissing, machine_group != ""]
    equal: [pool]

time_intervals:
  - name: working-hours
    time_intervals:
      - weekdays: ["monday:friday"]
        times: [{start_time: "08:00", end_time: "17:00"}]
        location: Local

receivers:
  - name: pager
    email_configs:
      - &email
        to: on-call@example.org
        send_resolved: true
        headers: {Subject: '{{ template "htcondor.title" . }}'}
        text: '{{ template "htcondor.text" . }}'
        html: ""
  - name: tickets
    email_configs:
      - <<: *email
        to: htcondor-admins@example.org
  - name: heartbeat # add the webhook of your heartbeat service
