"""What the checks find."""

from enum import StrEnum

import msgspec


class Check(StrEnum):
    """What a translation must keep of its source."""

    NUMBERS = "numbers"
    PROTECTED_TEXT = "protected-text"
    TERMS = "terms"
    NEGATION = "negation"


class CheckFailure(msgspec.Struct, frozen=True):
    """One thing that a translation gets wrong. On a suggestion it is a warning."""

    check: str  # A `Check`. It is read as any text, so that a later release can add checks.
    message: str  # A sentence for the translator.
