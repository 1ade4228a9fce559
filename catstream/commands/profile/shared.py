"""What the commands of `catstream profile` share."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

from agents.gateway.client import GatewayClient
from agents.gateway.connection import Connection

Name = Annotated[str, Argument(help="The profile's name.")]
Model = Annotated[Path | None, Option(help="As for `serve`, if none is running.")]

T = TypeVar("T")


def run(
    connection: Connection, action: Callable[[GatewayClient], Awaitable[T]], creating: bool = False
) -> T:
    async def act() -> T:
        async with connection.open(creating) as client:
            return await action(client)

    return asyncio.run(act())


def printable(name: str) -> str:
    """Names come from the server's users, and must not steer the terminal."""
    return name if name.isprintable() else repr(name)
