"""Bilingual files, read as streams of pairs."""

from onlinemt.formats.corpora.corpus import Corpus
from onlinemt.formats.corpora.pair import Pair
from onlinemt.formats.corpora.tmx import write_tmx

__all__ = ["Corpus", "Pair", "write_tmx"]
