"""Failures whose message is written for the user."""


class CatstreamError(Exception):
    """A failure that needs no traceback: its message names the cause."""

    exit_status = 1


class InputError(CatstreamError, ValueError):
    """A file, a setting or a segment that cannot be used."""

    exit_status = 2


class EngineError(CatstreamError):
    """An engine or a user's system failed, as by a timeout. The same call may succeed later."""


class UnknownTermError(InputError):
    """A term that was to be removed is not in the profile."""
