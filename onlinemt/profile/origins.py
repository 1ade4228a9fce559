"""Says why a suggestion differs from its baseline: which entries of the history taught each change.

It reads only the history's text, so it serves every learner alike. That makes its answer evidence
and not proof. `benchmarks/origins.py` measures how often undoing the entries removes the change.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import msgspec
import regex

from onlinemt.memory.history import UNNUMBERED, HistoryEntry
from onlinemt.memory.translation_memory import CLOSE_MATCH
from onlinemt.profile.lessons import Suggestion
from onlinemt.profile.shared_layer import SharedLayer
from onlinemt.team.recent import TOKEN, phrase_of
from onlinemt.team.trust import VOID
from onlinemt.terms.term import TermMatch, violated
from onlinemt.text.differences import Difference, Passage, differences, passage
from onlinemt.text.languages import UNSPACED

MAX_CAUSES = 5  # Of one change. Nobody undoes more than that one by one.
MAX_ORIGINS = 12  # Of one outcome, so that it stays small.
# A wording is looked for from the latest entry back, until so many have been found to have it.
USES_READ, USES_READ_FOR_OUTCOME = 30, 6
# Every post-edit's outcome has origins, so their wordings are sought in only so many entries.
ENTRIES_READ_FOR_OUTCOME = 1_000
INSIDE_WORD = regex.compile(rf"(?<=[\w--[{UNSPACED}]])[\w--[{UNSPACED}]]", regex.V1)


class OriginKind(StrEnum):
    """The way in which an entry of the history reached a suggestion."""

    MATCH = "match"  # Its source is an exact or a close match.
    TERM = "term"  # It put a term or a ban in force.
    PAIR = "pair"  # It has the same wording, for a source with some of the same words.


class Cause(msgspec.Struct, frozen=True):
    """An entry of the history that is behind a change, and the words that it accounts for."""

    kind: OriginKind
    entry: HistoryEntry
    wording: str  # In the suggestion, or for a ban in the baseline.
    term: str = ""  # The source of the term, if `kind` is that.


class TracedChange(msgspec.Struct, frozen=True):
    """One difference of a suggestion from its baseline, and the entries behind it.

    Without `causes` no entry has the wording, and it comes from what many taught together.
    """

    before: str  # The baseline's words, if any...
    after: str  # ...and the suggestion's.
    start: int  # Where `after` is in the suggestion, once that is in NFC.
    causes: tuple[Cause, ...]  # The likeliest first.
    others: int  # At least so many more entries have the wording, so it may outlast an undo.


class Explanation(msgspec.Struct, frozen=True):
    """A suggestion, its baseline, and each change from the one to the other."""

    suggestion: str
    baseline: str
    changes: tuple[TracedChange, ...]


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """A cause as an outcome gives it, for the live page and the reports.

    Its text is part of that outcome's suggestion and source, so it copies nothing from the segment
    in which it was taught. A match has no text, and only a term has a source.
    """

    kind: OriginKind
    translator: str
    segment: int | None = None  # That translator's. None for what was seeded or added by name.
    source: str = ""
    target: str = ""

    @classmethod
    def of(cls, cause: Cause) -> "Origin":
        entry, wording = cause.entry, "" if cause.kind is OriginKind.MATCH else cause.wording
        segment = None if entry.segment == UNNUMBERED else entry.segment
        return cls(cause.kind, entry.translator, segment, cause.term, wording)


def find_origins(
    shared: SharedLayer, suggestion: Suggestion, baseline: str, translator: str, size: int
) -> list[Origin]:
    """Say in brief who taught what a suggestion used, among the history's first `size` entries."""
    latest = range(max(0, size - ENTRIES_READ_FOR_OUTCOME), size)
    causes = Tracer(shared, suggestion, baseline, translator, latest).likeliest_causes()
    return list(dict.fromkeys(map(Origin.of, causes)))[:MAX_ORIGINS]


