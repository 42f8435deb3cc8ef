"""Signals about execute machines."""
