"""The built-in phrase-based baseline."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from onlinemt import storage
from onlinemt.kernels import Array
from onlinemt.limits import MAX_PIECE_WORDS
from onlinemt.model import LISTS_CACHED, Model
from onlinemt.phrase_based import features
from onlinemt.phrase_based.decoding.decoder import NO_ADAPTATION
from onlinemt.phrase_based.decoding.inputs import Adaptation
from onlinemt.phrase_based.decoding.nbest import NBest
from onlinemt.phrase_based.parts import Parts
from onlinemt.settings import Settings
from onlinemt.text import tokens
from onlinemt.text.casing import Forms, Truecaser
from onlinemt.text.pieces import pieces
from onlinemt.text.tokens import Sentence


class PhraseModel(Model):
    """A phrase table, a language model and their weights, memory-mapped."""

    def __init__(self, manifest: storage.Manifest, arrays: dict[str, Array]) -> None:
        super().__init__(manifest)
        self.parts = Parts.of(arrays)
        self.weights = features.vector(manifest.weights)
        self.decoder = self.parts.decoder(is_imported=manifest.tokenized)
        self.nbest = lru_cache(LISTS_CACHED)(self._nbest)

    def translate_afresh(self, source: str) -> str:
        sentence = self.tokenize(source)
        return self.detokenizer(sentence)(self.decode_pieces(sentence, self.weights))

    def alternatives(self, source: str) -> Iterator[str]:
        sentence = self.tokenize(source)
        if 0 < len(sentence.words) <= MAX_PIECE_WORDS:
            others = islice(self.nbest(source, Settings().nbest), 1, None)
            yield from map(self.detokenizer(sentence), others)

    def detokenizer(
        self, source: Sentence, forms: Forms | None = None
    ) -> Callable[[Sentence], str]:
        """A function that truecases and detokenises translations of `source`."""
        if self.manifest.tokenized:
            return lambda translation: " ".join(translation.forms)
        truecase = Truecaser(source, forms or self.parts.words.forms)
        return lambda translation: tokens.detokenize(truecase(translation), tidy=True)

    def decode_pieces(
        self,
        source: Sentence,
        weights: Array,
        adaptation: Adaptation = NO_ADAPTATION,
        profile_words: Sequence[str] = (),
    ) -> Sentence:
        """The best translation of a source of any length."""
        return tokens.joined(
            self.decoder.decode(piece, weights, 1, adaptation, profile_words)[0]
            for piece in pieces(source)
        )

    def _nbest(self, source: str, size: int) -> NBest:
        return self.decoder.decode(self.tokenize(source), self.weights, size)
