"""The commands of `catstream profile` that concern a whole profile."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option, Typer, confirm

import onlinemt
from agents.gateway import migration, seeding
from agents.gateway.client import GatewayClient, WrongModelError
from agents.gateway.connection import Connection
from catstream import options
from catstream.commands.profile.shared import Model, Name, printable, run
from catstream.console import stopwatch
from catstream.options import DATA, Data, Server
from onlinemt.corpora import Corpus
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError
from onlinemt.memory.history import PairKind

KIND_HELP = "A glossary's pairs are terms. By default the files show which they are."

commands = Typer()


@commands.command()
def seed(
    name: Name,
    corpus: options.Corpora,
    src: options.Source = None,
    tgt: options.Target = None,
    translator: Annotated[
        str | None, Option(help="Who taught it, for `forget`; the file's name by default.")
    ] = None,
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    kind: Annotated[PairKind | None, Option(help=KIND_HELP)] = None,
) -> None:
    """Teach a profile a memory or a glossary. A new name creates the profile."""
    with Console(stderr=True).status("Reading") as status:

        def show(done: int) -> None:
            status.update(f"Learned {done:,} pairs")

        async def teach(client: GatewayClient) -> tuple[Corpus, seeding.Counts]:
            client = await client.closest(src, tgt)
            pairs = seeding.read(corpus, src, tgt, await client.languages())
            teacher = translator or pairs.name
            return pairs, await seeding.seed(client, name, teacher, pairs, show, kind)

        pairs, counts = run(Connection(server, kafka, model, data, token), teach, creating=True)
    learned = counts.learned - counts.forms
    print(f"Pairs that {name} learned from {translator or pairs.name}: {learned:,}")
    if counts.forms:
        print(f"Also learned with inline codes, or as further plural forms: {counts.forms:,}")
    if counts.bans:
        print(f"Wordings forbidden: {counts.bans:,}")
    for note in pairs.notes():
        print(printable(note))
    if counts.long:
        print(f"Skipped for a side over {MAX_SEGMENT_CHARACTERS:,} characters: {counts.long:,}")


@commands.command("list")
def list_profiles(
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Print the profiles' names, one a line."""
    connection = Connection(server, kafka, model, data, token, src, tgt)
    for name in run(connection, GatewayClient.profiles):
        print(printable(name))


@commands.command()
def inspect(
    name: Name,
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Show a profile's size, and how many segments each translator taught it."""
    connection = Connection(server, kafka, model, data, token, src, tgt)
    found = run(connection, lambda client: client.inspect(name))
    print(f"{name}: {found.segments:,} segments, {found.bytes / 1e6:.1f} MB, mode {found.mode}")
    for translator, segments in sorted(found.translators.items()):
        print(f"{segments:>9,}  {printable(translator)}")
    if found.warning:
        print(f"Warning: {found.warning}", file=sys.stderr)


@commands.command()
def export(
    name: Name,
    out: Annotated[Path | None, Option(help="The file; standard output by default.")] = None,
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Write a profile's memory as TMX."""
    connection = Connection(server, kafka, model, data, token, src, tgt)
    tmx = run(connection, lambda client: client.export(name))
    if out:
        out.write_bytes(tmx)
    else:
        sys.stdout.buffer.write(tmx)


@commands.command()
def forget(
    name: Name,
    translator: Annotated[str, Argument(help="A name that `inspect` shows.")],
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Take out of a profile all that one translator, or one seeded file, taught it."""
    connection = Connection(server, kafka, model, data, token, src, tgt)
    run(connection, lambda client: client.forget(name, translator))
    print(f"{name} forgot {translator}.")


@commands.command()
def delete(
    name: Name,
    yes: Annotated[bool, Option("--yes", help="Do not ask, even at a terminal.")] = False,
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Delete a profile with all that it has learned."""
    if sys.stdin.isatty() and not yes:
        confirm(f"Delete {name} for good?", abort=True)
    connection = Connection(server, kafka, model, data, token, src, tgt)
    run(connection, lambda client: client.delete(name))
    print(f"Deleted {name}.")


@commands.command()
def migrate(
    new_model: Annotated[Path, Option("--model", help="The new model, which a server must run.")],
    names: Annotated[list[str] | None, Argument(help="The profiles; all by default.")] = None,
    server: Server = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
) -> None:
    """Rebuild profiles on a new model from their history. It is safe to interrupt."""
    new, stage = onlinemt.Model.load(new_model), stopwatch()

    def show(name: str, rebuilt: int, entries: int) -> None:
        stage(f"{name}: {rebuilt:,} of {entries:,} entries")

    async def rebuild(client: GatewayClient) -> int:
        client = await client.closest(new.source_language, new.target_language)
        chosen, failures = names or await client.profiles(), 0
        for number, name in enumerate(chosen, 1):
            shown = f"{printable(name)} ({number:,} of {len(chosen):,})"
            try:
                progress = partial(show, shown)
                entries = await migration.migrate(client, name, new.fingerprint, progress)
            except WrongModelError:
                raise
            except InputError as error:
                failures += 1
                print(f"{shown}: left as it was. {error}", file=sys.stderr)
            else:
                done = (
                    "on this model already" if entries is None else f"{entries:,} entries rebuilt"
                )
                print(f"{shown}: {done}", flush=True)
        if not chosen:
            print("There are no profiles.")
        return failures

    if failures := run(Connection(server, kafka, new_model, data, token), rebuild):
        raise InputError(f"Profiles that were not migrated: {failures:,}")
