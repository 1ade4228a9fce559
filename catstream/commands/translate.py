"""`catstream translate`"""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from typer import Option

from catstream import options
from catstream.console import input_lines
from onlinemt import InputError, Model
from onlinemt.kernels import in_parallel
from onlinemt.limits import MAX_NBEST
from onlinemt.moses.listing import moses_list

BATCH = 500  # Lines read ahead for the threads.
NBEST_HELP = "Write up to this many distinct translations of each line, in Moses's format."


def translate(
    model: options.ModelFolder,
    nbest: Annotated[int | None, Option(min=1, max=MAX_NBEST, help=NBEST_HELP)] = None,
    threads: Annotated[int, Option(min=1, max=256, help="The output keeps its order.")] = 1,
) -> None:
    """Translate standard input, line by line, with the baseline."""
    baseline = Model.load(model)

    def answer(line: tuple[int, str]) -> str:
        number, source = line
        try:
            if nbest:
                return moses_list(baseline, number, source, nbest)
            return baseline.translate(source) + "\n"
        except InputError as error:
            raise InputError(f"Line {number + 1}: {error}") from None

    def in_batches() -> Iterator[str]:
        while batch := list(islice(lines, BATCH)):
            yield from in_parallel(answer, batch, threads)

    lines = input_lines()
    for text in map(answer, lines) if threads == 1 else in_batches():
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
