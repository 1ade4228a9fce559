"""The N-best list that a suggestion came from, as it is kept until the post-edit arrives."""

from collections.abc import Callable, Sequence
from itertools import islice

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.checks import entries_to_check
from onlinemt.phrase_based.decoding.decoder import NBest
from onlinemt.profile.learner import Translation
from onlinemt.text.tokens import plain


class Candidates(msgspec.Struct, frozen=True, array_like=True):
    """An N-best list as the learner needs it, packed small. Each entry is a path of pairs."""

    sources: list[str]
    targets: list[str]
    packed_keys: bytes
    packed_paths: bytes
    packed_starts: bytes
    packed_scores: bytes  # The baseline's.
    packed_features: bytes = b""  # Less the first entry's; only where their weights are learned.
    feature_keys: bytes = b""  # Of their columns.
    shown: int = 0  # Which entry the suggestion is.

    @classmethod
    def of(cls, nbest: NBest, weights: Array, feature_keys: bytes = b"") -> "Candidates":
        differences = nbest.features - nbest.features[0]
        return cls(
            [plain(nbest.source.forms[phrase.start : phrase.end]) for phrase in nbest.phrases],
            [plain(phrase.target.forms) for phrase in nbest.phrases],
            np.array([phrase.key for phrase in nbest.phrases], "<i8").tobytes(),
            nbest.paths.astype("<u2").tobytes(),
            nbest.starts.astype("<u4").tobytes(),
            (differences * weights).sum(axis=1).astype("<f4").tobytes(),
            differences.astype("<f2").tobytes() if feature_keys else b"",
            feature_keys,
        )

    @property
    def keys(self) -> Array:
        return np.frombuffer(self.packed_keys, "<i8")

    @property
    def paths(self) -> Array:
        return np.frombuffer(self.packed_paths, "<u2")

    @property
    def starts(self) -> Array:
        return np.frombuffer(self.packed_starts, "<u4").astype(np.int64)

    @property
    def scores(self) -> Array:
        return np.frombuffer(self.packed_scores, "<f4")

    @property
    def features(self) -> Array:
        return np.frombuffer(self.packed_features, "<f2").reshape(len(self.scores), -1)

    def translation(self, text_of: Callable[[int], str], order: Sequence[int] = ()) -> Translation:
        """Return the first entry, or the first of `order`, with the next as alternatives."""
        translations = (
            Translation(text_of(n), msgspec.msgpack.encode(msgspec.structs.replace(self, shown=n)))
            for n in order or range(len(self.scores))
        )
        first = next(translations)
        return first._replace(alternatives=islice(translations, entries_to_check(first.text) - 1))

    def largest_changes(
        self, keys: Array, changes: Array, most: int
    ) -> list[tuple[str, str, float]]:
        """Return the source, target and change of the pairs whose weights change most."""
        places = {key: place for place, key in enumerate(self.keys.astype(keys.dtype).tolist())}
        largest = np.argsort(-np.abs(changes), kind="stable")[:most].tolist()
        found = ((places[int(keys[k])], float(changes[k])) for k in largest)
        return [(self.sources[place], self.targets[place], change) for place, change in found]
