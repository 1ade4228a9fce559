"""Aligns post-edits, with the model's counts and those of the post-edits before."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from itertools import chain, compress, count, pairwise
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import FULLEST, ShortSums, add_short, mix, sum_of, word_key
from onlinemt.arrays.kernels import Array, Records, allocating, in_parallel, inlined, kernel
from onlinemt.arrays.storable import Storable
from onlinemt.phrase_based.alignment.aligner import Aligner, emissions_of
from onlinemt.phrase_based.alignment.hmm import hmm_posteriors
from onlinemt.phrase_based.alignment.lexicon import ANY, NOTHING, Lexicon, probability, stem_keys
from onlinemt.phrase_based.alignment.links import best_partners, grow_diag_final_and
from onlinemt.phrase_based.indexed_text import COST_SCALE, NO_PARTNER, Sentences
from onlinemt.text.tokens import GLUE, SLOTS, Sentence

IS_SLOT = frozenset(SLOTS).__contains__
RARE = 1.0  # A source word with fewer observations gets a partner even if the HMM gave it none.
LONG_WORD = 5  # A free word may be one place further away for each letter up to this many.
LEAST_LINK = 0.01  # A link that was just seen is at least this probable.
# In bulk, pairs are aligned in rounds, each with the counts of the rounds before. A round has this
# many, and one more for each hundred counts that there are, since it then adds less to them.
LEAST_ROUND = 16
PAIRS_FOR_THREAD = 50


class Stemmed(NamedTuple):
    """One side of a batch of pairs, as the kernels read it."""

    stems: Array
    tokens: Records
    starts: Array

    @classmethod
    def of(cls, sentences: Sentences) -> "Stemmed":
        stems = _stems(sentences.vocabulary)[sentences.tokens["form"]]
        return cls(stems, sentences.tokens, sentences.starts)

    def between(self, first: int, last: int) -> "Stemmed":
        return Stemmed(self.stems, self.tokens, self.starts[first : last + 1])


class Batch(NamedTuple):
    """The sources and the targets of some pairs. A pair without a source is not aligned."""

    sides: tuple[Sentences, Sentences]
    stemmed: tuple[Stemmed, Stemmed]  # They share the tokens of `sides`.

    @classmethod
    def of(cls, sources: Sentences, targets: Sentences) -> "Batch":
        return cls((sources, targets), (Stemmed.of(sources), Stemmed.of(targets)))


def _stems(sentence: Sentence) -> Array:
    """Hash a sentence's stems. A slot is hashed by its text, which both sides likely hold."""
    keys = stem_keys(sentence.words)
    for place in compress(count(), map(IS_SLOT, sentence.words)):
        keys[place] = word_key(sentence.forms[place].strip(GLUE))
    return keys


def _letters(sentence: Sentence) -> Array:
    """Return each token's length, or zero if it is no plain word."""
    return np.array([len(word) * word.isalnum() for word in sentence.words], np.int64)


@allocating
def _align(
    lexicon: Lexicon, jumps: Array, stems: tuple[Array, Array], letters: tuple[Array, Array]
) -> tuple[Array, Array, Array]:
    """Return a pair's links as a matrix of ones and zeros, then p(s | t) and p(t | s)."""
    of_target, of_source = emissions_of(lexicon, stems[0], stems[1])
    linked = grow_diag_final_and(
        best_partners(hmm_posteriors(of_source, jumps[1])),
        best_partners(hmm_posteriors(of_target, jumps[0])),
    )
    _pair_leftovers(lexicon, linked, stems[0], letters[0], letters[1])
    return linked, of_source.linked, of_target.linked


@allocating
def _align_all(
    lexicon: Lexicon, jumps: Array, sides: tuple[Stemmed, Stemmed], letters: tuple[Array, Array]
) -> tuple[Array, Array]:
    """Return the pairs' links end to end, a byte for each position, and where each pair's start."""
    source, target = sides
    words = source.starts[-1] - source.starts[0] + target.starts[-1] - target.starts[0]
    links, starts, size = np.empty(2 * words, np.uint8), np.zeros(len(source.starts), np.int64), 0
    for k in range(len(source.starts) - 1):
        s, s_end = source.starts[k], source.starts[k + 1]
        t, t_end = target.starts[k], target.starts[k + 1]
        if s < s_end:
            stems = source.stems[s:s_end], target.stems[t:t_end]
            linked = _align(lexicon, jumps, stems, (letters[0][s:s_end], letters[1][t:t_end]))[0]
            for i in range(s_end - s):
                for j in range(t_end - t):
                    if linked[i, j]:
                        links[size], links[size + 1], size = i, j, size + 2
        starts[k + 1] = size
    return links, starts


