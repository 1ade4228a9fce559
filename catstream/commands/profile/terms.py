"""The commands of `catstream profile` that list, change and review terms."""

from typing import Annotated

from typer import Argument, Option

from agents.gateway import bodies, history
from agents.gateway.client import Connection
from catstream.connected import Decision, Name, Translator, connected, printable, run, shown_time
from onlinemt.terms.term import TermOrigin

Source = Annotated[str, Argument(help="The term in the source language.")]
AnySource = Annotated[str, Argument(help='The term in the source language, or "" for any source.')]
Target = Annotated[str, Argument(help="Its wording in the target language.")]


@connected
def terms(
    connection: Connection,
    name: Name,
    search: Annotated[str, Argument(help="Text that a source or a target must hold.")] = "",
    inferred: Annotated[bool, Option("--inferred", help="Only those from post-edits.")] = False,
) -> None:
    """Print the terms, between tabs: source, target, origin, who taught it and when."""
    only = TermOrigin.CORRECTION if inferred else None
    for term in run(connection, lambda client: client.terms(name, search, only)):
        origin = "forbidden" if term.forbidden else term.origin
        day = shown_time(term.time).partition("T")[0]
        print(*map(printable, (term.source, term.target, origin, term.translator, day)), sep="\t")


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


@connected
def review_term(
    connection: Connection,
    name: Name,
    source: Source,
    target: Target,
    decision: Decision,
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
) -> None:
    """Accept an inferred term, which makes it a given one, or reject it, which removes it."""
    verdict = history.TermVerdictBody(
        source=source, target=target, accepted=decision is Decision.ACCEPT, translator=translator
    )
    run(connection, lambda client: client.review_term(name, verdict))
    print(f"The term {source} = {target} is {decision}ed.")
