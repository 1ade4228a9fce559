"""A language model of a profile's own post-edits, to be mixed with the trained one.

It has three parts: Kneser-Ney n-grams of all the post-edits, the same n-grams with counts that
decay, and a decaying cache of the latest words. Each one's share of the mixture follows how well
it predicted the post-edits so far.
"""

from typing import NamedTuple

import numpy as np

from onlinemt.hashing import NUMBERING, Sums, Table, mix, probe, sum_of
from onlinemt.kernels import Array, Records, grown, inlined, kernel, record
from onlinemt.phrase_based.lm.ngrams import END_KEY, ROOT, START_KEY, LanguageModel, word_log_ps

ORDER = 4
DISCOUNT = 0.75
RECENT_WORDS = 2_000
RECENT_DECAY = 0.5 ** (np.arange(RECENT_WORDS) / 400)
MEMORY = 3_000  # Roughly how many words the shares are averaged over.
DECAY_EVERY, DECAY = 8, 0.5 ** (8 / 60)  # Sentences, and what is left of a count after them.
DECAYED_PRIOR = 1.5
TRAINED, NGRAMS, DECAYED, RECENT = range(4)
FIRST_CREDIT = np.array([90.0, 3.0, 4.0, 3.0])

# `total`, `kinds` and `decayed_total` sum up the n-grams that continue this one.
NODE = record(
    count=np.int32,
    total=np.int32,
    kinds=np.int32,
    suffix=np.int32,
    decayed=np.float32,
    decayed_total=np.float32,
)
Ratios = tuple[float, float, float, float]


class Mixture(NamedTuple):
    children: Records  # A table from a node and a word to the next node.
    nodes: Records
    recent: Array  # Each word's probability, as sums.
    shares: Array


@inlined
def _ratios(mixture: Mixture, state: int, word: int, trained_log_p: float) -> tuple[Ratios, int]:
    """The word's probability in each part over the trained model's, and the state after it."""
    p, left, decayed, decayed_left, following = 0.0, 1.0, 0.0, 1.0, ROOT
    while True:
        context = mixture.nodes[state]
        if context.total:
            child = mixture.children[probe(mixture.children, mix(state, word))]
            per_count = (state != ROOT) / (context.decayed_total + DECAYED_PRIOR)
            if child.key != 0:
                p += left * (mixture.nodes[child.number].count - DISCOUNT) / context.total
                decayed += decayed_left * mixture.nodes[child.number].decayed * per_count
                if following == ROOT and mixture.nodes[child.number].total:
                    following = child.number
            left *= DISCOUNT * context.kinds / context.total
            decayed_left *= 1 - context.decayed_total * per_count
        if state == ROOT:
            break
        state = context.suffix
    odds = np.exp(np.float32(min(-trained_log_p, 30.0))) if p else 0.0
    recent = sum_of(mixture.recent, word) if p else 0.0
    return (1.0, left + p * odds, decayed_left + decayed * odds, recent * odds), following


@inlined
def mixture_start(mixture: Mixture) -> int:
    return _ratios(mixture, ROOT, START_KEY, 0.0)[1]


@inlined
def advance_mixture(
    mixture: Mixture, state: int, word: int, trained_log_p: float
) -> tuple[float, int]:
    """What the mixture adds to the trained model's log probability, and the next state."""
    ratios, state = _ratios(mixture, state, word, trained_log_p)
    return np.log(np.float32(_mixed(mixture, ratios))), state


@inlined
def _mixed(mixture: Mixture, ratios: Ratios) -> float:
    total = 0.0
    for part in range(len(ratios)):
        total += mixture.shares[part] * ratios[part]
    return total


@inlined
def is_empty(mixture: Mixture) -> bool:
    return mixture.nodes[ROOT].total == 0


@kernel
def sentence_gain(mixture: Mixture, words: Array, trained_log_ps: Array) -> float:
    """`advance_mixture` over a sentence and its end."""
    total, state = 0.0, mixture_start(mixture)
    for position in range(0 if is_empty(mixture) else len(words) + 1):
        word = words[position] if position < len(words) else END_KEY
        gain, state = advance_mixture(mixture, state, word, trained_log_ps[position])
        total += gain
    return total


