"""What earlier scans saw."""
