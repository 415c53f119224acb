"""Failures that reach the user as a message, never as a traceback."""


class SitegenError(Exception):
    """The work could not be done. The message names the cause and says what to do."""

    exit_code = 1


class UsageError(SitegenError):
    """The command line, the environment or the config is wrong."""

    exit_code = 2


class UnreadableError(SitegenError):
    """One input cannot be read. The others can go on."""
