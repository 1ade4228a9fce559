"""The commands of `catstream profile` that give roles, review post-edits, undo and delete."""

import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from typer import Argument, Option, confirm

from agents.gateway import bodies, history
from agents.gateway.client import Connection, GatewayClient
from catstream.connected import Decision, Name, Translator, connected, printable, run, shown_time
from onlinemt.errors import InputError
from onlinemt.memory.history import Role

ENTRIES_SHOWN = 10  # Before the question at a terminal.
TIME_HELP = "such as 2026-03-01 or 2026-03-01T09:30, in UTC unless it names a zone."
Yes = Annotated[bool, Option("--yes", help="Do not ask, even at a terminal.")]


@connected
def role(
    connection: Connection,
    name: Name,
    translator: Annotated[str, Argument(help="Who gets the role.")],
    role: Annotated[Role, Argument(help="A reviewer's wording outranks any translator's.")],
) -> None:
    """Make someone a reviewer, or a translator again. A new name creates the profile."""
    run(connection, lambda client: client.set_role(name, translator, role), creating=True)
    print(f"{translator} is now a {role} of {name}.")


@connected
def doubts(connection: Connection, name: Name) -> None:
    """Print the doubted post-edits, between tabs: id, time, author, reason, source and target."""

    def page(client: GatewayClient, start: int) -> Awaitable[history.EntriesBody]:
        return client.doubts(name, history.Paging(start))

    print_entries(run(connection, partial(every_page, page)))


@connected
def review(
    connection: Connection,
    name: Name,
    entry: Annotated[str, Argument(metavar="ID", help="The post-edit's, which `doubts` shows.")],
    decision: Decision,
    translator: Translator = bodies.DEFAULT_TRANSLATOR,
) -> None:
    """Accept a post-edit, so that it teaches everyone, or reject it, so that it teaches nobody."""
    verdict = history.VerdictBody(accepted=decision is Decision.ACCEPT, translator=translator)
    run(connection, lambda client: client.review_entry(name, entry, verdict))
    print(f"The post-edit {entry} is {decision}ed.")


@connected
def forget(
    connection: Connection,
    name: Name,
    translator: Annotated[str | None, Argument(help="A name that `inspect` shows.")] = None,
    since: Annotated[str | None, Option(help=f"Only from this time on, {TIME_HELP}")] = None,
    until: Annotated[str | None, Option(help="Only before this time.")] = None,
    entry: Annotated[str | None, Option("--id", help="One entry, in place of a name.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List what would go, with ids.")] = False,
    yes: Yes = False,
) -> None:
    """Take out of a profile what one translator or seeded file taught it, or one post-edit."""
    period = history.Period(since, until)
    if (translator is None) == (entry is None) or (entry is not None and period.limits):
        raise InputError("Give a translator, with any --since and --until, or else --id alone.")
    what = entry or f"{translator}{' in that period' if period.limits else ''}"

    def page(client: GatewayClient, start: int) -> Awaitable[history.EntriesBody]:
        return client.work(name, translator or "", history.PageOfPeriod(since, until, start))

    async def select(client: GatewayClient) -> list[history.EntryBody]:
        return [await client.entry(name, entry)] if entry else await every_page(page, client)

    async def undo(client: GatewayClient) -> None:
        if entry:
            await client.undo_entry(name, entry)
        else:
            await client.forget(name, translator or "", period)

    if dry_run or (sys.stdin.isatty() and not yes):
        entries = run(connection, select)
        print_entries(entries if dry_run else entries[-ENTRIES_SHOWN:])
        print(f"Entries that would go: {len(entries):,}", file=sys.stderr)
        if dry_run:
            return
        confirm(f"Have {name} forget {what} for good?", abort=True)
    run(connection, undo)
    print(f"{name} forgot {what}.")


@connected
def delete(
    connection: Connection,
    name: Name,
    yes: Yes = False,
) -> None:
    """Delete a profile with all that it has learned."""
    if sys.stdin.isatty() and not yes:
        confirm(f"Delete {name} for good?", abort=True)
    run(connection, lambda client: client.delete(name))
    print(f"Deleted {name}.")


async def every_page(
    fetch: Callable[[GatewayClient, int], Awaitable[history.EntriesBody]], client: GatewayClient
) -> list[history.EntryBody]:
    page, entries = history.EntriesBody([], 0, next=0), []
    while page.next is not None:
        page = await fetch(client, page.next)
        entries += page.entries
    return entries


def print_entries(entries: list[history.EntryBody]) -> None:
    for each in entries:
        about = each.id, shown_time(each.time), each.translator, each.reason or each.kind
        print(*map(printable, (*about, each.source, each.target)), sep="\t")
