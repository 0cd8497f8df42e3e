"""Serving and sending HTTP, for the exporter, the relay and the diagnosis."""
