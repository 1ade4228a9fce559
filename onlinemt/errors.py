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


class NoTranslationError(EngineError):
    """An engine works, but gave no translation of this one segment, as when a model refuses it."""


class UnknownTermError(InputError):
    """A term that was to be removed is not in the profile."""


class UnknownPostEditError(InputError):
    """A post-edit that was to be reviewed is not in the profile."""


MAX_SEGMENT_CHARACTERS = 20_000
MAX_PROFILE_SEGMENTS = 1_000_000
MAX_NBEST = 1_000
MAX_PIECE_WORDS = 200  # A longer segment is translated in pieces, and remembered but not aligned.
MAX_TRAINING_WORDS = 100  # A pair with a longer side trains the language model only.


def check_length(text: str) -> None:
    if len(text) > MAX_SEGMENT_CHARACTERS:
        raise InputError(
            f"A segment of {len(text):,} characters is over the limit "
            f"of {MAX_SEGMENT_CHARACTERS:,}."
        )
