"""Signals about the central daemons, and whether the exporter can see them."""
