"""Decoder states and output embeddings as standardized vectors of length 1, and keys in 2 bits."""

from functools import cached_property, lru_cache

import numpy as np

from onlinemt.arrays.kernels import Array, allocating
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.int8.linear import LARGEST, ZERO, Linear
from onlinemt.neural.int8.simd import DEPTH, TILE_COLUMNS

ENGINES_CACHED = 4
# Statistics of 256 states on meaningless text predict development text as well as its own do.
SAMPLE_SHAPE = 16, 16  # Sentences, and tokens in each.
SAMPLE_STRIDE = 7919  # A prime, so that the sample spreads over any vocabulary.
EMBEDDINGS_AT_ONCE = 2048
EMBEDDING_RANGE = 4.0  # Standard deviations that fit in 8 bits.
TINY = 1e-12
# A key's values are -3, -1, 1 and 3 half standard deviations: four to a byte, lowest bits first.
SHIFTS = np.arange(DEPTH, dtype=np.uint8) * 2
LEVELS = (np.arange(256)[:, None] >> SHIFTS & 3) * 2 - 3
LEVEL_SQUARES = (LEVELS**2).sum(axis=1)
LEVEL_GROUPS = (LEVELS + ZERO).astype(np.uint8).view(np.uint32).ravel()


class VectorSpace:
    """Standardizes a model's states and embeddings. All the model's profiles share one."""

    def __init__(self, engine: HuggingFace) -> None:
        self._engine = engine
        self.width = engine.width + -engine.width % DEPTH  # Vectors are padded to whole bytes.
        self.embedding_scale = np.float32(EMBEDDING_RANGE / LARGEST / self.width**0.5)

    def queries(self, states: Array) -> Array:
        return _standardized(states, *self._state_statistics, self.width)

    @cached_property
    def embeddings(self) -> Array:
        """The output embeddings in units of `embedding_scale`. Fallback tokens have zeros."""
        vocabulary, read = self._engine.vocabulary, self._engine.output_embeddings
        table = np.zeros((vocabulary.columns, self.width), np.int8)
        statistics = _statistics(read(self._sample(EMBEDDINGS_AT_ONCE)))
        for first in range(0, vocabulary.size, EMBEDDINGS_AT_ONCE):
            tokens = np.arange(first, min(first + EMBEDDINGS_AT_ONCE, vocabulary.size))
            scaled = _standardized(read(tokens), *statistics, self.width) / self.embedding_scale
            table[tokens] = np.rint(scaled).clip(-LARGEST, LARGEST)
        return table

    @cached_property
    def _state_statistics(self) -> tuple[Array, Array]:
        engine = self._engine
        rows = self._sample(int(np.prod(SAMPLE_SHAPE))).reshape(SAMPLE_SHAPE).tolist()
        texts = list(map(engine.vocabulary.decode, rows))
        sources = [each.tokens for text in texts for each in engine.sentences(f"a {text}")[:1]]
        states = [engine.force(*pair).states for pair in zip(sources, rows[::-1], strict=False)]
        return _statistics(np.concatenate(states))

    def _sample(self, count: int) -> Array:
        return np.arange(1, count + 1) * SAMPLE_STRIDE % self._engine.vocabulary.size


vector_space = lru_cache(ENGINES_CACHED)(VectorSpace)


def pack_keys(queries: Array) -> bytes:
    """Round vectors to 2 bits a dimension, and pack them."""
    width = queries.shape[1]
    codes = (np.floor(queries * width**0.5).clip(-2, 1) + 2).astype(np.uint8)
    return (codes.reshape(-1, DEPTH) << SHIFTS).sum(axis=1, dtype=np.uint8).tobytes()


def unpack_keys(packed: bytes | memoryview, width: int) -> Array:
    """Turn packed keys back into vectors of length 1.

    >>> unpack_keys(pack_keys(np.array([[0.7, -0.1, 0.1, -0.7]])), 4).round(2)
    array([[ 0.67, -0.22,  0.22, -0.67]], dtype=float32)
    """
    keys = LEVELS.astype(np.float32)[np.frombuffer(packed, np.uint8)].reshape(-1, width)
    return keys / np.linalg.norm(keys, axis=1, keepdims=True)


def key_matrix(packed: bytes, width: int) -> Linear:
    """Make the matrix product that gives a query's cosine with each key."""
    panels, scales = _panels(np.frombuffer(packed, np.uint8).reshape(-1, width // DEPTH))
    return Linear(panels.view(np.uint8).reshape(*panels.shape, DEPTH), scales, scales * 0)


def _statistics(vectors: Array) -> tuple[Array, Array]:
    return vectors.mean(axis=0), vectors.std(axis=0) + TINY


@allocating
def _standardized(vectors: Array, means: Array, deviations: Array, width: int) -> Array:
    result = np.zeros((len(vectors), width), np.float32)
    for row in range(len(vectors)):
        centered = (vectors[row] - means) / deviations
        result[row, : len(means)] = centered / np.float32(np.sqrt((centered**2).sum()) + TINY)
    return result


@allocating
def _panels(keys: Array) -> tuple[Array, Array]:
    """Lay keys out as `Linear` does: each byte of a key becomes one group of four weights."""
    count, groups = keys.shape
    panels = np.zeros((-(-count // TILE_COLUMNS), groups, TILE_COLUMNS), np.uint32)
    scales = np.empty(count, np.float32)
    for number in range(count):
        squares, column = 0, panels[number // TILE_COLUMNS, :, number % TILE_COLUMNS]
        for group in range(groups):
            column[group] = LEVEL_GROUPS[keys[number, group]]
            squares += LEVEL_SQUARES[keys[number, group]]
        scales[number] = squares**-0.5
    return panels, scales
