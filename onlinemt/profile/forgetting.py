"""Takes forgotten people's words out of the post-edits that stay in a history.

A colleague's entry keeps the suggestion that they were shown, which the forgotten may have taught.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from onlinemt.memory.history import Correction, HistoryEntry, Selection
from onlinemt.terms.termbase import Termbase

WORD = re.compile(r"\w+")
MASK = "…"


def kept_entries(
    entries: Sequence[HistoryEntry], selection: Selection, termbase: Termbase, has_drafts: bool
) -> dict[int, HistoryEntry]:
    """Return by position the entries that a selection leaves, with no word of those it takes.

    If the entries are known to have the engine's drafts, a suggestion that is one stays whole.
    """
    kept = {position: entry for position, entry in enumerate(entries) if not selection.takes(entry)}
    gone = [entry for position, entry in enumerate(entries) if position not in kept]
    if not gone:
        return kept
    redacted, withdrawals = Redaction(gone, list(kept.values())), termbase.withdrawals()
    for position, entry in kept.items():
        if not entry.is_post_edit:
            continue
        new = redacted(entry)
        if has_drafts and entry.baseline is None:
            new = replace(new, suggestion=entry.suggestion)
        if new != entry:
            # Its suggestion may no longer show that it had a term, which the post-edit refused.
            declined = [Correction(each, "", False) for each in withdrawals.get(position, ())]
            corrections = tuple(dict.fromkeys([*entry.corrections, *declined]))
            kept[position] = replace(new, corrections=corrections)
    return kept


class Redaction:
    """Masks in suggestions the words that only the `gone` entries had, or gave the same source.

    A word that its post-edit kept is its translator's own, and stays. So each masked word was an
    edit before and is one still, and reports of the editing do not change.

    >>> gone = HistoryEntry("Hi Al", "Hola Alfonso", "eve", suggestion="")
    >>> kept = HistoryEntry("Hi Bo", "Hola Bo", "ana", suggestion="Hola, Alfonso.")
    >>> Redaction([gone], [kept])(kept).suggestion
    'Hola, ….'
    """

    def __init__(self, gone: Sequence[HistoryEntry], kept: Sequence[HistoryEntry]) -> None:
        self._ids = {entry.id for entry in gone if entry.is_post_edit}
        self._sources = {entry.source for entry in gone}
        self._post_edits = {entry.post_edit for entry in gone}
        self._written = _words(self._post_edits)
        shown = _spaced(entry.suggestion for entry in kept if entry.suggestion)
        self._private = self._written & _words(shown)
        if self._private:
            self._private -= _words(text for each in kept for text in _own_texts(each))
        self._pieces = {each for each in shown if not self._private.isdisjoint(_words([each]))}

    def __call__(self, entry: HistoryEntry) -> HistoryEntry:
        """Return an entry without the forgotten words, or verdicts on their lessons."""
        if any(name in self._ids for name, _ in entry.verdicts):
            entry = replace(
                entry, verdicts=tuple(v for v in entry.verdicts if v[0] not in self._ids)
            )
        shown = entry.suggestion or ""
        is_copied = entry.source in self._sources or shown in self._post_edits
        if not shown or (not is_copied and self._pieces.isdisjoint(shown.split())):
            return entry
        masked = (self._written if is_copied else self._private) & _words([shown])
        masked -= _words(_own_texts(entry))
        shown = WORD.sub(lambda word: MASK if word[0].lower() in masked else word[0], shown)
        return replace(entry, suggestion=shown)


def _own_texts(entry: HistoryEntry) -> tuple[str, str, str]:
    return entry.source, entry.post_edit, entry.baseline or ""


def _spaced(texts: Iterable[str]) -> set[str]:
    return {piece for text in texts for piece in text.split()}


def _words(texts: Iterable[str]) -> set[str]:
    """Return the words of some texts in lower case. Splitting at spaces first is far quicker."""
    return set(WORD.findall(" ".join(_spaced(texts)).lower()))
