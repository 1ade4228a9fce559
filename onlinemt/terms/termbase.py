"""A profile's terms. They follow from its history alone, whatever the model."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from onlinemt.arrays.storable import Storable
from onlinemt.errors import InputError, UnknownTermError
from onlinemt.memory.history import History, HistoryEntry, PairKind, TermAction
from onlinemt.terms.consistency import Consistency
from onlinemt.terms.matching import TermMatcher
from onlinemt.terms.term import Term, TermMatch, TermOrigin, violated
from onlinemt.terms.wordings import Wordings
from onlinemt.text.morphology import folded, morphology_of, words_of
from onlinemt.text.tokens import GLUE, Sentence, tokenize

SENTENCE_ENDS = tuple(".?!:;…。？！")
SHORT_PAIR = 4  # Tokens. A seeded pair this short is a term even if it ends as a sentence does.
MOST_HIDDEN_WORDS = 2  # Tokens. A longer pair that starts with a capital may be a heading.
TERM_BYTES = 900  # Roughly what Python takes for a term and its places in the index.


def is_glossary_entry(entry: HistoryEntry, source: Sentence) -> bool:
    """Whether a seeded pair is a term, and not a sentence of a translation memory."""
    if not entry.is_seeded or entry.kind is PairKind.MEMORY:
        return False
    has_end = any(word.strip(GLUE).endswith(SENTENCE_ENDS) for word in source.words[-2:])
    is_sentence = has_end and len(source.words) > SHORT_PAIR and entry.kind is None
    has_words = any(word.strip(GLUE).isalnum() for word in source.words)
    return has_words and not is_sentence and bool(entry.post_edit.strip())


class Termbase(Storable):
    """Of a term's wordings, the latest is in force.

    A correction is in force until a post-edit of a source with the term does without its wording.
    The wording before it then returns, if that came from a glossary or a user.
    """

    _wordings: Wordings
    _matcher: TermMatcher
    _consistency: dict[str, Consistency]  # By translator.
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
        self._wordings = Wordings(self.trusts)
        self._matcher = TermMatcher(self._wordings, self.source_morphology, self.target_morphology)
        self._consistency = {}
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
            self._wordings.retire(replaces)
        source, target = entry.source, entry.post_edit
        if entry.action is TermAction.REMOVE:
            self._wordings.remove(source, target)
        elif entry.action is not None:
            self._wordings.remove(source, target)  # No wording is both asked for and forbidden.
            self._add(entry, source, target, TermOrigin.USER)
        elif is_glossary_entry(entry, self._tokenize(source)):
            self._add(entry, source, target, TermOrigin.GLOSSARY)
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
        if action is TermAction.REMOVE and not (
            (source or target) and self._wordings.named(source, target)
        ):
            name = " = ".join(filter(None, (source, target)))
            raise UnknownTermError(f"The profile has no term {name!r}.")
        return replace(entry, source=source, post_edit=target, action=action)

    def removed_by(self, entry: HistoryEntry) -> list[int]:
        """The positions of the glossary entries that an action on a term will take out."""
        terms = self._wordings.named(entry.source, entry.post_edit) if entry.action else []
        return [term.position for term in terms if term.origin is TermOrigin.GLOSSARY]

    def is_only_a_term(self, entry: HistoryEntry) -> bool:
        """Whether a learner must not learn from it, for it would use its words apart."""
        source = self._tokenize(entry.source)
        is_long = len(source.words) > MOST_HIDDEN_WORDS and not entry.source[0].islower()
        return is_glossary_entry(entry, source) and not is_long

    def trusts(self, translator: str) -> bool:
        """Whether even their uncertain corrections are terms."""
        return translator not in self._consistency or self._consistency[translator].is_trusted

    def search(self, text: str = "") -> list[Term]:
        """The terms in force that have `text` in their source or target, by source."""
        wanted = text.casefold()
        found = (t for t in self._wordings if wanted in f"{t.source}\n{t.target}".casefold())
        return sorted(found, key=lambda term: (term.source.casefold(), term.position))

    def look_up(self, source: Sentence) -> list[TermMatch]:
        """The terms in `source`, from left to right, and then the wordings forbidden for it."""
        return self._matcher.look_up(source)

    def _add(
        self,
        entry: HistoryEntry,
        source: str,
        target: str,
        origin: TermOrigin,
        is_certain: bool = True,
    ) -> None:
        taught = origin, entry.translator, entry.time, self._size, entry.action is TermAction.FORBID
        self._wordings.add(Term(source.strip(), target.strip(), *taught), is_certain)
        self._matcher.index(words_of(source))
        self.nbytes += TERM_BYTES

    def _add_post_edit(self, entry: HistoryEntry, is_revision: bool) -> None:
        record = self._consistency.setdefault(entry.translator, Consistency())
        source = self._tokenize(entry.source)
        matches = [m for m in self.look_up(source) if m.term.origin is TermOrigin.CORRECTION]
        for match in violated(matches, entry.post_edit):
            self._wordings.withdraw(match.term, self._size)
        if not is_revision and entry.suggestion:
            record.compare(entry.suggestion, entry.post_edit)
            if spans := [words for _, words in self._matcher.spans(source)]:
                record.test(spans, folded(self._tokenize(entry.post_edit)), self.target_morphology)
        for each in entry.corrections:
            self._add(entry, each.source, each.target, TermOrigin.CORRECTION, each.is_certain)
            record.expect(words_of(each.source), words_of(each.target))
