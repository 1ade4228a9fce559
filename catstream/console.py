"""Standard input, and progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator

from onlinemt import InputError
from onlinemt.corpora import Corpus


def input_lines() -> Iterator[tuple[int, str]]:
    """Numbered from 0. Only a line feed ends a line."""
    for number, line in enumerate(sys.stdin.buffer):
        try:
            yield number, line.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
        except UnicodeDecodeError:
            raise InputError(f"Line {number + 1} is not UTF-8 text.") from None


def report_skipped(corpus: Corpus) -> None:
    """Say what the latest reading of a corpus passed over, and why."""
    for note in corpus.notes():
        print(f"{corpus.name}: {note}", file=sys.stderr)


def stopwatch() -> Callable[[str], None]:
    """A function that shows a stage after the seconds so far."""
    start = time.monotonic()
    return lambda stage: print(f"{time.monotonic() - start:4.0f} s  {stage}", file=sys.stderr)
