"""Which commits are a task's own."""
