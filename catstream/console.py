"""Standard input, and progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from onlinemt import InputError
from onlinemt.corpora import Corpus


def input_lines() -> Iterator[tuple[int, str]]:
    """Numbered from 0. Only a line feed ends a line."""
    for number, line in enumerate(sys.stdin.buffer):
        try:
            yield number, line.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
        except UnicodeDecodeError:
            raise InputError(f"Line {number + 1} is not UTF-8 text.") from None


@contextmanager
def naming_line(number: int) -> Iterator[None]:
    """Put the line, which `input_lines` numbered, into the message of an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Line {number + 1}: {error}") from None


def write_now(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def report_skipped(corpus: Corpus) -> None:
    """Say what the latest reading of a corpus passed over, and why."""
    for note in corpus.notes():
        print(f"{corpus.name}: {note}", file=sys.stderr)


def stopwatch() -> Callable[[str], None]:
    """A function that shows a stage after the seconds so far."""
    start = time.monotonic()
    return lambda stage: print(f"{time.monotonic() - start:4.0f} s  {stage}", file=sys.stderr)
