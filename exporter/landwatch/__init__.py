"""Alerts when the work of background coding agents does not land."""

__version__ = "0.1.0"
