"""Adds the pairs in a profile's post-edits to a span's options, with the adaptive features."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import mix, probe
from onlinemt.arrays.kernels import Array, Record, Records, inlined, kernel
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.decoding.adaptive_targets import PREFIX, PREFIXES
from onlinemt.phrase_based.decoding.adaptive_words import PARTNER, PARTNERS, recency_of
from onlinemt.phrase_based.decoding.inputs import Adaptation, System
from onlinemt.phrase_based.decoding.options import (
    OPTIONS,
    PROFILE,
    Options,
    add_option,
    add_word,
    is_half_full,
)
from onlinemt.phrase_based.indexed_text import segment_at
from onlinemt.phrase_based.lm.ngrams import phrase_log_p
from onlinemt.phrase_based.phrases.bitext_index import (
    LONG_SPAN_FACTOR,
    pair_around,
    room_for_pair,
)
from onlinemt.phrase_based.phrases.extraction import (
    OCCURRENCE,
    Aligned,
    describe,
    extract_span,
    partner_span,
)

# These are set by hand, and not fitted. The weights in learning/priors.py are tuned with them in
# place, so retune those after changing one.

# How many of a span's latest occurrences are read. It bounds the time on a large profile.
SAMPLE = 24
# In `ADAPTIVE_PHRASE`, the table's probability is a prior that is worth this many occurrences.
CORPUS_COUNT = 3.0
# In `POOLED`, one recent occurrence in the profile is worth this many in the training corpus.
RECENT_COUNT = 10.0
# A prior over the monotone, swapped and discontinuous orientations, for pairs with no statistics.
USUAL_ORIENTATIONS = (0.7, 0.08, 0.22)
# A new pair's orientations come from one occurrence, which gets this share against that prior.
OBSERVED_SHARE = 0.4
# A span of n words may have a translation of 2n words and this many more, such as articles. It is
# also the most that is kept of an unknown word's translation when its links are inconsistent.
SPARE_WORDS = 4
MOST_TARGET_WORDS = 255  # An occurrence holds its length in one byte.
TRANSLATIONS_PER_PLACE = 4  # Unaligned words at a translation's edges give a few variants.


class SourceSpan(NamedTuple):
    """The source phrase whose options are being collected."""

    start: int
    end: int
    key: int
    first: int  # Its first option.
    frequency: int  # In the training corpus.


class Scratch(NamedTuple):
    """Working arrays that the kernels reuse, since they cannot allocate."""

    places: Array  # Where a span occurs in the profile's bitext.
    pair: Aligned  # The post-edit at one of them...
    found: Records  # ...and the span's translations there.
    partners: Records  # Of each source word.
    prefixes: Records  # Of the target phrases.


def make_scratch() -> Scratch:
    return Scratch(
        np.zeros(LONG_SPAN_FACTOR * SAMPLE, np.int32),
        room_for_pair(),
        np.zeros(TRANSLATIONS_PER_PLACE, OCCURRENCE),
        np.zeros((MAX_PIECE_WORDS, PARTNERS), PARTNER),
        np.zeros(PREFIXES, PREFIX),
    )


@inlined
def translations_at(pair: Aligned, start: int, end: int, loosely: bool, found: Records) -> int:
    """Extract a span's translations from one post-edit, and return how many there are.

    With `loosely`, a word gets its partners even if they also translate its neighbours.
    """
    if end - start == len(pair.source):
        return int(describe(pair, start, end, 0, len(pair.target), found[0]))
    longest = min(MOST_TARGET_WORDS, 2 * (end - start) + SPARE_WORDS)
    size = extract_span(pair, start, end, longest, found)
    if size == 0 and loosely:
        low, high = partner_span(pair.source, start, end)
        if low < high:
            return int(describe(pair, start, end, low, min(high, low + SPARE_WORDS), found[0]))
    return size


@inlined
def _new_option(options: Options, span: SourceSpan, pair: Aligned, found: Record, at: int) -> int:
    number = add_option(options, span.start, span.end, PROFILE, at + found.target_start)
    for token in pair.target[found.target_start : found.target_start + found.target_length]:
        add_word(options, token.word)
    values = options.values[number]
    values[f.INVERSE_LEXICAL], values[f.DIRECT_LEXICAL] = found.source_lexical, found.target_lexical
    values[f.DROPPED], values[f.INSERTED] = found.dropped, found.inserted
    for how in range(len(USUAL_ORIENTATIONS)):
        prior = (1 - OBSERVED_SHARE) * USUAL_ORIENTATIONS[how]
        values[f.BEFORE + how] = np.log(prior + OBSERVED_SHARE * (found.before == how))
        values[f.AFTER + how] = np.log(prior + OBSERVED_SHARE * (found.after == how))
    values[f.NEW], values[f.NEW_WORDS] = 1, span.end - span.start
    return number


@inlined
def _same_neighbours(words: Array, span: SourceSpan, pair: Aligned, start: int) -> int:
    same = 0
    for here, there in ((span.start - 1, start - 1), (span.end, start + span.end - span.start)):
        if 0 <= here < len(words) and 0 <= there < len(pair.source):
            same += words[here] == pair.source[there].word
        else:
            same += not (0 <= here < len(words) or 0 <= there < len(pair.source))
    return same


@inlined
def _is_withheld(oracle: Records, key: int) -> bool:
    return len(oracle) > 1 and oracle[probe(oracle, key)].key == 0


@inlined
def _read_place(
    adaptation: Adaptation,
    words: Array,
    options: Options,
    span: SourceSpan,
    scratch: Scratch,
    k: int,
) -> float:
    """Count the translations at the span's `k`th occurrence, and return its recency."""
    source, target = adaptation.bitext
    segment = segment_at(source, scratch.places[k])
    start, length = scratch.places[k] - source.starts[segment] - 1, span.end - span.start
    pair = pair_around(adaptation.bitext, segment, start, start + length, scratch.pair)
    is_unknown = length == 1 and span.frequency == 0
    size = translations_at(pair, start, start + length, is_unknown, scratch.found)
    recency = recency_of(adaptation, segment)
    for found in scratch.found[:size]:
        number = span.first
        while number < options.used[OPTIONS] and options.all[number].target_key != found.target_key:
            number += 1
        if number == options.used[OPTIONS]:
            key = mix(span.key, found.target_key)
            if is_half_full(options) or _is_withheld(adaptation.oracle, key):
                continue
            _new_option(options, span, pair, found, target.starts[segment] + 1)
        options.all[number].count += 1 / size
        options.all[number].recent_count += recency / size
        values = options.values[number]
        values[f.RECENT] = max(values[f.RECENT], length * recency)
        # Squared, so that a near repeat counts for far more than a half match.
        values[f.SIMILAR] = max(values[f.SIMILAR], length * adaptation.similarity[segment] ** 2)
        values[f.CONTEXT] = max(values[f.CONTEXT], _same_neighbours(words, span, pair, start))
        if k == 0:
            values[f.LATEST] = length
    return recency


