"""`catstream pretranslate` fills a file's untranslated segments."""

import asyncio
import os
import shutil
import stat
import sys
from itertools import count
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
from onlinemt.formats.files import write_whole
from onlinemt.formats.opening import document_class, open_document, stated_languages

SOURCE_SHOWN = 60  # Characters.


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
    written = document.write(filling.targets)
    if out and out.is_file():
        write_over(out, written, document)
    else:
        (out.write_bytes if out else sys.stdout.buffer.write)(written)
    report(document, filling)


def check_output(out: Path, document: Document, file: Path, corpora: list[Path]) -> None:
    """Refuse to write where that would destroy an input, or translations that people confirmed."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: name a file in a folder that exists.")
    if not out.is_file():
        return
    if not os.access(out, os.W_OK):
        raise InputError(f"Cannot write {out}: it is read-only.")
    if document.is_bilingual and out.samefile(file):
        return
    if any(path.exists() and out.samefile(path) for path in (file, *corpora)):
        raise InputError(f"{out} is an input, and would be lost: give --out another name.")
    if existing := bilingual(out):
        check_kept(existing, document, {State.CONFIRMED}, "confirmed translations")


def bilingual(path: Path) -> Document | None:
    """Open a file in which translations can be told from sources, or return None."""
    try:
        if document_class(path.name).is_bilingual:
            return open_document(str(path), path.read_bytes(), "", "")
    except InputError:
        pass
    return None


def check_kept(old: Document, new: Document, states: set[State], name: str) -> None:
    def work(document: Document) -> set[tuple[str, str, str]]:
        found = (each for each in document.segments if each.target and each.state in states)
        return {(each.source, each.context, each.target) for each in found}

    if lost := work(old) - work(new):
        raise InputError(
            f"{old.name} has {name} that {new.name} lacks ({len(lost):,}): "
            "pretranslate that file itself, or give --out another name."
        )


def write_over(out: Path, data: bytes, document: Document) -> None:
    """Replace a file in one step, unless that would lose anybody's translations.

    Drafts are compared only now, since those of an earlier run are written again. Where people's
    work cannot be told from the rest, as in Markdown, a copy is kept.
    """
    if (old := out.read_bytes()) == data:
        return
    if existing := bilingual(out):
        new = type(document)(document.name, data, "", "")
        check_kept(existing, new, set(State), "drafts or other translations")
    elif old:
        names = (out.with_name(f"{out.name}.{number}.bak") for number in count(1))
        shutil.copy2(out, copy := next(name for name in names if not name.exists()))
        print(f"{out} as it was is kept in {copy}.", file=sys.stderr)
    write_whole(out.resolve(), data, stat.S_IMODE(out.stat().st_mode))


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
    if not document.segments:
        print(f"{document.name} has no words that can be translated.", file=sys.stderr)
    for note in document.notes():
        print(note, file=sys.stderr)
