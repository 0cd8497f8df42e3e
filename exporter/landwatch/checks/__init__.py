"""Turns facts into findings. A check is a pure function of facts, memory, settings and time."""
