"""Pictures of the dashboards without a Grafana server: `stories` -> `prometheus` -> `answers` -> `draw`."""
