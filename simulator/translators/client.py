"""Connects translators to the agents: numbers and sends their events, and matches the replies."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

from onlinemt.errors import CatstreamError
from onlinemt.scoring.verdict import Method
from simulator.analysis.summary import Latencies
from simulator.scenario.schema import Scenario
from simulator.translators.load import Load
from simulator.translators.workload import Assignment
from streams.events import (
    MAX_DOCUMENT_CHARACTERS,
    Outcome,
    PostEdit,
    Rejection,
    Request,
    SessionEnd,
    SessionStart,
    SuggestionReply,
)
from streams.transport import Transport

Response = SuggestionReply | Outcome | Rejection
SILENCE_SECONDS = 90  # Our timeout. It must outlast a broker's restart and a rebalance.


def no_worker() -> CatstreamError:
    """Make the error for a cluster that has stopped answering."""
    return CatstreamError(
        f"No worker has answered for {SILENCE_SECONDS} seconds. "
        "Is the system stuck, or is no `catstream worker` running on this cluster?"
    )


class AgentClient:
    """Sends events over a transport, and matches each reply by its translator and `seq`."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._waiting: dict[tuple[str, int | None], asyncio.Future[Response]] = {}
        self._last_reply_at = time.monotonic()
        self._busy_until = 0.0

    async def send(self, event: Request | PostEdit) -> asyncio.Future[Response]:
        """Send an event, and return the future of its reply.

        Nothing is ever sent again, so a reply that the system loses shows as `silence`.
        """
        if (wait := self._busy_until - time.monotonic()) > 0:
            await asyncio.sleep(wait)  # A busy engine would reject the whole corpus in a moment.
        if not self._waiting:
            self._last_reply_at = time.monotonic()
        key = event.translator, event.seq
        response = self._waiting[key] = asyncio.get_running_loop().create_future()
        await self.transport.send(event)
        return response

    def deliver(self, response: Response) -> None:
        """Complete the future that waits for this reply. A repeat finds none."""
        self._last_reply_at = time.monotonic()
        if isinstance(response, Rejection) and response.retry_after:
            self._busy_until = time.monotonic() + response.retry_after
        waiting = self._waiting.pop((response.translator, response.seq), None)
        if waiting and not waiting.done():
            waiting.set_result(response)

    @property
    def silence(self) -> float:
        """For how many seconds translators have waited without any of them getting a reply."""
        return time.monotonic() - self._last_reply_at if self._waiting else 0.0


class RunClock:
    """Counts seconds from `start`, up to the time limit `end`."""

    def __init__(self, seconds: float = inf) -> None:
        self.end = seconds
        self.start()

    def start(self) -> None:
        self.epoch = time.time()  # Places the agents' timestamps on this axis.
        self._zero = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._zero

    async def wait_until(self, moment: float) -> bool:
        """Wait for `moment`, and return whether it came before the run's time was up."""
        now = self.now()
        if now < moment < inf:
            await asyncio.sleep(min(moment, self.end) - now)
        return max(moment, now) < self.end


@dataclass(kw_only=True)
class RunContext:
    """The run's settings, client and schedule, and the figures that every translator adds to."""

    run: str
    scenario: Scenario
    client: AgentClient
    clock: RunClock
    load: Load
    expires_after: float  # Idle seconds after which the cluster may drop a profile.
    counts: Counter[str]
    latencies: Latencies
    notice: Callable[[str, str], Awaitable[object]]  # Marks the time axis with a kind and a label.
    wait_for_fault: Callable[[], Awaitable[None]]  # May pause while a fault of the cluster lasts.


class PendingPostEdit(NamedTuple):
    """A post-edit that has not been sent yet."""

    segment: int
    text: str
    reference: str
    waited_ms: float
    baseline: str | None  # To score in place of the model's translation.
    baseline_post_edit: str
    method: Method
    edited_at: float | None = None  # A log's own date and seconds.
    seconds: float | None = None


class EventSender:
    """Sends one translator's events, keeping their `seq`, session and awaited outcome."""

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

    async def request(self, segment: int, source: str, mt: str | None) -> asyncio.Future[Response]:
        """Ask for a suggestion, and for the baseline too if a twin has to post-edit it."""
        asks = self._assignment.twin is not None and self._context.scenario.baseline == "model"
        request = Request(
            **self._header(), segment=segment, source=source, mt=mt, with_baseline=asks
        )
        return await self._send(request)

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
            method=edit.method,
            baseline_post_edit=None
            if edit.baseline_post_edit == edit.text
            else edit.baseline_post_edit,
            edited_at=edit.edited_at,
            seconds=edit.seconds,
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
        """Take the next `seq`, and return the fields that every event begins with."""
        self._seq += 1
        return {
            "run": self._context.run,
            "time": time.time(),
            "profile": self._assignment.profile,
            "translator": self._assignment.name,
            "seq": self._seq - 1,
        }
