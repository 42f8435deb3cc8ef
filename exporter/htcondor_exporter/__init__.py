"""Health monitoring for HTCondor pools."""

__version__ = "0.3.0"
