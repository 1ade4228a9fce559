"""How much the library takes."""

from onlinemt.errors import InputError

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
