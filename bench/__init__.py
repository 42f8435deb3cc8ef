"""The benchmark: the real exporter on real daemons. docs/performance.md gives its method and its figures."""
