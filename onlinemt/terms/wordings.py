"""Every wording that a profile's terms have had, and which of them are in force."""

from collections.abc import Callable, Iterator

from onlinemt.arrays.storable import Storable
from onlinemt.terms.capitals import has_headword_capitals
from onlinemt.terms.term import Term, TermOrigin
from onlinemt.text.morphology import Words, words_of

ANY_SOURCE: Words = ()
TermName = tuple[int, str, str]  # What tells a term from all others of its profile.


def _name(term: Term) -> TermName:
    return term.position, term.source, term.target


class Wordings(Storable):
    """Keeps terms by their sources' folded words, oldest first."""

    _terms: dict[Words, list[Term]]
    _uncertain: set[TermName]
    _withdrawn: dict[TermName, int]  # With the position of the post-edit that did so.
    _retired: set[int]  # The positions of post-edits that were made again.
    _lower_case_glossaries: set[str]  # Translators with an entry in lower case.

    def __init__(self, trusts: Callable[[str], bool]) -> None:
        self._trusts = trusts  # Whether a translator's uncertain corrections count.
        self._terms, self._withdrawn = {}, {}
        self._uncertain, self._retired, self._lower_case_glossaries = set(), set(), set()

    def __iter__(self) -> Iterator[Term]:
        """The latest wording in force of each term, and the bans."""
        for terms in map(self.in_force, self._terms):
            required = (term for term in terms if not term.is_forbidden)
            yield from {t.source if self.is_cased(t) else "": t for t in required}.values()
            yield from (term for term in terms if term.is_forbidden)

    def add(self, term: Term, is_certain: bool = True) -> None:
        self._terms.setdefault(words_of(term.source), []).append(term)
        if not is_certain:
            self._uncertain.add(_name(term))
        if term.origin is TermOrigin.GLOSSARY and term.source[0].islower():
            self._lower_case_glossaries.add(term.translator)

    def remove(self, source: str, target: str) -> None:
        for term in self.named(source, target):
            self._terms[words_of(source)].remove(term)

    def withdraw(self, correction: Term, position: int) -> None:
        """The post-edit at `position` did without it. Earlier corrections do not return for it."""
        for term in self._terms[words_of(correction.source)]:
            is_same = (term.origin, term.source) == (correction.origin, correction.source)
            if is_same and self._stands(term):
                self._withdrawn[_name(term)] = position

    def retire(self, position: int) -> None:
        """What the post-edit there taught and withdrew no longer counts."""
        self._retired.add(position)

    def named(self, source: str, target: str = "") -> list[Term]:
        """The wordings that a user means: in the case given, or else in any."""
        words, wording = words_of(source), words_of(target)
        terms = self._terms.get(words, [])
        terms = [term for term in terms if not wording or words_of(term.target) == wording]
        if exact := [term for term in self._terms.get(words, []) if term.source == source]:
            is_cased = self.is_cased(exact[-1])
            return [t for t in terms if t in exact or not (is_cased or self.is_cased(t))]
        return terms

    def in_force(self, words: Words) -> list[Term]:
        """Oldest first. A ban holds against every wording that was not added by name."""
        if words not in self._terms:
            return []
        terms = [
            term
            for term in self._terms[words]
            if self._stands(term)
            and (self._trusts(term.translator) or _name(term) not in self._uncertain)
        ]
        bans = (term for term in (*terms, *self._terms.get(ANY_SOURCE, ())) if term.is_forbidden)
        if not (banned := {words_of(ban.target) for ban in bans}):
            return terms
        return [t for t in terms if t.origin is TermOrigin.USER or words_of(t.target) not in banned]

    def earlier(self, term: Term) -> str:
        """The target that its source had before, if any."""
        terms = () if term.is_forbidden else reversed(self._terms[words_of(term.source)])
        return next((each.target for each in terms if each.position < term.position), "")

    def is_cased(self, term: Term) -> bool:
        """Whether it applies only where the source has its capitals."""
        is_from_list = (
            term.origin is TermOrigin.GLOSSARY
            and term.translator not in self._lower_case_glossaries
            and has_headword_capitals(term.source, term.target)
        )
        return term.source != term.source.lower() and not is_from_list

    def _stands(self, term: Term) -> bool:
        """Whether no post-edit that still counts has replaced it or gone against it."""
        withdrawal = self._withdrawn.get(_name(term))
        is_withdrawn = withdrawal is not None and withdrawal not in self._retired
        return term.position not in self._retired and not is_withdrawn
