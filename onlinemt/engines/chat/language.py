"""Tells when a chat model has answered in another language than the one that was asked for."""

import regex

from onlinemt.text.languages import (
    LanguagePair,
    function_words,
    languages_with_data,
    primary,
    script_of,
)

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
NOT_LATIN = regex.compile(r"[^\p{Latin}\P{L}]")
# The scripts into which models lapse, by ISO 15924, and the writing systems that mix several.
SCRIPTS = {"Hani", "Hira", "Kana", "Hang", "Cyrl", "Arab", "Hebr", "Deva", "Thai"}
MIXED = {
    "Hans": {"Hani"},
    "Hant": {"Hani"},
    "Jpan": {"Hani", "Hira", "Kana"},
    "Kore": {"Hani", "Hang"},
}
# English words that no other large language has.
ENGLISH = {"the", "this", "that", "you", "your", "with", "would", "what", "which", "please", "it"}


class LanguageCheck:
    """Knows a wrong language by its letters or by its function words.

    >>> check = LanguageCheck(LanguagePair("en", "es"))
    >>> [check.is_foreign("It is new.", answer) for answer in ("Das ist neu.", "Es 新的.", "Es.")]
    [True, True, False]
    """

    def __init__(self, languages: LanguagePair) -> None:
        source, target = map(primary, languages)
        script = script_of(languages.target) or ""
        others = "".join(rf"\p{{Script={each}}}" for each in SCRIPTS - MIXED.get(script, {script}))
        self._foreign_letter = regex.compile(f"[{others}]")
        self._own_words = function_words(target)
        # What a model is likeliest to answer in, which is English unless that is wanted.
        self._likeliest = function_words(source if target == "en" else "en")
        self._surely_foreign = self._likeliest if target == "en" else ENGLISH
        is_readable = self._own_words or script != "Latn"
        self._others = [function_words(each) for each in languages_with_data() if is_readable]

    def is_foreign(self, source: str, prose: str) -> bool:
        """Judge an answer, from which the quotations and the markup have been taken."""
        if not self._foreign_letter.search(source) and self._foreign_letter.search(prose):
            return True
        if NOT_LATIN.search(prose):
            return False
        found = enumerate(WORD.findall(prose))
        words = {word.lower() for k, word in found if word.islower() or not k}
        own, foreign = words & self._own_words, words - self._own_words
        if len(foreign & self._surely_foreign) > 1 and own <= self._likeliest:
            return True
        new = foreign - set(WORD.findall(source.lower()))
        fewest = 3 if own else 2  # Close languages share many.
        return any(len(new & other) >= fewest and own <= other for other in self._others)
