"""Renders and runs Prometheus, Alertmanager and the relay."""
