"""`catstream token` and its commands."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from typer import Argument, Option, Typer

from agents.gateway.access import People
from agents.gateway.client import GatewayClient, calling
from agents.tokens import ADMINISTRATOR, Person, TokenFile
from catstream import options
from catstream.connected import printable, shown_time
from onlinemt.errors import InputError
from onlinemt.memory.history import Role

T = TypeVar("T")

Name = Annotated[str, Argument(help="The person's name, under which they teach.")]
Data = Annotated[Path, Option(help="The --data of `serve`, which keeps the tokens.")]
Administrator = Annotated[
    str | None, Option("--token", envvar="CATSTREAM_TOKEN", help="The administrator's.")
]

token = Typer(help="Make, list and revoke people's own tokens for `serve`.", no_args_is_help=True)


def run(
    server: str | None,
    data: Path,
    administrator: str | None,
    action: Callable[[GatewayClient | People], Awaitable[T]],
) -> T:
    """Return what `action` makes of a server's tokens, or of those in a data folder."""

    async def act() -> T:
        if not server:
            return await action(People(ADMINISTRATOR, TokenFile(data)))
        async with calling(server, administrator) as client:
            return await action(client)

    return asyncio.run(act())


@token.command()
def add(
    name: Name,
    profile: Annotated[list[str], Option(help="One that they may use. Repeat it for several.")],
    role: Annotated[Role, Option(help="What they may do there.")] = Role.TRANSLATOR,
    server: options.Server = None,
    data: Data = options.DATA,
    token: Administrator = None,
) -> None:
    """Print a new token for a person. Only its hash is kept, so it cannot be shown again."""
    try:
        person = msgspec.convert({"name": name, "profiles": profile, "role": role}, Person)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"The token is refused: {error}") from None
    print(run(server, data, token, lambda people: people.add_token(person)).token)
    print(f"The token of {name} is for {server or f'`serve --data {data}`'}.", file=sys.stderr)


@token.command("list")
def list_tokens(
    server: options.Server = None, data: Data = options.DATA, token: Administrator = None
) -> None:
    """Print who has a token, between tabs: name, role, when it was made, and each profile."""
    for each in run(server, data, token, lambda people: people.list_tokens()).tokens:
        about = each.person.name, each.person.role, shown_time(each.time), *each.person.profiles
        print(*map(printable, about), sep="\t")


@token.command()
def revoke(
    name: Name,
    server: options.Server = None,
    data: Data = options.DATA,
    token: Administrator = None,
) -> None:
    """Revoke a person's token at once. What they taught stays."""
    run(server, data, token, lambda people: people.revoke_token(name))
    print(f"Revoked the token of {name}.")
