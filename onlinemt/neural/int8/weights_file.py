"""Weights on disk: one file of arrays, which every process maps, and a JSON outline of it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from onlinemt.neural.int8.layers import Attention, FeedForward, Layer, Norm, Stack, Weights
from onlinemt.neural.linear import Linear

ARRAYS, OUTLINE = "weights.bin", "weights.json"
ALIGNMENT = 64  # A cache line, and the widest vector.
THREAD_BYTES = 1 << 20  # A thread takes about as long to wake as to read this many weights.
PARTS = {
    part.__name__: part for part in (Attention, FeedForward, Layer, Linear, Norm, Stack, Weights)
}


def write(weights: Weights, folder: Path) -> None:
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


def read(folder: Path, threads: int = 1) -> Weights:
    mapped = np.memmap(folder / ARRAYS, mode="r")

    def built(entry: dict[str, Any]) -> Any:
        if "part" not in entry:
            return np.ndarray(buffer=mapped, **entry)
        part = PARTS[entry["part"]](*entry["fields"])
        if isinstance(part, Linear):
            return part._replace(threads=max(1, min(threads, part.panels.size // THREAD_BYTES)))
        return part

    return json.loads((folder / OUTLINE).read_bytes(), object_hook=built)
