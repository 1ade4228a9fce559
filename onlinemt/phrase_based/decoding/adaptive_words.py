"""Word-level features, which let post-edits favour phrase pairs that they never contained whole."""

import numpy as np

from onlinemt.arrays.hashing import SEED, mix, probe
from onlinemt.arrays.kernels import Array, Records, inlined, kernel, record
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.decoding.inputs import Adaptation, System
from onlinemt.phrase_based.decoding.options import Options
from onlinemt.phrase_based.indexed_text import NO_PARTNER, key_at, segment_at
from onlinemt.phrase_based.phrases.bitext_index import narrow

PARTNERS = 8  # How many of a source word's translations are kept, the latest first.
HALF_LIFE = 30.0  # Segments.
CORPUS_SHARE = 0.01  # What an occurrence in training counts for, against a recent one.
PARTNER = record(word=np.int64, share=np.float32, rare_share=np.float32)


@inlined
def recency_of(adaptation: Adaptation, segment: int) -> float:
    return 1 / (1 + (len(adaptation.similarity) - 1 - segment) / HALF_LIFE)


@kernel
def find_partners(
    system: System, adaptation: Adaptation, words: Array, places: Array, partners: Records
) -> None:
    """List, for each source word, the words that post-edits have translated it with."""
    source, target = adaptation.bitext
    for i in range(len(words)):
        row, total = partners[i], 0.0
        for partner in row:
            partner.word = partner.share = 0
        for place in places[: narrow(source, words, i, i + 1, places, np.int64(0))]:
            segment, token = segment_at(source, place), source.tokens[place]
            recency = recency_of(adaptation, segment)
            total += recency
            if token.low != NO_PARTNER:
                _count(row, key_at(target, target.starts[segment] + 1 + token.high), recency)
        sources = system.table.sources
        frequency = sources[probe(sources, mix(SEED, words[i]))].count
        for partner in row:
            partner.rare_share = partner.share / (total + 1 + CORPUS_SHARE * frequency)
            partner.share /= total + 1


@inlined
def _count(row: Records, word: int, amount: float) -> None:
    for partner in row:
        if partner.word == 0 or partner.word == word:
            partner.word, partner.share = word, partner.share + amount
            return


@inlined
def add_agreement(partners: Records, options: Options, number: int) -> None:
    """Score how well an option's words agree with the post-edits' word translations."""
    option, values = options.all[number], options.values[number]
    for i in range(option.start, option.end):
        share = rare_share = 0.0
        for word in options.words[option.first : option.first + option.length]:
            for k in range(PARTNERS):  # Of fixed length and with no branch, this loop is unrolled.
                partner = partners[i, k]
                share = max(share, partner.share * (word == partner.word))
                rare_share = max(rare_share, partner.rare_share * (word == partner.word))
        values[f.AGREEMENT] += share
        values[f.RARE_AGREEMENT] += rare_share
