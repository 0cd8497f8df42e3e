"""Proves that trunk took a branch's change, by merge, rebase or squash. See docs/landing.md."""
