"""A language model of a profile's own post-edits, to be mixed with the trained one.

It has three parts: Kneser-Ney n-grams of all the post-edits, the same n-grams with counts that
decay, and a decaying cache of the latest words. Each one's share of the mixture follows how well
it predicted the post-edits so far.

Most n-grams occur once, and are not stored: they are read from the post-edits' text. Only one that
repeats gets a node in the trie. An edge leads to a node, or else to the one position where its
n-gram ends, which stands for all the longer n-grams that begin with it too.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.hashing import FULLEST, mix, more_slots
from onlinemt.arrays.kernels import Array, Record, Records, grown, inlined, kernel, record
from onlinemt.arrays.storable import Storable, array_in, parts
from onlinemt.phrase_based.indexed_text import (
    END,
    START,
    UNKNOWN,
    IndexedText,
    TextIndex,
    is_retired,
    key_at,
    number_of,
    word_at,
)
from onlinemt.phrase_based.lm.ngrams import END_KEY, ROOT, LanguageModel, advance, start_state

ORDER = 4
DISCOUNT = 0.75
DECAYED_HALF_LIFE, RECENT_HALF_LIFE = 1_600, 400  # In tokens.
RECENT_WORDS = 2_000  # A word leaves the cache after this many tokens.
MEMORY = 3_000  # Roughly how many words the shares are averaged over.
# Past this many segments, one in so many stands for the others in that average. It takes longer to
# score a segment than to count it.
ALL_SCORED, SCORED_EVERY = 2_000, 5
DECAYED_PRIOR = 1.5
TRAINED, NGRAMS, DECAYED, RECENT = range(4)
FIRST_CREDIT = (90.0, 3.0, 4.0, 3.0)

# `total` and `kinds` sum up the n-grams that continue this one. `decayed` and `recent` are its
# decaying counts as they stood at its `latest` position. The root's count every token.
NODE = record(
    count=np.int32,
    total=np.int32,
    kinds=np.int32,
    suffix=np.int32,
    latest=np.int32,
    decayed=np.float32,
    recent=np.float32,
)
# `child` is a node, or ~ a position. `key` hashes its parent and its last word, such that the word,
# which is read from the text, tells all n-grams with one key apart.
EDGE = record(key=np.uint32, child=np.int32)
ABSENT = 0  # As a `child`.
SINGLE = -1  # In place of the node of an n-gram that occurs once.
EDGES, NODES = range(2)
Ratios = tuple[float, float, float, float]


class Mixture(NamedTuple):
    """An adaptive language model, as the kernels read it."""

    text: IndexedText
    edges: Records  # A hash table.
    nodes: Records
    shares: Array


@inlined
def _faded(age: int, half_life: int) -> float:
    return float(np.exp2(np.float32(-age / half_life))) if age < 16 * half_life else 0.0


@inlined
def _position(mixture: Mixture, child: int) -> int:
    return ~child if child < 0 else mixture.nodes[child].latest


@inlined
def _edge_key(parent: int, word: int) -> int:
    return (parent * 0x9E3779B1 + mix(word, 0)) & 0xFFFFFFFF


@inlined
def _edge(mixture: Mixture, parent: int, word: int) -> Record:
    """Return the edge from a node by a word, or else the free slot where it belongs."""
    key = _edge_key(parent, word)
    slot = (key * len(mixture.edges)) >> 32
    while True:
        edge = mixture.edges[slot]
        if edge.child == ABSENT or (
            edge.key == key and word_at(mixture.text, _position(mixture, edge.child)) == word
        ):
            return edge
        slot = slot + 1 if slot + 1 < len(mixture.edges) else 0


@inlined
def _child(mixture: Mixture, parent: int, word: int) -> int:
    """Return the `child` of a node by a word, unless all its occurrences are retired."""
    child = _edge(mixture, parent, word).child if word != UNKNOWN else ABSENT
    is_gone = is_retired(mixture.text, ~child) if child < 0 else mixture.nodes[child].count == 0
    return ABSENT if is_gone else child


@inlined
def _age(mixture: Mixture, child: int) -> int:
    return mixture.nodes[ROOT].latest - _position(mixture, child)


@inlined
def _decayed(mixture: Mixture, child: int) -> float:
    count = 1.0 if child < 0 else mixture.nodes[child].decayed
    return count * _faded(_age(mixture, child), DECAYED_HALF_LIFE)


@inlined
def _recent(mixture: Mixture, unigram: int) -> float:
    if unigram == ABSENT or _age(mixture, unigram) >= RECENT_WORDS:
        return 0.0
    count = 1.0 if unigram < 0 else mixture.nodes[unigram].recent
    faded = count * _faded(_age(mixture, unigram), RECENT_HALF_LIFE)
    return faded / max(1.0, mixture.nodes[ROOT].recent)


@inlined
def recent_share(mixture: Mixture, key: int) -> float:
    """Return a word's probability in the cache of the latest words."""
    return _recent(mixture, _child(mixture, ROOT, number_of(mixture.text, key)))


