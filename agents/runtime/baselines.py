"""Translates each request with the baseline while its translator is at work on the suggestion.

The post-edit's outcome needs that translation, and then finds it in the model's cache.
"""

import asyncio
from contextlib import suppress

from agents.runtime.threads import ProfileThreads
from agents.state.profile_state import ProfileState, keep_newest
from onlinemt import Model
from streams.commands import Mutation
from streams.events import Event, PostEdit, Request

MAX_WAITING = 10_000  # Half of what the model's cache holds.
BUSY_SECONDS = 0.01  # How soon to look again whether the threads are free: about one event's time.


class BaselinePrefetcher:
    """It takes only time that no event needs."""

    def __init__(self, threads: ProfileThreads, model: Model) -> None:
        self._threads, self._model = threads, model
        self._waiting: dict[str, None] = {}  # Sources, oldest first.
        self._has_waiting = asyncio.Event()
        self._current: tuple[str, asyncio.Future[None]] | None = None

    async def before(self, state: ProfileState, event: Event | Mutation) -> None:
        """A post-edit's handler takes over its source, so that none is translated twice."""
        if isinstance(event, PostEdit) and (source := shown_source(state, event)) is not None:
            self._waiting.pop(source, None)
            if self._current and self._current[0] == source:
                await asyncio.wait([self._current[1]])

    def after(self, state: ProfileState, event: Event | Mutation) -> None:
        if isinstance(event, Request) and shown_source(state, event) == event.source:
            self._waiting[event.source] = None
            keep_newest(self._waiting, MAX_WAITING)
            self._has_waiting.set()

    async def run(self) -> None:
        while await self._has_waiting.wait():
            await asyncio.sleep(BUSY_SECONDS)  # The suggestion goes out first.
            while self._waiting and not self._threads.is_busy:
                del self._waiting[source := next(iter(self._waiting))]
                job = asyncio.ensure_future(self._threads.run(self._translate, source))
                self._current = source, job
                await job
            if not self._waiting:
                self._has_waiting.clear()

    def _translate(self, source: str) -> None:
        with suppress(Exception):  # The post-edit's handler tries again, and says why it fails.
            self._model.translate(source)


def shown_source(state: ProfileState, event: Request | PostEdit) -> str | None:
    segment = state.translator(event.translator).recent.get(event.segment)
    return segment and segment.source
