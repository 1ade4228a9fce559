"""A profile's terms: which wordings are in force, and where a source has them."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from onlinemt.arrays.storable import Storable
from onlinemt.errors import InputError, UnknownTermError
from onlinemt.memory.history import BLANK, History, HistoryEntry, PairKind, TermAction
from onlinemt.team.trust import Trust
from onlinemt.terms.term import (
    Term,
    TermMatch,
    TermOrigin,
    TermSource,
    cased_like,
    uncapitalised,
    violated,
)
from onlinemt.text.morphology import Words, folded, morphology_of, spelling_of, spellings, words_of
from onlinemt.text.scripts import upper
from onlinemt.text.tokens import GLUE, Sentence, detokenize, tokenize

ANY_SOURCE: Words = ()
SENTENCE_ENDS = tuple(".?!:;…。？！")
SHORT_PAIR = 4  # Tokens. A seeded pair this short is a term even if it ends as a sentence does.
MOST_HIDDEN_WORDS = 2  # Tokens. A longer pair that starts with a capital may be a heading.
TERM_BYTES = 1_050  # Roughly what Python takes for a term and its places in the index.


def is_glossary_entry(entry: HistoryEntry, source: Sentence) -> bool:
    """Return whether a seeded pair is a term, and not a sentence of a translation memory."""
    if not entry.is_seeded or entry.kind is PairKind.MEMORY:
        return False
    has_end = any(word.strip(GLUE).endswith(SENTENCE_ENDS) for word in source.words[-2:])
    is_sentence = has_end and len(source.words) > SHORT_PAIR and entry.kind is None
    has_words = any(word.strip(GLUE).isalnum() for word in source.words)
    return has_words and not is_sentence and bool(entry.post_edit.strip())


class Termbase(Storable):
    """Keeps a profile's terms, which follow from its history alone, whatever the model.

    A wording that a person gave outranks one that was inferred from a correction, then a
    reviewer's outranks a translator's, and of equals the latest is in force. An inferred one lasts
    until someone of its rank who was shown it does without.

    >>> termbase = Termbase.of([HistoryEntry("valve", "válvula")], "en", "es")
    >>> [match.target for match in termbase.look_up(tokenize("Close both valves."))]
    ['válvulas']
    """

    _terms: dict[Words, list[Term]]  # By their sources' folded words, oldest first.
    _wordings: set[Words]  # Every target so far, which spares a new ban the search of a long list.
    _singulars: dict[Words, Words]  # The same words, by their plurals.
    _by_stem: dict[str, list[Words]]  # And by the first word's stems, in a language with cases.
    _lengths: dict[str, tuple[int, ...]]  # Of singulars and plurals, by their first word.
    _withdrawn: dict[tuple[int, str], int]  # By position and source: the post-edit that did so.
    _retired: set[int]  # The positions of entries that were made again, or came into doubt.
    _removed: dict[str, list[Term]]  # Bans on what users removed, by each word of the source.
    _lower_case_glossaries: set[str]  # The translators with an entry in lower case.
    changes: int  # Grows whenever an entry changes anything.
    _size: int
    nbytes: int

    def __init__(
        self,
        source_language: str = "",
        target_language: str = "",
        tokenizer: Callable[[str], Sentence] = tokenize,
    ) -> None:
        self.source_morphology = morphology_of(source_language)
        self.target_morphology = morphology_of(target_language)
        self._tokenize = tokenizer
        self._terms, self._singulars, self._by_stem, self._lengths = {}, {}, {}, {}
        self._withdrawn, self._removed, self._wordings = {}, {}, set()
        self._retired, self._lower_case_glossaries = set(), set()
        self._size = self.changes = self.nbytes = 0
        self.reviewers: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls, entries: Iterable[HistoryEntry], source_language: str = "", target_language: str = ""
    ) -> "Termbase":
        """Return the terms of a history whose model is not at hand."""
        termbase, history = cls(source_language, target_language), History()
        trust = Trust(history)
        for position, entry in enumerate(entries):
            for retired in trust.add(position, history.add(entry)):
                termbase.retire(retired)
            termbase.reviewers = history.reviewers
            termbase.add(BLANK if position in trust.doubts else entry)
        return termbase

    def retire(self, position: int) -> None:
        """Take back what an entry did: the terms that it taught, and those that it went against."""
        self._retired.add(position)

    def add(self, entry: HistoryEntry) -> None:
        """Take in the history's next entry."""
        source, target = entry.source, entry.post_edit
        if entry.action is not None:
            for term in self._named(source, target):  # No wording is both wanted and forbidden.
                self._remove(term, is_final=entry.action is TermAction.REMOVE)
            if entry.action is not TermAction.REMOVE:
                self._add(entry, source, target, TermOrigin.USER)
        elif self._is_glossary_entry(entry):
            self._add(entry, source, target, TermOrigin.GLOSSARY)
        elif entry.is_post_edit and target.strip():
            self._add_post_edit(entry)
        self._size += 1

    def with_action(self, entry: HistoryEntry, action: TermAction | str) -> HistoryEntry:
        """Return the entry for a user's action on a term, or say why it cannot be done."""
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
        """Return the positions of the glossary entries that an action on a term will take out."""
        terms = self._named(entry.source, entry.post_edit) if entry.action else []
        return [term.position for term in terms if term.origin is TermOrigin.GLOSSARY]

    def is_only_a_term(self, entry: HistoryEntry) -> bool:
        """Return whether a learner must not learn from an entry, lest it use the words apart."""
        if not self._is_glossary_entry(entry):
            return False
        is_short = len(self._tokenize(entry.source).words) <= MOST_HIDDEN_WORDS
        return is_short or entry.source[0].islower()

    def _is_glossary_entry(self, entry: HistoryEntry) -> bool:
        may_be = entry.is_seeded and entry.post_edit and entry.kind is not PairKind.MEMORY
        return bool(may_be) and is_glossary_entry(entry, self._tokenize(entry.source))

    def withdrawals(self) -> dict[int, list[str]]:
        """Return the sources of the inferred terms that each post-edit withdrew, by position."""
        found: dict[int, list[str]] = {}
        for (_, source), position in self._withdrawn.items():
            found.setdefault(position, []).append(source)
        return found

    def search(self, text: str = "") -> list[Term]:
        """List the terms in force that have `text` in their source or target, by source."""
        listed: list[Term] = []
        for terms in map(self._in_force, self._terms):
            wanted = (term for term in terms if not term.is_forbidden)
            listed += {t.source if self._is_cased(t) else "": t for t in wanted}.values()
            listed += (term for term in terms if term.is_forbidden)
        found = (t for t in listed if text.casefold() in f"{t.source}\n{t.target}".casefold())
        return sorted(found, key=lambda term: (term.source.casefold(), term.position))

    def look_up(self, source: Sentence) -> list[TermMatch]:
        """Find the terms in `source`, from left to right, and then the wordings forbidden there."""
        if not self._terms:
            return []
        text = TermSource(source, self.source_morphology)
        places = [
            (start, tuple(text.words[start : start + length]))
            for start, word in enumerate(text.words)
            for length in self._lengths.get(word, ())
            if start + length <= len(text.words)
        ]
        places = list(dict.fromkeys([*places, *text.inflections(self._by_stem)]))
        found = [match for place in places for match in self._matches_at(text, *place)]
        found += (self._ban(term, 0, 0, "") for term in self._in_force(ANY_SOURCE))
        wanted = _without_overlaps([match for match in found if not match.term.is_forbidden])
        return wanted + _unless_wanted([m for m in found if m.term.is_forbidden], wanted)

    def removed_in(self, source: Sentence) -> list[TermMatch]:
        """Find bans on the wordings that were removed for a source's words.

        A learner may still know them from post-edits. They are not listed, and nobody is warned.
        """
        words = folded(source) if self._removed else []
        found = [
            self._ban(term, k, k + 1, word)
            for k, word in enumerate(words)
            for term in self._removed.get(word, ())
        ]
        return _unless_wanted(found, self.look_up(source)) if found else []

    def _add(self, entry: HistoryEntry, source: str, target: str, origin: TermOrigin) -> None:
        taught = origin, entry.author, entry.time, self._size, entry.action is TermAction.FORBID
        term, words = Term(source.strip(), target.strip(), *taught), words_of(source)
        if words and words not in self._terms:
            for stem in sorted(self.source_morphology.stems(spelling_of(source)[0])):
                self._by_stem.setdefault(stem, []).append(words)
        self._terms.setdefault(words, []).append(term)
        self._wordings.add(words_of(target))
        if origin is TermOrigin.GLOSSARY and term.source[0].islower():
            self._lower_case_glossaries.add(term.translator)
        if words:
            plural = tuple(self.source_morphology.plural(words))
            self._singulars[plural] = words
            for first in words[0], plural[0]:
                self._lengths[first] = tuple(sorted({*self._lengths.get(first, ()), len(words)}))
        self.changes, self.nbytes = self.changes + 1, self.nbytes + TERM_BYTES

    def _remove(self, term: Term, is_final: bool) -> None:
        words, language = words_of(term.source), self.source_morphology
        self._terms[words].remove(term)
        self.changes += 1
        if is_final and not term.is_forbidden:
            for word in filter(language.is_content, sorted({*words, *language.plural(words)})):
                self._removed.setdefault(word, []).append(replace(term, is_forbidden=True))

    def _add_post_edit(self, entry: HistoryEntry) -> None:
        """Add a post-edit's certain corrections, and withdraw the inferred terms that it refused.

        A suggestion that neither had a term nor warned of it may be older than the term.
        """
        source, shown = self._tokenize(entry.source), entry.suggestion or ""
        declined = [each.source for each in entry.corrections if not each.target]
        rank = False, entry.author in self.reviewers
        inferred = [match for match in self.look_up(source) if self._rank(match.term) <= rank]
        for match in violated(inferred, entry.post_edit):
            if match.term.source in declined or not violated([match], shown):
                self._withdraw(match.term)
        for ban in violated(self.removed_in(source), entry.post_edit):
            if not violated([ban], shown):  # The translator has brought the wording back.
                self.changes += 1
                for bans in self._removed.values():
                    bans[:] = (term for term in bans if term != ban.term)
        for each in entry.corrections:
            if each.is_certain:
                self._add(entry, each.source, each.target, TermOrigin.CORRECTION)

    def _withdraw(self, inferred: Term) -> None:
        """Take an inferred term out of force, with its earlier wordings, lest they return."""
        for term in self._terms[words_of(inferred.source)]:
            if not term.is_given and term.source == inferred.source and self._stands(term):
                self._withdrawn[term.position, term.source] = self._size
                self.changes += 1

    def _stands(self, term: Term) -> bool:
        """Return whether no entry that still counts has replaced a term or gone against it."""
        withdrawal = self._withdrawn.get((term.position, term.source))
        is_withdrawn = withdrawal is not None and withdrawal not in self._retired
        return term.position not in self._retired and not is_withdrawn

    def _in_force(self, words: Words) -> list[Term]:
        """List a source's bans and wordings, the strongest last. Only a user overrules a ban."""
        terms = list(filter(self._stands, self._terms.get(words, ())))
        bans = (term for term in (*terms, *self._terms.get(ANY_SOURCE, ())) if term.is_forbidden)
        banned = {words_of(ban.target) for ban in bans}
        kept = (t for t in terms if t.origin is TermOrigin.USER or words_of(t.target) not in banned)
        return sorted(kept, key=self._rank)

    def _rank(self, term: Term) -> tuple[bool, bool]:
        return term.is_given, term.translator in self.reviewers

    def _named(self, source: str, target: str) -> list[Term]:
        """List the wordings that a user means: in the case given, or else in any."""
        every, wording = self._terms.get(words_of(source), []), words_of(target)
        if wording and wording not in self._wordings:
            return []
        terms = [term for term in every if not wording or words_of(term.target) == wording]
        if exact := [term for term in every if term.source == source]:
            is_cased = self._is_cased(exact[-1])
            return [t for t in terms if t in exact or not (is_cased or self._is_cased(t))]
        return terms

    def _is_cased(self, term: Term) -> bool:
        """Return whether a term applies only where the source has the term's capitals.

        It does not if they may be only those that a list gives to each of its entries.
        """
        source, target = term.source, term.target
        if source == source.lower():
            return False
        is_name = source in target or any(map(str.isdigit, source))
        # Few phrases differ from another only by their first capital.
        has_capital = uncapitalised(source) != source, uncapitalised(target) != target
        is_headword = has_capital[0] and (has_capital[1] or " " in source)
        is_listed = term.translator not in self._lower_case_glossaries
        return is_name or not (term.origin is TermOrigin.GLOSSARY and is_listed and is_headword)

    def _matches_at(self, text: TermSource, start: int, words: Words) -> Iterator[TermMatch]:
        """Yield the one term that fits these words of a source best, and the bans on them."""
        singular, end = self._singulars.get(words, words), start + len(words)
        in_plural = self._in_force(singular) if singular != words else []
        if not (terms := self._in_force(words) + in_plural):
            return
        if not text.inside_words.isdisjoint((start, end)):
            return
        source, is_heading = text.sentence, text.is_heading
        if any(map(self.source_morphology.is_determiner, text.words[end : end + 1])):
            # This is a verb, as in "detects the fault", and only a person can ask for its plural.
            terms = [term for term in terms if term.is_given or term not in in_plural]
        is_noun = not text.nouns.isdisjoint(range(start, end))
        occurrence = Sentence(source.words[start:end], source.forms[start:end])
        # In a heading "ON" is any "on", unless it stands alone.
        is_ambiguous = is_heading and len(words) == 1 < len(source.words)
        fitting = [term for term in terms if self._fits(term, occurrence, is_ambiguous)]
        fitting.sort(key=lambda term: (self._rank(term), self._is_cased(term), term.position))
        wanted = [term for term in fitting if not term.is_forbidden]
        written = detokenize(occurrence.forms)
        for term in wanted[-1:] + [term for term in fitting if term.is_forbidden]:
            # A capital that a list gave to both sides goes where the source does without it.
            is_lowered = term.source[0].isupper() and written[0].islower()
            keeps_capital = not is_lowered or self.target_morphology.data.capital_nouns
            language = self.target_morphology.language
            target = term.target if keeps_capital else uncapitalised(term.target, language)
            target = self._plural(target) if term in in_plural else target
            target = upper(target, language) if is_heading and written != term.source else target
            wording = target, self.target_morphology, self._rival(term, wanted), is_noun
            yield TermMatch(term, start, end, written, *wording)

    def _rival(self, term: Term, wanted: list[Term]) -> str:
        if term.is_forbidden:
            return wanted[-1].target if wanted else ""
        words = words_of(term.source)
        others = (*self._removed.get(words[-1], ()), *self._terms[words])
        return next((each.target for each in reversed(others) if each.target != term.target), "")

    def _fits(self, term: Term, occurrence: Sentence, is_ambiguous: bool) -> bool:
        """Return whether an occurrence has each capital that a term asks for."""
        if not self._is_cased(term):
            return True
        if is_ambiguous and not self.source_morphology.is_content(term.source.lower()):
            return False
        pairs = zip(spelling_of(term.source), spellings(occurrence), strict=True)
        letters = (pair for words in pairs for pair in zip(*words, strict=False))
        return all(there.isupper() for here, there in letters if here.isupper())

    def _plural(self, target: str) -> str:
        if target.isupper():  # An acronym.
            return target
        sentence = tokenize(target)
        forms, words = list(sentence.forms), folded(sentence)
        for k, plural in enumerate(self.target_morphology.plural(words)):
            if plural != words[k]:
                old = forms[k].strip(GLUE)
                forms[k] = forms[k].replace(old, cased_like(old, plural))
        return detokenize(forms)

    def _ban(self, term: Term, start: int, end: int, source: str) -> TermMatch:
        return TermMatch(term, start, end, source, term.target, self.target_morphology, "", True)


def _without_overlaps(matches: list[TermMatch]) -> list[TermMatch]:
    """Sort matches from left to right. Of two that overlap, keep the given one, or the longer."""
    kept, covered = [], set[int]()
    for match in sorted(matches, key=lambda m: (not m.term.is_given, m.start - m.end)):
        if covered.isdisjoint(range(match.start, match.end)):
            kept.append(match)
            covered.update(range(match.start, match.end))
    return sorted(kept, key=lambda match: match.start)


def _unless_wanted(bans: list[TermMatch], matches: list[TermMatch]) -> list[TermMatch]:
    """Drop the bans on wordings that a term in the same source asks for."""
    asked = tuple(word for m in matches if bans and not m.term.is_forbidden for word in m.words)
    return [ban for ban in bans if not ban.places(asked)]
