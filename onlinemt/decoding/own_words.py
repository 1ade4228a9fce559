"""Features of single words, which reach the model's pairs that a profile has never met whole."""

import numpy as np

from onlinemt import features as f
from onlinemt.alignment.links import UNALIGNED
from onlinemt.decoding.inputs import Adaptation, System
from onlinemt.decoding.options import Options
from onlinemt.hashing import SEED, mix, probe, sum_of
from onlinemt.kernels import Array, Records, inlined, kernel, record
from onlinemt.lm.ngrams import ROOT, advance
from onlinemt.phrases.archive import narrow, segment_of

PARTNERS = 8  # How many of a source word's translations are kept, the latest first.
HALF_LIFE = 30.0  # Segments.
CORPUS_SHARE = 0.01  # What an occurrence in training counts for, against a recent one.
TOPICAL = 0.2  # The share of words that are taken to follow the latest post-edits.
PARTNER = record(word=np.int64, share=np.float32, rare_share=np.float32)


@inlined
def recency_of(own: Adaptation, segment: int) -> float:
    return 1 / (1 + (len(own.similarity) - 1 - segment) / HALF_LIFE)


@kernel
def find_partners(
    system: System, own: Adaptation, words: Array, places: Array, partners: Records
) -> None:
    """Fill a row of `PARTNER`s for each word: what the post-edits have translated it with."""
    for i in range(len(words)):
        row, total = partners[i], 0.0
        for partner in row:
            partner.word = partner.share = 0
        for place in places[: narrow(own.archive, words, i, i + 1, places, 0)]:
            segment = own.archive.places[place].segment
            token, recency = own.archive.source[place], recency_of(own, segment)
            total += recency
            if token.low != UNALIGNED:
                target = segment_of(own.archive, segment).target
                _count(row, target[token.high].word, recency)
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


@kernel
def add_word_features(
    system: System, own: Adaptation, partners: Records, options: Options, number: int
) -> None:
    option, values = options.all[number], options.values[number]
    for word in options.words[option.first : option.first + option.length]:
        ratio = sum_of(own.mixture.recent, word)
        if ratio:
            ratio *= np.exp(np.float32(min(-advance(system.lm, ROOT, word)[0], 15.0)))
            values[f.TOPIC] += np.log(np.float32(1 + TOPICAL * ratio))
    for i in range(option.start, option.end):
        share = rare_share = 0.0
        for partner in partners[i]:
            if partner.word == 0:
                break
            for word in options.words[option.first : option.first + option.length]:
                if word == partner.word:
                    share, rare_share = (
                        max(share, partner.share),
                        max(rare_share, partner.rare_share),
                    )
        values[f.AGREEMENT] += share
        values[f.RARE_AGREEMENT] += rare_share
