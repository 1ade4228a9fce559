"""Collects, scores and ranks the options of every span of a sentence."""

import numpy as np

from onlinemt.arrays.hashing import SEED, mix, probe, short_sum_of
from onlinemt.arrays.kernels import Array, Record, Records, inlined, kernel
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.decoding.adaptive_options import (
    Scratch,
    SourceSpan,
    add_adaptive_options,
)
from onlinemt.phrase_based.decoding.adaptive_targets import forget_prefixes, score_target
from onlinemt.phrase_based.decoding.adaptive_words import add_agreement, find_partners
from onlinemt.phrase_based.decoding.inputs import Adaptation, System
from onlinemt.phrase_based.decoding.options import (
    COPY,
    NOTHING,
    OPTIONS,
    TABLE,
    Options,
    add_option,
    add_word,
)
from onlinemt.phrase_based.decoding.structure import Structure, keeps_marks
from onlinemt.phrase_based.indexed_text import IndexedText, key_at
from onlinemt.phrase_based.lm.adaptive import is_empty
from onlinemt.phrase_based.lm.ngrams import phrase_log_p
from onlinemt.phrase_based.phrases.bitext_index import narrow
from onlinemt.phrase_based.phrases.extraction import is_slot
from onlinemt.phrase_based.phrases.table import LONGEST_SOURCE, SCALE, PhraseTable

NEAR = 3  # A pair longer than the table's starts this near to the start of a match.
IMPOSSIBLE = -1e9


@kernel
def collect(
    system: System,
    adaptation: Adaptation,
    weights: Array,
    words: Array,
    structure: Structure,
    limit: int,
    options: Options,
    scratch: Scratch,
) -> None:
    """Fill `options` with the best `limit` translations of each span, and the future costs."""
    options.used[:] = 0
    add_option(options, 0, 0, COPY, NOTHING)
    has_learned, taught = len(adaptation.similarity) > 0, adaptation.bitext.source
    if has_learned:
        find_partners(system, adaptation, words, scratch.places, scratch.partners)
        forget_prefixes(scratch.prefixes)
    for start in range(len(words)):
        key, places = SEED, np.int64(has_learned)
        for end in range(start + 1, len(words) + 1):
            key = mix(key, words[end - 1])
            first, count = options.used[OPTIONS], 0
            if places:
                places = narrow(taught, words, start, end, scratch.places, places)
            if end - start <= LONGEST_SOURCE:
                count = _add_table_options(system.table, key, start, end, options)
            elif end - start == LONGEST_SOURCE + 1:
                places = _keep_beginnings(taught, words, start, scratch.places, places)
            if places:
                span = SourceSpan(start, end, key, first, count)
                add_adaptive_options(system, adaptation, words, options, span, scratch, places)
            last = _list_allowed(structure, options, first)
            if end - start == 1 and last == first:
                options.ranked[last] = _add_copy(system, words, start, options)
                last += 1
            for number in range(first, options.used[OPTIONS]):
                if has_learned:
                    add_agreement(scratch.partners, options, number)
                _score(system, adaptation, weights, key, options, number, scratch.prefixes)
            _rank(options, options.spans[start, end], first, last, limit)
    join_spans(options.spans, len(words))


@inlined
def _add_table_options(table: PhraseTable, key: int, start: int, end: int, options: Options) -> int:
    """Add a span's options from the table, and return its frequency in training."""
    source = table.sources[probe(table.sources, key)]
    for entry in table.entries[source.first : source.first + source.size]:
        number = add_option(options, start, end, TABLE, entry.start)
        for position in range(entry.start, entry.start + entry.length):
            add_word(options, table.target_keys[table.target_text[position]])
        options.all[number].log_p = entry.log_p / SCALE
        for feature in range(f.STORED):
            options.values[number, feature] = entry.scores[feature] * np.float32(1 / SCALE)
    return source.count


@inlined
def _list_allowed(structure: Structure, options: Options, first: int) -> int:
    """List the options from `first` on that keep their marks. Returns where the list ends."""
    last = first
    for number in range(first, options.used[OPTIONS]):
        option = options.all[number]
        if structure.is_plain or keeps_marks(
            structure, option, options.words[option.first : option.first + option.length]
        ):
            options.ranked[last] = number
            last += 1
    return last


@kernel
def _add_copy(system: System, words: Array, start: int, options: Options) -> int:
    number = add_option(options, start, start + 1, COPY, start)
    add_word(options, words[start])
    options.all[number].log_p = phrase_log_p(system.lm, words, start, start + 1)
    for feature in range(f.STORED):
        options.values[number, feature] = system.copy_scores[feature]
    options.values[number, f.COPIED] = not is_slot(words[start])
    return number


@kernel
def _keep_beginnings(text: IndexedText, words: Array, start: int, places: Array, size: int) -> int:
    """Keep the occurrences of a long span that start near the start of a match."""
    kept = 0
    for position in places[:size]:
        for back in range(1, NEAR + 1):
            if start < back or words[start - back] != key_at(text, position - back):
                places[kept] = position
                kept += 1
                break
    return kept


@inlined
def _score(
    system: System,
    adaptation: Adaptation,
    weights: Array,
    source_key: int,
    options: Options,
    number: int,
    prefixes: Records,
) -> None:
    option, values, adaptive_gain = options.all[number], options.values[number], 0.0
    if not is_empty(adaptation.mixture):
        words = options.words[option.first : option.first + option.length]
        adaptive_gain, values[f.TOPIC] = score_target(
            system.lm, adaptation.mixture, words, prefixes
        )
    option.key = mix(source_key, option.target_key)
    values[f.PHRASES], values[f.WORDS] = 1, option.length
    score = short_sum_of(adaptation.pair_weights, option.key)
    for feature in range(f.BEFORE):
        score += weights[feature] * values[feature]
    for feature in range(f.STORED, f.COUNT):
        score += weights[feature] * values[feature]
    option.score, option.ordering_key = score, option.start
    for how in range(3):
        option.before[how] = weights[f.BEFORE + how] * values[f.BEFORE + how]
        option.after[how] = weights[f.AFTER + how] * values[f.AFTER + how]
        option.ordering_key = mix(option.ordering_key, int(values[f.AFTER + how] * SCALE))
    option.estimate = score + weights[f.LANGUAGE_MODEL] * option.log_p
    option.estimate += weights[f.ADAPTIVE_LANGUAGE_MODEL] * adaptive_gain


@inlined
def _best_case(option: Record) -> float:
    """Return an option's estimate, with the orientations that are best for it."""
    before, after = option.before, option.after
    return (
        option.estimate + max(before[0], before[1], before[2]) + max(after[0], after[1], after[2])
    )


@inlined
def _rank(options: Options, span: Record, first: int, last: int, limit: int) -> None:
    ranked = options.ranked
    for unsorted in range(first, last):
        place, number = unsorted, ranked[unsorted]
        estimate = _best_case(options.all[number])
        while place > first and _best_case(options.all[ranked[place - 1]]) < estimate:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = number
    span.first, span.last = first, min(last, first + limit)
    span.best = _best_case(options.all[ranked[first]]) if first < last else IMPOSSIBLE


@kernel
def join_spans(spans: Records, size: int) -> None:
    """Fill the future cost table of Koehn (2004)."""
    for end in range(size + 1):
        spans[end, end].best = 0
        for start in range(end - 2, -1, -1):
            span = spans[start, end]
            for middle in range(start + 1, end):
                span.best = max(span.best, spans[start, middle].best + spans[middle, end].best)
