"""`catstream pretranslate` fills a file's untranslated segments."""

import asyncio
import sys
from collections import Counter
from pathlib import Path
from textwrap import shorten
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from agents.gateway.client import Connection
from agents.gateway.pretranslation import Filling, fill
from catstream import options
from catstream.chosen_profile import ChosenProfile
from onlinemt.errors import InputError
from onlinemt.formats.document import Document, State
from onlinemt.formats.opening import open_document, stated_languages

SOURCE_SHOWN = 60  # Characters.
WHY_LEFT = {
    State.CONFIRMED: "translated already",
    State.FOR_REVIEW: "drafts or awaiting review",
    State.LOCKED: "locked or not to be translated",
}


def pretranslate(
    file: Annotated[Path, Argument(help="A PO, XLIFF, plain text or Markdown file.")],
    out: Annotated[Path | None, Option(help="The file; standard output by default.")] = None,
    model: options.AnyModel = None,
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
    """Translate what a file has untranslated, mark it for review, and leave the rest as it is."""
    content = file.read_bytes()
    source, target = stated_languages(str(file), content)
    connection = Connection(server, kafka, model, data, token, src, tgt)
    chosen = ChosenProfile(connection, profile, memory, glossary, translator)

    async def work() -> tuple[Document, Filling]:
        async with chosen.open() as client:
            client = await client.closest(src or source, tgt or target)
            languages = await client.languages()
            document = open_document(str(file), content, languages.source, languages.target)
            if out:
                check_output(out, document, file, [*(memory or []), *(glossary or [])])
            await chosen.prepare(client)
            return document, await fill(client, chosen.name, document, show, translator)

    with Console(stderr=True).status("Reading") as status:

        def show(done: int, total: int) -> None:
            status.update(f"Translated {done:,} of {total:,} segments")

        document, filling = asyncio.run(work())
    if out and out.exists() and out.samefile(file) and file.read_bytes() != content:
        raise InputError(f"{file} changed while it was translated, so it is left as it is.")
    (out.write_bytes if out else sys.stdout.buffer.write)(document.write(filling.targets))
    report(document, filling)


def check_output(out: Path, document: Document, file: Path, corpora: list[Path]) -> None:
    """Refuse to write where that would destroy an input, or translations that people confirmed."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: name a file in a folder that exists.")
    if not out.is_file():
        return
    if document.is_bilingual and out.samefile(file):
        return
    if any(path.exists() and out.samefile(path) for path in (file, *corpora)):
        raise InputError(f"{out} is an input, and would be lost: give --out another name.")
    try:
        existing = open_document(str(out), out.read_bytes(), "", "")
    except InputError:
        return
    if lost := confirmed(existing) - confirmed(document):
        raise InputError(
            f"{out} has confirmed translations that {file} lacks ({len(lost):,}): "
            "pretranslate that file itself, or give --out another name."
        )


def confirmed(document: Document) -> set[tuple[str, str]]:
    return {(s.source, s.target) for s in document.segments if s.state is State.CONFIRMED}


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
    if filling.failures:
        print(f"Failed and left untranslated: {len(filling.failures):,}", file=sys.stderr)
    states = Counter(segment.state for segment in document.segments)
    for state, reason in WHY_LEFT.items():
        if states[state]:
            print(f"Left unchanged as {reason}: {states[state]:,}", file=sys.stderr)
