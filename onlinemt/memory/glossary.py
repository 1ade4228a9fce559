"""A profile's glossary: the short pairs that were seeded into it."""

from typing import NamedTuple

from onlinemt.history import HistoryEntry
from onlinemt.text.tokens import Sentence, plain

MOST_ENTRY_WORDS = 4  # A seeded pair with a longer source is taken for a memory's segment.


class Term(NamedTuple):
    source: str
    target: str


class Glossary:
    """Finds terms by their words, in any case. A term's latest translation wins."""

    def __init__(self) -> None:
        self._terms: dict[str, Term] = {}

    def add(self, entry: HistoryEntry, source: Sentence) -> None:
        is_entry = entry.suggestion is None and 0 < len(source.words) <= MOST_ENTRY_WORDS
        if is_entry and entry.post_edit.strip():
            self._terms[plain(source.forms)] = Term(entry.source, entry.post_edit)

    def look_up(self, source: Sentence) -> list[Term]:
        """The terms in `source`, from left to right. Of two that start together, the longer."""
        found, start, forms = [], 0, source.forms
        while self._terms and start < len(forms):
            for end in range(min(len(forms), start + MOST_ENTRY_WORDS), start, -1):
                if term := self._terms.get(plain(forms[start:end])):
                    found.append(term)
                    break
            start = end
        return list(dict.fromkeys(found))
