"""What one post-edit teaches, as it is stored. A change here needs a new `UPDATE_FORMAT`."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array, Records, allocating, grown
from onlinemt.arrays.storable import Storable, array_in, parts

UPDATE_FORMAT = "neural/1"
TOKEN = np.dtype("<i4")
NO_TOKEN = -1
# What goes with each key.
VALUE = np.dtype(
    [
        ("position", "<i4"),  # In the target, whose token there came after the key's state.
        ("gap", "<f4"),  # How far that token's logit was below the model's best.
        ("rival", TOKEN),  # The best of the other tokens.
        ("step", "<f4"),  # Of the passive-aggressive update.
    ]
)


class Example(msgspec.Struct, frozen=True, array_like=True):
    """One sentence of a post-edit. The fields are views of the update's bytes, not copies."""

    packed_source: memoryview
    packed_target: memoryview
    packed_values: memoryview
    packed_keys: memoryview

    @classmethod
    def of(cls, source: Array, target: Array, values: Records, keys: bytes) -> "Example":
        fields = source.astype(TOKEN).tobytes(), target.astype(TOKEN).tobytes(), values.tobytes()
        return cls(*(memoryview(field) for field in (*fields, keys)))

    @property
    def source(self) -> Array:
        return np.frombuffer(self.packed_source, TOKEN)

    @property
    def target(self) -> Array:
        return np.frombuffer(self.packed_target, TOKEN)

    @property
    def values(self) -> Records:
        return np.frombuffer(self.packed_values, VALUE)


class NeuralUpdate(msgspec.Struct, frozen=True, array_like=True):
    """What one post-edit teaches, as it is stored. A change needs a new `UPDATE_FORMAT`."""

    examples: list[Example] = []
    gate: memoryview = memoryview(b"")

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "NeuralUpdate":
        return msgspec.msgpack.decode(data, type=cls) if data else cls()


MOST_KEYS = 4096  # About 150 sentences. Three times as many add 0.1 to next-token accuracy.
RECENT = 8  # The latest examples are always consulted.
HASH_BITS = 20
# Chosen so that rare words count most and long sentences are not favoured; not tuned.
RARITY_POWER, LENGTH_OFFSET = 0.7, 20
EXAMPLE_BYTES = 900  # What Python takes for an example's views.


class Retrieved(NamedTuple):
    """The examples that one sentence's search consults, oldest first."""

    examples: list[Example]
    similarities: Array  # The share of the source that each one's covers, weighted by rarity.
    ages: Array  # In examples.


class Datastore(Storable):
    """Holds a profile's examples, and retrieves those whose sources are most like a sentence.

    Its stored state leaves out the examples themselves, which are in the profile's updates.
    """

    def __init__(self) -> None:
        self.examples: list[Example] = []
        self._ngrams = np.zeros(0, np.int32)  # The hashes of each source's, end to end.
        self._starts = np.zeros(1, np.int64)
        self._keys = np.zeros(0, np.int64)  # How many each example has: none once it is retired.

    @property
    def nbytes(self) -> int:
        arrays = self._ngrams, self._starts, self._keys
        return sum(each.nbytes for each in arrays) + EXAMPLE_BYTES * len(self.examples)

    def add(self, example: Example) -> None:
        ngrams, number = _hashed_ngrams(example.source), len(self.examples)
        start, end = self._starts[number], self._starts[number] + len(ngrams)
        self._ngrams, self._starts = grown(self._ngrams, end), grown(self._starts, number + 2)
        self._ngrams[start:end], self._starts[number + 1] = ngrams, end
        self._keys = grown(self._keys, number + 1)
        self._keys[number] = max(1, len(example.packed_values) // VALUE.itemsize)
        self.examples.append(example)

    def retire(self, number: int) -> None:
        self._keys[number] = 0

    def state(self) -> object:
        count = len(self.examples)
        return [self._ngrams[: self._starts[count]], self._starts[: count + 1], self._keys[:count]]

    def restore(self, state: msgspec.Raw) -> None:
        types = np.int32, np.int64, np.int64
        self._ngrams, self._starts, self._keys = map(array_in, parts(state), types)

    def retrieve(self, source: Sequence[int]) -> Retrieved:
        count = len(self.examples)
        wanted, keys = _hashed_ngrams(np.array(source)), self._keys[:count]
        relevance, similarities = _compare(wanted, self._ngrams, self._starts[: count + 1], keys)
        relevance[-RECENT:] = np.inf
        order = count - 1 - np.argsort(-relevance[::-1], kind="stable")  # Of equals, the latest.
        order = order[keys[order] > 0]
        chosen = np.sort(order[np.cumsum(keys[order]) <= MOST_KEYS])
        examples = [self.examples[number] for number in chosen.tolist()]
        return Retrieved(examples, similarities[chosen], count - 1 - chosen)


def _hashed_ngrams(tokens: Array) -> Array:
    """Return the distinct unigrams and bigrams of `tokens`, by Fibonacci hashing."""
    unigrams = tokens.astype(np.uint64) + np.uint64(1)
    ngrams = np.concatenate([unigrams, unigrams[:-1] << np.uint64(32) | unigrams[1:]])
    hashes = ngrams * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - HASH_BITS)
    return np.unique(hashes).astype(np.int32)


@allocating
def _compare(wanted: Array, ngrams: Array, starts: Array, keys: Array) -> tuple[Array, Array]:
    """Return each example's relevance, which decides if it is consulted, and its similarity."""
    slots = np.zeros(1 << HASH_BITS, np.int16)  # Slot 0 is for every n-gram that is not wanted.
    slots[wanted] = np.arange(1, len(wanted) + 1)
    counts = np.zeros(len(wanted) + 1)
    live = np.nonzero(keys)[0]
    for number in live:
        for ngram in ngrams[starts[number] : starts[number + 1]]:
            if slots[ngram]:
                counts[slots[ngram]] += 1
    rarities = np.maximum(counts, 1) ** -RARITY_POWER
    idfs = np.log((len(live) + 1) / (counts + 0.5))
    whole = idfs[1:].sum()
    relevance, similarities = np.zeros(len(keys)), np.zeros(len(keys))
    for number in live:
        own = ngrams[starts[number] : starts[number + 1]]
        for ngram in own:
            if slots[ngram]:
                relevance[number] += rarities[slots[ngram]]
                similarities[number] += idfs[slots[ngram]]
        relevance[number] /= np.sqrt(len(own) + LENGTH_OFFSET)
        similarities[number] *= np.sqrt(min(1, len(wanted) / len(own))) / whole
    return relevance, similarities
