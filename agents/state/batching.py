"""Lets the waiting events of several profiles go to an agent together.

They then share one hand-over to the profiles' thread and, where that is quicker, one search.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agents.state.input_record import InputRecord
from agents.state.profile_state import ProfileState
from onlinemt.profile import prepare_together
from streams.commands import Mutation
from streams.events import Event, Request

Batch = list[tuple[ProfileState, Event | Mutation]]  # Events of one kind, for different profiles.


class OpenStep(NamedTuple):
    """A state that has begun a step, and the events that are due in it."""

    state: ProfileState
    due: Iterator[Event | Mutation]


def rounds(records: Sequence[InputRecord]) -> list[list[InputRecord]]:
    """Each profile's first record, then each one's second, and so on."""
    found: list[list[InputRecord]] = []
    seen: Counter[bytes] = Counter()
    for record in records:
        if seen[record.key] == len(found):
            found.append([])
        found[seen[record.key]].append(record)
        seen[record.key] += 1
    return found


def due_events(steps: Sequence[OpenStep]) -> Iterator[tuple[type, Batch]]:
    """The steps' events by kind. Each batch must be handled before the next is taken."""
    while True:
        batches = defaultdict[type, Batch](list)
        for state, due in steps:
            if (event := next(due, None)) is not None:
                batches[type(event)].append((state, event))
        if not batches:
            return
        yield from batches.items()


def handle(handler: Callable[[ProfileState, Any], object], batch: Batch) -> None:
    """Search ahead for the batch's requests, if it has several, and handle each event."""
    requests = [(state, event) for state, event in batch if isinstance(event, Request)]
    if len(requests) > 1:
        # A request that fails here fails again in its handler, which rejects that one alone.
        with suppress(Exception):
            prepare_together((state.profile, request.source) for state, request in requests)
    for state, event in batch:
        handler(state, event)
