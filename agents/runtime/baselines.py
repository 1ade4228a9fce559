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

Baseline = tuple[Model, str]  # A source, and the model that is to translate it.


class BaselinePrefetcher:
    """It takes only time that no event needs."""

    def __init__(self, threads: ProfileThreads) -> None:
        self._threads = threads
        self._waiting: dict[Baseline, None] = {}  # Oldest first.
        self._has_waiting = asyncio.Event()
        self._current: tuple[Baseline, asyncio.Future[None]] | None = None

    async def before(self, state: ProfileState, event: Event | Mutation) -> None:
        """A post-edit's handler takes over its source, so that none is translated twice."""
        if isinstance(event, PostEdit) and (source := shown_source(state, event)) is not None:
            self._waiting.pop((state.model, source), None)
            if self._current and self._current[0] == (state.model, source):
                await asyncio.wait([self._current[1]])

    def after(self, state: ProfileState, event: Event | Mutation) -> None:
        if isinstance(event, Request) and shown_source(state, event) == event.source:
            self._waiting[state.model, event.source] = None
            keep_newest(self._waiting, MAX_WAITING)
            self._has_waiting.set()

    async def run(self) -> None:
        while await self._has_waiting.wait():
            await asyncio.sleep(BUSY_SECONDS)  # The suggestion goes out first.
            while self._waiting and not self._threads.is_busy:
                del self._waiting[baseline := next(iter(self._waiting))]
                job = asyncio.ensure_future(self._threads.run(translate, *baseline))
                self._current = baseline, job
                await job
            if not self._waiting:
                self._has_waiting.clear()


def translate(model: Model, source: str) -> None:
    with suppress(Exception):  # The post-edit's handler tries again, and says why it fails.
        model.translate(source)


def shown_source(state: ProfileState, event: Request | PostEdit) -> str | None:
    segment = state.translator(event.translator).recent.get(event.segment)
    return segment.source if segment else None