@kernel
def _credit(mixture: Mixture, words: Array, trained_log_ps: Array, credit: Array) -> None:
    """The E step of EM: add each part's responsibility for each word."""
    state = mixture_start(mixture)
    for position in range(len(words)):
        ratios, state = _ratios(mixture, state, words[position], trained_log_ps[position])
        for part in range(len(ratios)):
            credit[part] += mixture.shares[part] * ratios[part] / _mixed(mixture, ratios)


@kernel
def _count(children: Records, nodes: Records, size: int, words: Array, contexts: Array) -> int:
    """Count a sentence, and return the number of nodes. `contexts` is room for one per order."""
    contexts[:] = ROOT
    for position in range(len(words)):
        longest, suffix = min(position + 1, ORDER), ROOT
        for n in range(longest):
            context, contexts[n] = contexts[n], suffix
            key = mix(context, words[position])
            child = children[probe(children, key)]
            if child.key == 0:
                child.key, child.number = key, size
                nodes[size].suffix = suffix
                size += 1
                if n:  # A shorter n-gram counts the different words that it follows.
                    _increment(nodes, nodes[context].suffix, suffix)
            if n == longest - 1:
                _increment(nodes, context, child.number)
            nodes[context].decayed_total += 1
            nodes[child.number].decayed += 1
            suffix = child.number
        if longest < ORDER:
            contexts[longest] = suffix
    return size


@inlined
def _increment(nodes: Records, context: int, node: int) -> None:
    nodes[context].kinds += nodes[node].count == 0
    nodes[context].total += 1
    nodes[node].count += 1


@kernel
def _decay(nodes: Records) -> None:
    for node in nodes:
        node.decayed = DECAY * node.decayed if node.decayed > 1e-3 else 0
        node.decayed_total = DECAY * node.decayed_total if node.decayed_total > 1e-3 else 0


class AdaptiveLanguageModel:
    def __init__(self) -> None:
        self._children = Table(NUMBERING)
        self._nodes = np.zeros(1, NODE)
        self._latest = np.empty(0, np.int64)  # The latest word first.
        self._recent = Sums()
        self._credit = FIRST_CREDIT.copy()
        self._sentences = 0
        self.mixture = self._mixed()

    def _mixed(self) -> Mixture:
        shares = self._credit + FIRST_CREDIT / 10
        return Mixture(self._children.slots, self._nodes, self._recent.slots, shares / shares.sum())

    @property
    def novelty(self) -> float:
        """How much of the text the trained model does not account for, from 0 to 1."""
        return 1 - float(self.mixture.shares[TRAINED]) if len(self._latest) else 0.0

    @property
    def nbytes(self) -> int:
        arrays = self._children.slots, self._nodes, self._latest, self._recent.slots
        return sum(array.nbytes for array in arrays)

    def add(self, words: Array, trained: LanguageModel) -> None:
        sentence = np.concatenate([[START_KEY], words, [END_KEY]])
        if len(self._latest):
            credit = self._credit * np.exp(-len(words) / MEMORY)
            _credit(self.mixture, sentence[1:], word_log_ps(trained, words), credit)
            self._credit = credit
        self._sentences += 1
        if self._sentences % DECAY_EVERY == 0:
            _decay(self._nodes[: self._children.size + 1])
        children, most = self._children, ORDER * len(sentence)
        children.reserve(most)
        self._nodes = grown(self._nodes, children.size + 1 + most)
        contexts = np.empty(ORDER, np.int64)
        children.size = (
            _count(children.slots, self._nodes, children.size + 1, sentence, contexts) - 1
        )
        self._latest = np.concatenate([words[::-1], self._latest])[:RECENT_WORDS]
        decay = RECENT_DECAY[: len(self._latest)]
        self._recent = Sums()
        self._recent.add(self._latest, decay / decay.sum())
        self.mixture = self._mixed()
