"""Imports a user's class, and calls it so that whatever it does wrong is an `EngineError`."""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from onlinemt.engines.systems.instance import SystemLesson
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, CatstreamError, EngineError, InputError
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
        """Nothing outlives the object."""


class ClassRule:
    """A user's update rule. It runs only within `update`, where a failure costs one post-edit."""

    def __init__(self, name: str, make: Callable[[], Any]) -> None:
        self._name, self._make = name, make
        self._object: Any = None
        self._notes: list[bytes] = []  # Those that the object has not been given yet.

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
            note = None if step.note is None else msgspec.msgpack.encode(step.note, enc_hook=_plain)
            return UpdateStep(change, float(step.loss), float(step.size), note)

    def apply(self, note: bytes) -> None:
        self._notes.append(note)


def _plain(value: np.ndarray | np.generic) -> object:
    return value.tolist()


@contextmanager
def blaming(what: str, kind: type[CatstreamError] = EngineError) -> Iterator[None]:
    """Turn any failure into a message that says where in the user's code it happened."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        inside = [f for f in frames if f.filename != __file__ and "importlib" not in f.filename]
        own = [each for each in inside if each.filename == inside[0].filename]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        said = str(error)[:300].encode(errors="replace").decode()
        raise kind(f"{what} failed with {type(error).__name__}: {said}{place}") from error


def import_class(target: str) -> type:
    """The class that `FILE.py:Class` or `module:Class` names."""
    place, _, name = target.rpartition(":")
    if not (place and name.isidentifier()):
        raise InputError("Name a system as FILE.py:Class, module:Class or http://HOST:PORT.")
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise InputError(f"There is no file {place}.")
    # As with `python FILE.py` and `python -m module`, it may import what lies beside it.
    folder = str(Path(place).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    with blaming(f"Importing {place}", InputError):
        module = _import_file(Path(place).resolve()) if is_file else import_module(place)
    if not inspect.isclass(found := getattr(module, name, None)):
        raise InputError(f"{place} has no class {name}.")
    return found


def _import_file(path: Path) -> ModuleType:
    name = f"system_{xxh3_64_hexdigest(bytes(path))}"  # Its own could hide an installed module.
    if name not in sys.modules:
        spec = spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
