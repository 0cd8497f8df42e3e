"""Immutable facts, findings and reports. Nothing here does any I/O."""
