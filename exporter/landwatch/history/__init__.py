"""Turns each scan into openings and endings of work. It does no I/O: `store` keeps the result."""
