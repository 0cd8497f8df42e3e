"""Checks every link between a repository and the person on call, and changes nothing."""
