"""The prompted learner: it shows a chat model the profile's closest post-edits and its terms."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import cast

import msgspec

from onlinemt.engines.chat.examples import ExampleIndex
from onlinemt.engines.interface import PromptedEngine
from onlinemt.engines.model import EngineModel, engine_declares
from onlinemt.errors import InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Context, Learner, LearnerConfig, Translation, Update
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode
from onlinemt.terms.enforcement import translate_with_terms

# Of all the examples together. With a segment and its answer they then fit a context of 4,096
# tokens, which is the least that servers start with.
MOST_EXAMPLE_CHARACTERS = 6_000


class PromptedLearner(Learner):
    """It stores no updates, and learning calls no server: the history is all that it needs."""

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
            return [self._ask(text, examples, context)]

        return Translation(translate_with_terms(source, context.terms, search))

    @property
    def _engine(self) -> PromptedEngine:
        return cast(PromptedEngine, self._model.engine)

    def _ask(self, source: str, examples: list[HistoryEntry], context: Context) -> str:
        text = None
        if examples or context.terms:
            with suppress(InputError):  # The server may refuse a long prompt and take a short one.
                text = self._engine.ask(source, examples, context.terms)
        # A weak model may repeat an example, which reads well and says something else.
        if any(text == each.post_edit and source != each.source for each in examples):
            text = None
        return text or self._model.best(source)

    def apply(self, entry: HistoryEntry, data: bytes, replaces: int | None) -> None:
        self._index.add(self._model.tokenize(entry.source), bool(entry.post_edit.strip()))
        if replaces is not None:
            self._index.retire(replaces)

    def state(self) -> object:
        return self._index

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        self._index.restore(state)

    def _examples(self, source: str, context: Context, most: int) -> list[HistoryEntry]:
        """The closest comes last, next to the source, where a model heeds it most."""
        chosen: dict[str, HistoryEntry] = {}
        room = MOST_EXAMPLE_CHARACTERS
        # Twice as many are looked at, since repeated and overlong ones are passed over.
        for entry in islice(self._closest(source, context), 2 * most):
            size = len(entry.source) + len(entry.post_edit)
            if len(chosen) < most and size <= room and entry.source not in chosen:
                chosen[entry.source], room = entry, room - size
        return list(reversed(chosen.values()))

    def _closest(self, source: str, context: Context) -> Iterator[HistoryEntry]:
        """The memory's close match, if it has one, and then what covers the source's words."""
        close = [] if context.matches.close is None else [context.matches.close]
        positions = chain(close, self._index.closest(self._model.tokenize(source)))
        entries = map(context.history.entries.__getitem__, positions)
        # The termbase has the last word on a term, and gives it apart.
        terms = {term.source.lower() for term in context.terms}
        return (e for e in entries if e.post_edit.strip() and e.source.lower() not in terms)
