"""The branches and detached HEADs as they stand: what has landed, and what holds the rest."""