@kernel
def _pair_leftovers(
    lexicon: Lexicon, linked: Array, stems: Array, source_letters: Array, target_letters: Array
) -> None:
    """Link each rare word without a partner to the free word nearest to where it belongs."""
    reached = -1
    for i in range(len(stems)):
        partner = _last(linked[i])
        reached = max(reached, partner)
        if partner >= 0 or not source_letters[i]:
            continue
        if sum_of(lexicon.corpus, mix(stems[i], ANY)) < RARE:
            least = 0
            for j in range(len(target_letters)):
                cost = abs(j - reached - 1) - min(target_letters[j], LONG_WORD)
                if target_letters[j] and (partner < 0 or cost < least) and _last(linked[:, j]) < 0:
                    partner, least = j, cost
            if partner >= 0:
                linked[i, partner] = 1


@inlined
def _last(is_linked: Array) -> int:
    last = len(is_linked) - 1
    while last >= 0 and not is_linked[last]:
        last -= 1
    return last


@kernel
def _mark(source: Stemmed, target: Stemmed, links: Array, starts: Array) -> None:
    for k in range(len(starts) - 1):
        here = source.tokens[source.starts[k] : source.starts[k + 1]]
        there = target.tokens[target.starts[k] : target.starts[k + 1]]
        for link in range(starts[k], starts[k + 1] - 1, 2):
            i, j = links[link], links[link + 1]
            if i < len(here) and j < len(there):
                here[i].low, here[i].high = min(here[i].low, j), max(here[i].high, j)
                there[j].low, there[j].high = min(there[j].low, i), max(there[j].high, i)


def mark_links(source: Stemmed, target: Stemmed, links: Sequence[bytes]) -> None:
    """Give the tokens their first and last partners, from each pair's packed links."""
    joined = np.frombuffer(bytearray().join(links), np.uint8)
    _mark(source, target, joined, np.cumsum([0, *map(len, links)]))


@inlined
def _are_linked(own: Stemmed, other: Stemmed, k: int, i: int, j: int) -> bool:
    """Return whether word `j`, which is among the partners of word `i`, has `i` among its own."""
    partner = other.tokens[other.starts[k] + j]
    return partner.low <= i <= partner.high


@kernel
def _score(lexicon: Lexicon, own: Stemmed, other: Stemmed, k: int, is_source: bool) -> None:
    """Give each word of one side of a pair the cost of its links' mean probability."""
    for i in range(own.starts[k + 1] - own.starts[k]):
        token, stem = own.tokens[own.starts[k] + i], own.stems[own.starts[k] + i]
        total = partners = 0.0
        for j in range(token.low, token.high + 1):
            if _are_linked(own, other, k, i, j):
                given = other.stems[other.starts[k] + j]
                total += probability(lexicon, stem, given, is_source) + LEAST_LINK
                partners += 1
        if not partners:
            total, partners = probability(lexicon, stem, np.int64(NOTHING), is_source), 1.0
            total += LEAST_LINK / 100
        token.cost = 0.5 - COST_SCALE * np.log(min(1.0, total / partners))


@kernel
def _count(counts: Records, source: Stemmed, target: Stemmed, k: int, change: float) -> int:
    """Add a pair's links to the counts, `change` times. Return how many keys were new."""
    new = links = 0
    for i in range(source.starts[k + 1] - source.starts[k]):
        token, stem = source.tokens[source.starts[k] + i], source.stems[source.starts[k] + i]
        if token.low == NO_PARTNER:
            for key in mix(stem, NOTHING), mix(ANY, NOTHING):
                new += add_short(counts, key, change)
        for j in range(token.low, token.high + 1):
            if _are_linked(source, target, k, i, j):
                partner, links = target.stems[target.starts[k] + j], links + 1
                for key in mix(stem, partner), mix(stem, ANY), mix(ANY, partner):
                    new += add_short(counts, key, change)
    for position in range(target.starts[k], target.starts[k + 1]):
        if target.tokens[position].low == NO_PARTNER:
            for key in mix(NOTHING, target.stems[position]), mix(NOTHING, ANY):
                new += add_short(counts, key, change)
    return new + add_short(counts, mix(ANY, ANY), change * links)


