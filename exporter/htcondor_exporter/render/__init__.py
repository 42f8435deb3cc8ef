"""From samples and findings to what people and Prometheus read."""
