"""A baseline whose translations come from another engine."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from onlinemt.arrays.kernels import Array
from onlinemt.engines import interface
from onlinemt.engines.interface import Candidate, Engine
from onlinemt.phrase_based.parts import Parts
from onlinemt.phrase_based.training.bitext import Progress, read_pairs
from onlinemt.phrase_based.training.pipeline import estimate
from onlinemt.profile import model_folder
from onlinemt.profile.model import LISTS_CACHED, Model
from onlinemt.protection.source import ModelTraits
from onlinemt.text.languages import check_languages

MOST_CANDIDATES = 100  # Asked of an engine.


class EngineModel(Model):
    """Names its engine. It may also hold statistics of a corpus, for reranking."""

    def __init__(self, manifest: model_folder.Manifest, arrays: dict[str, Array]) -> None:
        super().__init__(manifest)
        self.parts = Parts.of(arrays) if arrays else None
        self.candidates = lru_cache(LISTS_CACHED)(self._candidates)

    @classmethod
    def from_stored(cls, manifest: model_folder.Manifest, arrays: dict[str, Array]) -> Self | None:
        return cls(manifest, arrays) if manifest.engine else None

    @cached_property
    def engine(self) -> Engine:
        return interface.find(self.manifest.engine, self.source_language, self.target_language)

    @property
    def uses_kernels(self) -> bool:
        return getattr(self.engine, "uses_kernels", False)

    @property
    def events_in_batch(self) -> int:
        return getattr(self.engine, "events_in_batch", 1)

    @property
    def event_seconds(self) -> float:
        return getattr(self.engine, "event_seconds", super().event_seconds)

    @cached_property
    def traits(self) -> ModelTraits:
        return super().traits._replace(takes_masks=getattr(self.engine, "takes_masks", False))

    def _best(self, text: str) -> str:
        return self.candidates(text)[0].text if self.tokenize(text).words else ""

    def alternatives(self, text: str) -> Iterator[str]:
        if self.tokenize(text).words:
            yield from (candidate.text for candidate in self.candidates(text)[1:])

    def _candidates(self, source: str) -> list[Candidate]:
        return interface.ranked(self.engine, source, MOST_CANDIDATES)


def wrap_engine(
    engine: str,
    source_language: str,
    target_language: str,
    out: str | Path,
    pairs: Iterable[Sequence[str]] | None = None,
    progress: Progress | None = None,
) -> Model:
    """Write a model whose translations come from the installed engine `NAME:ARGUMENT`.

    `pairs` train the aligner and the language model that reranking uses. Without them, a profile
    has only its own post-edits to go by.
    """
    check_languages(source_language, target_language)
    interface.find(engine, source_language, target_language)
    manifest = model_folder.Manifest(
        source_language=source_language, target_language=target_language, engine=engine
    )
    with model_folder.replacing(Path(out)) as draft:
        show = progress or (lambda stage: None)
        arrays = {} if pairs is None else estimate(read_pairs(pairs), show).arrays()
        model_folder.write(draft, manifest, arrays)
    return Model.load(out)
