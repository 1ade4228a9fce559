"""Bilingual files, read as streams of pairs."""

from onlinemt.corpora.corpus import Corpus
from onlinemt.corpora.pair import Pair
from onlinemt.corpora.tmx import write_tmx

__all__ = ["Corpus", "Pair", "write_tmx"]
