"""Runs the layers: the encoder once for a source, the decoder by steps or over a whole target."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.neural.int8.layers import Memory, Weights
from onlinemt.neural.int8.operations import Visible
from onlinemt.neural.network import Output, Tokens

# Enough that a source is still there when its post-edit comes: 20 MB for t5-small's sentences.
SOURCES_CACHED = 256
FIRST_SLOTS = 256  # Enough for most sentences. The tables double when they are full.


class Int8Network:
    """Runs a model with 8-bit weights on the CPU. Batching never changes a result."""

    is_batch_invariant = True

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._encoded = lru_cache(SOURCES_CACHED)(self._encode)

    def start(self, sources: Sequence[Tokens]) -> "Int8Decoding":
        return Int8Decoding(self._weights, self._memory(sources))

    def force(self, source: Tokens, inputs: Tokens) -> Output:
        decoder, size = self._weights.decoder, len(inputs)
        memory = _for_rows(self._memory([source]), np.zeros(size, int))
        visible = _in_sequence(np.arange(size) + 1)
        states = decoder(np.array(inputs), decoder.empty_tables(size), visible, memory)
        return Output(states, self._weights.head(states))

    def output_embeddings(self, tokens: Array) -> Array:
        return self._weights.head.rows(tokens)

    def _encode(self, source: Tokens) -> Array:
        encoder, size = self._weights.encoder, len(source)
        visible = _in_sequence(np.full(size, size))
        return encoder(np.array(source), encoder.empty_tables(size), visible)

    def _memory(self, sources: Sequence[Tokens]) -> Memory:
        """Encode the sources, one to a row. A source's hypotheses share its keys and values."""
        states = np.concatenate([self._encoded(source) for source in sources])
        layers = self._weights.decoder.layers
        tables = [cross.key_value(states) for _, cross, _ in layers if cross]
        counts = np.array([len(source) for source in sources])
        slots = (np.cumsum(counts) - counts)[:, None] + np.arange(counts.max())
        return Memory(tables, Visible(slots, counts, np.zeros_like(counts)))


class Int8Decoding:
    """Decodes step by step, without copying keys and values when the beam is reordered.

    They stay in the slot where they were written, and each row lists the slots of its ancestors.
    """

    def __init__(self, weights: Weights, memory: Memory) -> None:
        self._weights, self._memory = weights, memory
        self._tables, self._used = weights.decoder.empty_tables(FIRST_SLOTS), 0
        self._slots = np.zeros((len(memory.visible.counts), 0), int)

    def step(self, parents: Array, tokens: Array) -> Output:
        self._memory = _for_rows(self._memory, parents)
        self._slots = np.column_stack([self._slots[parents], self._allocate(len(tokens))])
        counts = np.full(len(tokens), self._slots.shape[1])
        visible = Visible(self._slots, counts, counts - 1)
        states = self._weights.decoder(tokens, self._tables[:, : self._used], visible, self._memory)
        return Output(states, self._weights.head(states))

    def _allocate(self, count: int) -> Array:
        first, self._used = self._used, self._used + count
        if self._used > self._tables.shape[1]:
            larger = self._weights.decoder.empty_tables(2 * self._used)
            larger[:, :first] = self._tables[:, :first]
            self._tables = larger
        return np.arange(first, self._used)


def _in_sequence(counts: Array) -> Visible:
    """Let row `r` of one sequence attend to its first `counts[r]` tokens."""
    places = np.arange(len(counts))
    return Visible(np.tile(places, (len(counts), 1)), counts, places)


def _for_rows(memory: Memory, rows: Array) -> Memory:
    return Memory(memory.tables, Visible(*(column[rows] for column in memory.visible)))
