"""Rebuilds a profile on a new model, a slice at a time."""

import asyncio
from collections.abc import Callable
from time import monotonic

from agents.gateway import bodies
from agents.gateway.client import GatewayClient
from agents.gateway.rpc import RETRY_SECONDS, UnavailableError

ATTEMPTS = 5  # For one slice. A worker that is away for two minutes does not end it.
PROGRESS_SECONDS = 5  # Between two lines of progress, which may go to a log.


async def migrate(
    client: GatewayClient, profile: str, model: str, progress: Callable[[int, int], None]
) -> int | None:
    """Returns how many entries were rebuilt, or None if the profile needed nothing."""
    entries, show_at = None, monotonic()
    while not (answer := await next_slice(client, profile, model)).done:
        entries = answer.entries
        if answer.rebuilt < entries and monotonic() >= show_at:
            progress(answer.rebuilt, entries)
            show_at = monotonic() + PROGRESS_SECONDS
    return entries


async def next_slice(client: GatewayClient, profile: str, model: str) -> bodies.ProgressBody:
    for _ in range(ATTEMPTS - 1):
        try:
            return await client.migrate(profile, model)
        except UnavailableError:
            await asyncio.sleep(RETRY_SECONDS)
    return await client.migrate(profile, model)
