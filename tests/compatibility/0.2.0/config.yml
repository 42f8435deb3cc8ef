# Every key of the config file in 0.2.0.
pool: [cm1.example.org, "cm2.example.org:9619"]
demo: false
token_file: token
state_dir: state
poll: {interval: 60s, timeout: 45s, full_read: 15m}
waiting: {interval: 5m}
web: {listen_address: ":19618", config_file: web.yml, enable_lifecycle: true}
log: {level: warn, format: json}
probes: {enabled: true, timeout: 20s, at_once: 200}
schedds: {include: ["ap*"], exclude: ["ap9*"]}
inventories:
  - hosts.list
  - {source: machines.csv, format: csv, label: fqdn, group_label: room, group: labs, groups: [labs], max_drop: 0.5}
  - {source: "https://cmdb.example.org/hosts", timeout: 30s, refresh: 5m, ca_file: ca.pem, token_file: cmdb.token}
liveness: {source: "http://prometheus.example.org:9090", query: "up == 1"}
groups:
  - name: labs
    machines: ["lab[01-16]"]
    optional: true
    ephemeral: false
    slots: 2
    cpus: 2
    min_cpus: 8
    slots_missing_warning: 0.1
    slots_missing_critical: 0.5
maintenance: ["node01*"]
retired: ["old*"]
traits: [Rack]
forget_after: 30d
history: {keep: 90d, max_megabytes: 200}
expressions: {group: Rack, ephemeral: IsCloud, idle_on_purpose: IsParallel, healthy: NODE_IS_HEALTHY, out_of_service: IsOff}
series: {healthy_machines: false, fault_limit: 30000}
overview:
  resources: true
  versions: true
  refusals: true
  daemons: true
  jobs: true
  holds: true
  waiting: true
  users: true
  accounting_groups: true
  custom: true
  max_users: 100
  max_accounting_groups: 100
custom_metrics:
  - name: free_disk_bytes
    ads: slot
    help: Free disk.
    constraint: PartitionableSlot
    value: Disk
    labels: {rack: Rack}
    aggregate: sum
    type: gauge
    scale: 1024
    max_series: 100
  - {name: recent, ads: [schedd, collector], attributes: "Recent.*"}
alerts: {speed_up: 1}
thresholds:
  ad_stale: 11m
  collector_warmup: 10m
  missing_grace: 12m
  slots_short: 15m
  slots_missing_warning: 0.05
  slots_missing_critical: 0.2
  slots_missing_machines: 3
  collectors_disagree: 0.1
  updates_lost: 0.1
  updates_lost_least: 3
  clock_skew: 2m
  dwell_report: 1m
  matched: 3m
  claimed_idle: 30m
  kept_idle: 4h
  preempting: 1h
  duplicate_claims_critical: 3
  recent_window: 15m
  activation_stall: 20s
  machine_activation_failures: 5
  activation_attempts: 20
  activation_failures_warning: 0.05
  activation_failures_critical: 0.25
  quick_exit: 30s
  black_hole_jobs: 10
  black_hole: 0.5
  black_hole_factor: 3
  negotiator_missing: 15m
  negotiation_stalled: 20m
  duty_cycle: 0.95
  dropped_queries: 10
  restart_window: 1h
  daemon_restarts: 3
  schedd_limit: 0.95
  held_jobs_surge: 100
  refusing: 0.2
  refusing_machines: 3
  refusing_alike: 5
  memory_missing: 0.1
  flapping_window: 1h
  flapping: 3
  job_restarts: 5
  shadow_deaths: 3
  unused: 1h
  failing_together: 5
  waiting: 15m
  jobs_not_starting: 0.8
