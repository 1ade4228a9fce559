"""Tells a corpus's memories from its glossaries.

Most of a program's strings are as short as terms. Enforced as terms, they spoil other segments.
"""

from collections.abc import Iterator
from itertools import islice

from onlinemt.formats.corpus import Corpus
from onlinemt.formats.pairs import Pair, Reader, tidy
from onlinemt.memory.history import HistoryEntry, PairKind
from onlinemt.terms.termbase import is_glossary_entry
from onlinemt.text.tokens import tokenize

PAIRS_SAMPLED = 5_000
LEAST_SENTENCES = 20
LEAST_SHARE = 0.03  # Of sentences among the pairs. GTK's terse catalogues have 9%.


class PairKinds:
    """Tells which of a corpus's pairs come from a memory, and so are never taken for terms."""

    def __init__(self, corpus: Corpus) -> None:
        others = [reader for reader in corpus.readers.values() if not is_memory(reader)]
        self._has_memory = len(others) < len(corpus.readers)
        pairs = (pair for reader in others for pair in _pairs(reader)) if self._has_memory else ()
        self._in_other_files = {(tidy(pair.source), tidy(pair.target)) for pair in pairs}

    def of(self, source: str, target: str) -> PairKind | None:
        """Return a pair's kind, or None to let the profile judge by the pair's look."""
        is_in_memory = self._has_memory and (source, target) not in self._in_other_files
        return PairKind.MEMORY if is_in_memory else None


def is_memory(reader: Reader) -> bool:
    """Return whether a file is a memory: PO, XLIFF, or any with more than a few sentences."""
    if reader.is_document:
        return True
    sample = [HistoryEntry(*pair[:2]) for pair in islice(_pairs(reader), PAIRS_SAMPLED)]
    sentences = sum(not is_glossary_entry(each, tokenize(each.source)) for each in sample)
    return sentences >= max(LEAST_SENTENCES, LEAST_SHARE * len(sample))


def _pairs(reader: Reader) -> Iterator[Pair]:
    pairs = (entry for entry in reader if isinstance(entry, Pair))
    return (pair for pair in pairs if pair.source.strip() and pair.target.strip())
