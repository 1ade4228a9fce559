"""What a search reads: the model's arrays, a profile's, and its own settings."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import ShortSums
from onlinemt.arrays.kernels import Array, Records, record
from onlinemt.phrase_based import features
from onlinemt.phrase_based.indexed_text import TextIndex
from onlinemt.phrase_based.lm.adaptive import AdaptiveLanguageModel, Mixture
from onlinemt.phrase_based.lm.ngrams import LanguageModel
from onlinemt.phrase_based.phrases.bitext_index import IndexedBitext
from onlinemt.phrase_based.phrases.table import PhraseTable

SCORED = record(key=np.int64, scores=(np.float32, features.STORED))
NO_TEXT = TextIndex()


class System(NamedTuple):
    """The parts of a model that the search reads."""

    table: PhraseTable
    lm: LanguageModel
    copy_scores: Array  # The stored features of a word that is passed through.


class Adaptation(NamedTuple):
    """What a profile has learned, as the search reads it. The defaults change nothing."""

    pair_weights: Array = ShortSums().slots
    bitext: IndexedBitext = IndexedBitext(NO_TEXT.arrays, NO_TEXT.arrays)
    similarity: Array = np.zeros(0, np.float32)  # Of each of the bitext's segments to the source.
    oracle: Records = np.zeros(1, SCORED)  # If longer, the only pairs to add, with their scores.
    mixture: Mixture = AdaptiveLanguageModel(NO_TEXT).mixture


class Search(NamedTuple):
    """The limits of the beam search."""

    # The most hypotheses tried for each number of words covered. On development text `full` scores
    # no higher with 400, and takes up to half as long again.
    pops: int = 100
    beam: float = 4.0  # None is tried that promises this much less than the best so far.
    distortion_limit: int = 6
    options: int = 20  # The most translations tried for one span.