@kernel
def _add_all(
    lexicon: Lexicon, size: int, source: Stemmed, target: Stemmed, first: int, change: float
) -> tuple[int, int, int]:
    """Score and count the pairs from `first` on, until one lacks room.

    Return that pair, how many counts there are, and how many more it may need.
    """
    for k in range(first, len(source.starts) - 1):
        tokens = source.tokens[source.starts[k] : source.starts[k + 1]]
        most = len(tokens) + target.starts[k + 1] - target.starts[k] + 3
        for token in tokens:
            most += max(0, np.int64(token.high) + 1 - np.int64(token.low))
        if len(tokens):
            if size + most > FULLEST * len(lexicon.profile):
                return k, size, most
            _score(lexicon, source, target, k, np.bool_(True))
            _score(lexicon, target, source, k, np.bool_(False))
            size += _count(lexicon.profile, source, target, k, change)
    return len(source.starts) - 1, size, 0


class OnlineAligner(Storable):
    """Aligns pairs of sentences. Pairs that are added improve the alignment of later ones."""

    counts: ShortSums

    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        self.counts = ShortSums()

    @property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._aligner.lexicon, self.counts.slots)

    def align(self, source: Sentence, target: Sentence) -> Array:
        """Return the links, as rows of a source and a target position."""
        return self.align_with_probabilities(source, target)[0]

    def align_with_probabilities(self, source: Sentence, target: Sentence) -> tuple[Array, Array]:
        """Return the links, and max(p(s | t), p(t | s)) for every source and target word."""
        stems, letters = (_stems(source), _stems(target)), (_letters(source), _letters(target))
        linked, of_source, of_target = _align(self._lexicon, self._aligner.jumps, stems, letters)
        return np.array(linked.nonzero()).T.copy(), np.maximum(of_source, of_target.T)

    def align_all(self, batch: Batch) -> list[bytes]:
        """Return each pair's packed links. Later pairs gain by earlier ones; nothing is kept."""
        sources, targets = (side._replace(tokens=side.tokens.copy()) for side in batch.stemmed)
        here, there = (_letters(side.vocabulary)[side.tokens["form"]] for side in batch.sides)
        aligner, found, size = self, list[bytes](), len(sources.starts) - 1
        while (first := len(found)) < size:
            last = min(size, first + LEAST_ROUND + aligner.counts.size // 100)
            jobs = list(pairwise([*range(first, last, PAIRS_FOR_THREAD), last]))
            align = partial(aligner._align_between, (sources, targets), (here, there))
            found += chain(*in_parallel(align, jobs)) if len(jobs) > 1 else align(*jobs)
            if last < size:
                if aligner is self:
                    aligner = OnlineAligner(self._aligner)
                    aligner.counts = deepcopy(self.counts)
                source, target = sources.between(first, last), targets.between(first, last)
                mark_links(source, target, found[first:])
                aligner.add(source, target)
        return found

    def _align_between(
        self, sides: tuple[Stemmed, Stemmed], letters: tuple[Array, Array], span: tuple[int, int]
    ) -> list[bytes]:
        part = sides[0].between(*span), sides[1].between(*span)
        links, starts = _align_all(self._lexicon, self._aligner.jumps, part, letters)
        return [links[start:end].tobytes() for start, end in pairwise(starts.tolist())]

    def add(self, source: Stemmed, target: Stemmed, change: float = 1.0) -> None:
        """Give marked tokens their costs, and count their links `change` times: 1 or -1."""
        first, counts = 0, self.counts
        while first < len(source.starts) - 1:
            pending = source, target, first, change
            first, counts.size, more = _add_all(self._lexicon, counts.size, *pending)
            counts.reserve(more)


def packed(links: Array) -> bytes:
    """Pack links with a byte for each position, which is enough for `MAX_PIECE_WORDS`."""
    return links.astype(np.uint8).tobytes()


def unpacked(links: bytes) -> Array:
    return np.frombuffer(links, np.uint8).reshape(-1, 2).astype(np.int64)
