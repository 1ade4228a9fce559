"""Tells which of a post-edit's phrase pairs are new to a profile, so that people can see them."""

import numpy as np

from onlinemt.arrays.hashing import SEED, mix, mixed, number, probe, word_keys
from onlinemt.arrays.kernels import Array, Record, Records, inlined, kernel
from onlinemt.phrase_based.alignment.links import mark_partners
from onlinemt.phrase_based.alignment.online import unpacked
from onlinemt.phrase_based.decoding.adaptive_options import SAMPLE, Scratch, translations_at
from onlinemt.phrase_based.decoding.decoder import workspace
from onlinemt.phrase_based.indexed_text import segment_at
from onlinemt.phrase_based.phrases.bitext_index import (
    SHORT_SPAN,
    IndexedBitext,
    narrow,
    pair_around,
)
from onlinemt.phrase_based.phrases.extraction import TOKEN, Aligned, extract
from onlinemt.phrase_based.phrases.table import PhraseTable
from onlinemt.text.tokens import Sentence, detokenize

# When new pairs are listed, shortest first, an unaligned word counts as this many more words. It
# puts "house: casa" well before "house: la casa".
UNALIGNED_COST = 4


def new_pairs(
    table: PhraseTable,
    bitext: IndexedBitext,
    source: Sentence,
    target: Sentence,
    links: bytes,
    most: int,
) -> tuple[int, list[tuple[str, str]]]:
    """Count the pairs that the decoder would find nowhere so far, and list the `most` shortest."""
    pair = Aligned(np.zeros(len(source.words), TOKEN), np.zeros(len(target.words), TOKEN))
    pair.source["word"] = words = word_keys(source.words)
    pair.target["word"] = word_keys(target.words)
    mark_partners(unpacked(links), *pair)
    found = extract(pair, np.array([0, len(pair.source)]), np.array([0, len(pair.target)]))
    found = found.take(number(mixed(found["source_key"], found["target_key"]))[1])
    new = found[: _keep_new(table, bitext, words, found, workspace.scratch)]
    unaligned = new["dropped"] + new["inserted"]
    sizes = new["source_length"] + new["target_length"] + UNALIGNED_COST * unaligned
    shortest = new.take(sizes.argsort(kind="stable")[:most])
    spans = shortest[["source_start", "source_length", "target_start", "target_length"]].tolist()
    return len(new), [
        (detokenize(source.forms[s : s + m]), detokenize(target.forms[t : t + n]))
        for s, m, t, n in spans
    ]


@kernel
def _keep_new(
    table: PhraseTable, bitext: IndexedBitext, words: Array, found: Records, scratch: Scratch
) -> int:
    """Move the new pairs to the front of `found`, and return how many they are."""
    kept = 0
    for k in range(len(found)):
        source = table.sources[probe(table.sources, found[k].source_key)]
        is_unknown = found[k].source_length == 1 and source.count == 0
        is_copied = is_unknown and found[k].source_key == found[k].target_key
        if not (
            is_copied
            or _is_in_table(table, source, found[k].target_key)
            or _is_in_bitext(bitext, words, found[k], is_unknown, scratch)
        ):
            found[kept] = found[k]
            kept += 1
    return kept


@inlined
def _is_in_table(table: PhraseTable, source: Record, target_key: int) -> bool:
    for entry in table.entries[source.first : source.first + source.size]:
        key = SEED
        for word in table.target_text[entry.start : entry.start + entry.length]:
            key = mix(key, table.target_keys[word])
        if key == target_key:
            return True
    return False


@inlined
def _is_in_bitext(
    bitext: IndexedBitext, words: Array, wanted: Record, is_unknown: bool, scratch: Scratch
) -> bool:
    first, length, places = wanted.source_start, wanted.source_length, 0
    for end in range(first + min(length, SHORT_SPAN), first + length + 1):
        places = narrow(
            bitext.source, words, np.int64(first), end, scratch.places, np.int64(places)
        )
    for place in scratch.places[: min(places, SAMPLE)]:
        segment = segment_at(bitext.source, place)
        start = place - bitext.source.starts[segment] - 1
        pair = pair_around(bitext, segment, start, start + length, scratch.pair)
        size = translations_at(pair, start, start + length, is_unknown, scratch.found)
        for found in scratch.found[:size]:
            if found.target_key == wanted.target_key:
                return True
    return False
