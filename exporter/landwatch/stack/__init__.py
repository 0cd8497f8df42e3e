"""Configures and runs Prometheus and Alertmanager beside the exporter."""
