"""Aligns post-edits one at a time, with the model's counts and those of the post-edits before."""

from itertools import compress, count

import numpy as np

from onlinemt.arrays.hashing import Sums, find, mixed, word_key, word_keys
from onlinemt.arrays.kernels import Array, allocating
from onlinemt.arrays.storable import Storable
from onlinemt.phrase_based.alignment.aligner import (
    Aligner,
    Stems,
    count_batch,
    emissions_at,
    emissions_of,
)
from onlinemt.phrase_based.alignment.lexicon import (
    ANY,
    Lexicon,
    list_counts,
    most_counts,
    stem_keys,
)
from onlinemt.phrase_based.alignment.links import mark_partners
from onlinemt.phrase_based.phrases.extraction import TOKEN, UNALIGNED, Aligned
from onlinemt.text.tokens import GLUE, SLOTS, Sentence

IS_SLOT = frozenset(SLOTS).__contains__
RARE = 1.0  # A source word with fewer observations gets a partner even if the HMM gave it none.
LEAST_LINK = 0.01  # A link that was just seen is at least this probable.


def _stems(sentence: Sentence) -> Array:
    """Hash a sentence's stems. A slot is hashed by its text, which both sides likely hold."""
    keys = stem_keys(sentence.words)
    for place in compress(count(), map(IS_SLOT, sentence.words)):
        keys[place] = word_key(sentence.forms[place].strip(GLUE))
    return keys


@allocating
def _score_and_count(
    lexicon: Lexicon, stems: Aligned, links: Array, pair: Aligned, keys: Array, counts: Array
) -> int:
    """Give `pair` its partners and lexical scores, and list what it adds to the lexicon."""
    mark_partners(links, pair.source, pair.target)
    linked = np.zeros((len(pair.source), len(pair.target)), np.float32)
    for link in links:
        linked[link[0], link[1]] = 1
    of_target, of_source = emissions_at(lexicon, stems.source, stems.target, linked)
    for i, token in enumerate(pair.source):
        token.lexical = _lexical(linked[i], of_source.linked[i], of_source.unlinked[i])
    for j, token in enumerate(pair.target):
        token.lexical = _lexical(linked[:, j], of_target.linked[j], of_target.unlinked[j])
    return list_counts(stems.source, stems.target, linked, 0.5, keys, counts)


@allocating
def _lexical(is_linked: Array, probabilities: Array, alone: float) -> float:
    """Return the logarithm of the mean probability of a word's links."""
    total = partners = 0.0
    for k in range(len(is_linked)):
        total += is_linked[k] * (probabilities[k] + LEAST_LINK)
        partners += is_linked[k]
    return np.log(min(1.0, total / partners if partners else alone + LEAST_LINK / 100))


class OnlineAligner(Storable):
    """Aligns one pair at a time. Pairs that are added improve the alignment of later ones."""

    counts: Sums

    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        self.counts = Sums()

    def align(self, source: Sentence, target: Sentence) -> Array:
        """Return the links, as rows of a source and a target position."""
        sides = [Stems(keys, np.array([0, len(keys)])) for keys in (_stems(source), _stems(target))]
        links = count_batch(self._aligner, self.counts.slots, sides[0], sides[1], True).links
        totals = mixed(sides[0].keys, np.full(len(source.words), ANY))
        is_rare = find(self._aligner.lexicon, totals)["value"] < RARE
        return _pair_leftovers(links, is_rare, source, target)

    def probabilities(self, source: Sentence, target: Sentence) -> Array:
        """Return max(p(s | t), p(t | s)) for each source word s and target word t."""
        lexicon = Lexicon(self._aligner.lexicon, self.counts.slots)
        of_target, of_source = emissions_of(lexicon, _stems(source), _stems(target))
        return np.maximum(of_source.linked, of_target.linked.T)

    def add(self, source: Sentence, target: Sentence, links: Array) -> Aligned:
        """Count a pair's links, and return its words as tokens."""
        pair = Aligned(np.zeros(len(source.words), TOKEN), np.zeros(len(target.words), TOKEN))
        pair.source["word"], pair.target["word"] = word_keys(source.words), word_keys(target.words)
        room = most_counts(len(source.words), len(target.words))
        keys, counts = np.empty(room, np.int64), np.empty(room, np.float32)
        lexicon = Lexicon(self._aligner.lexicon, self.counts.slots)
        stems = Aligned(_stems(source), _stems(target))
        size = _score_and_count(lexicon, stems, links, pair, keys, counts)
        counted = np.flatnonzero(counts[:size])
        self.counts.add(keys[counted], counts[counted])
        return pair


def _pair_leftovers(links: Array, is_rare: Array, source: Sentence, target: Sentence) -> Array:
    """Link each rare word without a partner to the free word nearest to where it belongs."""
    partners = np.full(len(source.words), UNALIGNED)
    partners[links[:, 0]] = links[:, 1]
    taken = set(links[:, 1].tolist())
    free = [j for j, word in enumerate(target.words) if j not in taken and word.isalnum()]
    added = []
    for i in np.flatnonzero(is_rare & (partners == UNALIGNED)).tolist():
        if free and source.words[i].isalnum():
            before = partners[:i].max(initial=UNALIGNED)
            j = min(free, key=lambda j: abs(j - before - 1) - min(len(target.words[j]), 5))
            free.remove(j)
            added.append((i, j))
    return np.vstack([links, added]) if added else links
