"""Agent harnesses, each translated into ledger events."""