@inlined
def _ratios(mixture: Mixture, state: int, word: int, trained_log_p: float) -> tuple[Ratios, int]:
    """Return each part's probability of a word over the trained model's, and the next state.

    A state packs the node of the longest context that repeats, how many longer contexts occur
    once, and the position where those end.
    """
    node, position, singles = state >> 32, state >> 2 & 0x3FFFFFFF, state & 3
    p, left, decayed, decayed_left = 0.0, 1.0, 0.0, 1.0
    following, next_position, next_singles, length = ROOT, 0, 0, 0
    if singles:
        weight = _decayed(mixture, ~position)
        left, decayed_left = DISCOUNT**singles, (1 + weight / DECAYED_PRIOR) ** -singles
        if word != UNKNOWN and word_at(mixture.text, position + 1) == word:
            p, decayed = 1 - left, 1 - decayed_left
            next_position, next_singles, length = position + 1, singles, singles
    while True:
        context, child, per_count = mixture.nodes[node], _child(mixture, node, word), 0.0
        if node != ROOT:
            per_count = 1 / (_decayed(mixture, node) + DECAYED_PRIOR)
        if child != ABSENT:
            count = 1 if child < 0 else mixture.nodes[child].count
            p += left * (count - DISCOUNT) / context.total
            decayed += decayed_left * _decayed(mixture, child) * per_count if per_count else 0.0
            length += 1
            if child < 0:
                next_position, next_singles = ~child, next_singles + 1
            elif following == ROOT and mixture.nodes[child].total:
                following = child
        left *= DISCOUNT * context.kinds / context.total if context.total else 1.0
        if node == ROOT:
            break
        node, decayed_left = context.suffix, decayed_left * DECAYED_PRIOR * per_count
    odds = np.exp(np.float32(min(-trained_log_p, 30.0))) if p else 0.0
    ratios = 1.0, left + p * odds, decayed_left + decayed * odds, _recent(mixture, child) * odds
    next_singles -= next_singles > 0 and length == ORDER  # The longest n-grams are no contexts.
    return ratios, following << 32 | (next_position << 2 | next_singles if next_singles else 0)


@kernel
def mixture_start(mixture: Mixture) -> int:
    return _ratios(mixture, np.int64(ROOT), np.int64(START), 0.0)[1]


@inlined
def advance_mixture(
    mixture: Mixture, state: int, key: int, trained_log_p: float
) -> tuple[float, int]:
    """Return what the mixture adds to a word's log probability, and the next state."""
    word = END if key == END_KEY else number_of(mixture.text, key)
    ratios, state = _ratios(mixture, np.int64(state), word, trained_log_p)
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
def _reweigh(
    mixture: Mixture, trained: LanguageModel, credit: Array, segment: int, weight: int
) -> None:
    """Credit each part with its responsibility for a segment's words: one step of online EM."""
    text, state, trained_state = mixture.text, mixture_start(mixture), start_state(trained)
    start, end = text.starts[segment], text.starts[segment + 1]
    for part in range(len(credit)):
        credit[part] *= np.exp(-weight * (end - start - 2) / MEMORY)
    for position in range(start + 1, end):
        key = key_at(text, position) if position + 1 < end else END_KEY
        log_p, trained_state = advance(trained, trained_state, key)
        ratios, state = _ratios(mixture, state, np.int64(word_at(text, position)), log_p)
        for part in range(len(ratios)):
            credit[part] += weight * mixture.shares[part] * ratios[part] / _mixed(mixture, ratios)
    total = 0.0
    for part in range(len(credit)):
        mixture.shares[part] = credit[part] + FIRST_CREDIT[part] / 10
        total += mixture.shares[part]
    for part in range(len(credit)):
        mixture.shares[part] /= total


@inlined
def _add_leaf(mixture: Mixture, parent: int, position: int, sizes: Array) -> None:
    word = word_at(mixture.text, position)
    edge = _edge(mixture, parent, word)
    sizes[EDGES] += edge.child == ABSENT
    edge.key, edge.child = _edge_key(parent, word), ~position


@inlined
def _node_at(mixture: Mixture, context: int, suffix: int, position: int, sizes: Array) -> int:
    """Return the node of the n-gram that ends at a position, or `SINGLE`, and enter it if new."""
    text = mixture.text
    edge = _edge(mixture, context, word_at(text, position))
    if edge.child > 0:
        return edge.child
    other = ~edge.child
    if edge.child == ABSENT or other == position or is_retired(text, other):
        _add_leaf(mixture, context, position, sizes)
        return SINGLE
    edge.child, node = sizes[NODES], mixture.nodes[sizes[NODES]]
    node.suffix, node.latest, node.count, node.decayed, node.recent = suffix, other, 1, 1, 1
    sizes[NODES] += 1
    length = 1
    while suffix != ROOT:
        length, suffix = length + 1, mixture.nodes[suffix].suffix
    if length < ORDER and word_at(text, other) != END:
        _add_leaf(mixture, edge.child, other + 1, sizes)
        node.total = node.kinds = 1
    return edge.child


