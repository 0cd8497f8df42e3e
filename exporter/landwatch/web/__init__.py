"""The metrics collector, HTTP routes and status page."""
