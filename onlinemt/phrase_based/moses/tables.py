"""Reads and writes Moses's text tables: source ||| target ||| probabilities ||| ..."""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import SEED, find, mixed, table_of, word_keys
from onlinemt.arrays.kernels import Array, record
from onlinemt.errors import InputError
from onlinemt.formats.corpora.files import lines
from onlinemt.phrase_based import features
from onlinemt.phrase_based.moses.vocabulary import MosesVocabulary
from onlinemt.phrase_based.phrases.table import (
    LONGEST_SOURCE,
    LONGEST_TARGET,
    PAIR,
    SCALE,
    PhraseTable,
)

FLOOR = -100.0  # Moses's least log probability.
USUAL_COUNT = 10.0  # Of a source phrase, where a table gives no counts.
ORIENTED = record(key=np.int64, scores=(np.float32, features.STORED - features.BEFORE))


class Read(NamedTuple):
    pairs: Array  # Of `PAIR`, with the file's scores first and zeros after them.
    source_text: Array
    target_text: Array
    width: int  # How many scores a line has.
    skipped: int  # Pairs too long for a model's table.


def read_table(path: Path, source: MosesVocabulary, target: MosesVocabulary, widths: range) -> Read:
    texts, lengths = (array("i"), array("i")), (array("B"), array("B"))
    scores, counts, skipped, width = array("f"), array("f"), 0, 0
    for number, line in enumerate(filter(str.strip, lines(path)), 1):
        fields = [field.split(" ") for field in map(str.strip, line.split("|||"))]
        try:
            width = width or len(fields[2])
            if width not in widths or len(fields[2]) != width or [""] in fields[:2]:
                raise ValueError
            if len(fields[0]) > LONGEST_SOURCE or len(fields[1]) > LONGEST_TARGET:
                skipped += 1
                continue
            scores.extend(map(float, fields[2]))
            counts.append(float(fields[4][1]) if fields[4:] and fields[4][1:] else USUAL_COUNT)
        except (ValueError, IndexError):
            wanted = " to ".join(map(str, sorted({widths[0], widths[-1]})))
            raise InputError(
                f"{path}, entry {number}: expected source ||| target ||| {wanted} probabilities"
            ) from None
        for side, vocabulary in enumerate((source, target)):
            texts[side].extend(map(vocabulary.__getitem__, fields[side]))
            lengths[side].append(len(fields[side]))
    probabilities = np.array(scores).reshape(len(counts), width)
    if not len(counts) or not (np.isfinite(probabilities) & (probabilities >= 0)).all():
        raise InputError(f"{path} holds no table of probabilities")
    pairs = np.zeros(len(counts), PAIR)
    pairs["scores"][:, :width] = np.log(probabilities.clip(np.exp(FLOOR)))
    pairs["source_count"] = np.ceil(counts)
    for side, (name, vocabulary) in enumerate({"source": source, "target": target}.items()):
        sizes = pairs[f"{name}_length"] = np.array(lengths[side], np.int64)
        starts = pairs[f"{name}_start"] = np.cumsum(sizes) - sizes
        pairs[f"{name}_key"] = _keys(word_keys(vocabulary)[np.array(texts[side])], starts, sizes)
    return Read(pairs, np.array(texts[0]), np.array(texts[1]), width, skipped)


def _keys(words: Array, starts: Array, sizes: Array) -> Array:
    keys = np.full(len(starts), SEED)
    for position in range(sizes.max()):
        longer = sizes > position
        keys[longer] = mixed(keys[longer], words[starts[longer] + position])
    return keys


def add_reordering(pairs: Array, path: Path) -> None:
    """From a table of the type msd-bidirectional-fe. A pair that it lacks scores zero."""
    width = features.STORED - features.BEFORE
    found = read_table(path, MosesVocabulary(), MosesVocabulary(), range(width, width + 1)).pairs
    oriented = np.zeros(len(found), ORIENTED)
    oriented["key"] = mixed(found["source_key"], found["target_key"])
    oriented["scores"] = found["scores"][:, :width]
    keys = mixed(pairs["source_key"], pairs["target_key"])
    pairs["scores"][:, features.BEFORE :] = find(table_of(oriented), keys)["scores"]


def table_lines(
    table: PhraseTable, source: list[str], target: list[str]
) -> Iterator[tuple[str, str]]:
    """Each pair's line in the phrase table and in the reordering table, in the sources' order."""
    source_text, target_text = table.source_text.tolist(), table.target_text.tolist()
    scores_format = " ".join(["%.6g"] * features.BEFORE)
    orientations_format = " ".join(["%.6g"] * (features.STORED - features.BEFORE))
    sources = table.sources[table.sources["key"] != 0]
    runs = sorted(
        (" ".join([source[word] for word in source_text[start : start + length]]) + " |||", *run)
        for start, length, *run in sources[["start", "length", "first", "size", "count"]].tolist()
    )
    for phrase, first, size, count in runs:
        entries = table.entries[first : first + size]
        rows = np.exp(entries["scores"] / SCALE).tolist()
        for (start, length), row in zip(entries[["start", "length"]].tolist(), rows, strict=True):
            words = " ".join([target[word] for word in target_text[start : start + length]])
            scores = scores_format % tuple(row[: features.BEFORE])
            orientations = orientations_format % tuple(row[features.BEFORE :])
            pair = f"{phrase} {words} |||"
            yield f"{pair} {scores} ||| ||| 0 {count} 0", f"{pair} {orientations}"
