# Made from tests/rules/cases.py by `python -m tests.rules.generate`. Run with `promtool test rules`.
rule_files: [../htcondor.rules.yml]
evaluation_interval: 1m
tests:
- name: HTCondorExporterDown critical instance="exporter:19618"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 0x5 1x7 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 stale _x5 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 stale _x5 0x7 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 stale _x5 0x7 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorExporterDown
    exp_alerts:
    - exp_labels: {pool: main, instance: 'exporter:19618', severity: critical}
      exp_annotations: {summary: Prometheus cannot scrape the HTCondor exporter., description: 'The exporter at exporter:19618 does not answer. Check that it is running, and read its log and the error on Prometheus''s Targets page.', runbook_url: 'http://exporter:19618/runbooks/HTCondorExporterDown', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorExporterDown", alertstate="firing", instance="exporter:19618", severity="critical"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorExporterDown", alertstate="firing", instance="exporter:19618", severity="critical"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorExporterDown", alertstate="firing", instance="exporter:19618", severity="critical"})
    eval_time: 17m
    exp_samples: []
- name: HTCondorDataStale critical instance="exporter:19618"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 stale _x5 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 1x5 0x7 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 stale _x5 0x7 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 stale _x5 1x7 stale}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorDataStale
    exp_alerts:
    - exp_labels: {pool: main, instance: 'exporter:19618', severity: critical}
      exp_annotations: {summary: The HTCondor exporter has stopped polling., description: 'The exporter at exporter:19618 has stopped polling, and has withdrawn its figures. Read its log, then restart it.', runbook_url: 'http://exporter:19618/runbooks/HTCondorDataStale', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorDataStale", alertstate="firing", instance="exporter:19618", severity="critical"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDataStale", alertstate="firing", instance="exporter:19618", severity="critical"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorDataStale", alertstate="firing", instance="exporter:19618", severity="critical"})
    eval_time: 17m
    exp_samples: []
- name: HTCondorExporterDegraded warning instance="exporter:19618", part="history"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 25x0 26x0 27x0 28x0 29x0 30x0 31x0 32x0 33x0 34x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x33 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x33 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 0x10 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 0x10 1x7 0x10 stale}
  alert_rule_test:
  - eval_time: 14m
    alertname: HTCondorExporterDegraded
    exp_alerts:
    - exp_labels: {pool: main, instance: 'exporter:19618', part: history, severity: warning}
      exp_annotations: {summary: A part of the HTCondor exporter is failing., description: 'The exporter at exporter:19618 cannot read a schedd''s ended runs, so it may miss black holes and failed activations. Its log says why.', runbook_url: 'http://exporter:19618/runbooks/HTCondorExporterDegraded', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorExporterDegraded", alertstate="firing", instance="exporter:19618", part="history", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorExporterDegraded", alertstate="firing", instance="exporter:19618", part="history", severity="warning"})
    eval_time: 16m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorExporterDegraded", alertstate="firing", instance="exporter:19618", part="history", severity="warning"})
    eval_time: 22m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorExporterDegraded", alertstate="firing", instance="exporter:19618", part="history", severity="warning"})
    eval_time: 33m
    exp_samples: []
