"""What became of each branch and detached HEAD since the last scan."""
