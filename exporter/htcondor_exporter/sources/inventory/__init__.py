"""Lists of machines, from files and URLs: text -> entries (one reader a format) -> hosts."""

from htcondor_exporter.sources.inventory.load import load_inventory

__all__ = ["load_inventory"]
