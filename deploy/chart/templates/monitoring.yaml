{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "htcondor.name" . }}
  labels: {{- merge (include "htcondor.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "htcondor.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        # Replicas that share `pool` make one alert.
        - {action: replace, targetLabel: pool, replacement: {{ .Values.serviceMonitor.pool | default .Release.Name | quote }}}
        - {action: replace, targetLabel: job, replacement: htcondor}
        # Unlike its IP address, this name outlives the pod.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_name]
          targetLabel: instance
          replacement: "${1}.{{ include "htcondor.name" . }}.{{ .Release.Namespace }}.svc:19618"
{{- end }}

{{- if .Values.prometheusRule.enabled }}
{{- $rules := .Values.prometheusRule.file | default (.Files.Get "rules.yml") }}
{{- with .Values.prometheusRule.exporterUrl }}
{{- $rules = regexReplaceAllLiteral "http://[{][{][^}]*labels.instance[^}]*[}][}]" $rules (trimSuffix "/" .) }}
{{- end }}
{{- $spec := fromYaml $rules }}
{{- $groups := required "prometheusRule.file is not a rule file; make it with `htcondor-exporter rules`" $spec.groups }}
{{- /* The operator gives an AlertmanagerConfig only the alerts whose `namespace` label is its own namespace. */}}
{{- $namespace := printf "{{ or $labels.namespace %q }}" (.Values.prometheusRule.alertNamespace | default .Release.Namespace) }}
{{- range $groups }}
{{- range .rules }}
{{- if and .alert (not (hasKey (.labels | default dict) "namespace")) }}
{{- $_ := set . "labels" (set (.labels | default dict) "namespace" $namespace) }}
{{- end }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "htcondor.name" . }}
  labels: {{- merge (include "htcondor.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec: {{- $spec | toYaml | nindent 2 }}
{{- end }}

{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "htcondor.name" $ }}-{{ base $path | trimPrefix "htcondor-" | trimSuffix ".json" }}
  labels: {{- merge (include "htcondor.labels" $ | fromYaml) $.Values.dashboards.labels | toYaml | nindent 4 }}
data:
  {{ base $path }}: {{ $.Files.Get $path | quote }}
{{- end }}
{{- end }}
