"""The state of each worktree: its edits, its operations and its size."""
