"""The exporter's routes and its status page."""
