# Made by `htcondor-exporter rules`, which takes a site's selector, labels and severities. Do not edit.
# Thresholds are in the exporter's config. Keep these rules in one group, in this order.
# A label that an alert sets to '' is there for its text, and is removed from the alert.
groups:
- name: htcondor
  rules:
  - record: instance:htcondor_exporter:up
    expr: |-
      group by (pool, instance) (htcondor_exporter_build_info{job=~".*condor.*"})
      or 0 * group by (pool, instance) (
        (up{job=~".*condor.*"} == 0 unless on (job) (up{job=~".*condor.*"} == 1 unless on (job) htcondor_exporter_build_info{job=~".*condor.*"}))
        or (present_over_time(htcondor_exporter_build_info{job=~".*condor.*"}[1h]) unless on (instance) up{job=~".*condor.*"} unless on (pool) htcondor_exporter_build_info{job=~".*condor.*"})
        or (instance:htcondor_exporter:up and on () absent(up{job=~".*condor.*"}))
      )
  - record: pool:htcondor_exporter:address
    expr: group by (pool, instance) (topk by (pool) (1, instance:htcondor_exporter:up))
  - record: source:htcondor_sight:polls
    expr: |-
      group by (pool, instance, source_kind, schedd) (
        label_replace(htcondor_up{job=~".*condor.*"}, "source_kind", "exporter", "", "")
        or label_replace(htcondor_warming_up{job=~".*condor.*"} == 0, "source_kind", "collector", "", "")
        or label_replace(htcondor_schedd_up{job=~".*condor.*"} == 1, "source_kind", "schedd", "", "")
        or label_replace(htcondor_schedd_history_up{job=~".*condor.*"} == 1, "source_kind", "history", "", "")
      )
      * on (pool, instance) group_left () max by (pool, instance) (htcondor_polls_total{job=~".*condor.*"})
  - record: source:htcondor_sight_regained:polls
    expr: source:htcondor_sight_regained:polls <= source:htcondor_sight:polls or source:htcondor_sight:polls
  - record: source:htcondor_sight:sure
    expr: group by (pool, source_kind, schedd) (source:htcondor_sight:polls >= source:htcondor_sight_regained:polls + 2)
  - record: machine:htcondor_fault_source:info
    expr: |-
      (max by (pool, machine, schedd, source_kind) (htcondor_machine_fault_source_info{job=~".*condor.*"}))
      or on (pool, machine, schedd, source_kind) label_replace(
        (
          (machine:htcondor_fault_source:info unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_fault_source:info and on (pool, schedd) htcondor_schedd_up{job=~".*condor.*"} unless on (pool, schedd, source_kind) source:htcondor_sight:sure)
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - record: machine:htcondor_cause:info
    expr: |-
      (topk by (pool, machine) (1, max by (pool, machine, machine_group, cause) (htcondor_machine_diagnosis{job=~".*condor.*"})))
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_cause:info unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_cause:info and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - record: instance:htcondor_exporter_down:info
    expr: |-
      label_replace(
        instance:htcondor_exporter:up == 0 unless on (pool) htcondor_data_stale{job=~".*condor.*"} == 0
        or (vector(0) unless on () instance:htcondor_exporter:up),
        "level", "critical", "", ""
      )
      or ignoring (level) label_replace(instance:htcondor_exporter:up == 0, "level", "warning", "", "")
  - alert: HTCondorExporterDown
    expr: instance:htcondor_exporter_down:info{level="critical"}
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: critical
      level: ''
    annotations:
      summary: Prometheus cannot scrape the HTCondor exporter.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.instance }}The exporter at {{ . }} does not answer. Check that it is running, and read its log and the error on Prometheus''s Targets page.{{ else }}No target that matches {{ $in }} is an HTCondor exporter. Add the scrape job, or give its name to `htcondor-exporter rules --selector`.{{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorExporterDown
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorExporterDown
    expr: instance:htcondor_exporter_down:info{level="warning"}
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: warning
      level: ''
    annotations:
      summary: Prometheus cannot scrape the HTCondor exporter.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.instance }}The exporter at {{ . }} does not answer. Check that it is running, and read its log and the error on Prometheus''s Targets page.{{ else }}No target that matches {{ $in }} is an HTCondor exporter. Add the scrape job, or give its name to `htcondor-exporter rules --selector`.{{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorExporterDown
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: instance:htcondor_data_stale:info
    expr: |-
      (
        label_replace(max by (pool, instance) (htcondor_data_stale{job=~".*condor.*"}) == 1 unless on (pool) htcondor_data_stale{job=~".*condor.*"} == 0, "level", "critical", "", "")
        or ignoring (level) label_replace(max by (pool, instance) (htcondor_data_stale{job=~".*condor.*"}) == 1, "level", "warning", "", "")
      )
      or on (pool, instance, level) label_replace(
        (instance:htcondor_data_stale:info and on (pool, instance) instance:htcondor_exporter:up == 0)
        and on (pool) pool:htcondor_exporter:address
        and on (pool, instance) ALERTS{alertname="HTCondorDataStale", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorDataStale
    expr: instance:htcondor_data_stale:info{level="critical"}
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: critical
      level: ''
      held: ''
    annotations:
      summary: The HTCondor exporter has stopped polling.
      description: 'The exporter at {{ $labels.instance }} has stopped polling, and has withdrawn its figures. Read its log, then restart it.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDataStale
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorDataStale
    expr: instance:htcondor_data_stale:info{level="warning"}
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: warning
      level: ''
      held: ''
    annotations:
      summary: The HTCondor exporter has stopped polling.
      description: 'The exporter at {{ $labels.instance }} has stopped polling, and has withdrawn its figures. Read its log, then restart it.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDataStale
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: instance:htcondor_exporter_degraded:info
    expr: |-
      (
        group by (pool, instance, part) (
          label_replace(htcondor_roster_up{job=~".*condor.*"} == 0, "part", "roster", "", "")
          or label_replace(htcondor_config_last_reload_successful{job=~".*condor.*"} == 0, "part", "config", "", "")
          or label_replace(htcondor_liveness_up{job=~".*condor.*"} == 0, "part", "liveness", "", "")
          or label_replace(htcondor_schedd_holds_up{job=~".*condor.*"} == 0 and htcondor_schedd_up{job=~".*condor.*"} == 1, "part", "holds", "", "")
          or label_replace(htcondor_collector_accounting_up{job=~".*condor.*"} == 0 and htcondor_collector_up{job=~".*condor.*"} == 1, "part", "accounting", "", "")
          or label_replace(htcondor_custom_metric_up{job=~".*condor.*"} == 0 and ignoring (metric) htcondor_up{job=~".*condor.*"} == 1, "part", "custom", "", "")
          or label_replace(htcondor_schedd_history_up{job=~".*condor.*"} == 0 and htcondor_schedd_up{job=~".*condor.*"} == 1, "part", "history", "", "")
        )
      )
      or on (pool, instance, part) label_replace(
        (instance:htcondor_exporter_degraded:info and on (pool, instance) instance:htcondor_exporter:up unless on (pool, instance) htcondor_up{job=~".*condor.*"})
        and on (pool) pool:htcondor_exporter:address
        and on (pool, instance, part) ALERTS{alertname="HTCondorExporterDegraded", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorExporterDegraded
    expr: instance:htcondor_exporter_degraded:info
    for: 10m
    keep_firing_for: 5m
    labels:
      severity: warning
      held: ''
    annotations:
      summary: A part of the HTCondor exporter is failing.
      description: 'The exporter at {{ $labels.instance }} {{ if eq $labels.part "roster" }}cannot save its roster, so a restart would forget which machines to expect{{ else if eq $labels.part "config" }}refused its new config, and still uses the old one{{ else if eq $labels.part "liveness" }}cannot read its liveness source, so it knows less of missing machines{{ else if eq $labels.part "holds" }}cannot count a schedd''s held jobs{{ else if eq $labels.part "accounting" }}cannot read the users'' priorities and the groups'' quotas{{ else if eq $labels.part "custom" }}cannot measure a metric that its config defines{{ else if eq $labels.part "history" }}cannot read a schedd''s ended runs, so it may miss black holes and failed activations{{ end }}. Its log says why.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorExporterDegraded
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: collector:htcondor_unreachable:info
    expr: |-
      (
        label_replace(min by (pool, collector) (htcondor_collector_up{job=~".*condor.*"}) == 0 unless on (pool) htcondor_up{job=~".*condor.*"} == 1, "level", "critical", "", "")
        or ignoring (level) label_replace(min by (pool, collector) (htcondor_collector_up{job=~".*condor.*"}) == 0, "level", "warning", "", "")
      )
      or on (pool, collector, level) label_replace(
        (collector:htcondor_unreachable:info unless on (pool) (source:htcondor_sight:sure{source_kind="exporter"} and on (pool) htcondor_up{job=~".*condor.*"}) unless on (pool, collector) htcondor_collector_up{job=~".*condor.*"})
        and on (pool) pool:htcondor_exporter:address
        and on (pool, collector) ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorCollectorUnreachable
    expr: |-
      collector:htcondor_unreachable:info{level="critical"}
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: critical
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: An HTCondor collector does not answer.
      description: 'The collector {{ $labels.collector }} does not answer the exporter.{{ if eq $labels.level "critical" }} No collector does: machines cannot be judged, and no new jobs may be matched.{{ else }} The pool is still in sight.{{ end }} The error is at http://{{ $labels.instance }}/; read CollectorLog on its host too.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorCollectorUnreachable
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorCollectorUnreachable
    expr: |-
      collector:htcondor_unreachable:info{level="warning"}
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: An HTCondor collector does not answer.
      description: 'The collector {{ $labels.collector }} does not answer the exporter.{{ if eq $labels.level "critical" }} No collector does: machines cannot be judged, and no new jobs may be matched.{{ else }} The pool is still in sight.{{ end }} The error is at http://{{ $labels.instance }}/; read CollectorLog on its host too.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorCollectorUnreachable
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: collector:htcondor_machines_lacking:ratio
    expr: |-
      (
        1 - max by (pool, collector) (htcondor_collector_machines_fresh{job=~".*condor.*"}) / on (pool) group_left () (max by (pool) (htcondor_collector_machines_fresh{job=~".*condor.*"}) > 0)
        > on (pool) group_left () max by (pool) (htcondor_threshold_collectors_disagree_ratio{job=~".*condor.*"})
        and on (pool, collector) max by (pool, collector) (htcondor_collector_warming_up{job=~".*condor.*"}) == 0
      )
      or on (pool, collector) label_replace(
        (
          (collector:htcondor_machines_lacking:ratio unless on (pool) (source:htcondor_sight:sure{source_kind="exporter"} and on (pool) htcondor_up{job=~".*condor.*"}))
          or (
            collector:htcondor_machines_lacking:ratio and on (pool, collector) htcondor_collector_up{job=~".*condor.*"}
            and on (pool) count by (pool) (max by (pool, collector) (htcondor_collector_up{job=~".*condor.*"})) > 1
            unless on (pool, collector) (max by (pool, collector) (htcondor_collector_warming_up{job=~".*condor.*"}) == 0 and on (pool) count by (pool) (max by (pool, collector) (htcondor_collector_warming_up{job=~".*condor.*"}) == 0) > 1)
          )
        )
        and on (pool) pool:htcondor_exporter:address
        and on (pool, collector) ALERTS{alertname="HTCondorCollectorsDisagree", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorCollectorsDisagree
    expr: |-
      round(collector:htcondor_machines_lacking:ratio, 0.01)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 10m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: An HTCondor collector has fallen behind its twin.
      description: 'The collector {{ $labels.collector }} has {{ $value | humanizePercentage }} fewer fresh machines than the best one. Check that COLLECTOR_HOST on the machines names it, and read its CollectorLog.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorCollectorsDisagree
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: schedd:htcondor_unreachable:info
    expr: |-
      (max by (pool, schedd) (htcondor_schedd_up{job=~".*condor.*"}) == 0)
      or on (pool, schedd) label_replace(
        (schedd:htcondor_unreachable:info unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0) unless on (pool, schedd) htcondor_schedd_up{job=~".*condor.*"})
        and on (pool) pool:htcondor_exporter:address
        and on (pool, schedd) ALERTS{alertname="HTCondorScheddUnreachable", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorScheddUnreachable
    expr: |-
      schedd:htcondor_unreachable:info
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 10m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: An HTCondor schedd does not answer.
      description: 'The schedd {{ $labels.schedd }} does not answer, so its jobs are not watched. Read SchedLog on its host. If it is gone for good, name it to `htcondor-exporter roster forget`.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorScheddUnreachable
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: inventory:htcondor_failing:info
    expr: |-
      (min by (pool, inventory) (htcondor_inventory_up{job=~".*condor.*"}) == 0)
      or on (pool, inventory) label_replace(
        (inventory:htcondor_failing:info unless on (pool) (source:htcondor_sight:sure{source_kind="exporter"} and on (pool) htcondor_up{job=~".*condor.*"}) unless on (pool, inventory) htcondor_inventory_up{job=~".*condor.*"})
        and on (pool) pool:htcondor_exporter:address
        and on (pool, inventory) ALERTS{alertname="HTCondorInventoryFailing", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorInventoryFailing
    expr: |-
      inventory:htcondor_failing:info
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 10m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: An inventory of HTCondor machines cannot be used.
      description: 'The inventory {{ $labels.inventory }} cannot be used; its last good list stays in use meanwhile. The error is at http://{{ $labels.instance }}/.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorInventoryFailing
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: pool:htcondor_capacity_lost:ratio
    expr: |-
      max by (pool) (
        label_replace(sum by (pool) (max by (pool, machine_group) (htcondor_slots_lost{job=~".*condor.*"})) / (sum by (pool) (max by (pool, machine_group) (htcondor_slots_expected{job=~".*condor.*"})) > 0), "term", "slots", "", "")
        or label_replace(sum by (pool) (max by (pool, machine_group) (htcondor_cpus_lost{job=~".*condor.*"})) / (sum by (pool) (max by (pool, machine_group) (htcondor_cpus_expected{job=~".*condor.*"})) > 0), "term", "cpus", "", "")
      )
      and sum by (pool) (max by (pool, machine_group) (htcondor_machines_lost{job=~".*condor.*"})) >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_machines{job=~".*condor.*"})
  - record: machine_group:htcondor_capacity_lost:ratio
    expr: |-
      max by (pool, machine_group) (
        label_replace(max by (pool, machine_group) (htcondor_slots_lost{job=~".*condor.*"}) / (max by (pool, machine_group) (htcondor_slots_expected{job=~".*condor.*"}) > 0), "term", "slots", "", "")
        or label_replace(max by (pool, machine_group) (htcondor_cpus_lost{job=~".*condor.*"}) / (max by (pool, machine_group) (htcondor_cpus_expected{job=~".*condor.*"}) > 0), "term", "cpus", "", "")
      )
      and max by (pool, machine_group) (htcondor_machines_lost{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_machines{job=~".*condor.*"})
  - record: machine_group:htcondor_slots_missing:ratio
    expr: |-
      (
        label_replace(
          pool:htcondor_capacity_lost:ratio >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_critical_ratio{job=~".*condor.*"})
          or (
            machine_group:htcondor_capacity_lost:ratio >= on (pool, machine_group) max by (pool, machine_group) (htcondor_group_threshold_slots_missing_ratio{job=~".*condor.*", level="critical"})
            unless on (pool) pool:htcondor_capacity_lost:ratio >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_critical_ratio{job=~".*condor.*"})
          ),
          "level", "critical", "", ""
        )
        or ignoring (level) label_replace(
          pool:htcondor_capacity_lost:ratio >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_warning_ratio{job=~".*condor.*"})
          or (
            machine_group:htcondor_capacity_lost:ratio >= on (pool, machine_group) max by (pool, machine_group) (htcondor_group_threshold_slots_missing_ratio{job=~".*condor.*", level="warning"})
            unless on (pool) pool:htcondor_capacity_lost:ratio >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_critical_ratio{job=~".*condor.*"})
            unless on (pool) pool:htcondor_capacity_lost:ratio >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_warning_ratio{job=~".*condor.*"})
          ),
          "level", "warning", "", ""
        )
      )
      or on (pool, machine_group, level) label_replace(
        (
          (machine_group:htcondor_slots_missing:ratio unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine_group:htcondor_slots_missing:ratio and on (pool) sum by (pool) (max by (pool, machine_group) (htcondor_machines_unjudged{job=~".*condor.*"})) >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_missing_machines{job=~".*condor.*"}))
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorSlotsMissing
    expr: |-
      round(machine_group:htcondor_slots_missing:ratio{level="critical"}, 0.01)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 12m
    labels:
      severity: critical
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: HTCondor has lost a large share of its slots.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.machine_group }}{{ $in = printf "%s,machine_group=%q" $in . }}{{ end }}{{ with $labels.machine_group }}The group {{ . }}{{ else }}The pool{{ end }} has lost {{ $value | humanizePercentage }} of its capacity{{ with query (printf "sum(max by (machine_group) (htcondor_machines_lost{%[1]s}))" $in) }}, on {{ . | first | value | printf "%.0f" }} machines{{ end }}.{{ if query (printf "htcondor_slots_expected{%[1]s}" $in) }}{{ with query (printf "sum(max by (machine_group) (htcondor_slots_expected{%[1]s}))" $in) }} Slots: {{ . | first | value | printf "%.0f" }} expected,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_slots_advertised{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} advertised,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_slots_fresh{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} fresh.{{ end }}{{ end }}{{ if query (printf "htcondor_cpus_expected{%[1]s}" $in) }}{{ with query (printf "sum(max by (machine_group) (htcondor_cpus_expected{%[1]s}))" $in) }} CPUs: {{ . | first | value | printf "%.0f" }} expected,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_cpus_advertised{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} advertised,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_cpus_fresh{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} fresh.{{ end }}{{ end }}{{ range $rank, $cause := query (printf "sort_desc(count by (cause) (group by (machine, cause) (htcondor_machine_diagnosis{%[1]s} and on (machine) htcondor_machine_status{%[1]s})))" $in) }} On {{ printf "%.0f" .Value }}, {{ if eq .Labels.cause "updates_not_arriving" }}the startd is alive, but its updates do not reach the collector{{ else if eq .Labels.cause "startd_hung" }}the startd is hung{{ else if eq .Labels.cause "startd_down" }}the host is up, but its startd is not running{{ else if eq .Labels.cause "host_unreachable" }}the host cannot be reached{{ else if eq .Labels.cause "shut_down" }}HTCondor was shut down cleanly there, and has not come back{{ else if eq .Labels.cause "never_seen" }}it is in the inventory, and has not been seen in the pool{{ else if eq .Labels.cause "unknown" }}the cause is unknown{{ end }} ({{ .Labels.cause }}).{{ if eq $rank 0 }} {{ if eq .Labels.cause "updates_not_arriving" }}Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ else if eq .Labels.cause "startd_hung" }}Restart the startd: kill -9 it on the machine, and its master starts a new one.{{ else if eq .Labels.cause "startd_down" }}Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.{{ else if eq .Labels.cause "host_unreachable" }}Check the machine''s power and network, and any firewall on the way.{{ else if eq .Labels.cause "shut_down" }}Start HTCondor again, or mark the machine as in maintenance or retired.{{ else if eq .Labels.cause "never_seen" }}Run HTCondor there with the right CONDOR_HOST and UPDATE_COLLECTOR_WITH_TCP = true, or unlist it.{{ else if eq .Labels.cause "unknown" }}Read StartLog there. If the startd is well, set UPDATE_COLLECTOR_WITH_TCP = true; if hung, restart it.{{ end }}{{ end }}{{ end }}{{ with query (printf "count(max by (machine) (htcondor_machine_alive{%[1]s} and on (machine) htcondor_machine_status{%[1]s}) == 1)" $in) }} Known to be alive: {{ . | first | value | printf "%.0f" }}.{{ end }}{{ with query (printf "group by (machine) (htcondor_machine_diagnosis{%[1]s} and on (machine) htcondor_machine_status{%[1]s})" $in) }} Among them:{{ range $rank, $each := sortByLabel "machine" . }}{{ if lt $rank 5 }}{{ if $rank }},{{ end }} {{ .Labels.machine }}{{ end }}{{ end }}.{{ end }} The whole list is at http://{{ $labels.instance }}/.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorSlotsMissing
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorSlotsMissing
    expr: |-
      round(machine_group:htcondor_slots_missing:ratio{level="warning"}, 0.01)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 12m
    labels:
      severity: warning
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: HTCondor has lost a large share of its slots.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.machine_group }}{{ $in = printf "%s,machine_group=%q" $in . }}{{ end }}{{ with $labels.machine_group }}The group {{ . }}{{ else }}The pool{{ end }} has lost {{ $value | humanizePercentage }} of its capacity{{ with query (printf "sum(max by (machine_group) (htcondor_machines_lost{%[1]s}))" $in) }}, on {{ . | first | value | printf "%.0f" }} machines{{ end }}.{{ if query (printf "htcondor_slots_expected{%[1]s}" $in) }}{{ with query (printf "sum(max by (machine_group) (htcondor_slots_expected{%[1]s}))" $in) }} Slots: {{ . | first | value | printf "%.0f" }} expected,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_slots_advertised{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} advertised,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_slots_fresh{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} fresh.{{ end }}{{ end }}{{ if query (printf "htcondor_cpus_expected{%[1]s}" $in) }}{{ with query (printf "sum(max by (machine_group) (htcondor_cpus_expected{%[1]s}))" $in) }} CPUs: {{ . | first | value | printf "%.0f" }} expected,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_cpus_advertised{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} advertised,{{ end }}{{ with query (printf "sum(max by (machine_group) (htcondor_cpus_fresh{%[1]s}))" $in) }} {{ . | first | value | printf "%.0f" }} fresh.{{ end }}{{ end }}{{ range $rank, $cause := query (printf "sort_desc(count by (cause) (group by (machine, cause) (htcondor_machine_diagnosis{%[1]s} and on (machine) htcondor_machine_status{%[1]s})))" $in) }} On {{ printf "%.0f" .Value }}, {{ if eq .Labels.cause "updates_not_arriving" }}the startd is alive, but its updates do not reach the collector{{ else if eq .Labels.cause "startd_hung" }}the startd is hung{{ else if eq .Labels.cause "startd_down" }}the host is up, but its startd is not running{{ else if eq .Labels.cause "host_unreachable" }}the host cannot be reached{{ else if eq .Labels.cause "shut_down" }}HTCondor was shut down cleanly there, and has not come back{{ else if eq .Labels.cause "never_seen" }}it is in the inventory, and has not been seen in the pool{{ else if eq .Labels.cause "unknown" }}the cause is unknown{{ end }} ({{ .Labels.cause }}).{{ if eq $rank 0 }} {{ if eq .Labels.cause "updates_not_arriving" }}Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ else if eq .Labels.cause "startd_hung" }}Restart the startd: kill -9 it on the machine, and its master starts a new one.{{ else if eq .Labels.cause "startd_down" }}Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.{{ else if eq .Labels.cause "host_unreachable" }}Check the machine''s power and network, and any firewall on the way.{{ else if eq .Labels.cause "shut_down" }}Start HTCondor again, or mark the machine as in maintenance or retired.{{ else if eq .Labels.cause "never_seen" }}Run HTCondor there with the right CONDOR_HOST and UPDATE_COLLECTOR_WITH_TCP = true, or unlist it.{{ else if eq .Labels.cause "unknown" }}Read StartLog there. If the startd is well, set UPDATE_COLLECTOR_WITH_TCP = true; if hung, restart it.{{ end }}{{ end }}{{ end }}{{ with query (printf "count(max by (machine) (htcondor_machine_alive{%[1]s} and on (machine) htcondor_machine_status{%[1]s}) == 1)" $in) }} Known to be alive: {{ . | first | value | printf "%.0f" }}.{{ end }}{{ with query (printf "group by (machine) (htcondor_machine_diagnosis{%[1]s} and on (machine) htcondor_machine_status{%[1]s})" $in) }} Among them:{{ range $rank, $each := sortByLabel "machine" . }}{{ if lt $rank 5 }}{{ if $rank }},{{ end }} {{ .Labels.machine }}{{ end }}{{ end }}.{{ end }} The whole list is at http://{{ $labels.instance }}/.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorSlotsMissing
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - record: machine_group:htcondor_below_minimum:cpus
    expr: |-
      (max by (pool, machine_group) (htcondor_group_cpus_present{job=~".*condor.*"}) < max by (pool, machine_group) (htcondor_group_cpus_minimum{job=~".*condor.*"}))
      or on (pool, machine_group) label_replace(
        (machine_group:htcondor_below_minimum:cpus unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
        and on (pool) pool:htcondor_exporter:address
        and on (pool, machine_group) ALERTS{alertname="HTCondorGroupBelowMinimum", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorGroupBelowMinimum
    expr: |-
      machine_group:htcondor_below_minimum:cpus
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 10m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: A group of HTCondor machines is below its minimum size.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.machine_group }}{{ $in = printf "%s,machine_group=%q" $in . }}{{ end }}The group {{ $labels.machine_group }} offers {{ printf "%.0f" $value }} CPUs{{ with query (printf "max(htcondor_group_cpus_minimum{%[1]s})" $in) }}, and should offer at least {{ . | first | value | printf "%.0f" }}{{ end }}. Check whatever provisions its machines.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorGroupBelowMinimum
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - record: machine:htcondor_missing:seconds
    expr: |-
      (max by (pool, machine, machine_group) (htcondor_machine_missing_seconds{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_missing_grace_seconds{job=~".*condor.*"}))
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_missing:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_missing:seconds and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorMachineMissing
    expr: |-
      (
        floor(machine:htcondor_missing:seconds) * on (pool, machine) group_left (cause) machine:htcondor_cause:info
        or on (pool, machine, machine_group) floor(machine:htcondor_missing:seconds)
      )
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      cause: ''
      held: ''
    annotations:
      summary: An HTCondor machine is missing from the pool.
      description: '{{ $labels.machine }} has been missing for {{ $value | humanizeDuration }}. {{ if eq $labels.cause "updates_not_arriving" }}Cause: the startd is alive, but its updates do not reach the collector (updates_not_arriving). Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ else if eq $labels.cause "startd_hung" }}Cause: the startd is hung (startd_hung). Restart the startd: kill -9 it on the machine, and its master starts a new one.{{ else if eq $labels.cause "startd_down" }}Cause: the host is up, but its startd is not running (startd_down). Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.{{ else if eq $labels.cause "host_unreachable" }}Cause: the host cannot be reached (host_unreachable). Check the machine''s power and network, and any firewall on the way.{{ else if eq $labels.cause "shut_down" }}Cause: HTCondor was shut down cleanly there, and has not come back (shut_down). Start HTCondor again, or mark the machine as in maintenance or retired.{{ else if eq $labels.cause "never_seen" }}Cause: it is in the inventory, and has not been seen in the pool (never_seen). Run HTCondor there with the right CONDOR_HOST and UPDATE_COLLECTOR_WITH_TCP = true, or unlist it.{{ else }}The cause is unknown. Read StartLog there. If the startd is well, set UPDATE_COLLECTOR_WITH_TCP = true; if hung, restart it.{{ end }}{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      cause: '{{ or $labels.cause "unknown" }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineMissing
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: machine:htcondor_ad_stale:seconds
    expr: |-
      (max by (pool, machine, machine_group) (htcondor_machine_ad_age_seconds{job=~".*condor.*"}) and on (pool, machine) htcondor_machine_status{job=~".*condor.*", status="stale"})
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_ad_stale:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_ad_stale:seconds and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorMachineAdStale
    expr: |-
      (
        floor(machine:htcondor_ad_stale:seconds) * on (pool, machine) group_left (cause) machine:htcondor_cause:info
        or on (pool, machine, machine_group) floor(machine:htcondor_ad_stale:seconds)
      )
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      cause: ''
      held: ''
    annotations:
      summary: An HTCondor machine has stopped updating its ads.
      description: '{{ $labels.machine }} has sent no update for {{ $value | humanizeDuration }}, and the collector will soon drop it. {{ if eq $labels.cause "updates_not_arriving" }}Cause: the startd is alive, but its updates do not reach the collector (updates_not_arriving). Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ else if eq $labels.cause "startd_hung" }}Cause: the startd is hung (startd_hung). Restart the startd: kill -9 it on the machine, and its master starts a new one.{{ else if eq $labels.cause "startd_down" }}Cause: the host is up, but its startd is not running (startd_down). Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.{{ else if eq $labels.cause "host_unreachable" }}Cause: the host cannot be reached (host_unreachable). Check the machine''s power and network, and any firewall on the way.{{ else if eq $labels.cause "shut_down" }}Cause: HTCondor was shut down cleanly there, and has not come back (shut_down). Start HTCondor again, or mark the machine as in maintenance or retired.{{ else if eq $labels.cause "never_seen" }}Cause: it is in the inventory, and has not been seen in the pool (never_seen). Run HTCondor there with the right CONDOR_HOST and UPDATE_COLLECTOR_WITH_TCP = true, or unlist it.{{ else }}The cause is unknown. If the startd is running well, its updates are being dropped. Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ end }}{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      cause: '{{ or $labels.cause "unknown" }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineAdStale
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: machine:htcondor_short:seconds
    expr: |-
      (
        max by (pool, machine, machine_group) (htcondor_machine_short_seconds{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_slots_short_seconds{job=~".*condor.*"})
        and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0
      )
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_short:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_short:seconds and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorMachineSlotsMissing
    expr: |-
      floor(machine:htcondor_short:seconds)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: An HTCondor machine offers fewer slots or CPUs than it should.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.machine }}{{ $in = printf "%s,machine=%q" $in . }}{{ end }}{{ $labels.machine }} has offered less than expected for {{ $value | humanizeDuration }}.{{ with query (printf "max(htcondor_machine_slots_advertised{%[1]s})" $in) }} Slots: {{ . | first | value | printf "%.0f" }}{{ end }}{{ with query (printf "max(htcondor_machine_slots_expected{%[1]s})" $in) }} of {{ . | first | value | printf "%.0f" }}.{{ end }}{{ with query (printf "max(htcondor_machine_cpus_advertised{%[1]s})" $in) }} CPUs: {{ . | first | value | printf "%.0f" }}{{ end }}{{ with query (printf "max(htcondor_machine_cpus_expected{%[1]s})" $in) }} of {{ . | first | value | printf "%.0f" }}.{{ end }} Restart the startd. If it has shrunk on purpose, correct the inventory, or name it to `htcondor-exporter roster forget`.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineSlotsMissing
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: machine:htcondor_updates_lost:ratio
    expr: |-
      (
        max by (pool, machine, machine_group) (htcondor_machine_update_loss_ratio{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_updates_lost_ratio{job=~".*condor.*"})
        and max by (pool, machine, machine_group) (htcondor_machine_recent_updates_lost{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_updates_lost_least{job=~".*condor.*"})
      )
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_updates_lost:ratio unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_updates_lost:ratio and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorUpdatesLost
    expr: |-
      round(machine:htcondor_updates_lost:ratio, 0.01)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: Updates from an HTCondor machine are being lost.
      description: '{{ $value | humanizePercentage }} of the latest updates from {{ $labels.machine }} never reached the collector. Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorUpdatesLost
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: machine:htcondor_startd_hung:info
    expr: |-
      (max by (pool, machine, machine_group) (htcondor_machine_diagnosis{job=~".*condor.*", cause="startd_hung"}))
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_startd_hung:info unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_startd_hung:info and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorStartdHung
    expr: |-
      machine:htcondor_startd_hung:info
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: An HTCondor startd is hung.
      description: 'The startd of {{ $labels.machine }} is hung: its host is up, but it neither updates its ads nor answers. Restart the startd: kill -9 it on the machine, and its master starts a new one.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorStartdHung
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: slot:htcondor_stuck_matched:seconds
    expr: |-
      (max by (pool, machine, machine_group, slot) (htcondor_slot_dwell_seconds{job=~".*condor.*", state="Matched"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_matched_seconds{job=~".*condor.*"}))
      or on (pool, machine, slot) label_replace(
        (
          (slot:htcondor_stuck_matched:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (slot:htcondor_stuck_matched:seconds and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorSlotStuckMatched
    expr: |-
      (
        floor(slot:htcondor_stuck_matched:seconds) * on (pool, machine) group_left (cause) machine:htcondor_cause:info
        or on (pool, machine, machine_group, slot) floor(slot:htcondor_stuck_matched:seconds)
      )
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      cause: ''
      held: ''
    annotations:
      summary: An HTCondor slot is stuck in Matched.
      description: '{{ $labels.slot }} has been Matched for {{ $value | humanizeDuration }}, and can take no job meanwhile. {{ if eq $labels.cause "updates_not_arriving" }}Cause: the startd is alive, but its updates do not reach the collector (updates_not_arriving). Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ else if eq $labels.cause "startd_hung" }}Cause: the startd is hung (startd_hung). Restart the startd: kill -9 it on the machine, and its master starts a new one.{{ else if eq $labels.cause "startd_down" }}Cause: the host is up, but its startd is not running (startd_down). Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.{{ else if eq $labels.cause "host_unreachable" }}Cause: the host cannot be reached (host_unreachable). Check the machine''s power and network, and any firewall on the way.{{ else if eq $labels.cause "shut_down" }}Cause: HTCondor was shut down cleanly there, and has not come back (shut_down). Start HTCondor again, or mark the machine as in maintenance or retired.{{ else if eq $labels.cause "never_seen" }}Cause: it is in the inventory, and has not been seen in the pool (never_seen). Run HTCondor there with the right CONDOR_HOST and UPDATE_COLLECTOR_WITH_TCP = true, or unlist it.{{ else }}The cause is unknown. Restart the startd there; if it ignores condor_restart, kill -9 it and its master starts a new one.{{ end }}{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      cause: '{{ or $labels.cause "unknown" }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorSlotStuckMatched
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: slot:htcondor_stuck:seconds
    expr: |-
      (
        (
          max by (pool, machine, machine_group, slot, state) (htcondor_slot_dwell_seconds{job=~".*condor.*", state="Claimed"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_claimed_idle_seconds{job=~".*condor.*"})
          unless on (pool, machine, slot) htcondor_slot_kept_idle{job=~".*condor.*"}
        )
        or (max by (pool, machine, machine_group, slot, state) (htcondor_slot_dwell_seconds{job=~".*condor.*", state="Preempting"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_preempting_seconds{job=~".*condor.*"}))
      )
      or on (pool, machine, slot, state) label_replace(
        (
          (slot:htcondor_stuck:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (slot:htcondor_stuck:seconds and on (pool, machine_group) htcondor_machines_unjudged{job=~".*condor.*"} > 0 unless on (pool, machine) htcondor_machine_slots_expected{job=~".*condor.*"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorSlotStuck
    expr: |-
      (
        floor(slot:htcondor_stuck:seconds) * on (pool, machine) group_left (cause) machine:htcondor_cause:info
        or on (pool, machine, machine_group, slot, state) floor(slot:htcondor_stuck:seconds)
      )
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      cause: ''
      held: ''
    annotations:
      summary: An HTCondor slot is stuck in Claimed/Idle or Preempting.
      description: '{{ $labels.slot }} has been {{ $labels.state }} for {{ $value | humanizeDuration }}{{ if eq $labels.state "Claimed" }} with no job running{{ end }}. It takes no other work meanwhile. {{ if eq $labels.cause "updates_not_arriving" }}Cause: the startd is alive, but its updates do not reach the collector (updates_not_arriving). Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.{{ else if eq $labels.cause "startd_hung" }}Cause: the startd is hung (startd_hung). Restart the startd: kill -9 it on the machine, and its master starts a new one.{{ else if eq $labels.cause "startd_down" }}Cause: the host is up, but its startd is not running (startd_down). Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.{{ else if eq $labels.cause "host_unreachable" }}Cause: the host cannot be reached (host_unreachable). Check the machine''s power and network, and any firewall on the way.{{ else if eq $labels.cause "shut_down" }}Cause: HTCondor was shut down cleanly there, and has not come back (shut_down). Start HTCondor again, or mark the machine as in maintenance or retired.{{ else if eq $labels.cause "never_seen" }}Cause: it is in the inventory, and has not been seen in the pool (never_seen). Run HTCondor there with the right CONDOR_HOST and UPDATE_COLLECTOR_WITH_TCP = true, or unlist it.{{ else }}The cause is unknown. Restart the startd there; if it ignores condor_restart, kill -9 it and its master starts a new one.{{ end }}{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      cause: '{{ or $labels.cause "unknown" }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorSlotStuck
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: slot:htcondor_duplicate_claims:jobs
    expr: |-
      (
        label_replace(max by (pool, machine, machine_group, slot) (htcondor_slot_claims{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_duplicate_claims_critical{job=~".*condor.*"}), "level", "critical", "", "")
        or ignoring (level) label_replace(max by (pool, machine, machine_group, slot) (htcondor_slot_claims{job=~".*condor.*"}) >= 2, "level", "warning", "", "")
      )
      or on (pool, machine, slot, level) label_replace(
        (
          (slot:htcondor_duplicate_claims:jobs unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (slot:htcondor_duplicate_claims:jobs and on (pool, machine) (machine:htcondor_fault_source:info{source_kind=~"schedd"} unless on (pool, schedd, source_kind) source:htcondor_sight:sure))
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorDuplicateClaims
    expr: |-
      slot:htcondor_duplicate_claims:jobs{level="critical"}
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: critical
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: Several jobs are running on one HTCondor slot.
      description: '{{ printf "%.0f" $value }} jobs are shown as running on {{ $labels.slot }}, and at most one of them is. http://{{ $labels.instance }}/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters die (a failed disk, often), and take the machine out until then.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDuplicateClaims
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorDuplicateClaims
    expr: |-
      slot:htcondor_duplicate_claims:jobs{level="warning"}
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: Several jobs are running on one HTCondor slot.
      description: '{{ printf "%.0f" $value }} jobs are shown as running on {{ $labels.slot }}, and at most one of them is. http://{{ $labels.instance }}/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters die (a failed disk, often), and take the machine out until then.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDuplicateClaims
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: machine:htcondor_recent_swallowed:jobs
    expr: |-
      sum by (pool, machine, machine_group) (
        label_replace(max by (pool, machine, machine_group) (htcondor_machine_recent_start_failures{job=~".*condor.*"}), "term", "0", "", "")
        or label_replace(max by (pool, machine, machine_group) (htcondor_machine_recent_quick_exits{job=~".*condor.*"}), "term", "1", "", "")
      )
  - record: machine:htcondor_black_hole:jobs
    expr: |-
      (
        machine:htcondor_recent_swallowed:jobs >= on (pool) group_left () max by (pool) (htcondor_threshold_black_hole_jobs{job=~".*condor.*"})
        and on (pool, machine) (
          machine:htcondor_recent_swallowed:jobs / on (pool, machine, machine_group) max by (pool, machine, machine_group) (htcondor_machine_recent_activations{job=~".*condor.*"})
          > on (pool) group_left () max by (pool) (htcondor_threshold_black_hole_ratio{job=~".*condor.*"})
          > on (pool) group_left () (max by (pool) (htcondor_threshold_black_hole_factor{job=~".*condor.*"}) * max by (pool) (htcondor_typical_swallowed_ratio{job=~".*condor.*"}))
        )
      )
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_black_hole:jobs unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_black_hole:jobs and on (pool, machine) (machine:htcondor_fault_source:info{source_kind=~"history"} unless on (pool, schedd, source_kind) source:htcondor_sight:sure))
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorBlackHole
    expr: |-
      machine:htcondor_black_hole:jobs
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: critical
      instance: ''
      held: ''
    annotations:
      summary: An HTCondor machine is swallowing jobs.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.machine }}{{ $in = printf "%s,machine=%q" $in . }}{{ end }}{{ $labels.machine }} has recently swallowed {{ printf "%.0f" $value }} jobs{{ with query (printf "max(htcondor_machine_recent_activations{%[1]s})" $in) }} of {{ . | first | value | printf "%.0f" }}{{ end }}.{{ with query (printf "max(htcondor_machine_recent_start_failures{%[1]s})" $in) }} {{ . | first | value | printf "%.0f" }} never started.{{ end }}{{ with query (printf "max(htcondor_machine_recent_quick_exits{%[1]s})" $in) }} {{ . | first | value | printf "%.0f" }} ended within seconds, unlike elsewhere.{{ end }} Take it out with condor_off -startd, then check its EXECUTE disk, its container runtime and StarterLog.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorBlackHole
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: machine:htcondor_ghosts:jobs
    expr: |-
      (max by (pool, machine, machine_group) (htcondor_machine_ghost_jobs{job=~".*condor.*"}))
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_ghosts:jobs unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_ghosts:jobs and on (pool, machine) (machine:htcondor_fault_source:info{source_kind=~"schedd"} unless on (pool, schedd, source_kind) source:htcondor_sight:sure))
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorGhostJobs
    expr: |-
      machine:htcondor_ghosts:jobs
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: Jobs are shown as running on an HTCondor machine that does not have them.
      description: '{{ $labels.machine }} has {{ printf "%.0f" $value }} ghost job{{ if gt $value 1.0 }}s{{ end }}: running by the schedd''s account, but not by the machine''s. http://{{ $labels.instance }}/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters die (a failed disk, often), and take the machine out until then.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorGhostJobs
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: machine:htcondor_failing:activations
    expr: |-
      (
        sum by (pool, machine, machine_group) (
          label_replace(max by (pool, machine, machine_group, reason) (htcondor_machine_recent_activation_failures{job=~".*condor.*"}), "term", "0", "", "")
          or label_replace(max by (pool, machine, machine_group) (htcondor_machine_stalled_activations{job=~".*condor.*"}), "term", "1", "", "")
        )
        >= on (pool) group_left () max by (pool) (htcondor_threshold_machine_activation_failures{job=~".*condor.*"})
      )
      or on (pool, machine) label_replace(
        (
          (machine:htcondor_failing:activations unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (machine:htcondor_failing:activations and on (pool, machine) (machine:htcondor_fault_source:info{source_kind=~"schedd|history"} unless on (pool, schedd, source_kind) source:htcondor_sight:sure))
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorMachineActivationFailures
    expr: |-
      machine:htcondor_failing:activations
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: Claims fail to activate on an HTCondor machine.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.machine }}{{ $in = printf "%s,machine=%q" $in . }}{{ end }}{{ printf "%.0f" $value }} activations have recently failed or are hanging on {{ $labels.machine }}.{{ range query (printf "sort_desc(max by (reason) (htcondor_machine_recent_activation_failures{%[1]s}))" $in) }} {{ printf "%.0f" .Value }} failed: {{ if eq .Labels.reason "timed_out_or_refused" }}the startd did not answer in time, or refused without a reason{{ else if eq .Labels.reason "requirements" }}the job no longer matched the slot{{ else if eq .Labels.reason "claim_gone" }}the claim had ended, or the startd did not know it{{ else if eq .Labels.reason "slot_busy" }}the slot was not ready for another job{{ else if eq .Labels.reason "broken" }}the slot is broken or unhealthy{{ else if eq .Labels.reason "shutting_down" }}the startd was shutting down{{ else if eq .Labels.reason "unknown" }}the schedd did not record why{{ end }} ({{ .Labels.reason }}).{{ end }}{{ with query (printf "max(htcondor_machine_stalled_activations{%[1]s})" $in) }} {{ . | first | value | printf "%.0f" }} hanging now.{{ end }} A burst means that the startd is too slow for so many starts at once: spread them with JOB_START_COUNT and JOB_START_DELAY on the schedd, or raise SHADOW_TIMEOUT_MULTIPLIER.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineActivationFailures
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - record: schedd:htcondor_activation_failures:ratio
    expr: |-
      (
        label_replace(
          clamp_max(
            max by (pool, schedd) (htcondor_schedd_recent_activation_failures{job=~".*condor.*"}) / (max by (pool, schedd) (htcondor_schedd_recent_activations{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_activation_attempts{job=~".*condor.*"}))
            >= on (pool) group_left () max by (pool) (htcondor_threshold_activation_failures_critical_ratio{job=~".*condor.*"}),
            1
          ),
          "level", "critical", "", ""
        )
        or ignoring (level) label_replace(
          clamp_max(
            max by (pool, schedd) (htcondor_schedd_recent_activation_failures{job=~".*condor.*"}) / (max by (pool, schedd) (htcondor_schedd_recent_activations{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_activation_attempts{job=~".*condor.*"}))
            >= on (pool) group_left () max by (pool) (htcondor_threshold_activation_failures_warning_ratio{job=~".*condor.*"}),
            1
          ),
          "level", "warning", "", ""
        )
      )
      or on (pool, schedd, level) label_replace(
        (
          (schedd:htcondor_activation_failures:ratio unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0) unless on (pool, schedd) source:htcondor_sight:sure{source_kind="schedd"})
          or (schedd:htcondor_activation_failures:ratio and on (pool, schedd) htcondor_schedd_up{job=~".*condor.*"} unless on (pool, schedd) source:htcondor_sight:sure{source_kind="schedd"})
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorActivationFailures
    expr: |-
      round(schedd:htcondor_activation_failures:ratio{level="critical"}, 0.01)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: critical
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: An HTCondor schedd fails to start many of its jobs.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.schedd }}{{ $in = printf "%s,schedd=%q" $in . }}{{ end }}{{ $value | humanizePercentage }} of the recent activations of {{ $labels.schedd }} failed{{ with query (printf "max(htcondor_schedd_recent_activation_failures{%[1]s})" $in) }}: {{ . | first | value | printf "%.0f" }}{{ end }}{{ with query (printf "max(htcondor_schedd_recent_activations{%[1]s})" $in) }} of {{ . | first | value | printf "%.0f" }}{{ end }}. Look for exit status 108 in its ShadowLog. If a few machines account for the failures, start with those.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorActivationFailures
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorActivationFailures
    expr: |-
      round(schedd:htcondor_activation_failures:ratio{level="warning"}, 0.01)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      level: ''
      held: ''
    annotations:
      summary: An HTCondor schedd fails to start many of its jobs.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.schedd }}{{ $in = printf "%s,schedd=%q" $in . }}{{ end }}{{ $value | humanizePercentage }} of the recent activations of {{ $labels.schedd }} failed{{ with query (printf "max(htcondor_schedd_recent_activation_failures{%[1]s})" $in) }}: {{ . | first | value | printf "%.0f" }}{{ end }}{{ with query (printf "max(htcondor_schedd_recent_activations{%[1]s})" $in) }} of {{ . | first | value | printf "%.0f" }}{{ end }}. Look for exit status 108 in its ShadowLog. If a few machines account for the failures, start with those.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorActivationFailures
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - record: negotiator:htcondor_missing:seconds
    expr: |-
      (max by (pool, negotiator) (htcondor_negotiator_ad_age_seconds{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_negotiator_missing_seconds{job=~".*condor.*"}))
      or on (pool, negotiator) label_replace(
        (negotiator:htcondor_missing:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorNegotiatorMissing
    expr: |-
      floor(negotiator:htcondor_missing:seconds)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: critical
      instance: ''
      held: ''
    annotations:
      summary: The HTCondor negotiator is gone.
      description: 'The negotiator {{ $labels.negotiator }} has not been heard from for {{ $value | humanizeDuration }}, so no new slots are handed out. Read NegotiatorLog and MasterLog on its host.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorNegotiatorMissing
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: negotiator:htcondor_stalled:seconds
    expr: |-
      (
        max by (pool, negotiator) (htcondor_negotiation_cycle_age_seconds{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_negotiation_stalled_seconds{job=~".*condor.*"})
        or max by (pool, negotiator) (htcondor_negotiation_cycle_duration_seconds{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_negotiation_stalled_seconds{job=~".*condor.*"})
      )
      or on (pool, negotiator) label_replace(
        (negotiator:htcondor_stalled:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorNegotiationStalled
    expr: |-
      floor(negotiator:htcondor_stalled:seconds)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: HTCondor's negotiation is stalled or very slow.
      description: 'The negotiator {{ $labels.negotiator }} has gone {{ $value | humanizeDuration }} without ending a cycle, so idle jobs wait beside idle slots. NegotiatorLog shows which schedd or submitter it waits for.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorNegotiationStalled
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: daemon:htcondor_saturated:info
    expr: |-
      (
        label_replace(label_replace(max by (pool, daemon_name) (label_replace(htcondor_collector_recent_dropped_queries{job=~".*condor.*"}, "daemon_name", "$1", "collector", "(.*)")) >= on (pool) group_left () max by (pool) (htcondor_threshold_dropped_queries{job=~".*condor.*"}), "daemon", "collector", "", ""), "sign", "dropping", "", "")
        or on (pool, daemon, daemon_name) max by (pool, daemon, daemon_name) (htcondor_daemon_duty_cycle_ratio{job=~".*condor.*", daemon!="negotiator"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_duty_cycle_ratio{job=~".*condor.*"})
      )
      or on (pool, daemon, daemon_name) label_replace(
        (
          (daemon:htcondor_saturated:info unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (daemon:htcondor_saturated:info and on (pool, daemon, daemon_name) max by (pool, daemon, daemon_name) (htcondor_daemon_present{job=~".*condor.*"}) == 0)
        )
        and on (pool) pool:htcondor_exporter:address
        and on (pool, daemon, daemon_name) ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorDaemonSaturated
    expr: |-
      daemon:htcondor_saturated:info
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
      sign: ''
    annotations:
      summary: A central HTCondor daemon cannot keep up.
      description: 'The {{ $labels.daemon }} {{ $labels.daemon_name }} {{ if $labels.sign }}has recently dropped {{ printf "%.0f" $value }} queries{{ else }}is busy {{ $value | humanizePercentage }} of the time{{ end }}. Find in its log what keeps it busy; often it is a script that polls it.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDaemonSaturated
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: daemon:htcondor_restarting:restarts
    expr: |-
      (max by (pool, daemon, daemon_name) (htcondor_daemon_recent_restarts{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_daemon_restarts{job=~".*condor.*"}))
      or on (pool, daemon, daemon_name) label_replace(
        (
          (daemon:htcondor_restarting:restarts unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (daemon:htcondor_restarting:restarts and on (pool, daemon, daemon_name) max by (pool, daemon, daemon_name) (htcondor_daemon_present{job=~".*condor.*"}) == 0)
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorDaemonRestarting
    expr: |-
      daemon:htcondor_restarting:restarts
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: A central HTCondor daemon keeps restarting.
      description: 'The {{ $labels.daemon }} {{ $labels.daemon_name }} has recently restarted {{ printf "%.0f" $value }} times. MasterLog on its host says how it ended.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDaemonRestarting
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: schedd:htcondor_at_limit:jobs
    expr: |-
      (
        max by (pool, schedd) (htcondor_schedd_shadows{job=~".*condor.*"})
        >= max by (pool, schedd) (htcondor_schedd_running_jobs_limit{job=~".*condor.*"}) * on (pool) group_left () max by (pool) (htcondor_threshold_schedd_limit_ratio{job=~".*condor.*"})
        and on (pool, schedd) htcondor_schedd_jobs{job=~".*condor.*", status="idle"} > 0
      )
      or on (pool, schedd) label_replace(
        (
          (schedd:htcondor_at_limit:jobs unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0) unless on (pool, schedd) source:htcondor_sight:sure{source_kind="schedd"})
          or (schedd:htcondor_at_limit:jobs and on (pool, schedd) htcondor_schedd_up{job=~".*condor.*"} unless on (pool, schedd) source:htcondor_sight:sure{source_kind="schedd"})
        )
        and on (pool) pool:htcondor_exporter:address
        and on (pool, schedd) ALERTS{alertname="HTCondorScheddAtLimit", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorScheddAtLimit
    expr: |-
      schedd:htcondor_at_limit:jobs
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 15m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: An HTCondor schedd is at its limit of running jobs.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.schedd }}{{ $in = printf "%s,schedd=%q" $in . }}{{ end }}The schedd {{ $labels.schedd }} runs {{ printf "%.0f" $value }} jobs{{ with query (printf "max(htcondor_schedd_running_jobs_limit{%[1]s})" $in) }} of at most {{ . | first | value | printf "%.0f" }}{{ end }}, and more are waiting. Raise MAX_JOBS_RUNNING if its host has the memory, or add a schedd.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorScheddAtLimit
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: schedd:htcondor_held_surge:jobs
    expr: |-
      (max by (pool, schedd) (htcondor_schedd_recent_held_jobs{job=~".*condor.*"}) >= on (pool) group_left () max by (pool) (htcondor_threshold_held_jobs_surge{job=~".*condor.*"}))
      or on (pool, schedd) label_replace(
        (
          (schedd:htcondor_held_surge:jobs unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0) unless on (pool, schedd) source:htcondor_sight:sure{source_kind="schedd"})
          or (schedd:htcondor_held_surge:jobs and on (pool, schedd) htcondor_schedd_up{job=~".*condor.*"} unless on (pool, schedd) source:htcondor_sight:sure{source_kind="schedd"})
          or (schedd:htcondor_held_surge:jobs and on (pool, schedd) max by (pool, schedd) (htcondor_schedd_holds_up{job=~".*condor.*"}) == 0)
        )
        and on (pool) pool:htcondor_exporter:address,
        "held", "true", "", ""
      )
  - alert: HTCondorHeldJobsSurge
    expr: |-
      schedd:htcondor_held_surge:jobs
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: Many HTCondor jobs have just been put on hold.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ with $labels.schedd }}{{ $in = printf "%s,schedd=%q" $in . }}{{ end }}{{ printf "%.0f" $value }} jobs of {{ $labels.schedd }} have recently been put on hold.{{ range query (printf "topk(1, max by (reason) (htcondor_schedd_held_jobs{%[1]s}))" $in) }} The commonest reason in its queue is {{ .Labels.reason }}.{{ end }} See condor_q -held there; mend the cause, then condor_release them.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorHeldJobsSurge
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - record: pool:htcondor_refusing:machines
    expr: |-
      (
        sum by (pool) (max by (pool, machine_group, reason) (htcondor_machines_refusing{job=~".*condor.*"}))
        >= on (pool) group_left () max by (pool) (htcondor_threshold_refusing_machines{job=~".*condor.*"})
        >= sum by (pool) (max by (pool, machine_group) (htcondor_machines{job=~".*condor.*", status="present"})) * on (pool) group_left () max by (pool) (htcondor_threshold_refusing_ratio{job=~".*condor.*"})
      )
      or on (pool) label_replace(
        (pool:htcondor_refusing:machines unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
        and on (pool) pool:htcondor_exporter:address
        and on (pool) ALERTS{alertname="HTCondorMachinesRefusingWork", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorMachinesRefusingWork
    expr: |-
      pool:htcondor_refusing:machines
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 15m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: Many HTCondor machines are present, but take no work.
      description: '{{ $in := "job=~\".*condor.*\"" }}{{ with $labels.pool }}{{ $in = printf "%s,pool=%q" $in . }}{{ end }}{{ printf "%.0f" $value }} machines are in the pool, but take no work.{{ range query (printf "sort_desc(sum by (reason) (max by (machine_group, reason) (htcondor_machines_refusing{%[1]s})) > 0)" $in) }} {{ printf "%.0f" .Value }} {{ .Labels.reason }}.{{ end }} Look for what they share: a file system, a health check, or a drain that was never ended.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachinesRefusingWork
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - record: host:htcondor_clock_skew:seconds
    expr: |-
      (
        abs(max by (pool, collector) (htcondor_collector_clock_skew_seconds{job=~".*condor.*"})) > on (pool) group_left () max by (pool) (htcondor_threshold_clock_skew_seconds{job=~".*condor.*"})
        or (
          abs(max by (pool, machine, machine_group) (htcondor_machine_clock_skew_seconds{job=~".*condor.*"}))
          unless on (pool) abs(max by (pool, collector) (htcondor_collector_clock_skew_seconds{job=~".*condor.*"})) > on (pool) group_left () max by (pool) (htcondor_threshold_clock_skew_seconds{job=~".*condor.*"})
        )
      )
      or on (pool, collector, machine) label_replace(
        (
          (host:htcondor_clock_skew:seconds unless on (pool) (source:htcondor_sight:sure{source_kind="collector"} and on (pool) htcondor_warming_up{job=~".*condor.*"} == 0))
          or (host:htcondor_clock_skew:seconds and on (pool, collector) max by (pool, collector) (htcondor_collector_up{job=~".*condor.*"}) == 0)
        )
        and on (pool) pool:htcondor_exporter:address
        and on (pool, collector, machine) ALERTS{alertname="HTCondorClockSkew", alertstate="firing"},
        "held", "true", "", ""
      )
  - alert: HTCondorClockSkew
    expr: |-
      floor(host:htcondor_clock_skew:seconds)
      * on (pool) group_left (instance) pool:htcondor_exporter:address
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
      held: ''
    annotations:
      summary: A clock in the HTCondor pool is off.
      description: '{{ with $labels.machine }}The clocks of {{ . }} and the collector{{ else }}The clocks of the collector {{ $labels.collector }} and the exporter{{ end }} differ by {{ $value | humanizeDuration }}. Check time synchronisation on both hosts.{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}'
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorClockSkew
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
