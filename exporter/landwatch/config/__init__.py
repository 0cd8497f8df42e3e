"""Settings, from flags, then `LANDWATCH_*` variables, then the config file."""
