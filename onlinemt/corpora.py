"""The public names for reading bilingual files as pairs, and for writing TMX."""

from onlinemt.formats.corpus import Corpus
from onlinemt.formats.pairs import Pair
from onlinemt.formats.tmx import write_tmx

__all__ = ["Corpus", "Pair", "write_tmx"]
