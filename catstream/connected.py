"""What the commands that reach profiles through the API have in common."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from enum import StrEnum
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from agents.gateway.client import Connection, GatewayClient
from catstream import options
from onlinemt.errors import InputError

T = TypeVar("T")

Name = Annotated[str, Argument(help="The profile's name.")]
Translator = Annotated[str, Option(help="Who does this. `forget` undoes all that they did.")]


class Decision(StrEnum):
    """What a reviewer makes of a post-edit or an inferred term."""

    ACCEPT = "accept"
    REJECT = "reject"


def connection_of_flags(
    server: options.Server = None,
    model: Annotated[Path | None, Option(help="As for `serve`, if none is running.")] = None,
    kafka: options.Kafka = "embedded",
    data: options.Data = options.DATA,
    token: options.Token = None,
    src: options.Source = None,
    tgt: options.Target = None,
) -> Connection:
    if "" in (src, tgt):  # As from an unset variable. It must not choose the default pair.
        raise InputError("--src and --tgt need a language.")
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


def shown_time(seconds: float | None) -> str:
    return "" if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
