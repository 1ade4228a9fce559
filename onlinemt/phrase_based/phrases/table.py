"""The phrase table as it is stored and searched."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import empty_table, number, table_of
from onlinemt.arrays.kernels import Array, Records, kernel, record
from onlinemt.phrase_based import features
from onlinemt.phrase_based.lm.ngrams import ROOT, LanguageModel, advance

TRANSLATIONS_KEPT = 24  # For each source phrase.
LONGEST_SOURCE, LONGEST_TARGET = 7, 16  # The longest phrases that a table may hold.
SCALE = 256.0  # Scores are stored as 16-bit multiples of 1 / SCALE.
BATCH = 10_000  # Pairs rounded at a time. All at once would take gigabytes.

# A pair before it is stored. The starts are positions in the two languages' texts.
PAIR = record(
    source_key=np.int64,
    target_key=np.int64,
    source_count=np.int32,
    source_start=np.int32,
    target_start=np.int32,
    source_length=np.uint8,
    target_length=np.uint8,
    scores=(np.float32, features.STORED),
)
SOURCE = record(
    key=np.int64, first=np.int32, start=np.int32, count=np.int32, size=np.uint16, length=np.uint8
)
ENTRY = record(start=np.int32, length=np.uint8, log_p=np.int16, scores=(np.int16, features.STORED))


class PhraseTable(NamedTuple):
    sources: Records  # A table of source phrases, each with its run of `entries`.
    entries: Records  # `log_p` is the language model's, out of context.
    source_text: Array  # Read only to export the table.
    target_text: Array  # Places in the target vocabulary...
    target_keys: Array  # ...and that vocabulary's keys.

    def emptied(self) -> "PhraseTable":
        """Return a table of the same types with no phrase in it."""
        entries, source_text, target_text, keys = (array[:0] for array in self[1:])
        return PhraseTable(empty_table(0, SOURCE), entries, source_text, target_text, keys)


@kernel
def _score_targets(lm: LanguageModel, pairs: Array, words: Array, log_ps: Array) -> None:
    for k, pair in enumerate(pairs):
        state = ROOT
        for position in range(pair.target_start, pair.target_start + pair.target_length):
            log_p, state = advance(lm, state, words[position])
            log_ps[k] += log_p


def _fixed_point(values: Array) -> Array:
    return np.clip(np.rint(values * SCALE), -32768, 32767)


def build_table(
    pairs: Array,
    source_text: Array,
    target_text: Array,
    target_keys: Array,
    lm: LanguageModel,
    weights: Array = features.UNTUNED,
) -> PhraseTable:
    """Keep the `PAIR`s that `weights` rank best for their source."""
    log_ps = np.zeros(len(pairs), np.float32)
    _score_targets(lm, pairs, target_keys[target_text], log_ps)
    estimate = (
        pairs["scores"][:, : features.BEFORE] @ weights[: features.BEFORE]
        + weights[features.WORDS] * pairs["target_length"]
        + weights[features.LANGUAGE_MODEL] * log_ps
    )
    groups, firsts = number(pairs["source_key"])
    ranks = (groups.astype(np.int64) << 32) - (estimate * 65536).astype(np.int64)
    order = np.argsort(ranks, kind="stable")
    sizes = np.bincount(groups)
    places = np.arange(len(pairs)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    kept = order[places < TRANSLATIONS_KEPT]

    sources = np.zeros(len(firsts), SOURCE)
    sources["key"] = pairs["source_key"][firsts]
    sources["count"] = pairs["source_count"][firsts]
    sources["start"] = pairs["source_start"][firsts]
    sources["length"] = pairs["source_length"][firsts]
    sources["size"] = sizes = np.minimum(sizes, TRANSLATIONS_KEPT)
    sources["first"] = np.cumsum(sizes) - sizes
    entries = np.zeros(len(kept), ENTRY)
    entries["start"], entries["length"] = pairs["target_start"][kept], pairs["target_length"][kept]
    entries["log_p"] = _fixed_point(log_ps[kept])
    for first in range(0, len(kept), BATCH):
        batch = slice(first, first + BATCH)
        entries["scores"][batch] = _fixed_point(pairs["scores"][kept[batch]])
    return PhraseTable(table_of(sources), entries, source_text, target_text, target_keys)
