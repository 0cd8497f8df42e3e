"""What agents ask of landwatch: `wait` and the stop guard."""
