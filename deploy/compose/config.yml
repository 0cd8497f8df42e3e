# The settings that Compose uses unless LANDWATCH_CONFIG_FILE names a file of your own.
# docs/configuration.md lists the keys. An entry under `repos` sets up a repository that
# LANDWATCH_REPOS already covers, by its absolute path.
interval: 60s
