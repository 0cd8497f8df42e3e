"""The most that a scan looks at. Each is far above real use, and reaching one is reported."""

MAX_FINDINGS = 10_000
"""Exported per repository. Late ones go first, and the counts stay true."""

MAX_CHANGED_FILES = 50_000
"""Uncommitted files whose times are read, per worktree."""

MAX_MEASURED_FILES = 1_000_000
"""Files whose sizes are added up, per worktree."""

MAX_COMPARED_BYTES = 32 << 20
"""A larger file is compared as a whole, never line by line."""

CAPS = ("findings", "changed_files", "measured_files", "file_size")
