"""Grows the phrase table from aligned post-edits, and traces its pairs back to them."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import mixed, word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import Storable
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.memory.history import Correction
from onlinemt.phrase_based.alignment.links import mark_partners
from onlinemt.phrase_based.alignment.online import (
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
from onlinemt.phrase_based.phrases.extraction import TOKEN, Aligned, extract
from onlinemt.profile.learner import LearnerConfig
from onlinemt.profile.settings import Mode
from onlinemt.text.morphology import Morphology, folded, morphology_of
from onlinemt.text.tokens import Sentence, detokenize, tokenize

NO_WORDS = Sentence([], [])
# A pair in which nothing aligns, such as a glossary's entry of unknown words, must still be
# indexed, so its first words are linked.
FIRST_WORDS_LINKED = bytes([0, 0])
# When new pairs are listed for people, shortest first, an unaligned word counts as this many more
# words. It puts "house: casa" well before "house: la casa". It has no effect on translations.
UNALIGNED_COST = 4
Languages = tuple[Morphology, Morphology]  # The source's and the target's.


class TokenizedPair(NamedTuple):
    source: Sentence
    target: Sentence
    corrections: Sequence[Correction] = ()

    @property
    def is_alignable(self) -> bool:
        return all(0 < len(side.words) <= MAX_PIECE_WORDS for side in self[:2])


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

    @property
    def bitext(self) -> IndexedBitext:
        return IndexedBitext(self.source.arrays, self.target.arrays)

    @property
    def nbytes(self) -> int:
        parts = self.source, self.target, self.aligner.counts.slots, self.lm
        return sum(part.nbytes for part in parts)

    def align(self, pairs: Sequence[TokenizedPair]) -> list[bytes]:
        """Return the packed links between each pair's words, or none if it is empty or too long."""
        if self._oracle:
            links = self._oracle.links
            return [packed(links(*pair[:2])) if pair.is_alignable else b"" for pair in pairs]
        are_alignable = [pair.is_alignable for pair in pairs]
        alignable = list(compress(pairs, are_alignable))
        sources, targets = [p.source for p in alignable], [p.target for p in alignable]
        sides = Sentences.of(sources), Sentences.of(targets)
        differ = np.not_equal(*map(_are_negated, sides, self._languages)).tolist()
        found = map(self._mended, alignable, self.aligner.align_all(*sides), differ)
        return [next(found) if is_alignable else b"" for is_alignable in are_alignable]

    def _mended(self, pair: TokenizedPair, found: bytes, differs_in_negation: bool) -> bytes:
        source, target, corrections = pair
        if corrections or differs_in_negation:
            links = link_corrections(source, target, unpacked(found), corrections)
            found = packed(link_negations(source, target, links, self._languages))
        return found or FIRST_WORDS_LINKED

    def add(self, pairs: Sequence[TokenizedPair], links: Sequence[bytes]) -> None:
        linked = zip(pairs, links, strict=True)
        sources = Sentences.of(
            [p.source if own and p.is_alignable else NO_WORDS for p, own in linked]
        )
        targets = Sentences.of([pair.target for pair in pairs])
        starts = zip(targets.starts.tolist(), pairs, strict=False)
        # Such a word says nothing of how it is written elsewhere.
        imposed = [start + i for start, pair in starts for i in imposed_capitals(pair.target)]
        targets.tokens["earlier"][imposed] = UNLISTED
        self._add(sources, targets, links)

    def add_from(self, other: "Growth", segments: Array) -> None:
        """Add segments that another profile's `Growth` holds, as `add` added them there."""
        self._add(other.source.take(segments), other.target.take(segments))

    def _add(self, sources: Sentences, targets: Sentences, links: Sequence[bytes] = ()) -> None:
        first, sides = len(self.target), (Stemmed.of(sources), Stemmed.of(targets))
        mark_links(*sides, links)
        self.aligner.add(*sides)
        self.source.add(sources)
        self.target.add(targets)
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


def new_pairs(
    source: Sentence, target: Sentence, links: bytes, known: Array, most: int
) -> tuple[int, list[tuple[str, str]]]:
    """Count a post-edit's phrase pairs that are not `known`, and list the `most` shortest."""
    pair = Aligned(np.zeros(len(source.words), TOKEN), np.zeros(len(target.words), TOKEN))
    pair.source["word"], pair.target["word"] = word_keys(source.words), word_keys(target.words)
    mark_partners(unpacked(links), *pair)
    found = extract(pair, np.array([0, len(pair.source)]), np.array([0, len(pair.target)]))
    keys, firsts = np.unique(mixed(found["source_key"], found["target_key"]), return_index=True)
    new = found.take(np.sort(firsts[~np.isin(keys, known)]))
    unaligned = new["dropped"] + new["inserted"]
    sizes = new["source_length"] + new["target_length"] + UNALIGNED_COST * unaligned
    shortest = new.take(np.argsort(sizes, kind="stable")[:most])
    spans = shortest[["source_start", "source_length", "target_start", "target_length"]].tolist()
    return len(new), [
        (detokenize(source.forms[s : s + m]), detokenize(target.forms[t : t + n]))
        for s, m, t, n in spans
    ]


def link_corrections(
    source: Sentence, target: Sentence, links: Array, corrections: Sequence[Correction]
) -> Array:
    """Link each word of a correction to each of its translation's, and to no other.

    The word after the translation gets a link too, or phrase pairs would take it along.
    """
    for correction in (each for each in corrections if each.target):
        here, there = (
            _phrase_spans(correction.source, source),
            _phrase_spans(correction.target, target),
        )
        for sources, targets in zip(here, there, strict=False):
            others = ~(np.isin(links[:, 0], sources) | np.isin(links[:, 1], targets))
            links = np.vstack([links[others], [(i, j) for i in sources for j in targets]])
            if targets.stop < len(target.words) and targets.stop not in links[:, 1]:
                beside = [
                    i for i in (sources.stop, sources.start - 1) if 0 <= i < len(source.words)
                ]
                beside.sort(key=lambda i: (i in links[:, 0], not source.words[i].isalnum()))
                links = np.vstack([links, *((i, targets.stop) for i in beside[:1])])
    return links


def _are_negated(sentences: Sentences, language: Morphology) -> Array:
    is_negation = np.zeros(len(sentences.vocabulary.words), bool)
    is_negation[[scope.start for scope in language.negations(folded(sentences.vocabulary))]] = True
    return np.logical_or.reduceat(is_negation[sentences.tokens["form"]], sentences.starts[:-1])


def link_negations(source: Sentence, target: Sentence, links: Array, languages: Languages) -> Array:
    """Where only one side is negated, link its negation to all that it negates.

    From "is missing" and "no está instalada", neither "is" nor "missing" is then learned alone.
    """
    sides = zip((source, target), languages, strict=True)
    here, there = (language.negations(folded(side)) for side, language in sides)
    for scope in () if here and there else here or there:
        own, other = (0, 1) if here else (1, 0)
        partners = np.unique(links[np.isin(links[:, own], scope[1:]), other])
        added = np.array([(k, partner) for k in scope for partner in partners], int).reshape(-1, 2)
        links = np.vstack([links[~np.isin(links[:, own], scope)], added[:, [own, other]]])
    return links


def _phrase_spans(phrase: str, sentence: Sentence) -> list[range]:
    wanted, words = folded(tokenize(phrase)), folded(sentence)
    spans = (range(start, start + len(wanted)) for start in range(len(words)))
    return [span for span in spans if words[span.start : span.stop] == wanted]
