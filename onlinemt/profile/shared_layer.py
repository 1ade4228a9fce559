"""What a profile keeps for every kind of model: its history, memory, terms, trust and formats."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import msgspec
import regex
from msgspec.structs import replace

from onlinemt.arrays.packed import PackedList
from onlinemt.arrays.storable import Storable, encode_state, parts
from onlinemt.checks import Check, Checker, CheckFailure
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.memory.history import BLANK, Correction, Doubt, History, HistoryEntry
from onlinemt.memory.translation_memory import (
    ExactMatch,
    Matches,
    MemoryMatch,
    TranslationMemory,
    letters_of,
)
from onlinemt.profile.close_matches import Baselines, SourceGuard
from onlinemt.profile.learner import Context, LearnerConfig
from onlinemt.profile.settings import Mode, Part
from onlinemt.protection.contents import measure_words, prose
from onlinemt.protection.numbers.formats import NumberFormats
from onlinemt.protection.numbers.reading import HAS_DIGIT
from onlinemt.protection.source import ProtectedSource
from onlinemt.team.evidence import Examiner
from onlinemt.team.habits import Habits
from onlinemt.team.recent import RecentWork, Sample
from onlinemt.team.trust import Trust
from onlinemt.terms.corrections import ENTRIES_READ, find_corrections
from onlinemt.terms.edits import Align
from onlinemt.terms.term import TermMatch, violated
from onlinemt.terms.termbase import Termbase
from onlinemt.text.edits import with_edges_of

COMMON_WORDS = regex.compile(r"[\p{Ll}\p{Lo}\s'’\-]*")
WORDS_AND_NAMES = regex.compile(r"(?:\p{Lu}*+\p{Ll}*+(?:[\s'’\-]|$))++")


class Use:
    """The flags that say what an entry was good for, so that a rebuild need not find out again."""

    LEARNER = 1  # It is for the learner, if it is trusted.
    TERMS = 2  # It changed the terms or the number formats, or being in doubt had no chance to.


class Added(NamedTuple):
    """What an entry means for the learner."""

    is_taught: bool
    retired: list[int]  # The positions of the entries that stop teaching.


class SourceTerms(NamedTuple):
    """The terms of a source, and the source as it is protected with them in force."""

    source: str
    protected: ProtectedSource
    in_source: list[TermMatch]  # Without those that stand only inside protected text.
    in_protected: list[TermMatch]


class SharedLayer:
    """The history, with the memory, terms, trust and number formats that follow from it."""

    def __init__(self, config: LearnerConfig) -> None:
        self._config, self._model = config, config.model
        self._languages = self._model.source_language, self._model.target_language
        self.history = History()
        self._memory = TranslationMemory(self.history)
        self._uses = bytearray()  # The `Use` of each entry.
        self.trust = Trust(self.history)
        self._recent: RecentWork | None = None  # Only a team needs it.
        self.termbase = Termbase(*self._languages, self._model.plain_tokens)
        self.formats = NumberFormats(*self._languages)
        self._latest: SourceTerms | None = None  # Each step of a segment asks for it again.

    @property
    def nbytes(self) -> int:
        recent = self._recent.nbytes if self._recent else 0
        return self.history.nbytes + self._memory.nbytes + self.termbase.nbytes + recent

    def add(self, entry: HistoryEntry) -> Added:
        letters = letters_of(self._model.plain_tokens(entry.source if entry.is_pair else ""))
        return self._add(entry, letters, Use.LEARNER * self.is_for_learner(entry) | Use.TERMS)

    def add_again(self, entry: HistoryEntry, previous: "SharedLayer", position: int) -> Added:
        """Add an entry that `previous` has at `position`, and skip the work that it did for it.

        Of the older entries, terms and formats are learned only from those that changed them.
        """
        is_recent = position >= len(previous._uses) - ENTRIES_READ
        uses = previous._uses[position] | Use.TERMS * is_recent
        return self._add(entry, previous._memory.letters_at(position), uses)

    def _add(self, entry: HistoryEntry, letters: bytes, uses: int) -> Added:
        self._latest, position = None, len(self._uses)
        retired = self.trust.add(position, self.history.add(entry))
        is_trusted = position not in self.trust.doubts
        self._memory.add(letters)
        for each in (*retired, *self.termbase.removed_by(entry)) + (position,) * (not is_trusted):
            self._memory.retire(each)
        for each in retired:
            self.termbase.retire(each)
        if not (is_trusted and uses & Use.TERMS):
            self.termbase.add(BLANK)
        elif not self._changes_terms(entry):
            uses &= ~Use.TERMS
        self._uses.append(uses)
        return Added(is_trusted and bool(uses & Use.LEARNER), retired)

    def _changes_terms(self, entry: HistoryEntry) -> bool:
        """Teach an entry to the terms and the number formats, and return whether they changed."""
        self.termbase.reviewers, changes = self.history.reviewers, self.termbase.changes
        self.termbase.add(entry)
        has_changed = self.termbase.changes > changes or not entry.is_pair
        is_full = self._config.mode is Mode.FULL and entry.is_pair
        if is_full and self.formats.may_learn_from(entry.source):
            before = encode_state(self.formats)
            self.formats.learn(prose(entry.source), prose(entry.post_edit))
            has_changed |= encode_state(self.formats) != before
        return has_changed

    def state(self) -> object:
        return [self._uses, *self._parts]

    def restore(self, state: msgspec.Raw, entries: PackedList[HistoryEntry]) -> None:
        uses, *stored = parts(state)
        self._uses = msgspec.msgpack.decode(uses, type=bytearray)
        for part, each in zip(self._parts, stored, strict=True):
            part.restore(each)
        self.history.entries, self.termbase.reviewers = entries, self.history.reviewers

    @property
    def _parts(self) -> list[Storable]:
        return [self.history, self._memory, self.termbase, self.formats, self.trust]

    def matches(self, source: str) -> Matches:
        return self._memory.look_up(source, self._model.plain_tokens(source))

    def best_match(self, source: str, matches: Matches, context: str = "") -> MemoryMatch | None:
        """Return the remembered pair to show beside a suggestion."""
        exact = self._memory.exact(source, context)
        place = matches.closest if exact is None else self.history.position_of(source, exact.text)
        if place is None:
            return None
        entry = self.history.entries[place]
        return MemoryMatch(entry.source, entry.post_edit, entry.translator)

    def remembered(self, source: str, context: str = "", translator: str = "") -> ExactMatch | None:
        """Return the exact match, also of the source trimmed and composed as a corpus's is."""
        if not self._config.uses(Part.MEMORY):
            return None
        exact = self._memory.exact(source, context)
        own = self.trust.own_version(translator, source)
        if own and own.context in ("", context) and not (exact and exact.is_reviewed):
            return ExactMatch(own.post_edit, True)
        if exact is not None:
            return exact
        tidied = unicodedata.normalize("NFC", source).strip()
        trimmed = self._memory.exact(tidied, context) if tidied != source else None
        return trimmed and trimmed._replace(text=with_edges_of(source, trimmed.text))

    def in_own_wording(self, source: str, text: str, translator: str, check: Checker) -> str:
        """Return a translation with the team's disputed wordings settled for one person."""
        if not (self._config.uses(Part.TRUST) and self.trust.is_team):
            return text
        team = self.history, self.trust, self._recent_work()
        given = check.with_given_terms()
        failures = cache(lambda text: set(given(text)))
        habits = Habits(source, translator, *team, self.termbase.target_morphology)
        return habits.applied(text, lambda changed: failures(changed) <= failures(text))

    def with_evidence(self, entry: HistoryEntry, warnings: Sequence[CheckFailure]) -> HistoryEntry:
        """Add to a team's post-edit its flaw, and its verdicts on the lessons of colleagues."""
        if not (self._config.uses(Part.TRUST) and self.trust.is_team_with(entry.translator)):
            return entry
        languages = self.termbase.source_morphology, self.termbase.target_morphology
        sample = Sample.of(len(self.history.entries), entry)
        evidence = Examiner(sample, self._recent_work(), self.trust.doubts, languages)
        flaw = evidence.flaw()
        if not flaw and entry.post_edit.strip():
            failures = self.checker(entry.source, entry.context)(entry.post_edit)
            is_worse = any(each.check != Check.TERMS and each not in warnings for each in failures)
            flaw = Doubt.CHECKS if is_worse else None
        judged = evidence.verdicts().items()
        verdicts = tuple((self.history.entries[at].id, is_kept) for at, is_kept in judged)
        return replace(entry, flaw=flaw, verdicts=verdicts)

    def _recent_work(self) -> RecentWork:
        self._recent = RecentWork(self.history) if self._recent is None else self._recent.updated()
        return self._recent

    def terms_in(self, source: str) -> list[TermMatch]:
        return self._terms(source).in_source

    def protect(self, source: str) -> ProtectedSource:
        """Return the source as the learner is shown it."""
        uses_terms = self._config.uses(Part.TERMS) and self.termbase.changes
        return self._terms(source).protected if uses_terms else self._model.protect(source)

    def context(self, source: str, matches: Matches, baseline: Callable[[], str]) -> Context:
        terms = self._terms(source).in_protected if self._config.uses(Part.TERMS) else []
        return Context(
            matches, terms + self.removed_wordings(source, baseline), self.history, baseline
        )

    def removed_wordings(self, source: str, baseline: Callable[[], str]) -> list[TermMatch]:
        """Return bans on the removed terms that a translation could only have from its learner."""
        if not self._config.uses(Part.TERMS):
            return []
        bans = self.termbase.removed_in(self._model.tokenize(self.protect(source).text))
        in_baseline = violated(bans, baseline()) if bans else []
        return [ban for ban in bans if ban not in in_baseline]

    def guard(
        self, source: str, matches: Matches, baseline: Callable[[], str], has_baseline: bool
    ) -> Callable[[str], str]:
        """Return what mends a translation in which a close match has overruled the source."""
        if self._model.is_verbatim or self._config.mode is Mode.STATIC:
            return str
        baselines = Baselines(baseline, self._baseline_of, has_baseline)
        terms = self.terms_in(source) if self._config.uses(Part.TERMS) else []
        history, similarity = self.history, matches.similarity
        return SourceGuard(source, self._languages, history, similarity, baselines, terms).mended

    def _baseline_of(self, entry: HistoryEntry) -> str:
        """Translate an earlier source if the model runs here, or else take its entry's draft."""
        if self._model.uses_kernels:
            return self._model.translate(entry.source)
        return entry.draft or entry.post_edit

    def checker(self, source: str, context: str = "") -> Checker:
        """Return the checks. A remembered translation overrules older inferred terms."""
        terms = self.terms_in(source)
        if terms and (remembered := self.remembered(source, context)) is not None:
            taught = self.history.position_of(source, remembered.text)
            binding = (m for m in terms if m.term.is_given or m.term.position >= taught)
            terms = [match for match in binding if not self._is_homonym(match, source, context)]
        return Checker(source, *self._languages, terms)

    def with_corrections(
        self, entry: HistoryEntry, warnings: Sequence[CheckFailure], align: Align
    ) -> HistoryEntry:
        """Add to a post-edit the wordings that it put right, and the terms that it declined.

        `warnings` are the suggestion's. A converted unit or scale is no correction.
        """
        if not self._config.uses(Part.TERMS) or self.history.is_repeat(entry):
            return entry
        texts = entry.source, (entry.suggestion or "")[:MAX_SEGMENT_CHARACTERS], entry.post_edit
        source, shown, target = map(self._model.plain_tokens, texts)

        def earlier(word: str) -> Iterator[HistoryEntry]:
            trusted = (
                n for n in self.history.having(word, ENTRIES_READ) if n not in self.trust.doubts
            )
            return (e for n in trusted if (e := self.history.entries[n]).source != entry.source)

        if found := find_corrections(source, shown, target, self.termbase, align, earlier):
            measures = measure_words(entry.source, entry.post_edit, *self._languages)
            found = tuple(each for each in found if measures.isdisjoint(each.source.split()))
        declined = (
            Correction(match.term.source, "", is_certain=False)
            for match in self.terms_in(entry.source)
            if warnings and not match.term.is_given and self._is_declined(match, entry, warnings)
        )
        return replace(entry, corrections=(*found, *declined))

    def is_for_learner(self, entry: HistoryEntry) -> bool:
        """Return whether the learner learns from an entry, and not only the termbase."""
        is_term = self._config.uses(Part.TERMS) and self.termbase.is_only_a_term(entry)
        return entry.is_pair and not is_term

    def _is_declined(
        self, match: TermMatch, entry: HistoryEntry, warnings: Sequence[CheckFailure]
    ) -> bool:
        """Return whether a post-edit fails a term that its suggestion had a warning for."""
        failures = Checker(entry.source, *self._languages, [match])(entry.post_edit)
        return any(each.check == Check.TERMS and each in warnings for each in failures)

    def _is_homonym(self, match: TermMatch, source: str, context: str) -> bool:
        """Return whether a term was learned from this very source in another context."""
        entry = self.history.entries[match.term.position]
        return entry.source == source and entry.context not in ("", context)

    def _terms(self, source: str) -> SourceTerms:
        if self._latest is None or self._latest.source != source:
            self._latest = self._find_terms(source)
        return self._latest

    def _find_terms(self, source: str) -> SourceTerms:
        found = self.termbase.look_up(self._model.plain_tokens(source))
        exempt = tuple((match.source, match.target) for match in found if _unprotects(match))
        protected = self._model.protect(source, exempt) if exempt else self._model.protect(source)
        if protected.text == source:
            return SourceTerms(source, protected, found, found)
        shown = self.termbase.look_up(self._model.tokenize(protected.text))
        outside = {match.term for match in shown}
        return SourceTerms(source, protected, [m for m in found if m.term in outside], shown)


def _unprotects(match: TermMatch) -> bool:
    """Return whether a term may translate what would be protected: a name, path or number.

    One in lower case may not, or "green" would translate Mr Green. One that was only inferred from
    a post-edit may translate names alone.
    """
    term = match.term
    if not term.is_given:
        return not COMMON_WORDS.fullmatch(term.source) and bool(
            WORDS_AND_NAMES.fullmatch(term.source)
        )
    is_common = COMMON_WORDS.fullmatch(term.source) and not HAS_DIGIT.search(term.target)
    return not (term.is_forbidden or is_common)
