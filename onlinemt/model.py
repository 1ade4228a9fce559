"""The trained baseline."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from onlinemt import storage
from onlinemt.engines import Candidate, Engine, interface
from onlinemt.errors import InputError
from onlinemt.kernels import Array
from onlinemt.limits import check_length
from onlinemt.phrase_based import features
from onlinemt.phrase_based.alignment.aligner import Aligner
from onlinemt.phrase_based.decoding.adaptive_options import USUAL_ORIENTATIONS
from onlinemt.phrase_based.decoding.decoder import NO_ADAPTATION, Decoder
from onlinemt.phrase_based.decoding.inputs import Adaptation, Search, System
from onlinemt.phrase_based.decoding.nbest import NBest
from onlinemt.phrase_based.lm.ngrams import LanguageModel
from onlinemt.phrase_based.phrases.table import PhraseTable
from onlinemt.text import tokens
from onlinemt.text.casing import Caser, Forms
from onlinemt.text.pieces import pieces
from onlinemt.text.tokens import Sentence

TRANSLATIONS_CACHED = 20_000
LISTS_CACHED = 1_000
MOST_CANDIDATES = 100  # Asked of an engine.


class Words(msgspec.Struct):
    source: list[str]
    target: list[str]
    forms: dict[str, str]


class Parts(NamedTuple):
    """All that a model's folder holds besides its manifest."""

    table: PhraseTable
    lm: LanguageModel
    aligner: Aligner
    words: Words

    def arrays(self) -> dict[str, Array]:
        words = np.frombuffer(msgspec.json.encode(self.words), np.uint8)
        return self.table._asdict() | self.lm._asdict() | self.aligner._asdict() | {"words": words}

    @classmethod
    def of(cls, arrays: dict[str, Array]) -> "Parts":
        return cls(
            PhraseTable(*map(arrays.__getitem__, PhraseTable._fields)),
            LanguageModel(*map(arrays.__getitem__, LanguageModel._fields)),
            Aligner(*map(arrays.__getitem__, Aligner._fields)),
            msgspec.json.decode(arrays["words"].data, type=Words),
        )


class Model:
    """A phrase table, a language model and their weights: read-only and memory-mapped."""

    def __init__(self, manifest: storage.Manifest, parts: Parts) -> None:
        self.source_language = manifest.source_language
        self.target_language = manifest.target_language
        self.fingerprint = xxh3_64_hexdigest(msgspec.json.encode(manifest, order="sorted"))
        self.manifest, self.parts = manifest, parts
        self.weights = features.vector(manifest.weights)
        copy_scores = np.zeros(features.STORED, np.float32)
        if not manifest.tokenized:
            copy_scores[features.BEFORE :] = np.log(USUAL_ORIENTATIONS * 2)
        system = System(parts.table, parts.lm, copy_scores)
        self.decoder = Decoder(system, parts.words.target, Search())
        self._translate = lru_cache(TRANSLATIONS_CACHED)(self.translate_afresh)
        self.nbest = lru_cache(LISTS_CACHED)(self._nbest)
        self.candidates = lru_cache(LISTS_CACHED)(self._candidates)

    @classmethod
    def load(cls, folder: str | Path) -> "Model":
        manifest, arrays = storage.read(Path(folder))
        try:
            return cls(manifest, Parts.of(arrays))
        except KeyError as missing:
            raise InputError(f"The model in {folder} is damaged: it lacks {missing}.") from None

    @cached_property
    def engine(self) -> Engine | None:
        """What translates in the decoder's place."""
        name = self.manifest.engine
        return interface.find(name, self.source_language, self.target_language) if name else None

    def translate(self, source: str) -> str:
        """The baseline's translation."""
        return self._translate(source)

    def translate_afresh(self, source: str) -> str:
        sentence = self.read(source)
        if self.engine and sentence.words:
            return self.candidates(source)[0].text
        return self.write(self.decode_pieces(sentence, self.weights), sentence)

    def read(self, text: str) -> Sentence:
        check_length(text)
        return tokens.split(text) if self.manifest.tokenized else tokens.tokenize(text)

    def write(self, translation: Sentence, source: Sentence, forms: Forms | None = None) -> str:
        return self.writer(source, forms)(translation)

    def writer(self, source: Sentence, forms: Forms | None = None) -> Callable[[Sentence], str]:
        """`write`, for many translations of one source."""
        if self.manifest.tokenized:
            return lambda translation: " ".join(translation.forms)
        cased = Caser(source, forms or self.parts.words.forms)
        return lambda translation: tokens.detokenize(cased(translation), tidy=True)

    def decode_pieces(
        self,
        source: Sentence,
        weights: Array,
        own: Adaptation = NO_ADAPTATION,
        own_words: Sequence[str] = (),
    ) -> Sentence:
        """The best translation of a source of any length."""
        lists = (self.decoder.decode(piece, weights, 1, own, own_words) for piece in pieces(source))
        return tokens.joined(nbest[0] for nbest in lists)

    def _nbest(self, source: str, size: int) -> NBest:
        return self.decoder.decode(self.read(source), self.weights, size)

    def _candidates(self, source: str) -> list[Candidate]:
        assert self.engine
        return interface.ranked(self.engine, source, MOST_CANDIDATES)
