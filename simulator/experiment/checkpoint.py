"""Keeps every turn that has been played, so that an interrupted experiment can resume."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from onlinemt import InputError
from onlinemt.profile.learner import Effect
from onlinemt.profile.lessons import Lesson

# The format's number, and the release that brought it in. Both are hashed into each journal's
# name, so that a journal of another format is never read.
VERSION = 1, "0.1.0"
FOLDER, SUFFIX = "checkpoint", ".journal"


class Turn(msgspec.Struct, omit_defaults=True):
    """One segment as a task played it: the translation, the lesson, or the error."""

    seq: int
    text: str | None = None  # The translation, unless the system failed to give one.
    baseline: str | None = None  # The baseline's translation, if the same task found it.
    match: int = 0
    time: float = 0.0
    latency_ms: float = 0.0
    lesson: Lesson | None = None
    effect: Effect | None = None
    profile_bytes: int = 0
    error: str = ""


class Journal:
    """A file of one task's turns, a line each. Of two lines for a segment, the later counts."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def named_for(cls, folder: Path, *inputs: object) -> "Journal":
        """Name a journal by a hash of all that decides its turns, so no other task can take it."""
        return cls(folder / f"{digest(*VERSION, inputs)}{SUFFIX}")

    def read(self) -> dict[int, Turn]:
        return {turn.seq: turn for turn, _ in self._whole_lines()}

    @contextmanager
    def appending(self) -> Iterator[Callable[[Turn], object]]:
        """Drop any line that a crash cut short, and yield a function that appends a turn."""
        size = sum(length for _, length in self._whole_lines())
        with self.path.open("ab", buffering=0) as file:
            file.truncate(size)
            yield lambda turn: file.write(msgspec.json.encode(turn) + b"\n")

    def _whole_lines(self) -> Iterator[tuple[Turn, int]]:
        """Yield each turn with its length in bytes, up to the first damaged line."""
        damaged = msgspec.DecodeError, UnicodeDecodeError
        with suppress(FileNotFoundError, *damaged), self.path.open("rb") as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    yield msgspec.json.decode(line, type=Turn), len(line)


def digest(*values: object) -> str:
    return xxh3_128_hexdigest(msgspec.msgpack.encode(values, order="deterministic"))


@contextmanager
def checkpoint(run_folder: Path) -> Iterator[Path]:
    """Lock and yield the journals' folder. They are deleted if the block ends without an error."""
    folder = run_folder / FOLDER
    folder.mkdir(exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise InputError(f"Another experiment is writing to {run_folder}.") from None
    try:
        yield folder
        for journal in folder.glob(f"*{SUFFIX}"):
            journal.unlink()
    finally:
        with suppress(OSError):  # It still has journals.
            folder.rmdir()
        os.close(lock)
