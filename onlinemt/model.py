"""A model: the read-only baseline that all profiles share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from onlinemt import storage
from onlinemt.checks.checker import Checker
from onlinemt.checks.choice import choose
from onlinemt.errors import InputError
from onlinemt.limits import check_length
from onlinemt.text import tokens
from onlinemt.text.tokens import Sentence

TRANSLATIONS_CACHED = 20_000
LISTS_CACHED = 1_000
SENTENCES_CACHED = 8  # Each step of learning a segment tokenises its few texts again.


class Model(ABC):
    """Either the built-in phrase-based system or another engine. Threads may share it."""

    def __init__(self, manifest: storage.Manifest) -> None:
        self.manifest = manifest
        self.source_language = manifest.source_language
        self.target_language = manifest.target_language
        self.fingerprint = xxh3_64_hexdigest(msgspec.json.encode(manifest, order="sorted"))
        self._translate = lru_cache(TRANSLATIONS_CACHED)(self._checked)
        self.tokenize = lru_cache(SENTENCES_CACHED)(self._tokenize)

    @staticmethod
    def load(folder: str | Path) -> "Model":
        # Both import this module, for their base class.
        from onlinemt.engines.model import EngineModel
        from onlinemt.phrase_based.model import PhraseModel

        manifest, arrays = storage.read(Path(folder))
        try:
            return (EngineModel if manifest.engine else PhraseModel)(manifest, arrays)
        except KeyError as missing:
            raise InputError(f"The model in {folder} is damaged: it lacks {missing}.") from None

    @property
    def uses_kernels(self) -> bool:
        """Whether translating runs compiled code of ours, which `warm_up` should load."""
        return True

    @property
    def events_in_batch(self) -> int:
        """How many waiting events the agents should look through for requests to search at once."""
        return 1

    def translate(self, source: str) -> str:
        """The baseline's translation: its best that passes the checks, if any does."""
        return self._translate(source)

    @abstractmethod
    def translate_afresh(self, source: str) -> str:
        """The best translation by its score alone, without the cache and the checks."""

    @abstractmethod
    def alternatives(self, source: str) -> Iterator[str]:
        """The next best, in order. Nothing is done until the first is asked for."""

    def _checked(self, source: str) -> str:
        candidates = chain([self.translate_afresh(source)], self.alternatives(source))
        return choose(candidates, Checker(source, self.source_language, self.target_language))[0]

    def _tokenize(self, text: str) -> Sentence:
        check_length(text)
        return tokens.split(text) if self.manifest.tokenized else tokens.tokenize(text)