class Clue(NamedTuple):
    """Some words of a suggestion, by which to recognise the post-edits that taught them."""

    text: str
    is_cased: bool = False  # Whether its first letter must have the same case too.

    def is_in(self, text: str) -> bool:
        """Return whether a text has the wording, and not only inside a longer word."""
        other = self.text if self.is_cased else self.text[0].swapcase() + self.text[1:]
        for spelling in self.text, other:
            start = -1
            while (start := text.find(spelling, start + 1)) >= 0:
                edges = start, start + len(spelling)
                if not any(INSIDE_WORD.match(text, edge) for edge in edges):
                    return True
        return False


class Tracer:
    """Finds the entries that may have taught what one suggestion has and its baseline lacks.

    An exact match explains all of it. Otherwise a wording is traced to the terms that ask for it,
    and to the entries that have it and share a word of the source. Of those, the likeliest is one
    whose author put the wording in, and did not merely keep it.
    """

    def __init__(
        self,
        shared: SharedLayer,
        suggestion: Suggestion,
        baseline: str,
        translator: str,
        positions: range,
    ) -> None:
        """Look for wordings at `positions` of the history, and for terms and matches before too."""
        self._shared, self._history, self._translator = shared, shared.history, translator
        self._source, self._text, self._baseline = suggestion.source, suggestion.text, baseline
        self._positions, self._close = positions, set[int]()
        if suggestion.match >= CLOSE_MATCH:
            similarity = shared.matches(self._source).similarity
            self._close = set((100 * similarity >= CLOSE_MATCH).nonzero()[0].tolist())
        self._is_content = shared.termbase.target_morphology.is_content
        words = set(phrase_of(self._source).split())
        self._source_words = {*filter(shared.termbase.source_morphology.is_content, words)} or words
        lacking = violated(shared.terms_in(self._source), baseline)
        failed = violated(lacking, self._text)
        self._terms = [m for m in lacking if m.term.position < positions.stop and m not in failed]
        self._exact = self._exact_matches()

    def explanation(self) -> Explanation:
        new, old = passage(self._text), passage(self._baseline)
        changes = (self._change(new, old, each) for each in _joined(differences(new, old)))
        return Explanation(new.text, old.text, tuple(changes))

    def likeliest_causes(self) -> list[Cause]:
        """List one cause for each term and each new word, which is quicker than an explanation."""
        if self._exact:
            return [Cause(OriginKind.MATCH, self._exact[0], self._text)]
        terms = [self._cause(match) for match in self._terms if not match.term.is_forbidden]
        known = set(phrase_of(" ".join([self._baseline, *(t.wording for t in terms)])).split())
        words = (word for word in TOKEN.findall(self._text) if word.lower() not in known)
        firsts = (
            islice(self._teachers(each, USES_READ_FOR_OUTCOME), 1) for each in self._content(words)
        )
        return [*terms, *chain.from_iterable(firsts)]

    def _change(self, new: Passage, old: Passage, difference: Difference) -> TracedChange:
        before, after = _text_of(old, difference.old), _text_of(new, difference.new)
        words = self._content(new.tokens[n] for n in difference.new)
        phrases = self._with_neighbours(new, difference.new, before.lower() == after.lower())
        found = (
            [Cause(OriginKind.MATCH, entry, after) for entry in self._exact]
            or [*self._terms_behind(new, old, difference), *self._pairs_behind(words)]
            or self._pairs_behind(phrases)
        )
        causes: dict[HistoryEntry, Cause] = {}
        for cause in found:
            causes.setdefault(cause.entry, cause)
        named = tuple(islice(causes.values(), MAX_CAUSES))
        start = new.text.find(after, new.around(difference.new).start)
        return TracedChange(before, after, start, named, len(causes) - len(named))

    def _exact_matches(self) -> list[HistoryEntry]:
        """List the entries that give this very translation for this source, oldest first."""
        versions = self._history.versions(self._source)
        text = phrase_of(self._text)
        same = (n for n, entry in versions if phrase_of(entry.post_edit) == text)
        return [entry for _, entry in self._teaching(same)][::-1]

    def _terms_behind(self, new: Passage, old: Passage, difference: Difference) -> Iterator[Cause]:
        for match in self._terms:
            is_ban = match.term.is_forbidden
            text, changed = (old, difference.old) if is_ban else (new, difference.new)
            places = match.places([token.lower() for token in text.tokens])
            if any(changed.start - len(match.words) < place < changed.stop for place in places):
                yield self._cause(match)

    def _cause(self, match: TermMatch) -> Cause:
        entry = self._history.entries[match.term.position]
        return Cause(OriginKind.TERM, entry, match.target, match.source)

    def _content(self, words: Iterable[str]) -> list[Clue]:
        return [Clue(word) for word in dict.fromkeys(words) if self._is_content(word.lower())]

    def _with_neighbours(self, text: Passage, changed: range, is_cased: bool) -> Iterator[Clue]:
        """Yield the phrases in which a change of order, of case or of function words shows."""
        around = range(max(0, changed.start - 1), min(len(text.tokens), changed.stop + 1))
        pairs = (range(n, n + 2) for n in around[:-1])
        telling = (pair for pair in pairs if self._content(text.words_in(pair)))
        for phrase in filter(None, (around, *telling)):
            yield Clue(_text_of(text, phrase), is_cased)

    def _pairs_behind(self, clues: Iterable[Clue]) -> Iterator[Cause]:
        """Yield the likeliest teacher of each new wording, then the second of each, and so on."""
        new = (each for each in clues if not each.is_in(self._baseline))
        return filter(None, chain.from_iterable(zip_longest(*map(self._teachers, new))))

    def _teachers(self, clue: Clue, most_uses: int = USES_READ) -> Iterator[Cause]:
        """Yield the entries that have a wording for a word of the source, the likeliest first."""
        read = self._history.having(clue.text, len(self._history.entries) - self._positions.start)
        having = ((n, entry) for n, entry in self._teaching(read) if clue.is_in(entry.post_edit))
        uses = dict(islice(having, most_uses))
        sources = {n: entry.source.lower() for n, entry in uses.items()}
        shared = {n: {w for w in self._source_words if w in text} for n, text in sources.items()}
        # The word that most of them share with the source is taken for the one that is translated.
        counts = Counter(chain.from_iterable(shared.values()))
        most = max(counts.values(), default=0)
        anchors = {word for word, count in counts.items() if count == most}

        def likelihood(n: int) -> tuple[bool, bool, int, int]:
            is_kept = clue.is_in(uses[n].suggestion or "")
            return not is_kept, n in self._close, len(shared[n]), n

        for n in sorted((n for n in uses if shared[n] & anchors), key=likelihood, reverse=True):
            yield Cause(
                OriginKind.MATCH if n in self._close else OriginKind.PAIR, uses[n], clue.text
            )

    def _teaching(self, positions: Iterable[int]) -> Iterator[tuple[int, HistoryEntry]]:
        """Yield the pairs at these positions that could teach this translator at the time."""
        for n in positions:
            if n < self._positions.stop and not self._history.is_replaced(n):
                entry, doubt = self._history.entries[n], self._shared.trust.doubts.get(n)
                is_own = entry.translator == self._translator and doubt not in VOID
                if entry.is_pair and (doubt is None or is_own):
                    yield n, entry


def _joined(found: list[Difference]) -> list[Difference]:
    """Join the differences that only one token parts, which a reader takes for one."""
    joined: list[Difference] = []
    for each in found:
        first = joined.pop() if joined and joined[-1].is_beside(each) else each
        joined.append(
            Difference(*(range(a.start, b.stop) for a, b in zip(first, each, strict=True)))
        )
    return joined


def _text_of(text: Passage, tokens: range) -> str:
    return text.text[text.around(tokens)].strip()
