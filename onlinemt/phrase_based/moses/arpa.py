"""Reads and writes back-off language models in the ARPA format, whose logarithms are decimal."""

import re
from collections.abc import Iterator
from math import log
from pathlib import Path

import numpy as np

from onlinemt.arrays.hashing import find, mixed, word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.errors import InputError
from onlinemt.formats.corpora.files import lines
from onlinemt.phrase_based.lm.ngrams import (
    NGRAM,
    ROOT,
    START,
    UNKNOWN,
    LanguageModel,
    compile_ngrams,
)
from onlinemt.phrase_based.moses.vocabulary import MosesVocabulary

DECIMAL = log(10)
NEVER = -99.0  # The customary score of the start marker, and of an `<unk>` that a file lacks.
FIELD = re.compile(r"[^ \t]+")


def read_arpa(path: Path, vocabulary: MosesVocabulary) -> LanguageModel:
    """The model's words are added to `vocabulary`."""
    rows: list[tuple[int, int, int, float, float]] = [(0, ROOT, ROOT, 0.0, 0.0)]
    places: dict[tuple[int, ...], int] = {(): ROOT}

    def add(words: tuple[int, ...], log_p: float, back_off: float) -> None:
        suffix = words[1:]
        while suffix not in places:  # Pruning can take an n-gram's suffix and leave the n-gram.
            suffix = suffix[1:]
        row = words[-1], places[words[:-1]], places[suffix], log_p * DECIMAL, back_off * DECIMAL
        places[words] = len(rows)
        rows.append(row)

    for number, order, fields in _entries(path):
        try:
            log_p, back_off = float(fields[0]), float([*fields, "0"][order + 1])
            add(tuple(map(vocabulary.__getitem__, fields[1 : order + 1])), log_p, back_off)
        except (ValueError, IndexError):
            raise InputError(f"{path}, line {number}: not a {order}-gram with its score") from None
        except KeyError:
            raise InputError(f"{path}, line {number}: the n-gram's context is missing") from None
    if (vocabulary[UNKNOWN],) not in places:
        add((vocabulary[UNKNOWN],), NEVER, 0.0)
    return compile_ngrams(np.array(rows, NGRAM), word_keys(vocabulary))


def _entries(path: Path) -> Iterator[tuple[int, int, list[str]]]:
    """Each n-gram's line number, order and fields."""
    order = 0
    for number, line in enumerate(lines(path), 1):
        fields = FIELD.findall(line)
        if fields == ["\\end\\"] and order:
            return
        if fields == [f"\\{order + 1}-grams:"]:
            order += 1
        elif fields and order:
            yield number, order, fields
    raise InputError(f"{path} is {'cut off before its end' if order else 'not an ARPA file'}")


def arpa_lines(lm: LanguageModel, keys: Array, vocabulary: list[str]) -> Iterator[str]:
    """`keys` are those of the model's own words, and `vocabulary` is how to write them."""
    words, contexts = lm.spellings["word"][1:], lm.spellings["context"][1:]
    log_ps = find(lm.arcs, mixed(contexts, keys[words]))["log_p"] / DECIMAL
    back_offs = np.pad(lm.states["back_off"], (0, len(lm.spellings) - len(lm.states)))[1:] / DECIMAL
    spellings: list[tuple[str, ...]] = [()]
    for word, context in zip(words.tolist(), contexts.tolist(), strict=True):
        spellings.append((*spellings[context], vocabulary[word]))
    orders: dict[int, list[str]] = {}
    for ngram, log_p, back_off in zip(spellings[1:], log_ps, back_offs, strict=True):
        line = f"{NEVER if ngram == (START,) else log_p:.7g}\t{' '.join(ngram)}"
        orders.setdefault(len(ngram), []).append(f"{line}\t{back_off:.7g}" if back_off else line)
    yield "\\data\\"
    yield from (f"ngram {order}={len(ngrams)}" for order, ngrams in orders.items())
    for order, ngrams in orders.items():
        yield f"\n\\{order}-grams:"
        yield from ngrams
    yield "\n\\end\\"
