"""Numbers and sends the events of one translator."""

import asyncio
import time
from collections import deque
from typing import Any, NamedTuple

from simulator.translators.client import Response
from simulator.translators.context import RunContext
from simulator.translators.workload import Assignment
from streams.events import Outcome, PostEdit, Request, SessionEnd, SessionStart
from streams.limits import MAX_DOCUMENT_CHARACTERS


class PendingPostEdit(NamedTuple):
    """A post-edit that has not been sent yet."""

    segment: int
    text: str
    reference: str
    waited_ms: float
    baseline: str | None  # To score in place of the model's translation.


class EventSender:
    """Keeps a translator's `seq`, their open session and the outcome that they wait for."""

    def __init__(self, assignment: Assignment, context: RunContext) -> None:
        self.document: str | None = None  # Of the open session.
        self._assignment, self._context = assignment, context
        self._transport = context.client.transport
        self._seq = 0
        self._recent: deque[Request | PostEdit] = deque(maxlen=3)  # To send as duplicates.
        self._outcome: asyncio.Future[Response] | None = None  # Of the latest post-edit.

    async def start_session(self, document: str) -> None:
        self.document = document
        start = SessionStart(
            **self._header(),
            mode=self._context.scenario.mode,
            settings=self._context.scenario.learner,
            kind=self._assignment.kind.label,
            document=document[:MAX_DOCUMENT_CHARACTERS],
            expires_after=self._context.expires_after,
        )
        await self._transport.send(start)

    async def end_session(self) -> None:
        await self._transport.send(SessionEnd(**self._header()))
        self.document = None

    async def request(self, segment: int, source: str) -> asyncio.Future[Response]:
        return await self._send(Request(**self._header(), segment=segment, source=source))

    async def post_edit(self, edit: PendingPostEdit) -> None:
        """Send a post-edit, and go on without its outcome.

        As in a CAT tool the next request follows at once, so its latency includes the learning.
        """
        await self.wait_for_outcome()
        event = PostEdit(
            **self._header(),
            segment=edit.segment,
            text=edit.text,
            clean=None if edit.text == edit.reference else edit.reference,
            waited_ms=edit.waited_ms,
            baseline=edit.baseline,
        )
        self._outcome = await self._send(event)

    async def wait_for_outcome(self) -> None:
        if self._outcome:
            outcome, self._outcome = await self._outcome, None
            self._context.counts["scored"] += isinstance(outcome, Outcome) and outcome.revision == 0

    async def repeat(self, variant: int) -> None:
        """Send one of the latest requests and post-edits again."""
        await self._transport.send(self._recent[variant % len(self._recent)])

    async def _send(self, event: Request | PostEdit) -> asyncio.Future[Response]:
        self._recent.append(event)
        return await self._context.client.send(event)

    def _header(self) -> dict[str, Any]:
        """The fields that open this translator's next event."""
        self._seq += 1
        return {
            "run": self._context.run,
            "time": time.time(),
            "profile": self._assignment.profile,
            "translator": self._assignment.name,
            "seq": self._seq - 1,
        }
