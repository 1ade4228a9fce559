"""Grows the phrase table from aligned post-edits."""

from collections.abc import Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import Storable
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.memory.history import Correction
from onlinemt.phrase_based.alignment.online import (
    Batch,
    OnlineAligner,
    Stemmed,
    mark_links,
    packed,
    unpacked,
)
from onlinemt.phrase_based.casing import imposed_capitals
from onlinemt.phrase_based.indexed_text import UNLISTED, Sentences, TextIndex
from onlinemt.phrase_based.lm.adaptive import AdaptiveLanguageModel
from onlinemt.phrase_based.model import Parts
from onlinemt.phrase_based.phrases.bitext_index import IndexedBitext
from onlinemt.profile.learner import LearnerConfig
from onlinemt.profile.settings import Mode
from onlinemt.text.morphology import Morphology, folded, morphology_of
from onlinemt.text.negation import negating
from onlinemt.text.tokens import Sentence, tokenize

NO_WORDS = Sentence([], [])
# A pair in which nothing aligns, such as a glossary's entry of unknown words, must still be
# indexed, so its first words are linked.
FIRST_WORDS_LINKED = bytes([0, 0])
Languages = tuple[Morphology, Morphology]  # The source's and the target's.
Links = list[tuple[int, int]]  # Pairs of a source and a target position.


class TokenizedPair(NamedTuple):
    source: Sentence
    target: Sentence
    corrections: Sequence[Correction] = ()

    @property
    def is_alignable(self) -> bool:
        lengths = len(self.source.words), len(self.target.words)
        return min(lengths) > 0 and max(lengths) <= MAX_PIECE_WORDS


class Growth(Storable):
    """Keeps a profile's aligned post-edits, and the counts of their links and n-grams.

    The decoder extracts phrase pairs from them. Each entry of the history has a segment here, at
    the same position. One that could not be aligned has no source, and teaches only its target.
    """

    source: TextIndex
    target: TextIndex
    aligner: OnlineAligner
    lm: AdaptiveLanguageModel

    def __init__(self, config: LearnerConfig, parts: Parts) -> None:
        model, self._oracle = config.model, config.oracle
        self._languages = morphology_of(model.source_language), morphology_of(model.target_language)
        self._trained_lm = parts.lm if config.mode is Mode.FULL else None
        self.source, self.target = TextIndex(), TextIndex()
        self.aligner, self.lm = OnlineAligner(parts.aligner), AdaptiveLanguageModel(self.target)
        # The pairs that were last aligned in bulk, which `add` is likely to be given next.
        self._aligned: tuple[Sequence[TokenizedPair], Batch] | None = None

    @property
    def bitext(self) -> IndexedBitext:
        return IndexedBitext(self.source.arrays, self.target.arrays)

    @property
    def nbytes(self) -> int:
        parts = self.source, self.target, self.aligner.counts.slots, self.lm
        return sum(part.nbytes for part in parts)

    def align(self, pair: TokenizedPair) -> bytes:
        """Return the packed links between a pair's words, or none if it is empty or too long."""
        if not pair.is_alignable:
            return b""
        if self._oracle:
            return packed(self._oracle.links(*pair[:2]))
        return self._mended(pair, self.aligner.align(*pair[:2]))

    def align_all(self, pairs: Sequence[TokenizedPair]) -> list[bytes]:
        """Align pairs in bulk. The later ones gain by the earlier."""
        if self._oracle:
            return list(map(self.align, pairs))
        self._aligned = pairs, (batch := _batch(pairs))
        differ = np.not_equal(*map(_are_negated, batch.sides, self._languages)).tolist()
        found = self.aligner.align_all(batch)
        for n, pair in enumerate(pairs):
            if pair.is_alignable and (pair.corrections or differ[n] or not found[n]):
                found[n] = self._mended(pair, unpacked(found[n]))
        return found

    def _mended(self, pair: TokenizedPair, links: Array) -> bytes:
        source, target, corrections = pair
        found = link_corrections(source, target, list(map(tuple, links.tolist())), corrections)
        found = link_negations(source, target, found, self._languages)
        return bytes(chain.from_iterable(found)) or FIRST_WORDS_LINKED

    def add(self, pairs: Sequence[TokenizedPair], links: Sequence[bytes]) -> None:
        aligned, self._aligned = self._aligned, None
        linked = zip(pairs, links, strict=True)
        pairs = [
            p if own or not p.is_alignable else p._replace(source=NO_WORDS) for p, own in linked
        ]
        self._add(aligned[1] if aligned and aligned[0] == pairs else _batch(pairs), links)

    def add_from(self, other: "Growth", segments: Array) -> None:
        """Add segments that another profile's `Growth` holds, as `add` added them there."""
        self._add(Batch.of(other.source.take(segments), other.target.take(segments)))

    def _add(self, batch: Batch, links: Sequence[bytes] = ()) -> None:
        first = len(self.target)
        mark_links(*batch.stemmed, links)
        self.aligner.add(*batch.stemmed)
        self.source.add(batch.sides[0])
        self.target.add(batch.sides[1])
        if self._trained_lm:
            self.lm.learn(first, self._trained_lm)

    def retire(self, segment: int) -> None:
        """Take a segment out of the phrase pairs, the written forms and all the counts."""
        if not self.target.is_in_use(segment):
            return
        source, target = (side.take(np.array([segment])) for side in (self.source, self.target))
        self.aligner.add(Stemmed.of(source), Stemmed.of(target), -1.0)
        if self._trained_lm:
            self.lm.retire(segment)
        self.source.retire(segment)
        self.target.retire(segment)


