"""The N-best lists of a development set, merged over the rounds of tuning."""

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.phrase_based.training.mira import MergedLists
from onlinemt.scoring.quality import STATISTICS


class Pool:
    def __init__(self, sentences: int) -> None:
        self._entries: list[dict[bytes, None]] = [{} for _ in range(sentences)]
        self._width = 0

    def add(self, sentence: int, features: Array, statistics: Array) -> None:
        rows = np.hstack([statistics, features.round(2)], dtype=np.float32)
        self._entries[sentence] |= dict.fromkeys(map(np.ndarray.tobytes, rows))
        self._width = rows.shape[1]

    def lists(self) -> MergedLists:
        entries = [each for each in self._entries if each]
        joined = b"".join(map(b"".join, entries))
        rows = np.frombuffer(joined, np.float32).reshape(-1, self._width)
        starts = np.cumsum([0, *map(len, entries)])
        return MergedLists(rows[:, STATISTICS:].copy(), rows[:, :STATISTICS].copy(), starts)
