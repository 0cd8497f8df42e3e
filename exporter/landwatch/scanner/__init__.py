"""Gathers facts, runs the checks, keeps the schedule and tests itself."""
