"""What one post-edit teaches, as it is stored. A change here needs a new `UPDATE_FORMAT`."""

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array, Records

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
    examples: list[Example] = []
    gate: memoryview = memoryview(b"")

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "NeuralUpdate":
        return msgspec.msgpack.decode(data, type=cls) if data else cls()
