"""`catstream profile` and its commands."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial, wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

from rich.console import Console
from typer import Argument, Option, Typer, confirm

import onlinemt
from agents.gateway import bodies, seeding
from agents.gateway.client import Connection, GatewayClient, WrongModelError, migrate_profile
from catstream import options
from catstream.console import stopwatch, write_now
from onlinemt.corpora import Corpus
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError
from onlinemt.memory.history import PairKind
from onlinemt.scoring.control import Saving
from onlinemt.scoring.weeks import Week, as_csv
from streams.topics import RUN

T = TypeVar("T")

KIND_HELP = "A glossary's pairs are terms. By default the files show which they are."
REPORT_HEADINGS = (
    *("Translator", "Week", "Segments", "Accepted", "Edits/word", "Seconds/word", "Warnings"),
    *("Control", "Edits saved", "Time saved"),
)
WITH_CONTROL = "A saving has its 95% interval: one that includes 0% may be chance."
WITHOUT_CONTROL = "No saving can be measured without a control: see `serve --control`."
Name = Annotated[str, Argument(help="The profile's name.")]
Source = Annotated[str, Argument(help="The term in the source language.")]
AnySource = Annotated[str, Argument(help='The term in the source language, or "" for any source.')]
Target = Annotated[str, Argument(help="Its wording in the target language.")]
Translator = Annotated[str, Option(help="Who does this. `forget` undoes all that they did.")]

profile = Typer(
    help="Seed, list, inspect, export, migrate and delete the profiles that `serve` uses, "
    "manage their terms, and report their weeks.",
    no_args_is_help=True,
)


def connection_of_flags(
    server: options.Server = None,
    model: Annotated[Path | None, Option(help="As for `serve`, if none is running.")] = None,
    kafka: options.Kafka = "embedded",
    data: options.Data = options.DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> Connection:
    return Connection(server, kafka, model, data, token, src, tgt)


def connected(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags that say where its profile is, in place of its first argument."""
    own, flags = signature(command), signature(connection_of_flags).parameters

    @wraps(command)
    def with_flags(**values: Any) -> None:
        command(connection_of_flags(*map(values.pop, flags)), **values)

    _, *arguments = own.parameters.values()
    with_flags.__signature__ = own.replace(parameters=[*arguments, *flags.values()])  # type: ignore[attr-defined]
    return with_flags


def run(
    connection: Connection, action: Callable[[GatewayClient], Awaitable[T]], creating: bool = False
) -> T:
    """Open the connection, and return what `action` makes of its client."""

    async def act() -> T:
        async with connection.open(creating) as client:
            return await action(client)

    return asyncio.run(act())


def printable(name: str) -> str:
    """Escape a name from the server's users, so that it cannot steer the terminal."""
    return name if name.isprintable() else repr(name)


@profile.command()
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
    with Console(stderr=True).status("Reading") as status:

        def show(done: int) -> None:
            status.update(f"Learned {done:,} pairs")

        async def teach(client: GatewayClient) -> tuple[Corpus, seeding.Counts]:
            client = await client.closest(src, tgt)
            pairs = seeding.read(corpus, src, tgt, await client.languages())
            teacher = translator or pairs.name
            return pairs, await seeding.seed(client, name, teacher, pairs, show, kind)

        pairs, counts = run(connection._replace(source=None, target=None), teach, creating=True)
    print(f"Pairs that {name} learned from {translator or pairs.name}: {counts.learned:,}")
    if counts.bans:
        print(f"Wordings forbidden: {counts.bans:,}")
    for note in pairs.notes():
        print(printable(note))
    if counts.long:
        print(f"Skipped for a side over {MAX_SEGMENT_CHARACTERS:,} characters: {counts.long:,}")


@profile.command("list")
@connected
def list_profiles(connection: Connection) -> None:
    """Print the profiles' names, one a line."""
    for name in run(connection, GatewayClient.profiles):
        print(printable(name))


@profile.command()
@connected
def inspect(connection: Connection, name: Name) -> None:
    """Show a profile's size, and how many segments each translator taught it."""
    found = run(connection, lambda client: client.inspect(name))
    print(f"{name}: {found.segments:,} segments, {found.bytes / 1e6:.1f} MB, mode {found.mode}")
    for translator, segments in sorted(found.translators.items()):
        print(f"{segments:>9,}  {printable(translator)}")
    if found.warning:
        print(f"Warning: {found.warning}", file=sys.stderr)


