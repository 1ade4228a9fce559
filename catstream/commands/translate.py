"""`catstream translate`"""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Annotated

from typer import Option

from agents.gateway.connection import Connection
from agents.gateway.pretranslation import translate_line
from catstream import options
from catstream.chosen_profile import ChosenProfile
from catstream.console import input_lines
from onlinemt import InputError, Model
from onlinemt.kernels import in_parallel
from onlinemt.limits import MAX_NBEST
from onlinemt.moses.listing import moses_list

BATCH = 500  # Lines read ahead for the threads.
NBEST_HELP = "Write up to this many distinct translations of each line, in Moses's format."


def translate(
    model: options.AnyModel = None,
    nbest: Annotated[int | None, Option(min=1, max=MAX_NBEST, help=NBEST_HELP)] = None,
    threads: Annotated[int, Option(min=1, max=256, help="The output keeps its order.")] = 1,
    profile: options.StoredProfile = None,
    memory: options.Memories = None,
    glossary: options.Glossaries = None,
    server: options.Server = None,
    kafka: options.Kafka = "embedded",
    data: options.Data = options.DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Translate standard input, line by line, with the baseline or a profile."""
    if model and not (profile or memory or glossary):
        with_baseline(Model.load(model), nbest, threads)
    elif nbest:
        raise InputError("--nbest lists the baseline's translations: give it --model alone.")
    else:
        connection = Connection(server, kafka, model, data, token, src, tgt)
        asyncio.run(with_profile(ChosenProfile(connection, profile, memory, glossary)))


async def with_profile(chosen: ChosenProfile) -> None:
    async with chosen.open() as client:
        await chosen.prepare(client)
        for number, line in input_lines():
            with naming_line(number):
                text = await translate_line(client, chosen.name, line)
            write(text + "\n")


def with_baseline(baseline: Model, nbest: int | None, threads: int) -> None:
    def answer(line: tuple[int, str]) -> str:
        number, source = line
        with naming_line(number):
            if nbest:
                return moses_list(baseline, number, source, nbest)
            return baseline.translate(source) + "\n"

    def in_batches() -> Iterator[str]:
        while batch := list(islice(lines, BATCH)):
            yield from in_parallel(answer, batch, threads)

    lines = input_lines()
    for text in map(answer, lines) if threads == 1 else in_batches():
        write(text)


@contextmanager
def naming_line(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Line {number + 1}: {error}") from None


def write(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
