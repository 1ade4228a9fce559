"""What a profile gives out and takes back. All of it can be stored with msgspec."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.kernels import Array
from onlinemt.phrase_based import features
from onlinemt.phrase_based.decoding.nbest import NBest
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

    @classmethod
    def of(cls, nbest: NBest, weights: Array, with_features: bool) -> "Candidates":
        differences = nbest.features - nbest.features[0]
        return cls(
            [plain(nbest.source.forms[phrase.start : phrase.end]) for phrase in nbest.phrases],
            [plain(phrase.target.forms) for phrase in nbest.phrases],
            np.array([phrase.key for phrase in nbest.phrases], "<i8").tobytes(),
            nbest.paths.astype("<u2").tobytes(),
            nbest.starts.astype("<u4").tobytes(),
            (differences * weights).sum(axis=1).astype("<f4").tobytes(),
            differences.astype("<f2").tobytes() if with_features else b"",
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
        return np.frombuffer(self.packed_features, "<f2").reshape(-1, features.COUNT)

    def largest_changes(
        self, keys: Array, changes: Array, most: int
    ) -> list[tuple[str, str, float]]:
        """The texts of the pairs whose weights change most."""
        places = {key: place for place, key in enumerate(self.keys.tolist())}
        largest = np.argsort(-np.abs(changes), kind="stable")[:most].tolist()
        found = ((places[int(keys[k])], float(changes[k])) for k in largest)
        return [(self.sources[place], self.targets[place], change) for place, change in found]


class Suggestion(msgspec.Struct, frozen=True):
    """A translation to show. Give it back to its profile with the post-edit."""

    source: str
    text: str
    match: int = 0  # How closely an earlier source matches, in percent; 0 if none reaches 50.
    candidates: Candidates | None = None
    shown: int = 0  # Which of the candidates the text is.

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Suggestion(source={self.source!r}, text={self.text!r}, match={self.match})"


class Update(msgspec.Struct, frozen=True, array_like=True):
    """A change of weights, and what the learner saw."""

    loss: float = 0.0
    step: float = 0.0
    shown_quality: float = 0.0
    best_quality: float = 0.0  # The pseudo-target's.
    pair_keys: bytes = b""
    pair_changes: bytes = b""
    dense_changes: bytes = b""

    @property
    def pairs(self) -> tuple[Array, Array]:
        return np.frombuffer(self.pair_keys, "<i8"), np.frombuffer(self.pair_changes, "<f4")


class Lesson(msgspec.Struct, frozen=True, array_like=True):
    """All that one post-edit changes. A profile is the sum of its lessons, in their order."""

    source: str
    post_edit: str
    translator: str = ""
    segment: int | None = None
    update: Update = Update()
    links: bytes = b""  # Pairs of a source and a target position.
    marks: bytes = b""  # One for each target word.

    @property
    def loss(self) -> float:
        return self.update.loss

    @property
    def step(self) -> float:
        return self.update.step


class Effect(NamedTuple):
    """What a lesson does, for people to read."""

    phrases_added: int = 0
    learned: Sequence[tuple[str, str]] = ()  # The shortest of them.
    reweighted: Sequence[tuple[str, str, float]] = ()  # The largest changes.