@inlined
def _score_new(
    system: System,
    adaptation: Adaptation,
    options: Options,
    span: SourceSpan,
    number: int,
    places: int,
) -> None:
    """Estimate what training would have stored for a pair, or take that from the oracle."""
    option, values = options.all[number], options.values[number]
    option.log_p = phrase_log_p(
        system.lm, options.words, option.first, option.first + option.length
    )
    # The language model stands in for the count of the target phrase, which is not stored.
    target_count = len(system.table.target_text) * np.exp(option.log_p)
    values[f.DIRECT_PHRASE] = np.log(option.count / (span.frequency + places))
    values[f.INVERSE_PHRASE] = np.log(option.count / (target_count + option.count))
    values[f.RARITY] = 1 / max(1.0, option.count)
    given = adaptation.oracle[probe(adaptation.oracle, mix(span.key, option.target_key))]
    if given.key != 0:
        for feature in range(f.STORED):
            values[feature] = given.scores[feature]


@kernel
def add_adaptive_options(
    system: System,
    adaptation: Adaptation,
    words: Array,
    options: Options,
    span: SourceSpan,
    scratch: Scratch,
    places: int,
) -> None:
    """Add a span's translations from the post-edits, and set its options' adaptive features."""
    places, recent = min(places, SAMPLE), 0.0
    for k in range(places):
        recent += _read_place(adaptation, words, options, span, scratch, k)
    for number in range(span.first, options.used[OPTIONS]):
        option, values = options.all[number], options.values[number]
        if option.origin == PROFILE:
            _score_new(system, adaptation, options, span, number, places)
        odds = 0.0
        if option.count:
            odds = np.exp(-values[f.DIRECT_PHRASE])
            values[f.SEEN], values[f.SEEN_WORDS] = 1, span.end - span.start
            values[f.REPEATED] = np.log(max(1.0, option.count))
        else:
            values[f.PASSED_OVER] = 1
        values[f.ADAPTIVE_PHRASE] = _shift(CORPUS_COUNT, option.count * odds, places)
        values[f.POOLED] = _shift(
            (span.frequency + 1) / RECENT_COUNT, option.recent_count * odds, recent
        )


@inlined
def _shift(prior: float, evidence: float, total: float) -> float:
    """Return the logarithm of the factor by which observations change a probability."""
    return np.log(np.float32((prior + evidence) / (prior + total)))
