"""The profile that `translate` and `pretranslate` work with."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agents.gateway import bodies, seeding
from agents.gateway.client import Connection, GatewayClient
from agents.gateway.pretranslation import translate_line
from catstream.console import input_lines, naming_line, report_skipped, write_now
from onlinemt.errors import InputError
from onlinemt.memory.history import PairKind


class ChosenProfile(NamedTuple):
    """A stored profile, or else a temporary one that is taught the memories and glossaries."""

    connection: Connection
    stored: str | None
    memories: list[Path] | None
    glossaries: list[Path] | None
    translator: str

    @property
    def name(self) -> str:
        return self.stored or bodies.DEFAULT_TRANSLATOR

    @asynccontextmanager
    async def open(self) -> AsyncIterator[GatewayClient]:
        connection = self.connection
        if self.stored or connection.server or connection.kafka != "embedded":
            if self.memories or self.glossaries:
                raise InputError(
                    "--memory and --glossary go with --model alone. "
                    "Give a stored profile its files with `catstream profile seed`."
                )
            async with connection.open() as client:
                yield client
        elif connection.model is None:
            raise InputError("Give --model, or --server for a running `catstream serve`.")
        else:
            with TemporaryDirectory() as folder:
                async with connection._replace(data=Path(folder)).open() as client:
                    yield client

    async def prepare(self, client: GatewayClient) -> None:
        """Find the stored profile, or teach the temporary one."""
        if self.stored:
            await client.inspect(self.stored)  # A mistyped name would give the baseline.
        # The glossaries come last, so that a memory's match that goes against them is reported.
        files = {PairKind.MEMORY: self.memories, PairKind.GLOSSARY: self.glossaries}
        languages = self.connection.source, self.connection.target, await client.languages()
        corpora = {kind: seeding.read(paths, *languages) for kind, paths in files.items() if paths}
        for kind, corpus in corpora.items():
            counts = await seeding.seed(client, self.name, kind, corpus, lambda done: None, kind)
            print(f"{corpus.name}: Pairs learned: {counts.learned:,}", file=sys.stderr)
            report_skipped(corpus)


def translate_input(chosen: ChosenProfile) -> None:
    """Answer each line of standard input before the next is read."""

    async def answer_lines() -> None:
        async with chosen.open() as client:
            await chosen.prepare(client)
            for number, line in input_lines():
                text = ""
                with naming_line(number):
                    text = await translate_line(client, chosen.name, line, chosen.translator)
                write_now(text + "\n")

    asyncio.run(answer_lines())
