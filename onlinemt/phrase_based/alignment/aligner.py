"""Aligns a corpus, with two directions trained to agree (Liang et al., 2006)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import ShortSums, Sums, table_of
from onlinemt.arrays.kernels import Array, allocating, in_parallel, kernel
from onlinemt.phrase_based.alignment import hmm
from onlinemt.phrase_based.alignment.lexicon import (
    Emissions,
    Lexicon,
    fill_emissions,
    list_counts,
    most_counts,
    stem_keys,
)
from onlinemt.phrase_based.alignment.links import best_partners, grow_diag_final_and
from onlinemt.phrase_based.corpus import Text
from onlinemt.phrase_based.phrases.extraction import UNALIGNED

DIAGONAL_ROUNDS, HMM_ROUNDS = 3, 4
LEAST_SHARE = 0.01  # A link with less of a word's probability is not counted.
BATCH = 500


class Aligner(NamedTuple):
    """A trained alignment model: counts of stem pairs, and the HMM's jump probabilities."""

    lexicon: Array
    jumps: Array  # A row for each direction.


class Stems(NamedTuple):
    """The hashed stems of one side of a batch of pairs, and where each sentence starts."""

    keys: Array
    starts: Array


class BatchCounts(NamedTuple):
    """What a batch adds to the next round's model, and its links as positions in the corpus."""

    keys: Array
    counts: Array
    jumps: Array
    links: Array


@allocating
def emissions_of(lexicon: Lexicon, source: Array, target: Array) -> tuple[Emissions, Emissions]:
    """Compute the emissions of both directions."""
    m, n = len(source), len(target)
    forward = Emissions(np.zeros((n, m), np.float32), np.empty(n, np.float32))
    backward = Emissions(np.zeros((m, n), np.float32), np.empty(m, np.float32))
    fill_emissions(lexicon, source, target, forward, backward)
    return forward, backward


@kernel
def _count_jumps(partners: Array, counts: Array) -> None:
    last = -1
    for partner in partners:
        if partner != UNALIGNED:
            counts[hmm.jump_place(partner - last)] += 1
            last = partner


@kernel
def _agree(forward: Array, backward: Array, strictly: bool) -> None:
    """Leave in `backward` the share of each link that both directions grant it."""
    for i in range(backward.shape[0]):
        for j in range(backward.shape[1]):
            both = backward[i, j] * forward[j, i]
            backward[i, j] = both if strictly else np.sqrt(both)


@allocating
def _count_batch(
    lexicon: Lexicon, jumps: Array, source: Stems, target: Stems, use_hmm: bool, found: BatchCounts
) -> tuple[int, int]:
    """Fill `found`, and return how many counts and links it holds."""
    counts = links = 0
    for pair in range(len(source.starts) - 1):
        s, t = source.starts[pair], target.starts[pair]
        f = source.keys[s : source.starts[pair + 1]]
        e = target.keys[t : target.starts[pair + 1]]
        of_target, of_source = emissions_of(lexicon, f, e)
        if use_hmm:
            forward = hmm.hmm_posteriors(of_target, jumps[0])
            backward = hmm.hmm_posteriors(of_source, jumps[1])
            target_partners, source_partners = best_partners(forward), best_partners(backward)
            _count_jumps(target_partners, found.jumps[0])
            _count_jumps(source_partners, found.jumps[1])
            for (i, j), linked in np.ndenumerate(
                grow_diag_final_and(source_partners, target_partners)
            ):
                if linked:
                    found.links[links, 0], found.links[links, 1] = s + i, t + j
                    links += 1
        else:
            forward = hmm.diagonal_posteriors(of_target)
            backward = hmm.diagonal_posteriors(of_source)
        _agree(forward, backward, use_hmm)
        counts += list_counts(
            f, e, backward, LEAST_SHARE, found.keys[counts:], found.counts[counts:]
        )
    return counts, links


@kernel
def _room(source_starts: Array, target_starts: Array) -> tuple[int, int]:
    """Return the most counts that a batch can give, and how many words it has."""
    counts = words = 0
    for pair in range(len(source_starts) - 1):
        source_words = source_starts[pair + 1] - source_starts[pair]
        target_words = target_starts[pair + 1] - target_starts[pair]
        counts += most_counts(source_words, target_words)
        words += source_words + target_words
    return counts, words


def count_batch(aligner: Aligner, source: Stems, target: Stems, use_hmm: bool) -> BatchCounts:
    """Align a batch of pairs, and collect its expected counts: the E step of EM."""
    room, words = _room(source.starts, target.starts)
    found = BatchCounts(
        np.empty(room, np.int64),
        np.empty(room, np.float32),
        np.zeros(aligner.jumps.shape),
        np.empty((words, 2), np.int64),
    )
    lexicon = Lexicon(aligner.lexicon, ShortSums().slots)
    counts, links = _count_batch(lexicon, aligner.jumps, source, target, use_hmm, found)
    return BatchCounts(
        found.keys[:counts].copy(), found.counts[:counts].copy(), found.jumps, found.links[:links]
    )


def make_aligner(lexicon: Array, jumps: Array | None = None) -> Aligner:
    """Make an aligner that is read-only like a stored one, so both run the same kernels."""
    aligner = Aligner(lexicon, np.tile(hmm.even_jumps(), (2, 1)) if jumps is None else jumps)
    for array in aligner:
        array.flags.writeable = False
    return aligner


def align_corpus(
    source: Text, target: Text, progress: Callable[[str], None] = lambda stage: None
) -> tuple[Aligner, Array]:
    """Train an aligner. Also return the links, as rows of positions in the two texts."""
    source_stems = stem_keys(source.vocabulary)[source.ids]
    target_stems = stem_keys(target.vocabulary)[target.ids]

    def count_from(aligner: Aligner, use_hmm: bool, first: int) -> BatchCounts:
        batch = slice(first, first + BATCH + 1)
        sides = Stems(source_stems, source.starts[batch]), Stems(target_stems, target.starts[batch])
        return count_batch(aligner, *sides, use_hmm)

    aligner = make_aligner(Sums().slots)
    rounds = [False] * DIAGONAL_ROUNDS + [True] * HMM_ROUNDS
    for done, use_hmm in enumerate(rounds):
        progress(f"Aligning words, round {done + 1} of {len(rounds)}")
        lexicon, jumps, links = Sums(), aligner.jumps * 100, []
        batches = range(0, len(source), BATCH)
        for found in in_parallel(partial(count_from, aligner, use_hmm), batches):
            lexicon.add(found.keys, found.counts)
            jumps += found.jumps
            links.append(found.links)
        counts = lexicon.records()
        counts = counts[counts["value"] > 2 * LEAST_SHARE]
        aligner = make_aligner(table_of(counts), jumps / jumps.sum(axis=1, keepdims=True))
    return aligner, np.concatenate(links)
