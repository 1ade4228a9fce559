"""A language model of a profile's own post-edits, to be mixed with the trained one.

It has three parts: Kneser-Ney n-grams of all the post-edits, the same n-grams with counts that
decay, and a decaying cache of the latest words. Each one's share of the mixture follows how well
it predicted the post-edits so far.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.hashing import (
    NUMBERING,
    SUM,
    Table,
    empty_table,
    mix,
    probe,
    sum_of,
    with_spare_room,
)
from onlinemt.arrays.kernels import Array, Record, Records, grown, inlined, kernel, record
from onlinemt.arrays.storable import Storable, array_in, parts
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
DECAYING = "decayed", "decayed_total"
Ratios = tuple[float, float, float, float]


class Mixture(NamedTuple):
    """An adaptive language model, as the kernels read it."""

    children: Records  # A table from a node and a word to the next node.
    nodes: Records
    recent: Array  # Each word's probability, as sums.
    shares: Array


@inlined
def _ratios(mixture: Mixture, state: int, word: int, trained_log_p: float) -> tuple[Ratios, int]:
    """Return each part's probability of a word over the trained model's, and the next state."""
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
    """Return what the mixture adds to a word's log probability, and the next state."""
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
    """Return what the mixture adds to the log probability of a sentence and its end."""
    total, state = 0.0, mixture_start(mixture)
    for position in range(0 if is_empty(mixture) else len(words) + 1):
        word = words[position] if position < len(words) else END_KEY
        gain, state = advance_mixture(mixture, state, word, trained_log_ps[position])
        total += gain
    return total


@kernel
def _credit(mixture: Mixture, words: Array, trained_log_ps: Array, credit: Array) -> None:
    """Add each part's responsibility for each word to `credit`: the E step of EM."""
    state = mixture_start(mixture)
    for position in range(len(words)):
        ratios, state = _ratios(mixture, state, words[position], trained_log_ps[position])
        for part in range(len(ratios)):
            credit[part] += mixture.shares[part] * ratios[part] / _mixed(mixture, ratios)


@kernel
def _count(children: Records, nodes: Records, size: int, words: Array, path: Array) -> int:
    """Count a sentence, and return the number of nodes.

    `path` gets a row for each word: the nodes of the n-grams that end with it, shortest first.
    """
    for position in range(len(words)):
        longest, suffix = min(position + 1, ORDER), ROOT
        for n in range(longest):
            context = path[position - 1, n - 1] if n else ROOT
            key = mix(context, words[position])
            child = children[probe(children, key)]
            if child.key == 0:
                child.key, child.number = key, size
                nodes[size].suffix = suffix
                size += 1
                if n:  # A shorter n-gram counts the different words that it follows.
                    _increment(nodes, path[position - 1, n - 2] if n > 1 else ROOT, suffix)
            if n == longest - 1:
                _increment(nodes, context, child.number)
            suffix = path[position, n] = child.number
    return size


@inlined
def _increment(nodes: Records, context: int, node: int) -> None:
    nodes[context].kinds += nodes[node].count == 0
    nodes[context].total += 1
    nodes[node].count += 1


@kernel
def _count_all(children: Records, nodes: Records, text: Array, starts: Array, path: Array) -> int:
    size = 1
    for number in range(len(starts) - 1):
        size = _count(children, nodes, size, text[starts[number] : starts[number + 1]], path)
    return size


@kernel
def _count_decaying(nodes: Records, path: Array, live: Array, size: int) -> int:
    """Add a sentence's `path` to the counts that decay.

    `live[:size]` lists the nodes that have any such count. Returns its new size.
    """
    for position in range(len(path)):
        for n in range(min(position + 1, ORDER)):
            context, child = path[position - 1, n - 1] if n else ROOT, path[position, n]
            live[size] = context
            size += _is_decayed(nodes[context])
            nodes[context].decayed_total += 1
            live[size] = child
            size += _is_decayed(nodes[child])
            nodes[child].decayed += 1
    return size


@inlined
def _is_decayed(node: Record) -> bool:
    return node.decayed == 0 and node.decayed_total == 0


@kernel
def _decay(nodes: Records, live: Array) -> int:
    """Decay the `live` nodes' counts. Move those that keep any to the front, and count them."""
    size = 0
    for number in live:
        node = nodes[number]
        node.decayed = DECAY * node.decayed if node.decayed > 1e-3 else 0
        node.decayed_total = DECAY * node.decayed_total if node.decayed_total > 1e-3 else 0
        live[size] = number
        size += not _is_decayed(node)
    return size


