"""Recurring jobs: running them, and reading their runs and deliveries."""
