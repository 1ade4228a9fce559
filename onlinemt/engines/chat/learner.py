"""The prompted learner: it shows a chat model the profile's closest post-edits and its terms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from math import log
from typing import cast

import msgspec

from onlinemt.arrays.storable import Storable
from onlinemt.engines.interface import PromptedEngine
from onlinemt.engines.model import EngineModel, engine_declares
from onlinemt.errors import NoTranslationError
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Context, Learner, LearnerConfig, Translation, Update
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode
from onlinemt.protection.masks import with_masks_of
from onlinemt.terms.enforcement import translate_with_terms
from onlinemt.terms.term import violated
from onlinemt.text.tokens import GLUE, Sentence

LATEST = 50  # Of an n-gram's occurrences, only so many are read, so an old profile is no slower.
# What an n-gram still counts for once an example has it. Halving is the usual choice in feature
# decay selection (Biçici and Yuret), and makes the examples cover different parts of the source.
DECAY = 0.5
OCCURRENCE_BYTES, NGRAM_BYTES = 8, 200  # Roughly what Python takes for each.


class ExampleIndex(Storable):
    """An inverted index from the words and word pairs of sources to positions in the history."""

    _occurrences: dict[str, list[int]]
    _retired: set[int]
    _size: int
    _total: int

    def __init__(self) -> None:
        self._occurrences, self._retired = {}, set()
        self._size = self._total = 0

    @property
    def nbytes(self) -> int:
        return NGRAM_BYTES * len(self._occurrences) + OCCURRENCE_BYTES * self._total

    def add(self, source: Sentence, is_usable: bool) -> None:
        for ngram in _ngrams(source) if is_usable else ():
            self._occurrences.setdefault(ngram, []).append(self._size)
            self._total += 1
        self._size += 1

    def retire(self, position: int) -> None:
        """Stop offering an entry, which a later one has replaced."""
        self._retired.add(position)

    def closest(self, source: Sentence) -> Iterator[int]:
        """Yield the positions that best cover the source's rare n-grams. The latest wins a tie."""
        weights: dict[str, float] = {}
        shared: defaultdict[int, list[str]] = defaultdict(list)
        for ngram in _ngrams(source):
            if positions := self._occurrences.get(ngram):
                weights[ngram] = log(1 + self._size / len(positions))
                current = (each for each in reversed(positions) if each not in self._retired)
                for position in islice(current, LATEST):
                    shared[position].append(ngram)
        while shared:
            best = max(shared, key=lambda each: (sum(map(weights.__getitem__, shared[each])), each))
            yield best
            for ngram in shared.pop(best):
                weights[ngram] *= DECAY


def _ngrams(sentence: Sentence) -> list[str]:
    words = [word for word in sentence.words if word.strip(GLUE).isalnum()]
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


# Of all the examples together. With a segment and its answer they then fit a context of 4,096
# tokens, which is the least that servers start with.
MOST_EXAMPLE_CHARACTERS = 6_000


class PromptedLearner(Learner):
    """Adapts an engine that answers prompts, by choosing the examples and terms that it is shown.

    Learning only indexes the history, so it stores no updates and calls no server.
    """

    shares_baseline = False

    def __init__(self, config: LearnerConfig) -> None:
        self._model = cast(EngineModel, config.model)
        self._index = ExampleIndex()

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return mode is Mode.FULL and engine_declares(model, PromptedEngine)

    @property
    def nbytes(self) -> int:
        return self._index.nbytes

    def translate(self, source: str, context: Context) -> Translation:
        examples = self._examples(source, context, self._engine.examples_in_prompt)

        def search(text: str) -> list[str]:
            if text == source:
                return [self._ask(text, examples, context)]
            # A changed source may hold masks for terms, of which the profile knows nothing.
            with suppress(NoTranslationError):
                return [with_masks_of(text, self._ask(text, examples, context))]
            return []

        return Translation(translate_with_terms(source, context.terms, search))

    @property
    def _engine(self) -> PromptedEngine:
        return cast(PromptedEngine, self._model.engine)

    def _ask(self, source: str, examples: list[HistoryEntry], context: Context) -> str:
        """Prompt the model. With nothing to show it, the baseline's one call serves for both."""
        text = None
        if examples or context.terms:
            with suppress(NoTranslationError):  # The baseline's shorter prompt may still work.
                text = self._engine.ask(source, examples, context.terms)
        # A weak model may repeat an example, which reads well and says something else.
        if any(text == each.post_edit and source != each.source for each in examples):
            text = None
        return text or self._model.best(source)

    def apply(self, entry: HistoryEntry, data: bytes) -> None:
        self._index.add(self._model.tokenize(entry.source), bool(entry.post_edit.strip()))

    def retire(self, position: int) -> None:
        self._index.retire(position)

    def state(self) -> object:
        return self._index

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        self._index.restore(state)

    def _examples(self, source: str, context: Context, most: int) -> list[HistoryEntry]:
        """Choose the examples. The closest comes last, where a model follows it most."""
        chosen: dict[str, HistoryEntry] = {}
        room = MOST_EXAMPLE_CHARACTERS
        # Twice as many are looked at, since repeated and overlong ones are passed over.
        for entry in islice(self._closest(source, context), 2 * most):
            size = len(entry.source) + len(entry.post_edit)
            if len(chosen) < most and size <= room and entry.source not in chosen:
                chosen[entry.source], room = entry, room - size
        return list(reversed(chosen.values()))

    def _closest(self, source: str, context: Context) -> Iterator[HistoryEntry]:
        """Yield the memory's close match, and then the entries that cover the source's words."""
        close = [] if context.matches.close is None else [context.matches.close]
        positions = chain(close, self._index.closest(self._model.tokenize(source)))
        entries = map(context.history.entries.__getitem__, positions)
        # A glossary's entry is no example: the prompt gives the term as it now stands.
        terms = {term.source.lower() for term in context.terms}
        usable = (e for e in entries if e.post_edit.strip() and e.source.lower() not in terms)
        bans = [match for match in context.terms if match.term.is_forbidden]
        return (entry for entry in usable if not violated(bans, entry.post_edit))
