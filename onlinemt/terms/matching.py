"""Finds the terms in a source, and gives each target the number and the case that it needs."""

from collections.abc import Iterator

from onlinemt.arrays.storable import Storable
from onlinemt.terms import capitals
from onlinemt.terms.term import Term, TermMatch, TermOrigin
from onlinemt.terms.wordings import ANY_SOURCE, Wordings
from onlinemt.text.marks import in_capitals
from onlinemt.text.morphology import Morphology, Words, folded, spelling_of, spellings
from onlinemt.text.tokens import GLUE, Sentence, detokenize, tokenize


class TermMatcher(Storable):
    _singulars: dict[Words, Words]  # By their plurals.
    _lengths: dict[str, tuple[int, ...]]  # Of both, by the first word.

    def __init__(self, wordings: Wordings, source: Morphology, target: Morphology) -> None:
        self._wordings, self._source, self._target = wordings, source, target
        self._singulars, self._lengths = {}, {}

    def index(self, words: Words) -> None:
        """Look for these folded words, and for their plural."""
        if words:
            plural = tuple(self._source.plural(words))
            self._singulars[plural] = words
            for first in words[0], plural[0]:
                self._lengths[first] = tuple(sorted({*self._lengths.get(first, ()), len(words)}))

    def spans(self, source: Sentence) -> Iterator[tuple[int, Words]]:
        """The runs of words that start as a term does and are as long, with their places."""
        words = folded(source) if self._lengths else []
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                if start + length <= len(words):
                    yield start, tuple(words[start : start + length])

    def look_up(self, source: Sentence) -> list[TermMatch]:
        found = [match for span in self.spans(source) for match in self._matches_at(source, *span)]
        everywhere = self._wordings.in_force(ANY_SOURCE)
        found += (TermMatch(term, 0, 0, "", term.target, self._target) for term in everywhere)
        required = _longest([match for match in found if not match.term.is_forbidden])
        if not (bans := [match for match in found if match.term.is_forbidden]):
            return required
        # A term that asks for a wording overrules a ban on it for other words.
        asked = [word for match in required for word in match.words]
        return required + [ban for ban in bans if not ban.places(asked)]

    def _matches_at(self, source: Sentence, start: int, words: Words) -> Iterator[TermMatch]:
        """The bans on these words, and the one term that fits them best."""
        wordings, singular = self._wordings, self._singulars.get(words, words)
        in_plural = wordings.in_force(singular) if singular != words else []
        end = start + len(words)
        if in_plural and any(map(self._source.is_determiner, folded(source)[end : end + 1])):
            # This is a verb, as in "detects the fault", and only a user can ask for its plural.
            in_plural = [term for term in in_plural if term.origin is not TermOrigin.CORRECTION]
        if not (terms := wordings.in_force(words) + in_plural):
            return
        is_heading = in_capitals(source)
        occurrence = Sentence(source.words[start:end], source.forms[start:end])
        # In a heading "ON" is any "on", unless it stands alone.
        is_ambiguous = is_heading and len(words) == 1 < len(source.words)
        fitting = [term for term in terms if self._fits(term, occurrence, is_ambiguous)]
        fitting.sort(key=lambda term: (wordings.is_cased(term), term.position))
        required = [term for term in fitting if not term.is_forbidden]
        written = detokenize(occurrence.forms)
        for term in required[-1:] + [term for term in fitting if term.is_forbidden]:
            target = self._cased(term, written)
            target = self._plural(target) if term in in_plural else target
            target = target.upper() if is_heading and written != term.source else target
            yield TermMatch(term, start, end, written, target, self._target, wordings.earlier(term))

    def _fits(self, term: Term, occurrence: Sentence, is_ambiguous: bool) -> bool:
        if not self._wordings.is_cased(term):
            return True
        if is_ambiguous and not self._source.is_content(term.source.lower()):
            return False
        return capitals.has_capitals_of(spelling_of(term.source), spellings(occurrence))

    def _cased(self, term: Term, written: str) -> str:
        """A capital that a list gave to both sides goes where the source does without it."""
        is_lowered = term.source[0].isupper() and written[0].islower()
        if is_lowered and not self._target.data.capital_nouns:
            return capitals.uncapitalised(term.target)
        return term.target

    def _plural(self, target: str) -> str:
        if target.isupper():  # An acronym.
            return target
        sentence = tokenize(target)
        forms, words = list(sentence.forms), folded(sentence)
        for k, plural in enumerate(self._target.plural(words)):
            if plural != words[k]:
                old = forms[k].strip(GLUE)
                forms[k] = forms[k].replace(old, capitals.with_capitals_of(old, plural))
        return detokenize(forms)


def _longest(matches: list[TermMatch]) -> list[TermMatch]:
    """From left to right. Of two that overlap, the longer."""
    kept, covered = [], set[int]()
    for match in sorted(matches, key=lambda match: match.start - match.end):
        if covered.isdisjoint(range(match.start, match.end)):
            kept.append(match)
            covered.update(range(match.start, match.end))
    return sorted(kept, key=lambda match: match.start)
