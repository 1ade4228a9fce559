"""A Transformer general enough for T5 and the BART family: its layers, its files and its runtime.

The encoder runs once for a source, and the decoder by steps or over a whole target.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from onlinemt.arrays.kernels import Array
from onlinemt.neural.cache import BatchCache
from onlinemt.neural.int8.linear import Linear
from onlinemt.neural.int8.operations import ACTIVATIONS, Visible, attend, normalize
from onlinemt.neural.network import Output, Tokens


class Norm(NamedTuple):
    gain: Array
    bias: Array
    epsilon: float
    centered: bool

    def __call__(self, inputs: Array) -> Array:
        return normalize(inputs, *self)


class Attention(NamedTuple):
    norm: Norm
    query: Linear  # Includes any scaling of the dot products.
    key_value: Linear
    output: Linear

    def to_itself(
        self, x: Array, table: Array, own: Array, visible: Visible, distance_bias: Array
    ) -> Array:
        """Apply self-attention, first writing the rows' keys and values to their `own` slots."""
        table[own] = self.key_value(x)
        return self.to_table(x, table, visible, distance_bias)

    def to_table(self, x: Array, table: Array, visible: Visible, distance_bias: Array) -> Array:
        return self.output(attend(self.query(x), table, visible, distance_bias))


class FeedForward(NamedTuple):
    norm: Norm
    inner: Linear
    gated: Linear | None  # Multiplies the activations, in T5 1.1 and its descendants.
    output: Linear
    activation: str

    def apply(self, x: Array) -> Array:
        hidden = ACTIVATIONS[self.activation](self.inner(x))
        return self.output(hidden * self.gated(x) if self.gated else hidden)


class Layer(NamedTuple):
    attention: Attention
    cross_attention: Attention | None
    feed_forward: FeedForward


class Memory(NamedTuple):
    """The sources, as the decoder attends to them."""

    tables: Sequence[Array]  # One for each layer.
    visible: Visible


class Stack(NamedTuple):
    """An encoder or a decoder."""

    embeddings: Linear
    positions: Array | None  # Added to the embeddings.
    distance_bias: Array  # T5's relative positions. Otherwise a column of zeros.
    first_norm: Norm | None
    layers: list[Layer]
    last_norm: Norm | None
    normalizes_before: bool  # Each sublayer, as opposed to after adding its result.

    def empty_tables(self, slots: int) -> Array:
        """Allocate room for the keys and values of self-attention in every layer."""
        columns = len(self.layers[0].attention.key_value.scales)
        return np.empty((len(self.layers), slots, columns), np.float32)

    def __call__(
        self, tokens: Array, tables: Array, visible: Visible, memory: Memory | None = None
    ) -> Array:
        """Return the last hidden states of `tokens`, and keep their keys and values in `tables`."""
        x = self.embeddings.rows(tokens)
        if self.positions is not None:
            x += self.positions[visible.positions]
        if self.first_norm:
            x = self.first_norm(x)
        no_bias = np.zeros((len(self.distance_bias), 1), np.float32)
        slots = visible.slots[np.arange(len(x)), visible.positions]
        for number, (own, cross, feed_forward) in enumerate(self.layers):
            seen = tables[number], slots, visible, self.distance_bias
            x = self._add(x, own.norm, own.to_itself, *seen)
            if cross and memory:
                table = memory.tables[number]
                x = self._add(x, cross.norm, cross.to_table, table, memory.visible, no_bias)
            x = self._add(x, feed_forward.norm, feed_forward.apply)
        return self.last_norm(x) if self.last_norm else x

    def _add(self, x: Array, norm: Norm, sublayer: Callable[..., Array], *rest: object) -> Array:
        """Apply a sublayer with its residual connection and normalization."""
        if self.normalizes_before:
            return x + sublayer(norm(x), *rest)
        return norm(x + sublayer(x, *rest))


class Weights(NamedTuple):
    encoder: Stack
    decoder: Stack
    head: Linear  # From states to logits.


ARRAYS, OUTLINE = "weights.bin", "weights.json"
ALIGNMENT = 64  # A cache line, and the widest vector.
THREAD_BYTES = 1 << 20  # A thread takes about as long to wake as to read this many weights.
PARTS = {
    part.__name__: part for part in (Attention, FeedForward, Layer, Linear, Norm, Stack, Weights)
}


