"""`catstream pretranslate`"""

import asyncio
import sys
from pathlib import Path
from textwrap import shorten
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from agents.gateway.connection import Connection
from agents.gateway.pretranslation import Filling, fill
from catstream import options
from catstream.chosen_profile import ChosenProfile
from onlinemt.errors import InputError
from onlinemt.formats.documents import Document, open_document
from onlinemt.formats.documents.formats import stated_languages

SOURCE_SHOWN = 60  # Characters.


def pretranslate(
    file: Annotated[Path, Argument(help="A PO, XLIFF, plain text or Markdown file.")],
    out: Annotated[Path | None, Option(help="The file; standard output by default.")] = None,
    model: options.AnyModel = None,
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
    """Translate what a file has untranslated, mark it for review, and leave the rest as it is."""
    content = file.read_bytes()
    source, target = stated_languages(str(file), content)
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"Cannot write {out}: name a file in a folder that exists.")
    chosen = ChosenProfile(
        Connection(server, kafka, model, data, token, src, tgt), profile, memory, glossary
    )

    async def work() -> tuple[Document, Filling]:
        async with chosen.open() as client:
            client = await client.closest(src or source, tgt or target)
            languages = await client.languages()
            document = open_document(str(file), content, languages.source, languages.target)
            await chosen.prepare(client)
            return document, await fill(client, chosen.name, document, show)

    with Console(stderr=True).status("Reading") as status:

        def show(done: int, total: int) -> None:
            status.update(f"Translated {done:,} of {total:,} segments")

        document, filling = asyncio.run(work())
    (out.write_bytes if out else sys.stdout.buffer.write)(document.write(filling.targets))
    report(document, filling)


def report(document: Document, filling: Filling) -> None:
    for verdict, causes in ("Check", filling.warnings), ("Left untranslated:", filling.failures):
        for index, cause in causes.items():
            source = shorten(document.segments[index].source, SOURCE_SHOWN, placeholder="…")
            print(f"{verdict} segment {index + 1}, {source!r}: {cause}", file=sys.stderr)
    print(
        f"Translated {len(filling.targets):,} of {len(document.segments):,} segments, "
        f"{filling.exact:,} of them by an exact match.",
        file=sys.stderr,
    )
