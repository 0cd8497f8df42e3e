"""Failures that are shown as one sentence, never as a traceback."""


class LandwatchError(Exception):
    """Something could not be done. The message names the cause and, if there is one, the fix."""

    exit_code = 3


class UsageError(LandwatchError):
    """The command line, the environment or the config file is wrong."""

    exit_code = 2