def write_weights(weights: Weights, folder: Path) -> None:
    """Write one file of arrays, which every process can map, and a JSON outline of it."""
    offsets: dict[bytes, int] = {}  # By content, so that tied embeddings are stored once.

    def outline(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            data = part.tobytes()
            if (digest := xxh3_128_digest(data)) not in offsets:
                offsets[digest] = file.tell()
                file.write(data + bytes(-len(data) % ALIGNMENT))
            return {"shape": part.shape, "dtype": part.dtype.str, "offset": offsets[digest]}
        if isinstance(part, tuple):
            return {"part": type(part).__name__, "fields": list(map(outline, part))}
        return list(map(outline, part)) if isinstance(part, list) else part

    with (folder / ARRAYS).open("wb") as file:
        (folder / OUTLINE).write_text(json.dumps(outline(weights)), encoding="utf-8")


def read_weights(folder: Path, threads: int = 1) -> Weights:
    mapped = np.memmap(folder / ARRAYS, mode="r")

    def built(entry: dict[str, Any]) -> Any:
        if "part" not in entry:
            return np.ndarray(buffer=mapped, **entry)
        part = PARTS[entry["part"]](*entry["fields"])
        if isinstance(part, Linear):
            return part._replace(threads=max(1, min(threads, part.panels.size // THREAD_BYTES)))
        return part

    return json.loads((folder / OUTLINE).read_bytes(), object_hook=built)


# Enough that a source is still there when its post-edit comes: 20 MB for t5-small's sentences.
SOURCES_CACHED = 256
FIRST_SLOTS = 256  # For each source, and enough for most. The tables double when they are full.


class Int8Network:
    """Runs a model with 8-bit weights on the CPU. Batching never changes a result."""

    is_batch_invariant = True

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._encoded = BatchCache[Tokens, Array](SOURCES_CACHED)

    def start(self, sources: Sequence[Tokens]) -> "Int8Decoding":
        return Int8Decoding(self._weights, self._memory(sources))

    def force(self, source: Tokens, inputs: Tokens) -> Output:
        decoder, size = self._weights.decoder, len(inputs)
        memory = _for_rows(self._memory([source]), np.zeros(size, int))
        places = np.arange(size)
        visible = Visible(np.tile(places, (size, 1)), places + 1, places)
        states = decoder(np.array(inputs), decoder.empty_tables(size), visible, memory)
        return Output(states, self._weights.head(states))

    def output_embeddings(self, tokens: Array) -> Array:
        return self._weights.head.rows(tokens)

    def _encode(self, sources: Sequence[Tokens]) -> list[Array]:
        """Return each source's states, from one pass over all of them."""
        if not sources:
            return []
        encoder, tokens = self._weights.encoder, np.concatenate(sources)
        slots, counts, _ = _end_to_end(sources)
        places = np.concatenate(list(map(np.arange, counts)))
        visible = Visible(slots.repeat(counts, axis=0), counts.repeat(counts), places)
        states = encoder(tokens, encoder.empty_tables(len(tokens)), visible)
        return [each.copy() for each in np.split(states, slots[1:, 0])]

    def _memory(self, sources: Sequence[Tokens]) -> Memory:
        """Encode the sources, one to a row. A source's hypotheses share its keys and values."""
        states = np.concatenate(self._encoded.get(sources, self._encode))
        layers = self._weights.decoder.layers
        tables = [cross.key_value(states) for _, cross, _ in layers if cross]
        return Memory(tables, _end_to_end(sources))


class Int8Decoding:
    """Decodes step by step, without copying keys and values when the beam is reordered.

    They stay in the slot where they were written, and each row lists the slots of its ancestors.
    A slot that no row lists is used again.
    """

    def __init__(self, weights: Weights, memory: Memory) -> None:
        self._weights, self._memory = weights, memory
        self._slots = np.zeros((len(memory.visible.counts), 0), int)
        self._tables = weights.decoder.empty_tables(FIRST_SLOTS * len(self._slots))

    def step(self, parents: Array, tokens: Array) -> Output:
        self._memory, ancestors = _for_rows(self._memory, parents), self._slots[parents]
        self._slots = np.column_stack([ancestors, self._free_slots(ancestors)])
        counts = np.full(len(tokens), self._slots.shape[1])
        visible = Visible(self._slots, counts, counts - 1)
        states = self._weights.decoder(tokens, self._tables, visible, self._memory)
        return Output(states, self._weights.head(states))

    def _free_slots(self, ancestors: Array) -> Array:
        """Return a slot for each row that is none of the rows' ancestors."""
        uses = np.bincount(ancestors.ravel(), minlength=self._tables.shape[1])
        if len(free := np.flatnonzero(uses == 0)) >= len(ancestors):
            return free[: len(ancestors)]
        self._tables = np.concatenate([self._tables, np.empty_like(self._tables)], axis=1)
        return self._free_slots(ancestors)


def _end_to_end(sources: Sequence[Tokens]) -> Visible:
    """Let row `r` attend to source `r`, in a table that has the sources one after another."""
    counts = np.array([len(source) for source in sources])
    slots = (np.cumsum(counts) - counts)[:, None] + np.arange(counts.max())
    return Visible(slots, counts, np.zeros_like(counts))


def _for_rows(memory: Memory, rows: Array) -> Memory:
    return Memory(memory.tables, Visible(*(column[rows] for column in memory.visible)))
