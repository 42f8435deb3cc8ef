# An example scrape config, which compose.yml also uses as it is.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules/*.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  # The rules and dashboards look for a job with "condor" in its name.
  - job_name: htcondor
    static_configs:
      # For availability, add a second exporter with the same `pool` and an `instance` of its own.
      - targets: [exporter:19618]
        labels:
          pool: main # needed only to tell several pools apart
          # The links in alerts use this address. Leave it out if a browser can reach the target's own address.
          instance: localhost:19618
