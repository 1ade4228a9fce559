"""Two ways to save time: handling events in batches, and translating baselines ahead.

The waiting events of several profiles go to a thread together. They then share one hand-over and,
where that is quicker, one search.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from agents.processing.faust_internals import Call, CallChannel
from agents.processing.scheduling import SLOW_SECONDS, ProfileThreads
from agents.state.profile_state import ProfileState, keep_newest
from onlinemt import Model
from onlinemt.arrays.kernels import in_parallel
from onlinemt.profile.profile import prepare_together
from streams.commands import Mutation
from streams.events import Event, PostEdit, Request

Handler = Callable[[ProfileState, Any], object]
Batch = list[tuple[ProfileState, Event | Mutation]]  # Events of one kind, for different profiles.

LONG_CHARACTERS = 1_000  # A longer segment may be slow, and so goes alone.
# A slow model's batch waits for as long as calls keep coming at this interval, or the first of a
# burst would go alone.
GATHER_SECONDS = 0.005


async def dispatch(
    threads: ProfileThreads, handler: Handler, channel: CallChannel, first: Call
) -> None:
    """Handle `first` and the calls that gather behind it in batches, without awaiting slow ones."""
    await threads.until_next_turn()
    more = channel.take_waiting()
    while first.value[0].model.event_seconds > SLOW_SECONDS:
        await asyncio.sleep(GATHER_SECONDS)
        if not (late := channel.take_waiting()):
            break
        more += late
    calls = [call for call in (first, *more) if not call.done.cancelled()]
    for model, batch in batches(calls):
        is_batched = can_batch(batch[0].value[1])
        seconds = len(batch) * model.event_seconds if is_batched else SLOW_SECONDS
        values = [call.value for call in batch]
        job = await threads.start(handle, handler, values, slow_after=seconds)
        job.add_done_callback(partial(finish, batch))


def can_batch(event: Event | Mutation) -> bool:
    """Return whether an event may share a batch. A command or a long segment may be slow."""
    match event:
        case Request(source=text) | PostEdit(text=text):
            return len(text) <= LONG_CHARACTERS
    return isinstance(event, Event)


def batches(calls: Sequence[Call]) -> Iterator[tuple[Model, list[Call]]]:
    """Group the calls by model, into batches of the size that the model prefers."""
    by_model = defaultdict[Model, list[Call]](list)
    for call in calls:
        if can_batch(call.value[1]):
            by_model[call.value[0].model].append(call)
    for model, waiting in by_model.items():
        size = model.events_in_batch
        yield from ((model, waiting[n : n + size]) for n in range(0, len(waiting), size))
    yield from ((call.value[0].model, [call]) for call in calls if not can_batch(call.value[1]))


def handle(handler: Handler, batch: Batch) -> None:
    """Search ahead for the batch's requests, if it has several, and handle each event."""
    requests = [(state, event) for state, event in batch if isinstance(event, Request)]
    if len(requests) > 1:
        # A request that fails here fails again in its handler, which rejects that one alone.
        with suppress(Exception):
            prepare_together((state.profile, request.source) for state, request in requests)
    cores = min(len(batch), batch[0][0].model.cores_in_batch)
    list(in_parallel(lambda call: handler(*call), batch, cores))


def finish(calls: Sequence[Call], job: asyncio.Future[None]) -> None:
    """Pass the result of a batch's job to each of its calls."""
    for call in calls:
        if job.cancelled() or call.done.cancelled():
            call.done.cancel()
        elif error := job.exception():
            call.done.set_exception(error)
        else:
            call.done.set_result(None)


MAX_WAITING = 10_000  # Half of what the model's cache holds.
BUSY_SECONDS = 0.01  # How soon to look again whether the threads are free: about one event's time.

Baseline = tuple[Model, str]  # A source, and the model that is to translate it.


class BaselinePrefetcher:
    """Translates baselines ahead of their post-edits, while no event is waiting.

    A post-edit's outcome needs the baseline's translation, and then finds it in the model's cache.
    """

    def __init__(self, threads: ProfileThreads) -> None:
        self._threads = threads
        self._waiting: dict[Baseline, None] = {}  # Oldest first.
        self._has_waiting = asyncio.Event()
        self._current: tuple[Baseline, asyncio.Future[None]] | None = None

    async def hand_over(self, state: ProfileState, edit: PostEdit) -> None:
        """Leave a source to its post-edit's handler, so that it is not translated twice."""
        if (source := shown_source(state, edit)) is not None:
            self._waiting.pop((state.model, source), None)
            if self._current and self._current[0] == (state.model, source):
                await asyncio.wait([self._current[1]])

    def add(self, state: ProfileState, request: Request) -> None:
        """Queue a request's source, unless it was rejected or its suggestion has the baseline."""
        if shown_source(state, request) == request.source and not state.model.gives_one_translation:
            self._waiting[state.model, request.source] = None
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
    """Return the source of the event's segment, if its translator was recently shown it."""
    segment = state.translator(event.translator).recent.get(event.segment)
    return segment.source if segment else None
