"""Finds the repositories, keeps the schedule, and runs each scan."""
