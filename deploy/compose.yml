# The exporter, Prometheus, Alertmanager and Grafana, on the simulated demo pool. For a real one:
#   EXPORTER_FLAGS="--pool cm.example.org" docker compose --file deploy/compose.yml up
services:
  exporter:
    build: ..
    command: ${EXPORTER_FLAGS:---demo}
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    ports: ["127.0.0.1:19618:19618"]
    volumes:
      - roster:/var/lib/htcondor-exporter

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://localhost:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../rules:/etc/prometheus/rules:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://localhost:9093
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../rules/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - ../rules/htcondor.tmpl:/etc/alertmanager/htcondor.tmpl:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true" # read-only, for a wall
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/htcondor/htcondor-wall.json
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ../grafana/provisioning/htcondor.yml:/etc/grafana/provisioning/dashboards/htcondor.yml:ro
      - ../grafana/dashboards:/var/lib/grafana/dashboards/htcondor:ro

volumes:
  alertmanager:
  prometheus:
  roster:
