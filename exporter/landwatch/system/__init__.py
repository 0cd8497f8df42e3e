"""Plumbing that knows nothing of git: deadlines, threads, files and HTTP."""
