"""What commands do at the terminal: read lines, show progress, and run until Ctrl-C."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

import uvloop

from onlinemt import InputError
from onlinemt.corpora import Corpus
from onlinemt.errors import NoTranslationError
from onlinemt.formats.files import decode, split_lines


def input_lines() -> Iterator[tuple[int, str]]:
    """Yield the lines of standard input, numbered from 0. Only a line feed ends a line."""
    return enumerate(split_lines(decode(sys.stdin.buffer, "standard input")))


@contextmanager
def naming_line(number: int) -> Iterator[None]:
    """Put the number of a line from `input_lines` into the message of any `InputError`.

    A line that the engine will not translate is only reported, and the caller writes an empty one.
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"Line {number + 1}: {error}") from None
    except NoTranslationError as error:
        print(f"Line {number + 1} is left empty: {error}", file=sys.stderr)


def write_now(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def report_skipped(corpus: Corpus) -> None:
    """Say what the latest reading of a corpus passed over, and why."""
    for note in corpus.notes():
        print(f"{corpus.name}: {note}", file=sys.stderr)


def stopwatch() -> Callable[[str], None]:
    """Make a function that prints a stage of the work, after the seconds so far."""
    start = time.monotonic()
    return lambda stage: print(f"{time.monotonic() - start:4.0f} s  {stage}", file=sys.stderr)


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Run `work` until SIGINT or SIGTERM cancels it, which is no failure."""

    async def run() -> None:
        working = asyncio.create_task(work)
        for stop in signal.SIGINT, signal.SIGTERM:
            asyncio.get_running_loop().add_signal_handler(stop, working.cancel)
        await asyncio.wait([working])
        if not working.cancelled():
            working.result()

    uvloop.run(run())