def _batch(pairs: Sequence[TokenizedPair]) -> Batch:
    sources = Sentences.of([pair.source if pair.is_alignable else NO_WORDS for pair in pairs])
    targets = Sentences.of([pair.target for pair in pairs])
    starts = zip(targets.starts.tolist(), pairs, strict=False)
    # Such a word says nothing of how it is written elsewhere.
    imposed = [start + i for start, pair in starts for i in imposed_capitals(pair.target)]
    targets.tokens["earlier"][imposed] = UNLISTED
    return Batch.of(sources, targets)


def link_corrections(
    source: Sentence, target: Sentence, links: Links, corrections: Sequence[Correction]
) -> Links:
    """Link each word of a correction to each of its translation's, and to no other.

    The word after the translation gets a link too, or phrase pairs would take it along.
    """
    for correction in (each for each in corrections if each.target):
        here, there = (
            _phrase_spans(correction.source, source),
            _phrase_spans(correction.target, target),
        )
        for sources, targets in zip(here, there, strict=False):
            links = [(i, j) for i, j in links if i not in sources and j not in targets]
            links += product(sources, targets)
            linked_sources, linked_targets = map(set, zip(*links, strict=True))
            if targets.stop < len(target.words) and targets.stop not in linked_targets:
                beside = [
                    i for i in (sources.stop, sources.start - 1) if 0 <= i < len(source.words)
                ]
                beside.sort(key=lambda i: (i in linked_sources, not source.words[i].isalnum()))
                links += ((i, targets.stop) for i in beside[:1])
    return links


def _are_negated(sentences: Sentences, language: Morphology) -> Array:
    is_negation = np.zeros(len(sentences.vocabulary.words), bool)
    is_negation[negating(sentences.vocabulary.words, language.language)] = True
    so_far = np.append(0, is_negation[sentences.tokens["form"]].cumsum())
    return np.diff(so_far[sentences.starts]) > 0


def link_negations(source: Sentence, target: Sentence, links: Links, languages: Languages) -> Links:
    """Where only one side is negated, link its negation to all that it negates.

    From "is missing" and "no está instalada", neither "is" nor "missing" is then learned alone.
    """
    sides = zip((source, target), languages, strict=True)
    here, there = (language.negations(folded(side)) for side, language in sides)
    for scope in () if here and there else here or there:
        own, other = (0, 1) if here else (1, 0)
        partners = sorted({link[other] for link in links if link[own] in scope[1:]})
        links = [link for link in links if link[own] not in scope]
        links += ((k, each) if here else (each, k) for k in scope for each in partners)
    return links


def _phrase_spans(phrase: str, sentence: Sentence) -> list[range]:
    wanted, words = folded(tokenize(phrase)), folded(sentence)
    spans = (range(k, k + len(wanted)) for k, word in enumerate(words) if word in wanted[:1])
    return [span for span in spans if words[span.start : span.stop] == wanted]
