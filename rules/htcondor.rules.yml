# Made by `htcondor-exporter rules`, which takes a site's selector, labels and severities. Do not edit.
# The exporter judges the pool by the thresholds in its config, and these rules pass its findings on.
# A label that an alert sets to '' is there for its text, and is removed from the alert.
groups:
- name: htcondor-exporter
  rules:
  - record: instance:htcondor_exporter:up
    expr: |-
      group by (pool, instance) (htcondor_exporter_build_info{job=~".*condor.*"})
      or 0 * group by (pool, instance) (
        up{job=~".*condor.*"} == 0 unless on (job) (up{job=~".*condor.*"} == 1 unless on (job) htcondor_exporter_build_info{job=~".*condor.*"})
        or present_over_time(htcondor_exporter_build_info{job=~".*condor.*"}[2h]) unless on (instance) up{job=~".*condor.*"} unless on (pool) htcondor_exporter_build_info{job=~".*condor.*"}
      )
      or on () vector(0)
  - record: instance:htcondor_exporter_part_failing:lasting
    expr: |-
      htcondor_exporter_part_failing{job=~".*condor.*"} offset 10m and count_over_time(htcondor_exporter_part_failing{job=~".*condor.*"}[10m])
        > ignoring (part, text) group_left () 0.8 * count_over_time(htcondor_up{job=~".*condor.*"}[10m]) and htcondor_exporter_part_failing{job=~".*condor.*"}
      or 0 * present_over_time(htcondor_exporter_part_failing{job=~".*condor.*"}[2h]) and ignoring (part, text) htcondor_up{job=~".*condor.*"} unless htcondor_exporter_part_failing{job=~".*condor.*"}
  - alert: HTCondorExporterDown
    expr: |-
      instance:htcondor_exporter:up == 0 and instance:htcondor_exporter:up offset 5m == 0
      unless max_over_time(instance:htcondor_exporter:up[5m]) == 1
      unless on (pool) (max_over_time(instance:htcondor_exporter:up[5m]) == 1 unless on (pool, instance) last_over_time(htcondor_data_stale{job=~".*condor.*"}[2h]) == 1)
    keep_firing_for: 5m
    labels:
      severity: critical
    annotations:
      summary: Prometheus cannot scrape the HTCondor exporter.
      headline: '{{ with $labels.instance }}The exporter at {{ . }} does not answer{{ else }}No target that matches job=~".*condor.*" is an HTCondor exporter{{ end }}'
      description: |-
        {{ with $labels.instance }}The exporter at {{ . }} does not answer{{ else }}No target that matches job=~".*condor.*" is an HTCondor exporter{{ end }}
        {{ if $labels.instance }}Check that it is running.
        Read its log, and the error on Prometheus's Targets page.{{ else }}Add the scrape job, or give its name to `htcondor-exporter rules --selector`.{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorExporterDown
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorExporterDown
    expr: |-
      instance:htcondor_exporter:up == 0 and instance:htcondor_exporter:up offset 5m == 0
      unless max_over_time(instance:htcondor_exporter:up[5m]) == 1
      and on (pool) (max_over_time(instance:htcondor_exporter:up[5m]) == 1 unless on (pool, instance) last_over_time(htcondor_data_stale{job=~".*condor.*"}[2h]) == 1)
    keep_firing_for: 5m
    labels:
      severity: warning
    annotations:
      summary: Prometheus cannot scrape the HTCondor exporter.
      headline: '{{ with $labels.instance }}The exporter at {{ . }} does not answer{{ else }}No target that matches job=~".*condor.*" is an HTCondor exporter{{ end }}'
      description: |-
        {{ with $labels.instance }}The exporter at {{ . }} does not answer{{ else }}No target that matches job=~".*condor.*" is an HTCondor exporter{{ end }}
        {{ if $labels.instance }}Check that it is running.
        Read its log, and the error on Prometheus's Targets page.{{ else }}Add the scrape job, or give its name to `htcondor-exporter rules --selector`.{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorExporterDown
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorDataStale
    expr: |-
      group by (pool, instance) (
        last_over_time((htcondor_data_stale{job=~".*condor.*"} * min_over_time(htcondor_data_stale{job=~".*condor.*"}[5m]) * htcondor_data_stale{job=~".*condor.*"} offset 5m)[2h:30s]) == 1
        unless htcondor_data_stale{job=~".*condor.*"} == 0
      ) and on (pool, instance) instance:htcondor_exporter:up
      unless on (pool) (max_over_time(instance:htcondor_exporter:up[5m]) == 1 unless on (pool, instance) last_over_time(htcondor_data_stale{job=~".*condor.*"}[2h]) == 1)
    keep_firing_for: 5m
    labels:
      severity: critical
    annotations:
      summary: The HTCondor exporter has stopped polling.
      headline: The exporter at {{ $labels.instance }} has stopped polling
      description: |-
        The exporter at {{ $labels.instance }} has stopped polling
        It has withdrawn its figures.
        Read its log, then restart it.
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDataStale
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorDataStale
    expr: |-
      group by (pool, instance) (
        last_over_time((htcondor_data_stale{job=~".*condor.*"} * min_over_time(htcondor_data_stale{job=~".*condor.*"}[5m]) * htcondor_data_stale{job=~".*condor.*"} offset 5m)[2h:30s]) == 1
        unless htcondor_data_stale{job=~".*condor.*"} == 0
      ) and on (pool, instance) instance:htcondor_exporter:up
      and on (pool) (max_over_time(instance:htcondor_exporter:up[5m]) == 1 unless on (pool, instance) last_over_time(htcondor_data_stale{job=~".*condor.*"}[2h]) == 1)
    keep_firing_for: 5m
    labels:
      severity: warning
    annotations:
      summary: The HTCondor exporter has stopped polling.
      headline: The exporter at {{ $labels.instance }} has stopped polling
      description: |-
        The exporter at {{ $labels.instance }} has stopped polling
        It has withdrawn its figures.
        Read its log, then restart it.
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDataStale
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorExporterDegraded
    expr: |-
      group by (pool, instance, part, text) (topk by (pool, instance, part) (1, last_over_time(instance:htcondor_exporter_part_failing:lasting[2h]) == 1))
      and on (pool, instance) instance:htcondor_exporter:up
    keep_firing_for: 5m
    labels:
      severity: warning
      text: ''
    annotations:
      summary: A part of the HTCondor exporter is failing.
      headline: The exporter at {{ $labels.instance }} {{ $labels.text }}
      description: |-
        The exporter at {{ $labels.instance }} {{ $labels.text }}
        Its log says why.
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorExporterDegraded
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorPoolsMerged
    expr: |-
      topk by (pool) (1, instance:htcondor_exporter:up) and on (pool)
      count by (pool) (present_over_time(htcondor_up{job=~".*condor.*"}[1h] offset 10m) and on (pool, instance) instance:htcondor_exporter:up)
      > max by (pool) (count by (pool, collector, negotiator) ((present_over_time(htcondor_collector_up{job=~".*condor.*", collector!~"localhost.*"}[2h]) or present_over_time(htcondor_negotiator_ad_age_seconds{job=~".*condor.*"}[2h])) and on (pool, instance) instance:htcondor_exporter:up))
    keep_firing_for: 5m
    labels:
      severity: warning
      instance: ''
    annotations:
      summary: Several HTCondor pools are taken for one.
      headline: The exporter at {{ $labels.instance }} and another watch different pools under one name
      description: |-
        The exporter at {{ $labels.instance }} and another watch different pools under one name
        Their alerts can hide each other.
        In the scrape config, give each pool its own `pool` label.
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorPoolsMerged
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
- name: htcondor
  rules:
  - record: instance:htcondor_finding:judged
    expr: |-
      htcondor_finding{job=~".*condor.*"}
      or -present_over_time(htcondor_finding{job=~".*condor.*"}[2h]) and on (pool, alert) htcondor_judging{job=~".*condor.*"} == 1
      or -present_over_time(htcondor_finding{job=~".*condor.*"}[2h]) and on (instance, alert) htcondor_judging{job=~".*condor.*"} == 1 unless on (pool) up{job=~".*condor.*"}
  - alert: HTCondorCollectorUnreachable
    expr: |-
      max by (pool, collector, severity, instance, text) (topk by (pool, collector) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorCollectorUnreachable", severity="critical"}[2h]) >= 0
        unless on (pool, collector) min_over_time(htcondor_collector_up{job=~".*condor.*", collector!~"localhost.*"}[10m]) == 1
        or on (pool, collector) label_replace(last_over_time(instance:htcondor_finding:judged{alert="HTCondorCollectorUnreachable"}[2h]) >= 0, "severity", "warning", "", "")
      ))
    labels:
      severity: '{{ $labels.severity }}'
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor collector does not answer.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorCollectorUnreachable
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorCollectorsDisagree
    expr: |-
      max by (pool, collector, severity, instance, text) (topk by (pool, collector) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorCollectorsDisagree"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor collector knows far fewer machines than another.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorCollectorsDisagree
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorScheddUnreachable
    expr: |-
      max by (pool, schedd, severity, instance, text) (topk by (pool, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorScheddUnreachable", severity="critical"}[2h]) >= 0
        or on (pool, schedd) last_over_time(instance:htcondor_finding:judged{alert="HTCondorScheddUnreachable"}[2h]) >= 0
      ))
    labels:
      severity: '{{ $labels.severity }}'
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor schedd does not answer.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorScheddUnreachable
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorTokenExpiring
    expr: |-
      max by (pool, severity, instance, text) (topk by (pool) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorTokenExpiring"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: The HTCondor exporter's token expires soon, or has expired.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorTokenExpiring
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorInventoryFailing
    expr: |-
      max by (pool, inventory, severity, instance, text) (topk by (pool, inventory) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorInventoryFailing"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An inventory of HTCondor machines cannot be used.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorInventoryFailing
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorJobsNotStarting
    expr: |-
      max by (pool, severity, instance, text) (topk by (pool) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorJobsNotStarting", severity="critical"}[2h]) >= 0
        or on (pool) last_over_time(instance:htcondor_finding:judged{alert="HTCondorJobsNotStarting"}[2h]) >= 0
      ))
    labels:
      severity: '{{ $labels.severity }}'
      instance: ''
      text: ''
    annotations:
      summary: HTCondor jobs wait beside free capacity, and none starts.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorJobsNotStarting
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorNegotiatorMissing
    expr: |-
      max by (pool, negotiator, severity, instance, text) (topk by (pool, negotiator) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorNegotiatorMissing"}[2h]) >= 0
      ))
    labels:
      severity: critical
      instance: ''
      text: ''
    annotations:
      summary: The HTCondor negotiator is gone.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorNegotiatorMissing
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorNegotiationStalled
    expr: |-
      max by (pool, negotiator, severity, instance, text) (topk by (pool, negotiator) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorNegotiationStalled"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: HTCondor's negotiation is stalled or very slow.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorNegotiationStalled
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorSlotsMissing
    expr: |-
      max by (pool, machine_group, severity, instance, text) (topk by (pool, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorSlotsMissing", severity="critical"}[2h]) >= 0
        or on (pool, machine_group) last_over_time(instance:htcondor_finding:judged{alert="HTCondorSlotsMissing"}[2h]) >= 0
      ))
    labels:
      severity: '{{ $labels.severity }}'
      instance: ''
      text: ''
    annotations:
      summary: HTCondor has lost a large share of its slots.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorSlotsMissing
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorMachinesFailingTogether
    expr: |-
      max by (pool, trait, severity, instance, text) (topk by (pool, trait) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachinesFailingTogether"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: Several HTCondor machines with one fault have something in common.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachinesFailingTogether
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorGroupBelowMinimum
    expr: |-
      max by (pool, machine_group, severity, instance, text) (topk by (pool, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorGroupBelowMinimum"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: A group of HTCondor machines is below its minimum size.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorGroupBelowMinimum
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorMachinesRefusingWork
    expr: |-
      max by (pool, severity, instance, text) (topk by (pool) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachinesRefusingWork"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: Many HTCondor machines are present, but take no work.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachinesRefusingWork
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorActivationFailures
    expr: |-
      max by (pool, schedd, severity, instance, text) (topk by (pool, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorActivationFailures", severity="critical"}[2h]) >= 0
        or on (pool, schedd) last_over_time(instance:htcondor_finding:judged{alert="HTCondorActivationFailures"}[2h]) >= 0
      ))
    labels:
      severity: '{{ $labels.severity }}'
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor schedd fails to start many of its jobs.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorActivationFailures
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorCollectorDroppingAds
    expr: |-
      max by (pool, collector, severity, instance, text) (topk by (pool, collector) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorCollectorDroppingAds"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor collector keeps losing the ads of live glideins.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorCollectorDroppingAds
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorScheddNotNegotiated
    expr: |-
      max by (pool, schedd, severity, instance, text) (topk by (pool, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorScheddNotNegotiated"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: The HTCondor negotiator does not get through to a schedd.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorScheddNotNegotiated
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorShadowsDying
    expr: |-
      max by (pool, schedd, severity, instance, text) (topk by (pool, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorShadowsDying"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: The shadows of an HTCondor schedd crash or are killed.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorShadowsDying
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorJobsRestarting
    expr: |-
      max by (pool, machine, machine_group, schedd, severity, instance, text) (topk by (pool, machine, machine_group, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorJobsRestarting"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: HTCondor jobs are thrown back again and again.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorJobsRestarting
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorDaemonRestarting
    expr: |-
      max by (pool, daemon, daemon_name, severity, instance, text) (topk by (pool, daemon, daemon_name) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorDaemonRestarting"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: A central HTCondor daemon keeps restarting.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDaemonRestarting
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorTransfersStuck
    expr: |-
      max by (pool, schedd, severity, instance, text) (topk by (pool, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorTransfersStuck"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor schedd's file transfers are stuck.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorTransfersStuck
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
- name: htcondor-2
  rules:
  - alert: HTCondorDaemonSaturated
    expr: |-
      max by (pool, daemon, daemon_name, severity, instance, text) (topk by (pool, daemon, daemon_name) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorDaemonSaturated"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: A central HTCondor daemon cannot keep up.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDaemonSaturated
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorScheddAtLimit
    expr: |-
      max by (pool, schedd, severity, instance, text) (topk by (pool, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorScheddAtLimit"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor schedd is at its limit of running jobs.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorScheddAtLimit
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorHeldJobsSurge
    expr: |-
      max by (pool, schedd, severity, instance, text) (topk by (pool, schedd) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorHeldJobsSurge"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: Many HTCondor jobs have just been put on hold.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorHeldJobsSurge
      dashboard_url: /d/htcondor-daemons?var-pool={{ urlquery $labels.pool }}
  - alert: HTCondorClockSkew
    expr: |-
      max by (pool, collector, machine, machine_group, severity, instance, text) (topk by (pool, collector, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorClockSkew"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: A clock in the HTCondor pool is off.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorClockSkew
      dashboard_url: /d/htcondor-health?var-pool={{ urlquery $labels.pool }}
- name: htcondor-machines
  rules:
  - alert: HTCondorBlackHole
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorBlackHole"}[2h]) >= 0
      ))
    labels:
      severity: critical
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor machine is swallowing jobs.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorBlackHole
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorStartdHung
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorStartdHung"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor startd is hung.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorStartdHung
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineMissing
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text, cause) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineMissing"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
      cause: ''
    annotations:
      summary: An HTCondor machine is missing from the pool.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      cause: '{{ or $labels.cause "unknown" }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineMissing
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineAdStale
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text, cause) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineAdStale"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
      cause: ''
    annotations:
      summary: An HTCondor machine has stopped updating its ads.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      cause: '{{ or $labels.cause "unknown" }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineAdStale
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorDuplicateClaims
    expr: |-
      max by (pool, machine, machine_group, slot, severity, instance, text) (topk by (pool, machine, machine_group, slot) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorDuplicateClaims", severity="critical"}[2h]) >= 0
        or on (pool, machine, machine_group, slot) last_over_time(instance:htcondor_finding:judged{alert="HTCondorDuplicateClaims"}[2h]) >= 0
      ))
    labels:
      severity: '{{ $labels.severity }}'
      instance: ''
      text: ''
    annotations:
      summary: Several jobs are running on one HTCondor slot.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorDuplicateClaims
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorGhostJobs
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorGhostJobs"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: Jobs are shown as running on an HTCondor machine that does not have them.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorGhostJobs
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineActivationFailures
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineActivationFailures"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: Claims fail to activate on an HTCondor machine.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineActivationFailures
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineFlapping
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineFlapping"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor machine keeps restarting or dropping out.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineFlapping
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorSlotStuckMatched
    expr: |-
      max by (pool, machine, machine_group, slot, severity, instance, text, cause) (topk by (pool, machine, machine_group, slot) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorSlotStuckMatched"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
      cause: ''
    annotations:
      summary: An HTCondor slot is stuck in Matched.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      cause: '{{ or $labels.cause "unknown" }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorSlotStuckMatched
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorSlotStuck
    expr: |-
      max by (pool, machine, machine_group, slot, state, severity, instance, text, cause) (topk by (pool, machine, machine_group, slot, state) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorSlotStuck"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
      cause: ''
    annotations:
      summary: An HTCondor slot is stuck in Claimed or Preempting.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      cause: '{{ or $labels.cause "unknown" }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorSlotStuck
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineBroken
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineBroken"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: HTCondor calls a part of a machine broken or offline.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineBroken
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineUnusable
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineUnusable"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor machine refuses every job.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineUnusable
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorClaimStranded
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorClaimStranded"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor slot is held for a job that its schedd does not have.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorClaimStranded
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineStalled
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineStalled"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: Jobs have stopped computing on an HTCondor machine.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineStalled
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorClaimsFailing
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorClaimsFailing"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor machine is matched again and again, and refuses the claim.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorClaimsFailing
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineResourcesMissing
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineResourcesMissing"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor machine offers fewer GPUs or less memory than it should.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineResourcesMissing
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineSlotsMissing
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineSlotsMissing"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor machine offers fewer slots or CPUs than it should.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value | humanizeDuration) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineSlotsMissing
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorMachineUnused
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorMachineUnused"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: An HTCondor machine gets no work, while similar machines are full and jobs wait.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.0f" $value) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorMachineUnused
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
  - alert: HTCondorUpdatesLost
    expr: |-
      max by (pool, machine, machine_group, severity, instance, text) (topk by (pool, machine, machine_group) (1,
        last_over_time(instance:htcondor_finding:judged{alert="HTCondorUpdatesLost"}[2h]) >= 0
      ))
    labels:
      severity: warning
      instance: ''
      text: ''
    annotations:
      summary: Updates from an HTCondor machine are being lost.
      headline: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) | reReplaceAll "\n.*" "" }}'
      description: '{{ $labels.text | reReplaceAll "[{]value[}]" (printf "%.2f" $value | humanizePercentage) }}'
      details_url: http://{{ $labels.instance }}/{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
      runbook_url: http://{{ or $labels.instance "localhost:19618" }}/runbooks/HTCondorUpdatesLost
      dashboard_url: /d/htcondor-machine?var-pool={{ urlquery $labels.pool }}&var-machine={{ urlquery $labels.machine }}
