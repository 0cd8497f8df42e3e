"""Asks a running stack what it is doing, for `doctor` and `drill`. It only ever reads."""
