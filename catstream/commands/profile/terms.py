"""The commands of `catstream profile` that list and change terms."""

from datetime import UTC, datetime
from typing import Annotated

from typer import Argument, Option, Typer

from agents.gateway import bodies
from agents.gateway.connection import Connection
from catstream import options
from catstream.commands.profile.shared import Model, Name, printable, run
from catstream.options import DATA, Data, Server

commands = Typer()

Source = Annotated[str, Argument(help="The term in the source language.")]
AnySource = Annotated[str, Argument(help='The term in the source language, or "" for any source.')]
Target = Annotated[str, Argument(help="Its wording in the target language.")]
Translator = Annotated[str, Option(help="Who does this. `forget` undoes all that they did.")]


@commands.command()
def terms(
    name: Name,
    search: Annotated[str, Argument(help="Text that a source or a target must hold.")] = "",
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Print the terms, between tabs: source, target, origin, who taught it and when."""
    connection = Connection(server, kafka, model, data, token, src, tgt)
    for term in run(connection, lambda client: client.terms(name, search)):
        origin = "forbidden" if term.forbidden else term.origin
        day = "" if term.time is None else str(datetime.fromtimestamp(term.time, UTC).date())
        print(*map(printable, (term.source, term.target, origin, term.translator, day)), sep="\t")


@commands.command()
def add_term(
    name: Name,
    source: Source,
    target: Target,
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Have a source translated by this wording from now on. A new name creates the profile."""
    term = bodies.NewTermBody(source=source, target=target, translator=translator)
    connection = Connection(server, kafka, model, data, token, src, tgt)
    run(connection, lambda client: client.add_term(name, term), creating=True)
    print(f"{name} now translates {source} as {target}.")


@commands.command()
def forbid_term(
    name: Name,
    source: AnySource,
    target: Target,
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Keep a wording out of a source's translations. A new name creates the profile."""
    term = bodies.NewTermBody(source=source, target=target, translator=translator, forbidden=True)
    connection = Connection(server, kafka, model, data, token, src, tgt)
    run(connection, lambda client: client.add_term(name, term), creating=True)
    print(f"{name} now avoids {target} for {source or 'any source'}.")


@commands.command()
def remove_term(
    name: Name,
    source: AnySource,
    target: Annotated[str, Argument(help="Only this wording; all of them by default.")] = "",
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
    server: Server = None,
    model: Model = None,
    kafka: options.Kafka = "embedded",
    data: Data = DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> None:
    """Take out a term, or a ban, whoever taught it."""
    term = bodies.TermRemoval(source=source, target=target, translator=translator)
    connection = Connection(server, kafka, model, data, token, src, tgt)
    run(connection, lambda client: client.remove_term(name, term))
    print(f"{name} no longer has the term {' = '.join(filter(None, (source, target)))}.")
