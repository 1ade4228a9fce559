"""Stores the parts of a profile as they are in memory, so that loading replays no lessons."""

from collections.abc import Callable
from functools import cache
from typing import Any, get_type_hints

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array


class Storable:
    """A part of a profile that can be stored and restored.

    Its state is the attributes that its class annotates, which may be `Storable` too.
    A class with indexes that are quicker to rebuild than to store overrides both methods.
    Any change to what is stored, or to how lessons lead to it, needs a new `STATE_VERSION`.
    """

    def state(self) -> object:
        """Return what `encode_state` is to store. The same lessons must give the same state."""
        values = (getattr(self, name) for name in _stored_types(type(self)))
        return [sorted(value) if isinstance(value, set) else value for value in values]

    def restore(self, state: msgspec.Raw) -> None:
        """Load a stored state into an object that has learned nothing yet."""
        for (name, kind), part in zip(_stored_types(type(self)).items(), parts(state), strict=True):
            empty = getattr(self, name)
            if isinstance(empty, Storable):
                empty.restore(part)
            elif isinstance(empty, np.ndarray):
                setattr(self, name, array_in(part, empty.dtype).reshape(-1, *empty.shape[1:]))
            else:
                setattr(self, name, msgspec.msgpack.decode(part, type=kind))


def encode_state(state: object) -> bytes:
    return msgspec.msgpack.encode(state, enc_hook=_encodable)


def parts(state: msgspec.Raw | memoryview) -> list[msgspec.Raw]:
    """Split a stored list into its items, without decoding them."""
    return msgspec.msgpack.decode(state, type=list[msgspec.Raw])


def array_in(state: msgspec.Raw, dtype: Any) -> Array:
    """Copy a stored array into a writable, aligned one."""
    stored = np.frombuffer(msgspec.msgpack.decode(state, type=memoryview), np.uint8)
    return stored.copy().view(dtype)


def _encodable(value: Storable | Array) -> object:
    if isinstance(value, Storable):
        return value.state()
    return np.ascontiguousarray(value).reshape(-1).view(np.uint8).data


_stored_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)