@profile.command()
@connected
def report(
    connection: Connection,
    name: Name,
    csv: Annotated[bool, Option("--csv", help="Write CSV, for a spreadsheet.")] = False,
    of_run: Annotated[str, Option("--run", help="A simulation's run on the same cluster.")] = RUN,
) -> None:
    """Show the editing by week and translator, and the saving where there is a control."""
    weeks = run(connection, lambda client: client.report(name, bodies.ReportQuery(of_run))).weeks
    if csv:
        write_now("".join(as_csv(weeks)))
    else:
        print_report(weeks)


def print_report(weeks: list[Week]) -> None:
    has_control = any(week.control_segments for week in weeks)
    rows = [REPORT_HEADINGS, *map(report_cells, weeks)]
    columns = list(zip(*rows, strict=True))[: None if has_control else -3]
    widths = [max(map(len, column)) for column in columns]
    for whose, *cells in rows:
        print(whose.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    print("\nA dash is unknown.", WITH_CONTROL if has_control else WITHOUT_CONTROL)


def report_cells(week: Week) -> tuple[str, ...]:
    def cell(value: float | Saving | None, form: str = "") -> str:
        if isinstance(value, Saving):
            return f"{value.share:.0%} ({value.low:.0%} to {value.high:.0%})"
        return "-" if value is None else format(value, form)

    return (
        "(everyone)" if week.translator is None else printable(week.translator),
        week.week,
        cell(week.segments, ","),
        cell(week.accepted, ".0%"),
        cell(week.edits_per_word, ".3f"),
        cell(week.seconds_per_word, ".1f"),
        cell(week.warnings, ","),
        cell(week.control_segments, ","),
        cell(week.edits_saved),
        cell(week.seconds_saved),
    )


@profile.command()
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


@profile.command()
@connected
def forget(
    connection: Connection,
    name: Name,
    translator: Annotated[str, Argument(help="A name that `inspect` shows.")],
) -> None:
    """Take out of a profile all that one translator, or one seeded file, taught it."""
    run(connection, lambda client: client.forget(name, translator))
    print(f"{name} forgot {translator}.")


@profile.command()
@connected
def delete(
    connection: Connection,
    name: Name,
    yes: Annotated[bool, Option("--yes", help="Do not ask, even at a terminal.")] = False,
) -> None:
    """Delete a profile with all that it has learned."""
    if sys.stdin.isatty() and not yes:
        confirm(f"Delete {name} for good?", abort=True)
    run(connection, lambda client: client.delete(name))
    print(f"Deleted {name}.")


@profile.command()
def migrate(
    new_model: Annotated[Path, Option("--model", help="The new model, which a server must run.")],
    names: Annotated[list[str] | None, Argument(help="The profiles; all by default.")] = None,
    server: options.Server = None,
    kafka: options.Kafka = "embedded",
    data: options.Data = options.DATA,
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
                entries = await migrate_profile(client, name, new.fingerprint, progress)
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


@profile.command()
@connected
def terms(
    connection: Connection,
    name: Name,
    search: Annotated[str, Argument(help="Text that a source or a target must hold.")] = "",
) -> None:
    """Print the terms, between tabs: source, target, origin, who taught it and when."""
    for term in run(connection, lambda client: client.terms(name, search)):
        origin = "forbidden" if term.forbidden else term.origin
        day = "" if term.time is None else str(datetime.fromtimestamp(term.time, UTC).date())
        print(*map(printable, (term.source, term.target, origin, term.translator, day)), sep="\t")


@profile.command()
@connected
def add_term(
    connection: Connection,
    name: Name,
    source: Source,
    target: Target,
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
) -> None:
    """Have a source translated by this wording from now on. A new name creates the profile."""
    term = bodies.NewTermBody(source=source, target=target, translator=translator)
    run(connection, lambda client: client.add_term(name, term), creating=True)
    print(f"{name} now translates {source} as {target}.")


@profile.command()
@connected
def forbid_term(
    connection: Connection,
    name: Name,
    source: AnySource,
    target: Target,
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
) -> None:
    """Keep a wording out of a source's translations. A new name creates the profile."""
    term = bodies.NewTermBody(source=source, target=target, translator=translator, forbidden=True)
    run(connection, lambda client: client.add_term(name, term), creating=True)
    print(f"{name} now avoids {target} for {source or 'any source'}.")


@profile.command()
@connected
def remove_term(
    connection: Connection,
    name: Name,
    source: AnySource,
    target: Annotated[str, Argument(help="Only this wording; all of them by default.")] = "",
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
) -> None:
    """Take out a term, or a ban, whoever taught it."""
    term = bodies.TermRemoval(source=source, target=target, translator=translator)
    run(connection, lambda client: client.remove_term(name, term))
    print(f"{name} no longer has the term {' = '.join(filter(None, (source, target)))}.")
