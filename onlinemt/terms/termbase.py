"""A profile's terms. They follow from its history alone, whatever the model."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from onlinemt.errors import InputError, UnknownTermError
from onlinemt.history import History, HistoryEntry, TermAction
from onlinemt.terms import capitals
from onlinemt.terms.consistency import Consistency, Words
from onlinemt.terms.morphology import folded, morphology_of, spellings
from onlinemt.terms.term import Term, TermMatch, TermOrigin, violated
from onlinemt.text.casing import in_capitals
from onlinemt.text.tokens import GLUE, Sentence, detokenize, tokenize

SENTENCE_ENDS = tuple(".?!:;…。？！")
SHORT_PAIR = 4  # Tokens. A seeded pair this short is a term even if it ends as a sentence does.
MOST_HIDDEN_WORDS = 2
TERMS_CACHED = 10_000
TERM_BYTES = 900  # Roughly what Python takes for a term and its places in the index.


def is_glossary_entry(entry: HistoryEntry, source: Sentence) -> bool:
    """Whether a seeded pair is a term, and not a sentence of a translation memory."""
    if not entry.is_seeded:
        return False
    is_sentence = len(source.words) > SHORT_PAIR and source.words[-1].endswith(SENTENCE_ENDS)
    has_words = any(word.strip(GLUE).isalnum() for word in source.words)
    return has_words and not is_sentence and bool(entry.post_edit.strip())


class Termbase:
    """Finds the terms in a source. Of a term's wordings, the latest is in force.

    A correction is in force until a post-edit of a source with the term does without its wording.
    The wording before it then returns, if that came from a glossary or a user.
    """

    def __init__(
        self,
        source_language: str = "",
        target_language: str = "",
        tokenizer: Callable[[str], Sentence] = tokenize,
    ) -> None:
        self.source_morphology = morphology_of(source_language)
        self.target_morphology = morphology_of(target_language)
        self._tokenize = tokenizer
        self._terms: dict[Words, list[Term]] = {}  # By the source's folded words, oldest first.
        self._singulars: dict[Words, Words] = {}  # By their plurals.
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # Of both, by the first word.
        self._withdrawn: dict[Term, int] = {}  # With the position of the post-edit that did so.
        self._replaced: set[int] = set()  # The positions of post-edits that were made again.
        self._lower_case_glossaries: set[str] = set()  # Translators with an entry in lower case.
        self._consistency: dict[str, Consistency] = {}  # By translator.
        self._uncertain: set[Term] = set()
        self._size = self.nbytes = 0

    @classmethod
    def of(
        cls, entries: Iterable[HistoryEntry], source_language: str = "", target_language: str = ""
    ) -> "Termbase":
        """The terms of a history whose model is not at hand."""
        termbase, history = cls(source_language, target_language), History()
        for entry in entries:
            termbase.add(entry, history.add(entry))
        return termbase

    def add(self, entry: HistoryEntry, replaces: int | None = None) -> None:
        """Take in the history's next entry. `replaces` is the position of one that it revises."""
        if replaces is not None:
            self._replaced.add(replaces)
        source, target = entry.source, entry.post_edit
        if entry.action is TermAction.REMOVE:
            self._remove(source, target)
        elif entry.action is not None:
            self._remove(source, target)  # The same wording is not both asked for and forbidden.
            self._add(entry, source, target, TermOrigin.USER)
        elif is_glossary_entry(entry, self._tokenize(source)):
            self._add(entry, source, target, TermOrigin.GLOSSARY)
            if source[0].islower():
                self._lower_case_glossaries.add(entry.translator)
        elif not entry.is_seeded and target.strip():
            self._add_post_edit(entry, is_revision=replaces is not None)
        self._size += 1

    def with_action(self, entry: HistoryEntry, action: TermAction | str) -> HistoryEntry:
        """The entry for a user's action on a term, if that can be done."""
        if action not in list(TermAction):
            raise InputError(f"{action!r} is none of {', '.join(TermAction)}.")
        action, source, target = TermAction(action), entry.source.strip(), entry.post_edit.strip()
        if action is TermAction.ADD and not (self._tokenize(source).words and target):
            raise InputError("A term needs a source and a target.")
        if action is TermAction.FORBID and not target:
            raise InputError("Give the target wording to forbid.")
        if action is TermAction.REMOVE and not ((source or target) and self._named(source, target)):
            name = " = ".join(filter(None, (source, target)))
            raise UnknownTermError(f"The profile has no term {name!r}.")
        return replace(entry, source=source, post_edit=target, action=action)

    def removed_by(self, entry: HistoryEntry) -> list[int]:
        """The positions of the glossary entries that an action on a term will take out."""
        terms = self._named(entry.source, entry.post_edit) if entry.action else []
        return [term.position for term in terms if term.origin is TermOrigin.GLOSSARY]

    def is_only_a_term(self, entry: HistoryEntry) -> bool:
        """Whether a learner must not learn from it, for it would use its words apart, in any case.

        A long entry with a capital may as well be a heading from a translation memory.
        """
        source = self._tokenize(entry.source)
        is_long = len(source.words) > MOST_HIDDEN_WORDS and not entry.source[0].islower()
        return is_glossary_entry(entry, source) and not is_long

    def trusts(self, translator: str) -> bool:
        """Whether even their uncertain corrections are terms."""
        return translator not in self._consistency or self._consistency[translator].is_trusted

    def search(self, text: str = "") -> list[Term]:
        """The terms in force that have `text` in their source or target, by source."""
        terms = (term for words in self._terms for term in self._listed(words))
        found = (t for t in terms if text.casefold() in f"{t.source}\n{t.target}".casefold())
        return sorted(found, key=lambda term: (term.source.casefold(), term.position))

    def _named(self, source: str, target: str = "") -> list[Term]:
        """The wordings that a user means: in the case given, or else in any."""
        words, wording = _words(source), _words(target)
        terms = self._terms.get(words, [])
        terms = [term for term in terms if not wording or _words(term.target) == wording]
        if exact := [term for term in self._terms.get(words, []) if term.source == source]:
            is_cased = self._is_cased(exact[-1])
            return [t for t in terms if t in exact or not (is_cased or self._is_cased(t))]
        return terms

    def look_up(self, source: Sentence) -> list[TermMatch]:
        """The terms in `source`, from left to right, and then the wordings forbidden for it.

        Of two terms that overlap, the longer applies.
        """
        if not self._terms:
            return []
        found = sorted(self._matches(source), key=lambda match: match.start - match.end)
        required: list[TermMatch] = []
        covered: set[int] = set()
        for match in found:
            if not match.term.is_forbidden and covered.isdisjoint(range(match.start, match.end)):
                required.append(match)
                covered.update(range(match.start, match.end))
        # A term that asks for a wording overrules a ban on it for other words.
        asked = [word for match in required for word in match.words]
        forbidden = [
            match for match in found if match.term.is_forbidden and not match.places(asked)
        ]
        return sorted(required, key=lambda match: match.start) + forbidden

    def _add(self, entry: HistoryEntry, source: str, target: str, origin: TermOrigin) -> Term:
        is_forbidden, words = entry.action is TermAction.FORBID, _words(source)
        taught = origin, entry.translator, entry.time, self._size, is_forbidden
        term = Term(source.strip(), target.strip(), *taught)
        self._terms.setdefault(words, []).append(term)
        if words:
            plural = tuple(self.source_morphology.plural(words))
            self._singulars[plural] = words
            for first in words[0], plural[0]:
                self._lengths[first].add(len(words))
        self.nbytes += TERM_BYTES
        return term

    def _remove(self, source: str, target: str) -> None:
        for term in self._named(source, target):
            self._terms[_words(source)].remove(term)

    def _add_post_edit(self, entry: HistoryEntry, is_revision: bool) -> None:
        if entry.translator not in self._consistency:
            self._consistency[entry.translator] = Consistency(self.target_morphology)
        record, source = self._consistency[entry.translator], self._tokenize(entry.source)
        matches = [m for m in self.look_up(source) if m.term.origin is TermOrigin.CORRECTION]
        for match in violated(matches, entry.post_edit):
            for term in self._terms[_words(match.term.source)]:
                is_same = (term.origin, term.source) == (match.term.origin, match.term.source)
                if is_same and self._stands(term):
                    self._withdrawn[term] = self._size
        if not is_revision and entry.suggestion:
            record.compare(entry.suggestion, entry.post_edit)
            if spans := [words for _, words in self._spans(folded(source))]:
                record.test(spans, folded(self._tokenize(entry.post_edit)))
        for correction in entry.corrections:
            term = self._add(entry, correction.source, correction.target, TermOrigin.CORRECTION)
            record.expect(_words(term.source), _words(term.target))
            if not correction.is_certain:
                self._uncertain.add(term)

    def _stands(self, term: Term) -> bool:
        """Whether no post-edit that still counts has replaced it or gone against it."""
        is_withdrawn = term in self._withdrawn and self._withdrawn[term] not in self._replaced
        return term.position not in self._replaced and not is_withdrawn

    def _in_force(self, words: Words) -> list[Term]:
        """Oldest first. A ban holds against every wording that is not added by name after it."""
        terms = [
            term
            for term in self._terms.get(words, ())
            if self._stands(term) and (term not in self._uncertain or self.trusts(term.translator))
        ]
        bans = [term for term in (*terms, *self._terms.get((), ())) if term.is_forbidden]
        banned = {_words(ban.target) for ban in bans}
        return [
            term
            for term in terms
            if not banned or term.origin is TermOrigin.USER or _words(term.target) not in banned
        ]

    def _listed(self, words: Words) -> list[Term]:
        terms = self._in_force(words)
        latest = {
            term.source if self._is_cased(term) else "": term
            for term in terms
            if not term.is_forbidden
        }
        return [*latest.values(), *(term for term in terms if term.is_forbidden)]

    def _matches(self, source: Sentence) -> Iterator[TermMatch]:
        for term in self._in_force(()):
            yield TermMatch(term, 0, 0, "", term.target, self.target_morphology)
        for start, words in self._spans(folded(source)):
            if words in self._terms or words in self._singulars:
                yield from self._matches_at(source, start, words)

    def _spans(self, words: list[str]) -> Iterator[tuple[int, Words]]:
        """The runs of words that start as a term does and are as long, with their places."""
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                if start + length <= len(words):
                    yield start, tuple(words[start : start + length])

    def _matches_at(self, source: Sentence, start: int, words: Words) -> Iterator[TermMatch]:
        """The bans on these words, and the one term that fits them best."""
        singular, end = self._singulars.get(words, words), start + len(words)
        terms = [(term, False) for term in self._in_force(words)]
        terms += [(term, True) for term in self._in_force(singular) if singular != words]
        if not terms:
            return
        occurrence = Sentence(source.words[start:end], source.forms[start:end])
        written, is_heading = detokenize(occurrence.forms), in_capitals(source)
        # In a heading "ON" is any "on", unless it stands alone.
        is_ambiguous = is_heading and len(words) == 1 < len(source.words)
        fitting = [each for each in terms if self._fits(each[0], occurrence, is_ambiguous)]
        fitting.sort(key=lambda each: (self._is_cased(each[0]), each[0].position))
        required = [each for each in fitting if not each[0].is_forbidden]
        for term, is_plural in required[-1:] + [each for each in fitting if each[0].is_forbidden]:
            target = self._target(term, written, is_plural)
            target = target.upper() if is_heading and written != term.source else target
            earlier = self._earlier(term)
            yield TermMatch(term, start, end, written, target, self.target_morphology, earlier)

    def _earlier(self, term: Term) -> str:
        terms = () if term.is_forbidden else reversed(self._terms[_words(term.source)])
        return next((each.target for each in terms if each.position < term.position), "")

    def _fits(self, term: Term, occurrence: Sentence, is_ambiguous: bool) -> bool:
        if not self._is_cased(term):
            return True
        if is_ambiguous and not self.source_morphology.is_content(term.source.lower()):
            return False
        own = _spelling(term.source)
        return capitals.has_capitals_of(own, spellings(occurrence))

    def _is_cased(self, term: Term) -> bool:
        """Whether it applies only where the source has its capitals."""
        is_from_list = (
            term.origin is TermOrigin.GLOSSARY
            and term.translator not in self._lower_case_glossaries
            and capitals.has_headword_capitals(term.source, term.target)
        )
        return term.source != term.source.lower() and not is_from_list

    def _target(self, term: Term, written: str, is_plural: bool) -> str:
        target, morphology = term.target, self.target_morphology
        if term.source[0].isupper() and written[0].islower() and not morphology.data.capital_nouns:
            target = capitals.uncapitalised(target)
        if not is_plural or target.isupper():
            return target
        sentence = tokenize(target)
        words = zip(
            sentence.forms, folded(sentence), morphology.plural(folded(sentence)), strict=True
        )
        return detokenize(
            [
                form.replace(old := form.strip(GLUE), capitals.with_capitals_of(old, plural))
                if plural != word
                else form
                for form, word, plural in words
            ]
        )


@lru_cache(TERMS_CACHED)
def _spelling(text: str) -> Words:
    return tuple(spellings(tokenize(text)))


def _words(text: str) -> Words:
    return tuple(word.lower() for word in _spelling(text))
