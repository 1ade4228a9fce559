"""A baseline whose translations come from another engine."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from onlinemt.arrays.kernels import Array
from onlinemt.engines import interface
from onlinemt.engines.interface import (
    AnyEngine,
    BatchingEngine,
    Candidate,
    CompiledEngine,
    MaskedEngine,
    PromptedEngine,
)
from onlinemt.engines.loading import allow_engine, start_engine
from onlinemt.phrase_based.model import Parts
from onlinemt.phrase_based.training.pipeline import Progress, estimate, read_pairs
from onlinemt.profile import model_folder
from onlinemt.profile.model import LISTS_CACHED, Model
from onlinemt.protection.source import ModelTraits
from onlinemt.text.languages import check_languages

MOST_CANDIDATES = 100  # Asked of an engine.
MOST_CORES = 4  # A neural event is in Python, which one thread runs at a time, for a quarter of it.


class EngineModel(Model):
    """A model that translates by asking an engine, which it starts when that is first needed.

    Its folder holds the engine's name, and may hold a corpus's aligner and language model for
    reranking. `wrap_engine` writes such a folder.
    """

    def __init__(self, manifest: model_folder.Manifest, arrays: dict[str, Array]) -> None:
        super().__init__(manifest)
        self.parts = Parts.of(arrays) if arrays else None
        self.candidates = lru_cache(LISTS_CACHED)(self._candidates)

    @classmethod
    def from_stored(cls, manifest: model_folder.Manifest, arrays: dict[str, Array]) -> Self | None:
        return cls(manifest, arrays) if manifest.engine else None

    @cached_property
    def engine(self) -> AnyEngine:
        return start_engine(self.manifest.engine, self.source_language, self.target_language)

    @cached_property
    def gives_one_translation(self) -> bool:
        """Whether the engine takes a source as it is, and offers one translation and no prompt."""
        is_plain = not (self.traits.takes_masks or isinstance(self.engine, PromptedEngine))
        return is_plain and interface.gives_one_translation(self.engine)

    @property
    def uses_kernels(self) -> bool:
        return isinstance(self.engine, CompiledEngine) and self.engine.uses_kernels

    @property
    def events_in_batch(self) -> int:
        return self.engine.events_in_batch if isinstance(self.engine, BatchingEngine) else 1

    @property
    def cores_in_batch(self) -> int:
        return min(os.cpu_count() or 1, MOST_CORES) if self.uses_kernels else 1

    @property
    def event_seconds(self) -> float:
        if isinstance(self.engine, BatchingEngine):
            return self.engine.event_seconds
        return super().event_seconds

    @cached_property
    def traits(self) -> ModelTraits:
        takes_masks = isinstance(self.engine, MaskedEngine) and self.engine.takes_masks
        return super().traits._replace(takes_masks=takes_masks)

    def _best(self, text: str) -> str:
        return self.candidates(text)[0].text if self.tokenize(text).words else ""

    def alternatives(self, text: str) -> Iterator[str]:
        if self.tokenize(text).words:
            yield from (candidate.text for candidate in self.candidates(text)[1:])

    def _candidates(self, source: str) -> list[Candidate]:
        return interface.ranked(self.engine, source, MOST_CANDIDATES)


def engine_declares(model: Model, ability: type) -> bool:
    """Return whether the model has an engine that follows this protocol of `interface`."""
    return isinstance(model, EngineModel) and isinstance(model.engine, ability)


def wrap_engine(
    engine: str,
    source_language: str,
    target_language: str,
    out: str | Path,
    pairs: Iterable[Sequence[str]] | None = None,
    progress: Progress | None = None,
) -> Model:
    """Write a model whose translations come from `engine`, which is written as for `--engine`.

    Give it only an engine that you chose yourself: its file is run, and its address gets your key.

    `pairs` train the aligner and the language model that reranking uses. Without them, a profile
    has only its own post-edits to go by.
    """
    check_languages(source_language, target_language)
    engine = allow_engine(engine, source_language, target_language)
    manifest = model_folder.Manifest(
        source_language=source_language, target_language=target_language, engine=engine
    )
    with model_folder.replacing(Path(out)) as draft:
        show = progress or (lambda stage: None)
        arrays = {} if pairs is None else estimate(read_pairs(pairs), show).arrays()
        model_folder.write(draft, manifest, arrays)
    return Model.load(out)
