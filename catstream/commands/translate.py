from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from typer import Option

from catstream import options
from catstream.console import input_lines, naming_line, write_now
from onlinemt import InputError, Model
from onlinemt.arrays.kernels import in_parallel
from onlinemt.engines.lists import moses_list
from onlinemt.errors import MAX_NBEST

BATCH = 500  # Lines read ahead for the threads.
NBEST_HELP = "Write up to this many distinct translations of each line, in Moses's format."


def translate(
    model: options.AnyModel = None,
    nbest: Annotated[int | None, Option(min=1, max=MAX_NBEST, help=NBEST_HELP)] = None,
    threads: Annotated[int, Option(min=1, max=256, help="The output keeps its order.")] = 1,
    profile: options.StoredProfile = None,
    translator: options.Asker = "default",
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
        # Importing these would make the baseline start a quarter slower.
        from agents.gateway.client import Connection
        from catstream.chosen_profile import ChosenProfile, translate_input

        connection = Connection(server, kafka, model, data, token, src, tgt)
        translate_input(ChosenProfile(connection, profile, memory, glossary, translator))


def with_baseline(baseline: Model, nbest: int | None, threads: int) -> None:
    def answer(line: tuple[int, str]) -> str:
        number, source = line
        with naming_line(number):
            if nbest:
                return moses_list(baseline, number, source, nbest)
            return baseline.translate(source) + "\n"
        return "" if nbest else "\n"

    def in_batches() -> Iterator[str]:
        while batch := list(islice(lines, BATCH)):
            yield from in_parallel(answer, batch, threads)

    lines = input_lines()
    for text in map(answer, lines) if threads == 1 else in_batches():
        write_now(text)
