"""The built-in phrase-based baseline, and the parts that training estimates for it."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import NamedTuple, Self

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.checks import entries_to_check
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based import features
from onlinemt.phrase_based.alignment.aligner import Aligner
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.phrase_based.casing import CapitalsReader, LearnedForm, Truecaser, with_emphasis
from onlinemt.phrase_based.decoding.adaptive_options import USUAL_ORIENTATIONS
from onlinemt.phrase_based.decoding.adaptive_terms import negation_bans
from onlinemt.phrase_based.decoding.decoder import NO_ADAPTATION, Decoder, NBest
from onlinemt.phrase_based.decoding.inputs import Adaptation, Search, System
from onlinemt.phrase_based.decoding.structure import (
    StructureOf,
    no_structure,
    structure_of,
    word_kinds,
)
from onlinemt.phrase_based.lm.ngrams import LanguageModel
from onlinemt.phrase_based.phrases.table import PhraseTable
from onlinemt.profile import model_folder
from onlinemt.profile.model import LISTS_CACHED, Model
from onlinemt.profile.settings import Settings
from onlinemt.protection.source import ModelTraits
from onlinemt.text import tokens
from onlinemt.text.sentences import pieces
from onlinemt.text.tokens import Sentence


class Words(msgspec.Struct):
    """The two vocabularies, and the truecaser's forms."""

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

    def decoder(
        self, is_imported: bool = False, structure_of: StructureOf = no_structure
    ) -> Decoder:
        """Make a decoder. For an imported model, copied words get no reordering score."""
        copy_scores = np.zeros(features.STORED, np.float32)
        if not is_imported:
            copy_scores[features.BEFORE :] = np.log(USUAL_ORIENTATIONS * 2)
        return Decoder(
            System(self.table, self.lm, copy_scores), self.words.target, Search(), structure_of
        )


class PhraseModel(Model):
    """The built-in baseline: a phrase table, a language model and their weights.

    `onlinemt.train` writes one to a folder, and `Model.load` memory-maps it, so all the processes
    on a machine share one copy. It never changes: what a profile learns is passed to the decoder
    with each search.

    >>> import onlinemt, tempfile
    >>> pairs = [("the law", "la ley"), ("the house", "la casa"), ("a law", "una ley")]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     onlinemt.train(pairs * 5, "en", "es", f"{folder}/model").translate("A house")
    'Una casa'
    """

    @property
    def events_in_batch(self) -> int:
        return 8  # Under a tenth of a second's work. One at a time costs a worker 5% more.

    def __init__(self, manifest: model_folder.Manifest, arrays: dict[str, Array]) -> None:
        super().__init__(manifest)
        self.parts = Parts.of(arrays)
        self.weights = features.vector(manifest.weights)
        decode = partial(self.decode_pieces, weights=self.weights)
        self._capitals = CapitalsReader(
            self.parts.table, self.parts.words.forms, decode, self.source_language
        )
        kinds = cache(partial(word_kinds, self.parts.words.forms))
        structured = partial(structure_of, kinds, self._capitals.acronyms)
        self.decoder = self.parts.decoder(
            manifest.tokenized, no_structure if manifest.tokenized else structured
        )
        self.nbest = lru_cache(LISTS_CACHED)(self._nbest)

    @classmethod
    def from_stored(cls, manifest: model_folder.Manifest, arrays: dict[str, Array]) -> Self | None:
        return None if manifest.engine else cls(manifest, arrays)

    @cached_property
    def traits(self) -> ModelTraits:
        if self.manifest.tokenized:
            return super().traits
        apostrophe = max("'’", key=self._count_in_words)
        return super().traits._replace(apostrophe=apostrophe, caseless=self._capitals)

    def _count_in_words(self, mark: str) -> int:
        words = (word for word in self.parts.words.source if mark in word)
        return sum(self._capitals.frequency(word) for word in words if word.islower())

    def _best(self, text: str) -> str:
        sentence = self.tokenize(text)
        return self.detokenizer(sentence)(self.decode_pieces(sentence, self.weights))

    def alternatives(self, text: str) -> Iterator[str]:
        sentence = self.tokenize(text)
        if 0 < len(sentence.words) <= MAX_PIECE_WORDS:
            size = min(Settings().nbest, entries_to_check(self.best(text)))
            others = islice(self.decoder.decode(sentence, self.weights, size), 1, None)
            yield from map(detokenize := self.detokenizer(sentence), others)
            if bans := negation_bans(sentence, self.source_language, self.target_language):
                yield detokenize(self.decoder.decode(sentence, self.weights, constraints=bans)[0])

    def detokenizer(
        self, source: Sentence, learned: LearnedForm | None = None
    ) -> Callable[[Sentence], str]:
        """Return a function that truecases and detokenises translations of `source`."""
        if self.manifest.tokenized:
            return lambda translation: " ".join(translation.forms)
        truecase = Truecaser(source, self.parts.words.forms, *self.traits[:2], learned=learned)
        stressed = self._capitals.emphasised(source)

        def detokenize(translation: Sentence) -> str:
            cased = truecase(translation)
            if stressed and len(translation.words) <= MAX_PIECE_WORDS:
                links = OnlineAligner(self.parts.aligner).align(source, translation).tolist()
                cased = with_emphasis(
                    cased, translation.words, stressed, links, self.target_language
                )
            return tokens.detokenize(cased, tidy=True)

        return detokenize

    def decode_pieces(
        self,
        source: Sentence,
        weights: Array,
        adaptation: Adaptation = NO_ADAPTATION,
    ) -> Sentence:
        """Translate a source of any length, in pieces if it is too long for one search."""
        return tokens.joined(
            self.decoder.decode(piece, weights, 1, adaptation)[0] for piece in pieces(source)
        )

    def _nbest(self, source: str, size: int) -> NBest:
        return self.decoder.decode(self.tokenize(source), self.weights, size)
