{{- if not (has (int .Values.replicas) (list 1 2)) }}{{ fail "replicas is 1 or 2" }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "htcondor.name" . }}
  labels: {{- include "htcondor.labels" . | nindent 4 }}
data: {{- merge (dict "config.yml" (include "htcondor.config" .)) .Values.files | toYaml | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "htcondor.name" . }}
  labels: {{- include "htcondor.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "htcondor.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 19618, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "htcondor.name" . }}
  labels: {{- include "htcondor.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "htcondor.name" . }}
  replicas: {{ .Values.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "htcondor.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "htcondor.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "htcondor.config" . | sha256sum }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "htcondor.selector" . | nindent 20 }}
      containers:
        - name: exporter
          image: "{{ required "set image.repository to the image that you built" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [--config.file, /etc/htcondor-exporter/config.yml]
          env:
            - {name: HTCONDOR_EXPORTER_SERVICE, value: /etc/htcondor-exporter}
          ports:
            - {name: http, containerPort: 19618}
          # By TCP, which needs no password. A pod must be scraped even while it cannot see the pool.
          readinessProbe:
            tcpSocket: {port: http}
          livenessProbe:
            tcpSocket: {port: http}
            initialDelaySeconds: 60
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/htcondor-exporter}
            - {name: state, mountPath: /var/lib/htcondor-exporter}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.token.secret }}
            - {name: token, mountPath: /run/secrets/htcondor}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "htcondor.name" . }}}
        - name: tmp
          emptyDir: {}
        {{- if .Values.token.secret }}
        - name: token
          secret:
            secretName: {{ .Values.token.secret | quote }}
            items:
              - {key: {{ .Values.token.key | quote }}, path: token}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.state.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.state.size }}}
