"""Task groups that raise their first failure as it is, and not in an `ExceptionGroup`."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

Job = Coroutine[Any, Any, None]


@asynccontextmanager
async def in_background(*helpers: Job) -> AsyncIterator[asyncio.TaskGroup]:
    """Run `helpers` while the block lasts, and cancel them when it ends."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(helper) for helper in helpers]
            yield group
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def run_all(*jobs: Job) -> None:
    """Run all the jobs to their end, or until one fails."""
    async with in_background() as group:
        for job in jobs:
            group.create_task(job)
