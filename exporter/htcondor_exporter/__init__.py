"""Health monitoring for HTCondor pools."""

__version__ = "0.1.0"