@kernel
def _cache_words(recent: Records, latest: Array, total_weight: float) -> None:
    for slot in recent:
        slot.key = slot.value = 0
    for age in range(len(latest)):
        slot = recent[probe(recent, latest[age])]
        slot.key, slot.value = latest[age], slot.value + RECENT_DECAY[age] / total_weight


class AdaptiveLanguageModel(Storable):
    """Counts a profile's post-edits, and keeps the `mixture` that the decoder reads.

    Only the sentences are stored, which take a tenth of the room of their counts. They are counted
    again on loading.
    """

    def __init__(self) -> None:
        self._text = np.zeros(0, np.int64)  # The sentences with their markers, end to end.
        self._starts, self._sentences = np.zeros(1, np.int64), 0
        self._children, self._nodes = Table(NUMBERING), np.zeros(1, NODE)
        self._live, self._live_size = np.zeros(0, np.int32), 0  # See `_count_decaying`.
        self._latest = np.empty(0, np.int64)  # The latest word first.
        self._recent = empty_table(0, SUM)
        self._credit = FIRST_CREDIT.copy()
        self._mix()

    @property
    def novelty(self) -> float:
        """How much of the text the trained model does not account for, from 0 to 1."""
        return 1 - float(self.mixture.shares[TRAINED]) if len(self._latest) else 0.0

    @property
    def nbytes(self) -> int:
        arrays = self._text, self._children.slots, self._nodes, self._live, self._recent
        return sum(array.nbytes for array in arrays)

    def add(self, words: Array, trained: LanguageModel) -> None:
        sentence = self._append(words)
        if len(self._latest):
            self._credit *= np.exp(-len(words) / MEMORY)
            _credit(self.mixture, sentence[1:], word_log_ps(trained, words), self._credit)
        if self._sentences % DECAY_EVERY == 0:
            self._live_size = _decay(self._nodes, self._live[: self._live_size])
        children, path = self._children, np.empty((len(sentence), ORDER), np.int64)
        children.reserve(path.size)
        self._nodes = grown(self._nodes, children.size + 1 + path.size)
        children.size = _count(children.slots, self._nodes, children.size + 1, sentence, path) - 1
        self._live = grown(self._live, self._live_size + path.size + 2)
        self._live_size = _count_decaying(self._nodes, path, self._live, self._live_size)
        self._latest = np.concatenate([words[::-1], self._latest])[:RECENT_WORDS]
        self._mix()

    def state(self) -> object:
        starts, live = self._starts[: self._sentences + 1], self._live[: self._live_size]
        decayed = [self._nodes[name].take(live) for name in DECAYING]
        sentences = self._text[: starts[-1]], starts, self._latest
        return [*sentences, self._children.size, self._credit, live, *decayed]

    def restore(self, state: msgspec.Raw) -> None:
        text, starts, latest, size, credit, live, *decayed = parts(state)
        self._text, self._starts = array_in(text, np.int64), array_in(starts, np.int64)
        self._latest, self._credit = array_in(latest, np.int64), array_in(credit, np.float64)
        self._live = array_in(live, np.int32)
        self._sentences, self._live_size = len(self._starts) - 1, len(self._live)
        room = with_spare_room(msgspec.msgpack.decode(size))
        self._children, self._nodes = Table(NUMBERING, room), np.zeros(room + 1, NODE)
        path = np.empty((np.diff(self._starts).max(initial=0), ORDER), np.int64)
        nodes = _count_all(self._children.slots, self._nodes, self._text, self._starts, path)
        self._children.size = nodes - 1
        for name, counts in zip(DECAYING, decayed, strict=True):
            self._nodes[name][self._live] = array_in(counts, np.float32)
        self._mix()

    def _append(self, words: Array) -> Array:
        """Keep a sentence, and return it with its markers."""
        start = int(self._starts[self._sentences])
        end, self._sentences = start + len(words) + 2, self._sentences + 1
        self._text, self._starts = grown(self._text, end), grown(self._starts, self._sentences + 1)
        self._starts[self._sentences], sentence = end, self._text[start:end]
        sentence[0], sentence[1:-1], sentence[-1] = START_KEY, words, END_KEY
        return sentence

    def _mix(self) -> None:
        if len(self._recent) <= 3 * len(self._latest) // 2:
            self._recent = empty_table(len(self._latest), SUM)
        _cache_words(self._recent, self._latest, RECENT_DECAY[: len(self._latest)].sum())
        shares = self._credit + FIRST_CREDIT / 10
        self.mixture = Mixture(
            self._children.slots, self._nodes, self._recent, shares / shares.sum()
        )
