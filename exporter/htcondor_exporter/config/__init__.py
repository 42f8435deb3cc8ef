"""The exporter's settings."""

from htcondor_exporter.config.settings import Config

__all__ = ["Config"]