@inlined
def _count_decaying(node: Record, position: int, change: int) -> None:
    age = abs(position - node.latest)
    decayed, recent = _faded(age, DECAYED_HALF_LIFE), _faded(age, RECENT_HALF_LIFE)
    if change > 0:
        node.decayed, node.recent = node.decayed * decayed + 1, node.recent * recent + 1
        node.latest = position
    else:
        node.decayed, node.recent = max(0, node.decayed - decayed), max(0, node.recent - recent)


@kernel
def _count(mixture: Mixture, segment: int, change: int, sizes: Array, paths: Array) -> None:
    """Add a segment's n-grams, or with a `change` of -1 subtract them.

    A row of `paths` holds the root and the nodes of the n-grams that end at a position.
    """
    nodes, start = mixture.nodes, mixture.text.starts[segment]
    for position in range(start, mixture.text.starts[segment + 1]):
        before, path = paths[position & 1], paths[~position & 1]
        longest = min(position - start + 1, ORDER)
        _count_decaying(nodes[ROOT], position, change)
        for n in range(longest):
            path[n + 1] = SINGLE
            if before[n] != SINGLE:
                path[n + 1] = _node_at(mixture, before[n], path[n], position, sizes)
            if path[n + 1] != SINGLE:
                _count_decaying(nodes[path[n + 1]], position, change)
        # A shorter n-gram counts the different words that it follows, so it changes only if the
        # longer one has just come or gone.
        for n in range(longest - 1, -1, -1):
            context, node, is_only = before[n], path[n + 1], True
            if node != SINGLE:
                is_only = nodes[node].count == (change < 0)
                nodes[node].count += change
            if context != SINGLE:
                nodes[context].total += change
                nodes[context].kinds += change * is_only
            if not is_only:
                break


@kernel
def _learn(
    mixture: Mixture, trained: LanguageModel, credit: Array, first: int, sizes: Array, paths: Array
) -> tuple[int, int]:
    """Learn the segments from `first` on, until one lacks room. Return it, and the room needed."""
    starts = mixture.text.starts
    for segment in range(first, len(starts) - 1):
        most = ORDER * (starts[segment + 1] - starts[segment])
        edges, nodes = sizes[EDGES] + most, sizes[NODES] + most
        if edges > FULLEST * len(mixture.edges) or nodes > len(mixture.nodes):
            return segment, most
        weight = 1 if segment < ALL_SCORED else SCORED_EVERY
        if most and segment % weight == 0 and not is_empty(mixture):
            _reweigh(mixture, trained, credit, segment, weight)
        _count(mixture, segment, np.int64(1), sizes, paths)
    return len(starts) - 1, 0


@kernel
def _move_edges(old: Records, new: Records) -> None:
    for edge in old:
        if edge.child != ABSENT:
            slot = (edge.key * len(new)) >> 32
            while new[slot].child != ABSENT:
                slot = slot + 1 if slot + 1 < len(new) else 0
            new[slot] = edge


class AdaptiveLanguageModel(Storable):
    """Counts the sentences of a `TextIndex`, and gives the `mixture` that the decoder reads."""

    def __init__(self, text: TextIndex) -> None:
        self._text = text
        self._edges, self._nodes = np.zeros(1, EDGE), np.zeros(1, NODE)
        self._sizes = np.array([0, 1])
        self._credit = np.array(FIRST_CREDIT)
        self._shares = self._credit / self._credit.sum()
        self._paths = np.full((2, ORDER + 1), ROOT)

    @property
    def mixture(self) -> Mixture:
        return Mixture(self._text.arrays, self._edges, self._nodes, self._shares)

    @property
    def novelty(self) -> float:
        """How much of the text the trained model does not account for, from 0 to 1."""
        return 1 - float(self._shares[TRAINED]) if self._nodes["total"][ROOT] else 0.0

    @property
    def nbytes(self) -> int:
        return self._edges.nbytes + self._nodes.nbytes

    def learn(self, first: int, trained: LanguageModel) -> None:
        """Count the text's segments from `first` on."""
        while first < len(self._text):
            work = self._sizes, self._paths
            first, more = _learn(self.mixture, trained, self._credit, first, *work)
            edges, nodes = (int(size) + more for size in self._sizes)
            self._nodes = grown(self._nodes, nodes)
            if edges > FULLEST * len(self._edges):
                old, self._edges = self._edges, np.zeros(more_slots(edges), EDGE)
                _move_edges(old, self._edges)

    def retire(self, segment: int) -> None:
        """Subtract a segment. The text must retire it next."""
        _count(self.mixture, segment, -1, self._sizes, self._paths)

    def state(self) -> object:
        nodes = self._nodes[: self._sizes[NODES]]
        return [self._edges, nodes, self._sizes, self._credit, self._shares]

    def restore(self, state: msgspec.Raw) -> None:
        arrays = map(array_in, parts(state), (EDGE, NODE, np.int64, np.float64, np.float64))
        self._edges, self._nodes, self._sizes, self._credit, self._shares = arrays
