"""What the retrieved examples say about the next token: its candidates, and their features.

The search and learning call the same code, with a beam's hypotheses or a post-edit's prefixes.
"""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, Records, allocating, inlined
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.datastore import NO_TOKEN, TOKEN, VALUE, Retrieved
from onlinemt.neural.learning.passive_aggressive import StateMap
from onlinemt.neural.learning.vectors import key_matrix
from onlinemt.neural.mathematics import largest
from onlinemt.neural.vocabulary import Vocabulary

# These are round numbers, set by hand. The gate's weights adapt to them.
FROM_MODEL = 8  # Its best tokens are always candidates...
NEIGHBOURS = 16  # ...and so are those of the nearest keys...
MOST_CANDIDATES = 32  # ...and, up to this number, those that continue an n-gram.
LEAST_COSINE = 0.2
KERNEL_WIDTH, WIDE_KERNEL_WIDTH, VOTE_WIDTH = 0.15, 0.3, 0.07  # In cosine.
VOTE_CONTEXT, VOTE_BONUS, VOTE_DECAY = 4, 2.0, 0.25
RECENCY = 8  # The age, in examples, at which a key counts half as recent.
LONGEST_CONTEXT = 12
GAP_UNIT = 5.0  # Brings the gap to the scale of the other features.


class Evidence(NamedTuple):
    """The candidates for the next token and their features: a row for each prefix."""

    tokens: Array  # The model's best first. NO_TOKEN in the slots that are left.
    features: Array

    def select(self, logits: Array) -> Array:
        """Return the candidates' logits, with minus infinity in the unused slots."""
        return np.where(
            self.tokens == NO_TOKEN, -np.inf, np.take_along_axis(logits, self.tokens, 1)
        )


class Targets(NamedTuple):
    """The examples' targets end to end, after one end token, with an entry for each token."""

    tokens: Array
    similarities: Array
    ages: Array


