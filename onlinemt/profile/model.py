"""A model: the read-only baseline that all profiles share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Self

import msgspec
from xxhash import xxh3_64_hexdigest

from onlinemt.arrays.kernels import Array
from onlinemt.checks import Checker, choose
from onlinemt.errors import InputError, check_length
from onlinemt.profile import model_folder
from onlinemt.profile.settings import Mode, UpdateRule
from onlinemt.protection.source import ModelTraits, ProtectedSource
from onlinemt.protection.typography import plain_forms
from onlinemt.text import tokens
from onlinemt.text.tokens import Sentence

TRANSLATIONS_CACHED = 20_000
LISTS_CACHED = 1_000
# Each step of learning reads its texts again: a segment's few, or a batch of seeded pairs.
SOURCES_CACHED, SENTENCES_CACHED = 8, 512


class Model(ABC):
    """The baseline that profiles learn on: the built-in decoder, an engine or a user's system.

    A model never changes, so all profiles and threads may share one. A subclass translates a
    protected source, and this class protects, restores, checks and caches.
    """

    modes: tuple[Mode, ...] = tuple(Mode)
    is_verbatim = False  # Whether its profiles show what it wrote, with no memory, terms or checks.
    concurrency: int | None = None  # How many calls a service takes at once.
    make_rule: Callable[[], UpdateRule] | None = None  # For each profile, in place of PA.

    def __init__(self, manifest: model_folder.Manifest) -> None:
        self.manifest = manifest
        self.source_language = manifest.source_language
        self.target_language = manifest.target_language
        self.fingerprint = xxh3_64_hexdigest(msgspec.json.encode(manifest, order="sorted"))
        self._translate = lru_cache(TRANSLATIONS_CACHED)(self.translate_afresh)
        self.best = lru_cache(LISTS_CACHED)(self._best)
        self.protect = lru_cache(SOURCES_CACHED)(self._protect)
        self.tokenize = lru_cache(SENTENCES_CACHED)(self._tokenize)

    @staticmethod
    def load(folder: str | Path) -> "Model":
        """Map the model in `folder` into memory."""
        manifest, arrays = model_folder.read(Path(folder))
        try:
            opened = (kind.from_stored(manifest, arrays) for kind in Model.__subclasses__())
            return next(model for model in opened if model)
        except KeyError as missing:
            raise InputError(f"The model in {folder} is damaged: it lacks {missing}.") from None

    @classmethod
    def from_stored(cls, manifest: model_folder.Manifest, arrays: dict[str, Array]) -> Self | None:
        """Return the model that a folder holds, if it is of this kind."""
        return None

    @property
    def gives_one_translation(self) -> bool:
        """Whether one translation is all that it offers, so that a profile can only edit that."""
        return False

    @property
    def uses_kernels(self) -> bool:
        """Whether translating runs compiled code of ours, which `warm_up` should load."""
        return True

    @property
    def events_in_batch(self) -> int:
        """How many waiting events the agents should take at once."""
        return 1

    @property
    def cores_in_batch(self) -> int:
        """How many of a batch's events the agents should handle side by side."""
        return 1

    @classmethod
    def check_mode(cls, mode: Mode) -> None:
        if mode not in cls.modes:
            raise InputError(f"This system has the modes {' and '.join(cls.modes)}, not {mode}.")

    @property
    def event_seconds(self) -> float:
        """How long the agents let an event have the processor, before they start others too."""
        return 0.05  # Several times what the decoder takes for a sentence.

    def translate(self, source: str) -> str:
        """Return the baseline's translation: its best that passes the checks, if any does."""
        return self._translate(source)

    def translate_afresh(self, source: str) -> str:
        """Translate as `translate` does, without its cache."""
        protected = self.protect(source)
        candidates = chain([self.best(protected.text)], self.alternatives(protected.text))
        check = Checker(source, self.source_language, self.target_language)
        return choose(map(protected.restore, candidates), check)[0]

    @abstractmethod
    def _best(self, text: str) -> str:
        """Return the best translation of a protected source by score alone, not yet restored."""

    @abstractmethod
    def alternatives(self, text: str) -> Iterator[str]:
        """Yield the next best translations. Nothing is done until the first is asked for."""

    @cached_property
    def traits(self) -> ModelTraits:
        languages, is_tokenized = (
            (self.source_language, self.target_language),
            self.manifest.tokenized,
        )
        return ModelTraits(*languages, takes_masks=not is_tokenized, is_tokenized=is_tokenized)

    def _protect(self, source: str, terms: tuple[tuple[str, str], ...] = ()) -> ProtectedSource:
        check_length(source)
        return ProtectedSource(source, self.traits, terms)

    def plain_tokens(self, text: str) -> Sentence:
        """Return the tokens by which the memory and the terms know a text."""
        check_length(text)
        return self.tokenize(text if self.manifest.tokenized else plain_forms(text))

    def _tokenize(self, text: str) -> Sentence:
        check_length(text)
        return tokens.split(text) if self.manifest.tokenized else tokens.tokenize(text)
