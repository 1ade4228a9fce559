"""Tells a corpus's memories from its glossaries.

Most of a program's strings are as short as terms. Enforced as terms, they spoil other segments.
"""

from collections.abc import Iterator
from itertools import islice

from onlinemt.formats.corpora import Corpus, Pair
from onlinemt.formats.corpora.corpus import tidy
from onlinemt.formats.corpora.reader import Reader
from onlinemt.memory.history import HistoryEntry, PairKind
from onlinemt.terms.termbase import is_glossary_entry
from onlinemt.text.tokens import tokenize

PAIRS_SAMPLED = 5_000
LEAST_SENTENCES = 20
LEAST_SHARE = 0.03  # Of sentences among the pairs. GTK's terse catalogues have 9%.


class PairKinds:
    """Gives each pair of a corpus its kind, or None if only its look can tell."""

    def __init__(self, corpus: Corpus) -> None:
        others = [reader for reader in corpus.readers.values() if not is_memory(reader)]
        self._has_memory = len(others) < len(corpus.readers)
        beside = (pair for reader in others for pair in _pairs(reader)) if self._has_memory else ()
        self._beside_memory = {(tidy(pair.source), tidy(pair.target)) for pair in beside}

    def of(self, source: str, target: str) -> PairKind | None:
        is_in_memory = self._has_memory and (source, target) not in self._beside_memory
        return PairKind.MEMORY if is_in_memory else None


def is_memory(reader: Reader) -> bool:
    """PO and XLIFF are, and so is any file with more than a few sentences."""
    if reader.document:
        return True
    sample = [HistoryEntry(*pair[:2]) for pair in islice(_pairs(reader), PAIRS_SAMPLED)]
    sentences = sum(not is_glossary_entry(each, tokenize(each.source)) for each in sample)
    return sentences >= max(LEAST_SENTENCES, LEAST_SHARE * len(sample))


def _pairs(reader: Reader) -> Iterator[Pair]:
    pairs = (entry for entry in reader if isinstance(entry, Pair))
    return (pair for pair in pairs if pair.source.strip() and pair.target.strip())
