"""Runs every check on the translations of one source."""

from onlinemt.checks.failure import CheckFailure
from onlinemt.checks.negation import NegationCheck


class Checker:
    """Reads a source once, and then finds what any translation of it gets wrong.

    >>> check = Checker("Do not open the door.", "en", "es")
    >>> check("No abra la puerta.")
    []
    >>> [failure.check for failure in check("Abra la puerta.")]
    ['negation']
    """

    def __init__(self, source: str, source_language: str, target_language: str) -> None:
        self._negation = NegationCheck(source, source_language, target_language)

    def __call__(self, translation: str) -> list[CheckFailure]:
        return list(self._negation(translation))