- name: HTCondorCollectorUnreachable critical collector="cm1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 0x5 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 stale _x5 0x7 stale _x6}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 0x5 1x7 0x5 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_collector_up{collector="cm2", job="htcondor", instance="exporter:19618", pool="main"}', values: _x18 1x5 stale}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorCollectorUnreachable
    exp_alerts:
    - exp_labels: {pool: main, collector: cm1, severity: critical}
      exp_annotations: {summary: An HTCondor collector does not answer., description: 'The collector cm1 does not answer the exporter. No collector does: machines cannot be judged, and no new jobs may be matched. The error is at http://exporter:19618/; read CollectorLog on its host too.', runbook_url: 'http://exporter:19618/runbooks/HTCondorCollectorUnreachable', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing", collector="cm1", severity="critical"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing", collector="cm1", severity="critical"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing", collector="cm1", severity="critical"})
    eval_time: 17m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing", collector="cm1", severity="critical"})
    eval_time: 23m
    exp_samples: []
- name: HTCondorCollectorUnreachable warning collector="cm2"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x17 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x17 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x17 stale}
  - {series: 'htcondor_collector_up{collector="cm2", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 0x5 1x7 stale}
  - {series: 'htcondor_collector_warming_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x17 stale}
  - {series: 'htcondor_collector_warming_up{collector="cm2", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x17 stale}
  - {series: 'htcondor_collector_machines_fresh{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 100x17 stale}
  - {series: 'htcondor_collector_machines_fresh{collector="cm2", job="htcondor", instance="exporter:19618", pool="main"}', values: 100x17 stale}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorCollectorUnreachable
    exp_alerts:
    - exp_labels: {pool: main, collector: cm2, severity: warning}
      exp_annotations: {summary: An HTCondor collector does not answer., description: 'The collector cm2 does not answer the exporter. The pool is still in sight. The error is at http://exporter:19618/; read CollectorLog on its host too.', runbook_url: 'http://exporter:19618/runbooks/HTCondorCollectorUnreachable', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorCollectorUnreachable", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 17m
    exp_samples: []
- name: HTCondorCollectorsDisagree warning collector="cm2"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x44 stale}
  - {series: 'htcondor_threshold_collectors_disagree_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.1x44 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 25x0 26x0 27x0 28x0 29x0 30x0 31x0 32x0 33x0 34x0 35x0 36x0 37x0 38x0 39x0 40x0 41x0 42x0 43x0 44x0 45x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x44 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x44 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x44 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x44 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x44 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x44 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x44 stale}
  - {series: 'htcondor_collector_up{collector="cm2", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x44 stale}
  - {series: 'htcondor_collector_warming_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x44 stale}
  - {series: 'htcondor_collector_warming_up{collector="cm2", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x33 1x10 stale}
  - {series: 'htcondor_collector_machines_fresh{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 100x44 stale}
  - {series: 'htcondor_collector_machines_fresh{collector="cm2", job="htcondor", instance="exporter:19618", pool="main"}', values: 100x3 89x10 100x7 90x10 89x10 stale}
  alert_rule_test:
  - eval_time: 14m
    alertname: HTCondorCollectorsDisagree
    exp_alerts:
    - exp_labels: {pool: main, collector: cm2, severity: warning}
      exp_annotations: {summary: An HTCondor collector has fallen behind its twin., description: 'The collector cm2 has 11% fewer fresh machines than the best one. Check that COLLECTOR_HOST on the machines names it, and read its CollectorLog.', runbook_url: 'http://exporter:19618/runbooks/HTCondorCollectorsDisagree', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorCollectorsDisagree", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorCollectorsDisagree", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 16m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorCollectorsDisagree", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 22m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorCollectorsDisagree", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 33m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorCollectorsDisagree", alertstate="firing", collector="cm2", severity="warning"})
    eval_time: 44m
    exp_samples: []
- name: HTCondorScheddUnreachable warning schedd="ap1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x22 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x22 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 0x10 1x7 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  alert_rule_test:
  - eval_time: 14m
    alertname: HTCondorScheddUnreachable
    exp_alerts:
    - exp_labels: {pool: main, schedd: ap1, severity: warning}
      exp_annotations: {summary: An HTCondor schedd does not answer., description: 'The schedd ap1 does not answer, so its jobs are not watched. Read SchedLog on its host. If it is gone for good, name it to `htcondor-exporter roster forget`.', runbook_url: 'http://exporter:19618/runbooks/HTCondorScheddUnreachable', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorScheddUnreachable", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorScheddUnreachable", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 16m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorScheddUnreachable", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 22m
    exp_samples: []
- name: HTCondorInventoryFailing warning inventory="hosts.txt"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x22 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x22 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x22 stale}
  - {series: 'htcondor_inventory_up{inventory="hosts.txt", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x3 0x10 1x7 stale}
  alert_rule_test:
  - eval_time: 14m
    alertname: HTCondorInventoryFailing
    exp_alerts:
    - exp_labels: {pool: main, inventory: hosts.txt, severity: warning}
      exp_annotations: {summary: An inventory of HTCondor machines cannot be used., description: 'The inventory hosts.txt cannot be used; its last good list stays in use meanwhile. The error is at http://exporter:19618/.', runbook_url: 'http://exporter:19618/runbooks/HTCondorInventoryFailing', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorInventoryFailing", alertstate="firing", inventory="hosts.txt", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorInventoryFailing", alertstate="firing", inventory="hosts.txt", severity="warning"})
    eval_time: 16m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorInventoryFailing", alertstate="firing", inventory="hosts.txt", severity="warning"})
    eval_time: 22m
    exp_samples: []
- name: HTCondorSlotsMissing critical
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_threshold_slots_missing_warning_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x21 stale}
  - {series: 'htcondor_threshold_slots_missing_critical_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x21 stale}
  - {series: 'htcondor_threshold_slots_missing_machines{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x21 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_slots_expected{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x21 stale}
  - {series: 'htcondor_slots_advertised{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x21 stale}
  - {series: 'htcondor_slots_fresh{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x3 800x0 1000x14 801x0 800x0 stale}
  - {series: 'htcondor_slots_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 200x0 0x14 199x0 200x0 stale}
  - {series: 'htcondor_cpus_expected{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x21 stale}
  - {series: 'htcondor_cpus_advertised{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x21 stale}
  - {series: 'htcondor_cpus_fresh{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x3 7200x0 8000x14 7200x1 stale}
  - {series: 'htcondor_cpus_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 800x0 0x14 800x1 stale}
  - {series: 'htcondor_machines_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 3x0 0x14 3x0 2x0 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="compute", level="warning", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x21 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="compute", level="critical", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x21 stale}
  - {series: 'htcondor_machine_diagnosis{machine="node1", machine_group="compute", cause="updates_not_arriving", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x14 1x1 stale}
  - {series: 'htcondor_machine_status{machine="node1", machine_group="compute", status="stale", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x14 1x1 stale}
  - {series: 'htcondor_machine_diagnosis{machine="node2", machine_group="compute", cause="updates_not_arriving", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x14 1x1 stale}
  - {series: 'htcondor_machine_status{machine="node2", machine_group="compute", status="stale", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x14 1x1 stale}
  - {series: 'htcondor_machine_diagnosis{machine="node3", machine_group="compute", cause="host_unreachable", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x14 1x1 stale}
  - {series: 'htcondor_machine_status{machine="node3", machine_group="compute", status="missing", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x14 1x1 stale}
  - {series: 'htcondor_machine_alive{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x14 1x1 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorSlotsMissing
    exp_alerts:
    - exp_labels: {pool: main, severity: critical}
      exp_annotations: {summary: HTCondor has lost a large share of its slots., description: 'The pool has lost 20% of its capacity, on 3 machines. Slots: 1000 expected, 1000 advertised, 800 fresh. CPUs: 8000 expected, 8000 advertised, 7200 fresh. On 2, the startd is alive, but its updates do not reach the collector (updates_not_arriving). Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there. On 1, the host cannot be reached (host_unreachable). Known to be alive: 1. Among them: node1, node2, node3. The whole list is at http://exporter:19618/.', runbook_url: 'http://exporter:19618/runbooks/HTCondorSlotsMissing', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="critical"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="critical"})
    eval_time: 19m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="critical"})
    eval_time: 20m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="critical"})
    eval_time: 21m
    exp_samples: []
- name: HTCondorSlotsMissing warning
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_threshold_slots_missing_warning_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x21 stale}
  - {series: 'htcondor_threshold_slots_missing_critical_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x21 stale}
  - {series: 'htcondor_threshold_slots_missing_machines{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x21 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_slots_expected{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x21 stale}
  - {series: 'htcondor_slots_advertised{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x21 stale}
  - {series: 'htcondor_slots_fresh{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x3 997x0 1000x14 997x1 stale}
  - {series: 'htcondor_slots_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 3x0 0x14 3x1 stale}
  - {series: 'htcondor_cpus_expected{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x21 stale}
  - {series: 'htcondor_cpus_advertised{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x21 stale}
  - {series: 'htcondor_cpus_fresh{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x3 7600x0 8000x14 7601x0 6400x0 stale}
  - {series: 'htcondor_cpus_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 400x0 0x14 399x0 1600x0 stale}
  - {series: 'htcondor_machines_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 3x0 0x14 3x1 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="compute", level="warning", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x21 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="compute", level="critical", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x21 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorSlotsMissing
    exp_alerts:
    - exp_labels: {pool: main, severity: warning}
      exp_annotations: {summary: HTCondor has lost a large share of its slots., description: 'The pool has lost 5% of its capacity, on 3 machines. Slots: 1000 expected, 1000 advertised, 997 fresh. CPUs: 8000 expected, 8000 advertised, 7600 fresh. The whole list is at http://exporter:19618/.', runbook_url: 'http://exporter:19618/runbooks/HTCondorSlotsMissing', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="warning"})
    eval_time: 19m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="warning"})
    eval_time: 20m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", severity="warning"})
    eval_time: 21m
    exp_samples: []
- name: HTCondorSlotsMissing critical machine_group="gpu"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_threshold_slots_missing_warning_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x21 stale}
  - {series: 'htcondor_threshold_slots_missing_critical_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x21 stale}
  - {series: 'htcondor_threshold_slots_missing_machines{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x21 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x21 stale}
  - {series: 'htcondor_slots_expected{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x21 stale}
  - {series: 'htcondor_slots_advertised{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x21 stale}
  - {series: 'htcondor_slots_fresh{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x21 stale}
  - {series: 'htcondor_slots_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_cpus_expected{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x21 stale}
  - {series: 'htcondor_cpus_advertised{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x21 stale}
  - {series: 'htcondor_cpus_fresh{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 8000x21 stale}
  - {series: 'htcondor_cpus_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_machines_lost{machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x21 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="compute", level="warning", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x21 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="compute", level="critical", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x21 stale}
  - {series: 'htcondor_slots_expected{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 20x21 stale}
  - {series: 'htcondor_slots_advertised{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 20x21 stale}
  - {series: 'htcondor_slots_fresh{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 20x3 16x0 20x14 17x0 16x0 stale}
  - {series: 'htcondor_slots_lost{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 4x0 0x14 3x0 4x0 stale}
  - {series: 'htcondor_cpus_expected{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 160x21 stale}
  - {series: 'htcondor_cpus_advertised{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 160x21 stale}
  - {series: 'htcondor_cpus_fresh{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 160x3 128x0 160x14 136x0 128x0 stale}
  - {series: 'htcondor_cpus_lost{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 32x0 0x14 24x0 32x0 stale}
  - {series: 'htcondor_machines_lost{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 4x0 0x14 3x0 4x0 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="gpu", level="warning", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x21 stale}
  - {series: 'htcondor_group_threshold_slots_missing_ratio{machine_group="gpu", level="critical", job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x20 0.5x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorSlotsMissing
    exp_alerts:
    - exp_labels: {pool: main, machine_group: gpu, severity: critical}
      exp_annotations: {summary: HTCondor has lost a large share of its slots., description: 'The group gpu has lost 20% of its capacity, on 4 machines. Slots: 20 expected, 20 advertised, 16 fresh. CPUs: 160 expected, 160 advertised, 128 fresh. The whole list is at http://exporter:19618/.', runbook_url: 'http://exporter:19618/runbooks/HTCondorSlotsMissing', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", machine_group="gpu", severity="critical"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", machine_group="gpu", severity="critical"})
    eval_time: 19m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", machine_group="gpu", severity="critical"})
    eval_time: 20m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotsMissing", alertstate="firing", machine_group="gpu", severity="critical"})
    eval_time: 21m
    exp_samples: []
- name: HTCondorGroupBelowMinimum warning machine_group="gpu"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 25x0 26x0 27x0 28x0 29x0 30x0 31x0 32x0 33x0 34x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x33 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x33 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x33 stale}
  - {series: 'htcondor_group_cpus_present{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 200x3 99x10 200x7 100x10 stale}
  - {series: 'htcondor_group_cpus_minimum{machine_group="gpu", job="htcondor", instance="exporter:19618", pool="main"}', values: 100x33 stale}
  alert_rule_test:
  - eval_time: 14m
    alertname: HTCondorGroupBelowMinimum
    exp_alerts:
    - exp_labels: {pool: main, machine_group: gpu, severity: warning}
      exp_annotations: {summary: A group of HTCondor machines is below its minimum size., description: 'The group gpu offers 99 CPUs, and should offer at least 100. Check whatever provisions its machines.', runbook_url: 'http://exporter:19618/runbooks/HTCondorGroupBelowMinimum', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorGroupBelowMinimum", alertstate="firing", machine_group="gpu", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorGroupBelowMinimum", alertstate="firing", machine_group="gpu", severity="warning"})
    eval_time: 16m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorGroupBelowMinimum", alertstate="firing", machine_group="gpu", severity="warning"})
    eval_time: 22m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorGroupBelowMinimum", alertstate="firing", machine_group="gpu", severity="warning"})
    eval_time: 33m
    exp_samples: []
- name: HTCondorMachineMissing warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_missing_grace_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 720x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_machine_missing_seconds{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 720x0 stale _x7 719x0 stale}
  - {series: 'htcondor_machine_diagnosis{machine="node1", machine_group="compute", cause="updates_not_arriving", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorMachineMissing
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: An HTCondor machine is missing from the pool., description: 'node1 has been missing for 12m 0s. Cause: the startd is alive, but its updates do not reach the collector (updates_not_arriving). Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.', cause: updates_not_arriving, runbook_url: 'http://exporter:19618/runbooks/HTCondorMachineMissing', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorMachineMissing", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorMachineMissing", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachineMissing", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorMachineAdStale warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_machine_ad_age_seconds{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: 30x3 661.5x0 30x7 659x0 stale}
  - {series: 'htcondor_machine_diagnosis{machine="node1", machine_group="compute", cause="unknown", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x0 stale}
  - {series: 'htcondor_machine_status{machine="node1", machine_group="compute", status="stale", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x9}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorMachineAdStale
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: An HTCondor machine has stopped updating its ads., description: 'node1 has sent no update for 11m 1s, and the collector will soon drop it. The cause is unknown. If the startd is running well, its updates are being dropped. Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.', cause: unknown, runbook_url: 'http://exporter:19618/runbooks/HTCondorMachineAdStale', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorMachineAdStale", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorMachineAdStale", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachineAdStale", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorMachineSlotsMissing warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_threshold_slots_short_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 900x14 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 1x0 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_machine_short_seconds{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 900x0 stale _x7 899x0 900x0 stale}
  - {series: 'htcondor_machine_slots_expected{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 2x0 stale _x7 2x1 stale}
  - {series: 'htcondor_machine_cpus_expected{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 2x0 stale _x7 2x1 stale}
  - {series: 'htcondor_machine_slots_advertised{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x1 stale}
  - {series: 'htcondor_machine_cpus_advertised{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x1 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorMachineSlotsMissing
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: An HTCondor machine offers fewer slots or CPUs than it should., description: 'node1 has offered less than expected for 15m 0s. Slots: 1 of 2. CPUs: 1 of 2. Restart the startd. If it has shrunk on purpose, correct the inventory, or name it to `htcondor-exporter roster forget`.', runbook_url: 'http://exporter:19618/runbooks/HTCondorMachineSlotsMissing', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorMachineSlotsMissing", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorMachineSlotsMissing", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachineSlotsMissing", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachineSlotsMissing", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 14m
    exp_samples: []
- name: HTCondorUpdatesLost warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_threshold_updates_lost_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.1x14 stale}
  - {series: 'htcondor_threshold_updates_lost_least{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x14 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_machine_update_loss_ratio{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 0.1x0 stale _x7 0.09x0 0.1x0 stale}
  - {series: 'htcondor_machine_recent_updates_lost{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 3x0 stale _x7 3x0 2x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorUpdatesLost
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: Updates from an HTCondor machine are being lost., description: '10% of the latest updates from node1 never reached the collector. Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.', runbook_url: 'http://exporter:19618/runbooks/HTCondorUpdatesLost', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorUpdatesLost", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorUpdatesLost", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorUpdatesLost", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorUpdatesLost", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 14m
    exp_samples: []
- name: HTCondorStartdHung warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_machine_diagnosis{machine="node1", machine_group="compute", cause="startd_hung", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x9}
  - {series: 'htcondor_machine_diagnosis{machine="node1", machine_group="compute", cause="startd_down", job="htcondor", instance="exporter:19618", pool="main"}', values: _x13 1x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorStartdHung
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: An HTCondor startd is hung., description: 'The startd of node1 is hung: its host is up, but it neither updates its ads nor answers. Restart the startd: kill -9 it on the machine, and its master starts a new one.', runbook_url: 'http://exporter:19618/runbooks/HTCondorStartdHung', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorStartdHung", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorStartdHung", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorStartdHung", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorSlotStuckMatched warning machine="node1", machine_group="compute", slot="slot1@node1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_matched_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 180x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_slot_dwell_seconds{machine="node1", machine_group="compute", slot="slot1@node1", state="Matched", activity="Idle", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 180x0 stale _x7 179x0 stale}
  - {series: 'htcondor_machine_diagnosis{machine="node1", machine_group="compute", cause="startd_hung", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorSlotStuckMatched
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, slot: slot1@node1, severity: warning}
      exp_annotations: {summary: An HTCondor slot is stuck in Matched., description: 'slot1@node1 has been Matched for 3m 0s, and can take no job meanwhile. Cause: the startd is hung (startd_hung). Restart the startd: kill -9 it on the machine, and its master starts a new one.', cause: startd_hung, runbook_url: 'http://exporter:19618/runbooks/HTCondorSlotStuckMatched', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorSlotStuckMatched", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorSlotStuckMatched", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotStuckMatched", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorSlotStuck warning machine="node1", machine_group="compute", slot="slot1@node1", state="Claimed"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_threshold_claimed_idle_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 1800x14 stale}
  - {series: 'htcondor_threshold_preempting_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 3600x14 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_slot_dwell_seconds{machine="node1", machine_group="compute", slot="slot1@node1", state="Claimed", activity="Idle", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1800x0 stale _x7 1799x0 1800x0 stale}
  - {series: 'htcondor_slot_kept_idle{machine="node1", machine_group="compute", slot="slot1@node1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x14 1x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorSlotStuck
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, slot: slot1@node1, state: Claimed, severity: warning}
      exp_annotations: {summary: An HTCondor slot is stuck in Claimed/Idle or Preempting., description: 'slot1@node1 has been Claimed for 30m 0s with no job running. It takes no other work meanwhile. The cause is unknown. Restart the startd there; if it ignores condor_restart, kill -9 it and its master starts a new one.', cause: unknown, runbook_url: 'http://exporter:19618/runbooks/HTCondorSlotStuck', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorSlotStuck", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", state="Claimed", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorSlotStuck", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", state="Claimed", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotStuck", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", state="Claimed", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotStuck", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", state="Claimed", severity="warning"})
    eval_time: 14m
    exp_samples: []
- name: HTCondorSlotStuck warning machine="node1", machine_group="compute", slot="slot1@node1", state="Preempting"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_claimed_idle_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 1800x13 stale}
  - {series: 'htcondor_threshold_preempting_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 3600x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_slot_dwell_seconds{machine="node1", machine_group="compute", slot="slot1@node1", state="Preempting", activity="Killing", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 3600x0 stale _x7 3599x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorSlotStuck
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, slot: slot1@node1, state: Preempting, severity: warning}
      exp_annotations: {summary: An HTCondor slot is stuck in Claimed/Idle or Preempting., description: 'slot1@node1 has been Preempting for 1h 0m 0s. It takes no other work meanwhile. The cause is unknown. Restart the startd there; if it ignores condor_restart, kill -9 it and its master starts a new one.', cause: unknown, runbook_url: 'http://exporter:19618/runbooks/HTCondorSlotStuck', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorSlotStuck", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", state="Preempting", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorSlotStuck", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", state="Preempting", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorSlotStuck", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", state="Preempting", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorDuplicateClaims critical machine="node1", machine_group="compute", slot="slot1@node1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_duplicate_claims_critical{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_slot_claims{machine="node1", machine_group="compute", slot="slot1@node1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 3x0 stale _x7 2x0 stale}
  - {series: 'htcondor_machine_fault_source_info{machine="node1", machine_group="compute", schedd="ap1", source_kind="schedd", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorDuplicateClaims
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, slot: slot1@node1, severity: critical}
      exp_annotations: {summary: Several jobs are running on one HTCondor slot., description: '3 jobs are shown as running on slot1@node1, and at most one of them is. http://exporter:19618/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters die (a failed disk, often), and take the machine out until then.', runbook_url: 'http://exporter:19618/runbooks/HTCondorDuplicateClaims', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorDuplicateClaims", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="critical"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorDuplicateClaims", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="critical"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDuplicateClaims", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="critical"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorDuplicateClaims warning machine="node1", machine_group="compute", slot="slot1@node1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_duplicate_claims_critical{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_slot_claims{machine="node1", machine_group="compute", slot="slot1@node1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 2x0 stale _x7 3x0 stale}
  - {series: 'htcondor_machine_fault_source_info{machine="node1", machine_group="compute", schedd="ap1", source_kind="schedd", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorDuplicateClaims
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, slot: slot1@node1, severity: warning}
      exp_annotations: {summary: Several jobs are running on one HTCondor slot., description: '2 jobs are shown as running on slot1@node1, and at most one of them is. http://exporter:19618/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters die (a failed disk, often), and take the machine out until then.', runbook_url: 'http://exporter:19618/runbooks/HTCondorDuplicateClaims', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorDuplicateClaims", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorDuplicateClaims", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDuplicateClaims", alertstate="firing", machine="node1", machine_group="compute", slot="slot1@node1", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorBlackHole critical machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x15 stale}
  - {series: 'htcondor_threshold_black_hole_jobs{job="htcondor", instance="exporter:19618", pool="main"}', values: 10x15 stale}
  - {series: 'htcondor_threshold_black_hole_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.5x15 stale}
  - {series: 'htcondor_threshold_black_hole_factor{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x15 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x15 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x15 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x15 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x15 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x15 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x15 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x15 stale}
  - {series: 'htcondor_typical_swallowed_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.17x14 0.18x0 stale}
  - {series: 'htcondor_machine_recent_start_failures{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 6x0 stale _x7 9x0 6x1 stale}
  - {series: 'htcondor_machine_recent_quick_exits{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 4x0 stale _x8 4x1 stale}
  - {series: 'htcondor_machine_recent_activations{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 19x0 stale _x7 9x0 20x0 19x0 stale}
  - {series: 'htcondor_machine_fault_source_info{machine="node1", machine_group="compute", schedd="ap1", source_kind="history", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x2 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorBlackHole
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: critical}
      exp_annotations: {summary: An HTCondor machine is swallowing jobs., description: 'node1 has recently swallowed 10 jobs of 19. 6 never started. 4 ended within seconds, unlike elsewhere. Take it out with condor_off -startd, then check its EXECUTE disk, its container runtime and StarterLog.', runbook_url: 'http://exporter:19618/runbooks/HTCondorBlackHole', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorBlackHole", alertstate="firing", machine="node1", machine_group="compute", severity="critical"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorBlackHole", alertstate="firing", machine="node1", machine_group="compute", severity="critical"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorBlackHole", alertstate="firing", machine="node1", machine_group="compute", severity="critical"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorBlackHole", alertstate="firing", machine="node1", machine_group="compute", severity="critical"})
    eval_time: 14m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorBlackHole", alertstate="firing", machine="node1", machine_group="compute", severity="critical"})
    eval_time: 15m
    exp_samples: []
- name: HTCondorGhostJobs warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_machine_ghost_jobs{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x9}
  - {series: 'htcondor_machine_fault_source_info{machine="node1", machine_group="compute", schedd="ap1", source_kind="schedd", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorGhostJobs
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: Jobs are shown as running on an HTCondor machine that does not have them., description: 'node1 has 1 ghost job: running by the schedd''s account, but not by the machine''s. http://exporter:19618/ lists the jobs, and says which are ghosts. Find out from StartLog why the startd or its starters die (a failed disk, often), and take the machine out until then.', runbook_url: 'http://exporter:19618/runbooks/HTCondorGhostJobs', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorGhostJobs", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorGhostJobs", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorGhostJobs", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorMachineActivationFailures warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_threshold_machine_activation_failures{job="htcondor", instance="exporter:19618", pool="main"}', values: 5x14 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_machine_recent_activation_failures{machine="node1", machine_group="compute", reason="timed_out_or_refused", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 3x0 stale _x7 3x0 stale _x1}
  - {series: 'htcondor_machine_recent_activation_failures{machine="node1", machine_group="compute", reason="claim_gone", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x0 stale _x1}
  - {series: 'htcondor_machine_stalled_activations{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x8 4x0 stale}
  - {series: 'htcondor_machine_fault_source_info{machine="node1", machine_group="compute", schedd="ap1", source_kind="history", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1x0 stale _x7 1x1 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorMachineActivationFailures
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: Claims fail to activate on an HTCondor machine., description: '5 activations have recently failed or are hanging on node1. 3 failed: the startd did not answer in time, or refused without a reason (timed_out_or_refused). 1 failed: the claim had ended, or the startd did not know it (claim_gone). 1 hanging now. A burst means that the startd is too slow for so many starts at once: spread them with JOB_START_COUNT and JOB_START_DELAY on the schedd, or raise SHADOW_TIMEOUT_MULTIPLIER.', runbook_url: 'http://exporter:19618/runbooks/HTCondorMachineActivationFailures', dashboard_url: '/d/htcondor-machine?var-pool=main&var-machine=node1'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorMachineActivationFailures", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorMachineActivationFailures", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachineActivationFailures", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachineActivationFailures", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 14m
    exp_samples: []
- name: HTCondorActivationFailures critical schedd="ap1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_threshold_activation_attempts{job="htcondor", instance="exporter:19618", pool="main"}', values: 20x14 stale}
  - {series: 'htcondor_threshold_activation_failures_warning_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x14 stale}
  - {series: 'htcondor_threshold_activation_failures_critical_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.25x14 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_recent_activation_failures{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 5x0 0x7 5x0 19x0 stale}
  - {series: 'htcondor_schedd_recent_activations{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 20x0 0x7 21x0 19x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorActivationFailures
    exp_alerts:
    - exp_labels: {pool: main, schedd: ap1, severity: critical}
      exp_annotations: {summary: An HTCondor schedd fails to start many of its jobs., description: '25% of the recent activations of ap1 failed: 5 of 20. Look for exit status 108 in its ShadowLog. If a few machines account for the failures, start with those.', runbook_url: 'http://exporter:19618/runbooks/HTCondorActivationFailures', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="critical"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="critical"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="critical"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="critical"})
    eval_time: 14m
    exp_samples: []
- name: HTCondorActivationFailures warning schedd="ap1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_threshold_activation_attempts{job="htcondor", instance="exporter:19618", pool="main"}', values: 20x14 stale}
  - {series: 'htcondor_threshold_activation_failures_warning_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.05x14 stale}
  - {series: 'htcondor_threshold_activation_failures_critical_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.25x14 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x14 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x14 stale}
  - {series: 'htcondor_schedd_recent_activation_failures{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 1x0 0x7 1x1 stale}
  - {series: 'htcondor_schedd_recent_activations{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 20x0 0x7 21x0 19x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorActivationFailures
    exp_alerts:
    - exp_labels: {pool: main, schedd: ap1, severity: warning}
      exp_annotations: {summary: An HTCondor schedd fails to start many of its jobs., description: '5% of the recent activations of ap1 failed: 1 of 20. Look for exit status 108 in its ShadowLog. If a few machines account for the failures, start with those.', runbook_url: 'http://exporter:19618/runbooks/HTCondorActivationFailures', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 13m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorActivationFailures", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 14m
    exp_samples: []
- name: HTCondorNegotiatorMissing critical negotiator="cm1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_negotiator_missing_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 900x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_negotiator_ad_age_seconds{negotiator="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 900x0 stale _x7 899x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorNegotiatorMissing
    exp_alerts:
    - exp_labels: {pool: main, negotiator: cm1, severity: critical}
      exp_annotations: {summary: The HTCondor negotiator is gone., description: 'The negotiator cm1 has not been heard from for 15m 0s, so no new slots are handed out. Read NegotiatorLog and MasterLog on its host.', runbook_url: 'http://exporter:19618/runbooks/HTCondorNegotiatorMissing', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorNegotiatorMissing", alertstate="firing", negotiator="cm1", severity="critical"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorNegotiatorMissing", alertstate="firing", negotiator="cm1", severity="critical"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorNegotiatorMissing", alertstate="firing", negotiator="cm1", severity="critical"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorNegotiationStalled warning negotiator="cm1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_negotiation_stalled_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 1200x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_negotiation_cycle_age_seconds{negotiator="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1200x0 stale _x7 1199x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorNegotiationStalled
    exp_alerts:
    - exp_labels: {pool: main, negotiator: cm1, severity: warning}
      exp_annotations: {summary: HTCondor's negotiation is stalled or very slow., description: 'The negotiator cm1 has gone 20m 0s without ending a cycle, so idle jobs wait beside idle slots. NegotiatorLog shows which schedd or submitter it waits for.', runbook_url: 'http://exporter:19618/runbooks/HTCondorNegotiationStalled', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorNegotiationStalled", alertstate="firing", negotiator="cm1", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorNegotiationStalled", alertstate="firing", negotiator="cm1", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorNegotiationStalled", alertstate="firing", negotiator="cm1", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorNegotiationStalled warning negotiator="cm1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_negotiation_stalled_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 1200x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_negotiation_cycle_duration_seconds{negotiator="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 1200x0 stale _x7 1199x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorNegotiationStalled
    exp_alerts:
    - exp_labels: {pool: main, negotiator: cm1, severity: warning}
      exp_annotations: {summary: HTCondor's negotiation is stalled or very slow., description: 'The negotiator cm1 has gone 20m 0s without ending a cycle, so idle jobs wait beside idle slots. NegotiatorLog shows which schedd or submitter it waits for.', runbook_url: 'http://exporter:19618/runbooks/HTCondorNegotiationStalled', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorNegotiationStalled", alertstate="firing", negotiator="cm1", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorNegotiationStalled", alertstate="firing", negotiator="cm1", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorNegotiationStalled", alertstate="firing", negotiator="cm1", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorDaemonSaturated warning daemon="schedd", daemon_name="ap1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_threshold_duty_cycle_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.95x23 stale}
  - {series: 'htcondor_threshold_dropped_queries{job="htcondor", instance="exporter:19618", pool="main"}', values: 10x23 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_daemon_duty_cycle_ratio{daemon="negotiator", daemon_name="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_daemon_duty_cycle_ratio{daemon="schedd", daemon_name="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 0.95x5 stale _x7 0.94x5 stale}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorDaemonSaturated
    exp_alerts:
    - exp_labels: {pool: main, daemon: schedd, daemon_name: ap1, severity: warning}
      exp_annotations: {summary: A central HTCondor daemon cannot keep up., description: The schedd ap1 is busy 95% of the time. Find in its log what keeps it busy; often it is a script that polls it., runbook_url: 'http://exporter:19618/runbooks/HTCondorDaemonSaturated', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="schedd", daemon_name="ap1", severity="warning"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="schedd", daemon_name="ap1", severity="warning"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="schedd", daemon_name="ap1", severity="warning"})
    eval_time: 17m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="schedd", daemon_name="ap1", severity="warning"})
    eval_time: 23m
    exp_samples: []
- name: HTCondorDaemonSaturated warning daemon="collector", daemon_name="cm1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_threshold_duty_cycle_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.95x23 stale}
  - {series: 'htcondor_threshold_dropped_queries{job="htcondor", instance="exporter:19618", pool="main"}', values: 10x23 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_collector_recent_dropped_queries{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 10x5 stale _x7 9x5 stale}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorDaemonSaturated
    exp_alerts:
    - exp_labels: {pool: main, daemon: collector, daemon_name: cm1, severity: warning}
      exp_annotations: {summary: A central HTCondor daemon cannot keep up., description: The collector cm1 has recently dropped 10 queries. Find in its log what keeps it busy; often it is a script that polls it., runbook_url: 'http://exporter:19618/runbooks/HTCondorDaemonSaturated', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="collector", daemon_name="cm1", severity="warning"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="collector", daemon_name="cm1", severity="warning"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="collector", daemon_name="cm1", severity="warning"})
    eval_time: 17m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDaemonSaturated", alertstate="firing", daemon="collector", daemon_name="cm1", severity="warning"})
    eval_time: 23m
    exp_samples: []
- name: HTCondorDaemonRestarting warning daemon="schedd", daemon_name="ap1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_daemon_restarts{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_daemon_recent_restarts{daemon="schedd", daemon_name="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 3x0 stale _x7 2x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorDaemonRestarting
    exp_alerts:
    - exp_labels: {pool: main, daemon: schedd, daemon_name: ap1, severity: warning}
      exp_annotations: {summary: A central HTCondor daemon keeps restarting., description: The schedd ap1 has recently restarted 3 times. MasterLog on its host says how it ended., runbook_url: 'http://exporter:19618/runbooks/HTCondorDaemonRestarting', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorDaemonRestarting", alertstate="firing", daemon="schedd", daemon_name="ap1", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorDaemonRestarting", alertstate="firing", daemon="schedd", daemon_name="ap1", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorDaemonRestarting", alertstate="firing", daemon="schedd", daemon_name="ap1", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorScheddAtLimit warning schedd="ap1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_threshold_schedd_limit_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.95x59 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 25x0 26x0 27x0 28x0 29x0 30x0 31x0 32x0 33x0 34x0 35x0 36x0 37x0 38x0 39x0 40x0 41x0 42x0 43x0 44x0 45x0 46x0 47x0 48x0 49x0 50x0 51x0 52x0 53x0 54x0 55x0 56x0 57x0 58x0 59x0 60x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x59 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x59 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_schedd_running_jobs_limit{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1000x59 stale}
  - {series: 'htcondor_schedd_jobs{schedd="ap1", status="idle", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x43 0x15 stale}
  - {series: 'htcondor_schedd_shadows{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 950x15 stale _x7 949x15 950x15 stale}
  alert_rule_test:
  - eval_time: 19m
    alertname: HTCondorScheddAtLimit
    exp_alerts:
    - exp_labels: {pool: main, schedd: ap1, severity: warning}
      exp_annotations: {summary: An HTCondor schedd is at its limit of running jobs., description: 'The schedd ap1 runs 950 jobs of at most 1000, and more are waiting. Raise MAX_JOBS_RUNNING if its host has the memory, or add a schedd.', runbook_url: 'http://exporter:19618/runbooks/HTCondorScheddAtLimit', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorScheddAtLimit", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 18m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorScheddAtLimit", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 21m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorScheddAtLimit", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 27m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorScheddAtLimit", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 43m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorScheddAtLimit", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 59m
    exp_samples: []
- name: HTCondorHeldJobsSurge warning schedd="ap1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_threshold_held_jobs_surge{job="htcondor", instance="exporter:19618", pool="main"}', values: 100x13 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x13 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x13 stale}
  - {series: 'htcondor_schedd_recent_held_jobs{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 100x0 stale _x7 99x0 stale}
  - {series: 'htcondor_schedd_held_jobs{schedd="ap1", reason="input", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 90x0 stale _x7 90x0 stale}
  - {series: 'htcondor_schedd_held_jobs{schedd="ap1", reason="other", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 10x0 stale _x7 10x0 stale}
  alert_rule_test:
  - eval_time: 4m
    alertname: HTCondorHeldJobsSurge
    exp_alerts:
    - exp_labels: {pool: main, schedd: ap1, severity: warning}
      exp_annotations: {summary: Many HTCondor jobs have just been put on hold., description: '100 jobs of ap1 have recently been put on hold. The commonest reason in its queue is input. See condor_q -held there; mend the cause, then condor_release them.', runbook_url: 'http://exporter:19618/runbooks/HTCondorHeldJobsSurge', dashboard_url: '/d/htcondor-daemons?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorHeldJobsSurge", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 6m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorHeldJobsSurge", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 12m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorHeldJobsSurge", alertstate="firing", schedd="ap1", severity="warning"})
    eval_time: 13m
    exp_samples: []
- name: HTCondorMachinesRefusingWork warning
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_threshold_refusing_ratio{job="htcondor", instance="exporter:19618", pool="main"}', values: 0.2x59 stale}
  - {series: 'htcondor_threshold_refusing_machines{job="htcondor", instance="exporter:19618", pool="main"}', values: 3x59 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 25x0 26x0 27x0 28x0 29x0 30x0 31x0 32x0 33x0 34x0 35x0 36x0 37x0 38x0 39x0 40x0 41x0 42x0 43x0 44x0 45x0 46x0 47x0 48x0 49x0 50x0 51x0 52x0 53x0 54x0 55x0 56x0 57x0 58x0 59x0 60x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x59 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x59 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x59 stale}
  - {series: 'htcondor_machines_refusing{machine_group="compute", reason="broken", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 2x15 0x7 2x31 stale}
  - {series: 'htcondor_machines_refusing{machine_group="compute", reason="draining", job="htcondor", instance="exporter:19618", pool="main"}', values: 0x3 1x15 0x7 1x15 0x15 stale}
  - {series: 'htcondor_machines{machine_group="compute", status="present", job="htcondor", instance="exporter:19618", pool="main"}', values: 15x27 16x15 2x15 stale}
  alert_rule_test:
  - eval_time: 19m
    alertname: HTCondorMachinesRefusingWork
    exp_alerts:
    - exp_labels: {pool: main, severity: warning}
      exp_annotations: {summary: 'Many HTCondor machines are present, but take no work.', description: '3 machines are in the pool, but take no work. 2 broken. 1 draining. Look for what they share: a file system, a health check, or a drain that was never ended.', runbook_url: 'http://exporter:19618/runbooks/HTCondorMachinesRefusingWork', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorMachinesRefusingWork", alertstate="firing", severity="warning"})
    eval_time: 18m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachinesRefusingWork", alertstate="firing", severity="warning"})
    eval_time: 21m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorMachinesRefusingWork", alertstate="firing", severity="warning"})
    eval_time: 27m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachinesRefusingWork", alertstate="firing", severity="warning"})
    eval_time: 43m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorMachinesRefusingWork", alertstate="firing", severity="warning"})
    eval_time: 59m
    exp_samples: []
- name: HTCondorClockSkew warning collector="cm1"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_threshold_clock_skew_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 120x23 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_collector_clock_skew_seconds{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 -121x5 stale _x7 -120x5 stale}
  - {series: 'htcondor_machine_clock_skew_seconds{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 121x5 stale _x14}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorClockSkew
    exp_alerts:
    - exp_labels: {pool: main, collector: cm1, severity: warning}
      exp_annotations: {summary: A clock in the HTCondor pool is off., description: The clocks of the collector cm1 and the exporter differ by 2m 1s. Check time synchronisation on both hosts., runbook_url: 'http://exporter:19618/runbooks/HTCondorClockSkew', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", collector="cm1", severity="warning"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", collector="cm1", severity="warning"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", collector="cm1", severity="warning"})
    eval_time: 17m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", collector="cm1", severity="warning"})
    eval_time: 23m
    exp_samples: []
- name: HTCondorClockSkew warning machine="node1", machine_group="compute"
  interval: 1m
  input_series:
  - {series: 'up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_threshold_clock_skew_seconds{job="htcondor", instance="exporter:19618", pool="main"}', values: 120x23 stale}
  - {series: 'htcondor_polls_total{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x0 2x0 3x0 4x0 5x0 6x0 7x0 8x0 9x0 10x0 11x0 12x0 13x0 14x0 15x0 16x0 17x0 18x0 19x0 20x0 21x0 22x0 23x0 24x0 stale}
  - {series: 'htcondor_exporter_build_info{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_data_stale{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_warming_up{job="htcondor", instance="exporter:19618", pool="main"}', values: 0x23 stale}
  - {series: 'htcondor_collector_up{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_schedd_history_up{schedd="ap1", job="htcondor", instance="exporter:19618", pool="main"}', values: 1x23 stale}
  - {series: 'htcondor_machine_clock_skew_seconds{machine="node1", machine_group="compute", job="htcondor", instance="exporter:19618", pool="main"}', values: _x4 -3600x5 stale _x7 -3600x5 stale}
  - {series: 'htcondor_collector_clock_skew_seconds{collector="cm1", job="htcondor", instance="exporter:19618", pool="main"}', values: _x18 3600x5 stale}
  alert_rule_test:
  - eval_time: 9m
    alertname: HTCondorClockSkew
    exp_alerts:
    - exp_labels: {pool: main, machine: node1, machine_group: compute, severity: warning}
      exp_annotations: {summary: A clock in the HTCondor pool is off., description: The clocks of node1 and the collector differ by 1h 0m 0s. Check time synchronisation on both hosts., runbook_url: 'http://exporter:19618/runbooks/HTCondorClockSkew', dashboard_url: '/d/htcondor-health?var-pool=main'}
  promql_expr_test:
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 8m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 11m
    exp_samples:
    - {labels: '{}', value: 1}
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 17m
    exp_samples: []
  - expr: count(ALERTS{alertname="HTCondorClockSkew", alertstate="firing", machine="node1", machine_group="compute", severity="warning"})
    eval_time: 23m
    exp_samples: []
