"""Declared tasks: recording them, finding their commits, and proving that those landed."""
