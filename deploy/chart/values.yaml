image:
  repository: "" # required: build the Dockerfile, and push it to your registry
  tag: "" # default: the chart's appVersion
  pullSecrets: []

replicas: 1 # or 2; each keeps its own state

# The exporter's config.yml. It needs `pool`, or `demo: true` for the simulated pool. A change restarts the pods.
config: {}
# Files that are put beside it, such as {machines.txt: "node[001-100]"} for `inventories: [machines.txt]`.
files: {}

token:
  secret: "" # the name of a Secret with a READ token
  key: token

state:
  size: 1Gi
  storageClass: ""

serviceMonitor:
  enabled: true
  labels: {} # the labels by which your Prometheus selects ServiceMonitors
  interval: 15s
  pool: "" # the `pool` label; default: the release's name

# The rules and the dashboards cover every pool, so enable them in one release only.
prometheusRule:
  enabled: true
  labels: {}
  # Where a browser reaches the exporter, such as https://condor.example.org. Default: the pod's address.
  exporterUrl: ""
  # The namespace of your AlertmanagerConfig, which becomes the alerts' `namespace` label. Default: the release's.
  alertNamespace: ""
  # Your own output of `htcondor-exporter rules`: --set-file prometheusRule.file=my.rules.yml
  file: ""

dashboards:
  enabled: true
  labels:
    grafana_dashboard: "1" # what Grafana's sidecar looks for

resources:
  requests: {cpu: 100m, memory: 400Mi}
nodeSelector: {}
tolerations: []
# OpenShift assigns its own ids: set this to null there.
podSecurityContext: {runAsUser: 19618, runAsGroup: 19618, fsGroup: 19618}
