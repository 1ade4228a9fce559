"""Failures whose message is written for the user."""


class CatstreamError(Exception):
    """A failure that needs no traceback: its message names the cause."""

    exit_status = 1


class InputError(CatstreamError, ValueError):
    """A file, a setting or a segment that cannot be used."""

    exit_status = 2


class EngineError(CatstreamError):
    """An engine or a user's system failed, as by a timeout. The same call may succeed later."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        """`retry_after` is for how many seconds a busy server should be left alone."""
        super().__init__(message)
        self.retry_after = retry_after


class UnknownTermError(InputError):
    """A term that was to be removed is not in the profile."""
