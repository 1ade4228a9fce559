"""`catstream profile seed`, `list`, `inspect` and `export`"""

import sys
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from agents.gateway import seeding
from agents.gateway.authors import author_of
from agents.gateway.client import Connection, GatewayClient
from catstream import options
from catstream.connected import Name, connected, printable, run
from onlinemt.corpora import Corpus
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.memory.history import PairKind

KIND_HELP = "A glossary's pairs are terms. By default the files show which they are."


@connected
def seed(
    connection: Connection,
    name: Name,
    corpus: options.Corpora,
    translator: Annotated[
        str | None, Option(help="Who taught it, for `forget`; the file's name by default.")
    ] = None,
    kind: Annotated[PairKind | None, Option(help=KIND_HELP)] = None,
) -> None:
    """Teach a profile a memory or a glossary. A new name creates the profile."""
    src, tgt = connection.source, connection.target
    has_namesakes = not translator and len({path.name for path in corpus}) < len({*corpus})
    groups = [[path] for path in dict.fromkeys(corpus)] if has_namesakes else [corpus]

    async def teach(client: GatewayClient, pairs: Corpus) -> None:
        author, origin = (translator, "") if translator else await author_of(client, name, pairs)
        with Console(stderr=True).status("Reading") as status:

            def show(done: int) -> None:
                status.update(f"Learned {done:,} pairs")

            counts = await seeding.seed(client, name, author, pairs, show, kind, origin)
        print(f"Pairs that {name} learned from {author}: {counts.learned:,}")
        if counts.bans:
            print(f"Wordings forbidden: {counts.bans:,}")
        print_skipped(pairs, counts)

    async def teach_all(client: GatewayClient) -> None:
        client = await client.closest(src, tgt)
        languages = await client.languages()
        # A broken file is refused before any other is learned.
        for pairs in [seeding.read(paths, src, tgt, languages) for paths in groups]:
            await teach(client, pairs)

    run(connection._replace(source=None, target=None), teach_all, creating=True)


def print_skipped(pairs: Corpus, counts: seeding.Counts) -> None:
    for note in pairs.notes():
        print(printable(note))
    if counts.long:
        print(f"Skipped for a side over {MAX_SEGMENT_CHARACTERS:,} characters: {counts.long:,}")


@connected
def list_profiles(connection: Connection) -> None:
    """Print the profiles' names, one a line."""
    for name in run(connection, GatewayClient.profiles):
        print(printable(name))


@connected
def inspect(connection: Connection, name: Name) -> None:
    """Show a profile's size, and how many segments each translator taught it."""
    found = run(connection, lambda client: client.inspect(name))
    print(f"{name}: {found.segments:,} segments, {found.bytes / 1e6:.1f} MB, mode {found.mode}")
    for translator, segments in sorted(found.translators.items()):
        print(f"{segments:>9,}  {printable(translator)}")
    if found.reviewers:
        print("Reviewers:", ", ".join(map(printable, found.reviewers)))
    if found.warning:
        print(f"Warning: {found.warning}", file=sys.stderr)


@connected
def export(
    connection: Connection,
    name: Name,
    out: Annotated[Path | None, Option(help="The file; standard output by default.")] = None,
) -> None:
    """Write a profile's memory as TMX."""
    tmx = run(connection, lambda client: client.export(name))
    if out:
        out.write_bytes(tmx)
    else:
        sys.stdout.buffer.write(tmx)
