"""What people and agents declared: tasks, job runs, closures and leases."""
