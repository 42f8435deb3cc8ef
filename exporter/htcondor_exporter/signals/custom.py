"""A site's own metrics."""

from htcondor_exporter.metrics import Metric

UP = Metric("custom_metric_up", "1 if the site's own metric could be worked out when last asked.", ("metric",))
LEFT_OUT = Metric("custom_metric_series_left_out", "Its series beyond its cap.", ("metric",))
