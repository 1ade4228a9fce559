"""Calls a user's class so that whatever it does wrong is an `EngineError`."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import msgspec
import numpy as np

from onlinemt.engines.loading import blaming
from onlinemt.engines.systems.learner import SystemLesson
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.profile.update_rule import ScoredList, UpdateStep

LARGEST_WEIGHT = float(np.finfo(np.float32).max)  # Weights are stored in single precision.


class ClassInstance:
    """One object of the user's class. It is never called from two threads at once."""

    remote_name = ""

    def __init__(self, name: str, make: Callable[[], Any]) -> None:
        self._name, self._lock = name, Lock()
        with blaming(f"{name}()"):
            self._object = make()

    def translate(self, source: str, key: str) -> str:
        with self._lock, blaming(f"{self._name}.translate"):
            text = self._object.translate(source)
            if not isinstance(text, str):
                raise TypeError(f"it returned {type(text).__name__}, not str")
            if len(text) > MAX_SEGMENT_CHARACTERS:
                raise ValueError(f"it returned over {MAX_SEGMENT_CHARACTERS:,} characters")
            return text.encode().decode()  # Events take no lone surrogate, and no subclass of str.

    def learn(self, lesson: SystemLesson) -> None:
        key, source, suggestion, post_edit = lesson
        if suggestion is None:
            suggestion = self.translate(source, key)
        with self._lock, blaming(f"{self._name}.learn"):
            self._object.learn(source, suggestion, post_edit)

    def delete(self) -> None:
        """Do nothing, since all that it learned goes with the object."""


class ClassRule:
    """A user's update rule. It runs only within `update`, where a failure costs one post-edit."""

    def __init__(self, name: str, make: Callable[[], Any]) -> None:
        self._name, self._make = name, make
        self._object: Any = None
        self._notes: list[bytes] = []  # The notes that the object has not been given yet.

    def update(self, nbest: ScoredList) -> UpdateStep:
        with blaming(f"{self._name}.apply"):
            if self._object is None:
                self._object = self._make()
            while self._notes:
                self._object.apply(msgspec.msgpack.decode(self._notes.pop(0)))
        with blaming(f"{self._name}.update"):
            step = self._object.update(nbest)
            if not isinstance(step, UpdateStep):
                raise TypeError(f"it returned {type(step).__name__}, not UpdateStep")
            change = np.asarray(step.change, np.float64)
            is_finite = np.abs(np.append(change, [step.loss, step.size])) < LARGEST_WEIGHT
            if change.shape != nbest.keys.shape or not is_finite.all():
                raise ValueError(f"a step needs a finite change for each of {len(nbest.keys)} keys")
            note = (
                None if step.note is None else msgspec.msgpack.encode(step.note, enc_hook=_as_list)
            )
            return UpdateStep(change, float(step.loss), float(step.size), note)

    def apply(self, note: bytes) -> None:
        self._notes.append(note)


def _as_list(value: np.ndarray | np.generic) -> object:
    return value.tolist()
