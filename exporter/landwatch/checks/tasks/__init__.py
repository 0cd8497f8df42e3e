"""The checks on declared tasks, and their summary."""
