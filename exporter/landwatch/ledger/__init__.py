"""What people and agents declared: tasks, job runs and closures."""
