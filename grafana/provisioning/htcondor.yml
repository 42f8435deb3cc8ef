# For Grafana's provisioning/dashboards folder. `path` is where it finds the dashboards' JSON.
apiVersion: 1
providers:
- name: htcondor
  folder: HTCondor
  type: file
  options:
    path: /var/lib/grafana/dashboards/htcondor
