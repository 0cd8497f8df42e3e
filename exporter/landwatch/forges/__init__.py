"""Reads pull requests from GitHub, GitLab and Gitea, and holds what they say against git."""
