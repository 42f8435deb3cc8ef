{{- define "htcondor.name" -}}
{{ contains "htcondor" .Release.Name | ternary .Release.Name (printf "%s-htcondor" .Release.Name) | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "htcondor.selector" -}}
app.kubernetes.io/name: htcondor-exporter
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "htcondor.labels" -}}
{{ include "htcondor.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "htcondor.config" -}}
{{- if not (or .Values.config.pool .Values.config.demo) }}
{{- fail "set config.pool to your collectors, or config.demo=true" }}
{{- end }}
{{- $token := empty .Values.token.secret | ternary dict (dict "token_file" "/run/secrets/htcondor/token") }}
{{- toYaml (merge $token .Values.config) }}
{{- end }}