class EvidenceFinder:
    """Lists the candidates for each next token of one sentence, from the retrieved examples."""

    def __init__(
        self,
        retrieved: Retrieved,
        state_map: StateMap,
        vocabulary: Vocabulary,
        width: int,
    ) -> None:
        examples, self._state_map, self._size = retrieved.examples, state_map, vocabulary.size
        tokens = np.frombuffer(b"".join(each.packed_target for each in examples), TOKEN)
        lengths = np.array([len(each.packed_target) // TOKEN.itemsize for each in examples], int)
        counts = [len(each.packed_values) // VALUE.itemsize for each in examples]
        self._targets = Targets(
            np.append(vocabulary.end, tokens).astype(TOKEN),
            np.append(0, retrieved.similarities.repeat(lengths)),
            np.append(0, retrieved.ages.repeat(lengths)),
        )
        self._values = np.frombuffer(bytearray().join(e.packed_values for e in examples), VALUE)
        self._values["position"] += (np.cumsum(lengths) - lengths + 1).repeat(counts)
        self._keys = key_matrix(b"".join(each.packed_keys for each in examples), width)

    def __call__(self, queries: Array, logits: Array, prefixes: Array, lengths: Array) -> Evidence:
        """Find each row's candidates. Its prefix is `prefixes[row, : lengths[row]]`.

        A prefix starts with the end token, which stands for the start of the sentence.
        """
        seen = logits, self._size, self._keys(queries), prefixes, lengths
        tokens, features = _evidence(*seen, self._targets, self._values)
        features[:, :, f.LINEAR] = self._state_map.scores(queries, tokens)
        return Evidence(tokens, features)


@allocating
def _evidence(
    logits: Array,
    size: int,
    cosines: Array,
    prefixes: Array,
    lengths: Array,
    targets: Targets,
    values: Records,
) -> tuple[Array, Array]:
    all_tokens = np.full((len(logits), MOST_CANDIDATES), NO_TOKEN, np.int32)
    all_features = np.zeros((len(logits), MOST_CANDIDATES, f.COUNT), np.float32)
    for row in range(len(logits)):
        tokens, features, prefix = all_tokens[row], all_features[row], prefixes[row, : lengths[row]]
        best, _ = largest(logits[row, :size], FROM_MODEL, -np.inf)
        tokens[: len(best)] = best
        nearest, closeness = largest(cosines[row], NEIGHBOURS, LEAST_COSINE)
        neighbours = values[nearest]
        votes = _votes(neighbours, closeness, prefix, targets)
        _add_neighbours(tokens, features, neighbours, closeness, votes, targets, logits[row])
        _add_ngrams(tokens, features, prefix, targets)
        _add_kernel_scores(tokens, features, neighbours, closeness, targets)
        for slot in range(np.count_nonzero(tokens != NO_TOKEN)):
            own, gap = features[slot], (logits[row, best[0]] - logits[row, tokens[slot]]) / GAP_UNIT
            own[f.GAP] = gap
            for feature in f.GAP_NEAREST, f.GAP_LENGTH, f.GAP_FREQUENCY:
                own[feature] *= gap
    return all_tokens, all_features


@inlined
def _slot(tokens: Array, token: int, may_add: bool) -> int:
    """Return the token's slot among the candidates, adding it if `may_add`, or else -1."""
    for slot in range(len(tokens)):
        if tokens[slot] == NO_TOKEN and may_add:
            tokens[slot] = token
        if tokens[slot] == token:
            return slot
    return -1


@inlined
def _context_length(prefix: Array, tokens: Array, position: int) -> int:
    """Count how many of the prefix's last tokens also come before `position`."""
    length, most = 0, min(len(prefix), position, LONGEST_CONTEXT)
    while length < most and tokens[position - 1 - length] == prefix[len(prefix) - 1 - length]:
        length += 1
    return length


@allocating
def _votes(neighbours: Records, cosines: Array, prefix: Array, of: Targets) -> Array:
    """Return each neighbour's vote. A shared context, a similar source and recency raise it."""
    votes = np.empty(len(cosines))
    for k, cosine in enumerate(cosines):
        position = neighbours[k].position
        context = min(_context_length(prefix, of.tokens, position), VOTE_CONTEXT) / VOTE_CONTEXT
        closeness = (cosine - 1) / VOTE_WIDTH + VOTE_BONUS * (context + of.similarities[position])
        votes[k] = np.exp(closeness) / (1 + of.ages[position]) ** VOTE_DECAY
    return votes / votes.sum()


@allocating
def _add_neighbours(
    tokens: Array,
    features: Array,
    neighbours: Records,
    cosines: Array,
    votes: Array,
    of: Targets,
    logits: Array,
) -> None:
    """Add the tokens that followed the nearest keys (Khandelwal et al. 2021)."""
    for k, cosine in enumerate(cosines):
        position = neighbours[k].position
        token = of.tokens[position]
        own, gap = features[_slot(tokens, token, True)], logits[tokens[0]] - logits[token]
        own[f.VOTE] += votes[k]
        own[f.EARLIER_GAP] += votes[k] * min(gap, neighbours[k].gap) / GAP_UNIT
        own[f.NEAREST] = max(own[f.NEAREST], cosine**2)
        own[f.GAP_NEAREST] = max(own[f.GAP_NEAREST], cosine)
        own[f.RECENT] = max(own[f.RECENT], cosine / (1 + of.ages[position] / RECENCY))
        own[f.CLOSE_KEY] = max(own[f.CLOSE_KEY], cosine * of.similarities[position])


@allocating
def _add_ngrams(tokens: Array, features: Array, prefix: Array, of: Targets) -> None:
    """Add the tokens that continue the prefix's n-grams in examples (Zhang et al. 2018)."""
    last, followers = prefix[len(prefix) - 1], 0.5  # Smooths the frequencies.
    for position in range(len(of.tokens) - 1, 0, -1):
        if of.tokens[position - 1] != last:
            continue
        length = _context_length(prefix, of.tokens, position)
        followers += length > 1
        slot = _slot(tokens, of.tokens[position], length > 1)
        if slot >= 0:
            own, strength = features[slot], np.log1p(length)
            own[f.GAP_FREQUENCY] += length > 1
            own[f.GAP_LENGTH] = max(own[f.GAP_LENGTH], strength)
            own[f.CLOSE_NGRAM] = max(own[f.CLOSE_NGRAM], strength * of.similarities[position])
    features[:, f.GAP_FREQUENCY] /= followers


@allocating
def _add_kernel_scores(
    tokens: Array, features: Array, neighbours: Records, cosines: Array, of: Targets
) -> None:
    """Add each key's step to its token and take it from its rival, weighted by nearness."""
    for k, cosine in enumerate(cosines):
        key = neighbours[k]
        for token, step in (of.tokens[key.position], key.step), (key.rival, -key.step):
            slot = _slot(tokens, token, False)
            if slot >= 0:
                features[slot, f.KERNEL] += step * np.exp((cosine - 1) / KERNEL_WIDTH)
                features[slot, f.WIDE_KERNEL] += step * np.exp((cosine - 1) / WIDE_KERNEL_WIDTH)
