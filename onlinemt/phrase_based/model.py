"""The built-in phrase-based baseline."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import islice

from onlinemt import storage
from onlinemt.kernels import Array
from onlinemt.limits import MAX_PIECE_WORDS
from onlinemt.model import LISTS_CACHED, TRANSLATIONS_CACHED, Model
from onlinemt.phrase_based import features
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.phrase_based.decoding.decoder import NO_ADAPTATION
from onlinemt.phrase_based.decoding.inputs import Adaptation
from onlinemt.phrase_based.decoding.nbest import NBest
from onlinemt.phrase_based.decoding.structure import no_structure, structure_of, word_kinds
from onlinemt.phrase_based.parts import Parts
from onlinemt.protection.names import emphasised, is_misread_acronym
from onlinemt.protection.source import ModelTraits
from onlinemt.settings import Settings
from onlinemt.text import tokens
from onlinemt.text.casing import Forms, Truecaser, in_capitals, with_emphasis
from onlinemt.text.pieces import pieces
from onlinemt.text.tokens import Sentence


class PhraseModel(Model):
    """A phrase table, a language model and their weights, memory-mapped."""

    @property
    def events_in_batch(self) -> int:
        return 8  # Under a tenth of a second's work. One at a time costs a worker 5% more.

    def __init__(self, manifest: storage.Manifest, arrays: dict[str, Array]) -> None:
        super().__init__(manifest)
        self.parts = Parts.of(arrays)
        self.weights = features.vector(manifest.weights)
        kinds = cache(partial(word_kinds, self.parts.words.forms))
        structured = partial(structure_of, kinds, self._acronyms)
        self.decoder = self.parts.decoder(
            manifest.tokenized, no_structure if manifest.tokenized else structured
        )
        self.nbest = lru_cache(LISTS_CACHED)(self._nbest)
        self._of_words = lru_cache(TRANSLATIONS_CACHED)(self._translate_words)

    @cached_property
    def traits(self) -> ModelTraits:
        if self.manifest.tokenized:
            return super().traits
        # The vocabulary is in the corpus's order, so its first apostrophe is most likely its usual.
        used = (mark for word in self.parts.words.source for mark in "'’" if mark in word)
        return super().traits._replace(apostrophe=next(used, "'"), lower_cased=self._of_words)

    def _translate_words(self, words: str) -> str:
        """As `_best`, but with the capitals that the model knows, and none from the source."""
        sentence = tokens.tokenize(words.lower())
        translation = self.decode_pieces(sentence, self.weights)
        return tokens.detokenize(Truecaser(sentence, self.parts.words.forms)(translation))

    def _best(self, text: str) -> str:
        sentence = self.tokenize(text)
        return self.detokenizer(sentence)(self.decode_pieces(sentence, self.weights))

    def alternatives(self, text: str) -> Iterator[str]:
        sentence = self.tokenize(text)
        if 0 < len(sentence.words) <= MAX_PIECE_WORDS:
            others = islice(self.nbest(text, Settings().nbest), 1, None)
            yield from map(self.detokenizer(sentence), others)

    def detokenizer(
        self, source: Sentence, forms: Forms | None = None
    ) -> Callable[[Sentence], str]:
        """A function that truecases and detokenises translations of `source`."""
        if self.manifest.tokenized:
            return lambda translation: " ".join(translation.forms)
        truecase = Truecaser(source, forms or self.parts.words.forms)
        stressed = self._emphasised(source)

        def detokenize(translation: Sentence) -> str:
            cased = truecase(translation)
            if stressed and len(translation.words) <= MAX_PIECE_WORDS:
                links = OnlineAligner(self.parts.aligner).align(source, translation).tolist()
                cased = with_emphasis(cased, translation.words, stressed, links)
            return tokens.detokenize(cased, tidy=True)

        return detokenize

    def _acronyms(self, source: Sentence) -> list[int]:
        """The positions of those that the table would take for common words."""
        misread = [
            i
            for i, form in enumerate(source.forms)
            if form.isupper() and is_misread_acronym(form, self.source_language, self._of_words)
        ]
        if not misread or in_capitals(source):
            return []
        return sorted(set(misread) - self._emphasised(source))

    def _emphasised(self, source: Sentence) -> set[int]:
        """The positions of the common words that are written in capitals."""
        capitals = [i for i, form in enumerate(source.forms) if form.isupper()]
        if not capitals or in_capitals(source) or len(source.words) > MAX_PIECE_WORDS:
            return set()
        words = emphasised(" ".join(source.forms), self.source_language, self._of_words)
        return {i for i in capitals if source.words[i] in words}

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
