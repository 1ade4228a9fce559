"""One simulated translator: requests a suggestion, thinks, and sends the post-edit."""

import asyncio
import time
from collections import deque
from random import Random
from typing import Any, NamedTuple

from onlinemt.corpora import Pair
from simulator.scenario.kinds import SegmentToEdit, typos
from simulator.translators import event_faults
from simulator.translators.client import Response
from simulator.translators.context import RunContext
from simulator.translators.think_time import think_seconds
from simulator.translators.workload import Assignment
from streams.commands import Forget
from streams.events import Outcome, PostEdit, Request, SessionEnd, SessionStart, SuggestionReply
from streams.limits import MAX_DOCUMENT_CHARACTERS


class PendingPostEdit(NamedTuple):
    """A post-edit that has not been sent yet."""

    segment: int
    text: str
    reference: str
    waited_ms: float


class SimulatedTranslator:
    """Plays one assignment as events, with the faults that the scenario asks for."""

    def __init__(self, assignment: Assignment, context: RunContext) -> None:
        self.assignment = assignment
        self.context = context
        self._counts = context.counts
        self._transport = context.client.transport
        self._seq = 0
        self._document: str | None = None  # Of the open session.
        self._delayed: list[PendingPostEdit] = []
        self._recent: deque[Request | PostEdit] = deque(maxlen=3)  # To send as duplicates.
        self._outcome: asyncio.Future[Response] | None = None  # Of the latest post-edit.

    async def work(self) -> None:
        number = 0
        while (
            number != self.assignment.segments
            and (planned := await self._wait_for_next_request()) is not None
        ):
            if not await self._translate(number, next(self.assignment.pairs), planned):
                break
            await self._send_delayed(up_to=number - event_faults.LATE_BY)
            self._counts["finished"] += 1
            number += 1
        await self._end_session()
        await self._wait_for_outcome()
        if self.assignment.kind.forget_after is not None:
            await self._send_forget()

    async def _wait_for_next_request(self) -> float | None:
        """Wait until the next request is due, and return its planned time. None if none is."""
        context = self.context
        if not context.scenario.stages:
            await context.wait_for_fault()
        now = context.clock.now()
        planned = context.load.next_request(self.assignment.number, now)
        if planned > now and not context.scenario.is_open:
            await self._end_session()
        if await context.clock.wait_until(planned):
            return planned
        self._counts["missed"] += context.scenario.is_open and planned < context.clock.end
        return None

    async def _translate(self, number: int, pair: Pair, planned: float) -> bool:
        """Request, think and post-edit. False if the run's time was up first."""
        scenario, clock = self.context.scenario, self.context.clock
        await self._ensure_session(pair.document)
        asked = planned if scenario.is_open else clock.now()
        self._counts["requests"] += 1
        reply = await self._send(Request(**self._header(), segment=number, source=pair.source))
        suggestion = await reply
        if not isinstance(suggestion, SuggestionReply):
            return True  # A rejection, which the recorder counts as an error.
        waited_ms = (clock.now() - asked) * 1000
        self.context.latencies.append(waited_ms)

        random = Random(f"{scenario.seed} {self.assignment.number} {number}")
        faults = event_faults.draw(scenario.faults, random)
        name = self.assignment.name
        segment = SegmentToEdit(pair.source, suggestion.text, pair.target, name, number, random)
        edit = PendingPostEdit(number, self.assignment.behaviour(segment), pair.target, waited_ms)
        if scenario.speed != "max":
            # Drawn apart from `random`, so that the speed changes no post-edit.
            pace = Random(f"{scenario.seed} pace {self.assignment.number} {number}")
            seconds = think_seconds(pair.source, suggestion.text, edit.text, pace) / scenario.speed
            if not await clock.wait_until(clock.now() + seconds):
                self._counts["unfinished"] += 1
                return False
        await self._submit(edit, segment, faults)
        await self._send_extra_events(faults)
        return True

    async def _submit(
        self, edit: PendingPostEdit, segment: SegmentToEdit, faults: set[str]
    ) -> None:
        """Send the post-edit now, later, twice or never, as the segment's faults have it."""
        if "abandoned" in faults:
            self._counts["abandoned"] += 1
        elif "late" in faults:
            self._counts["late"] += 1
            self._delayed.append(edit)
        elif "second_post_edit" in faults:
            self._counts["second_post_edit"] += 1
            self._delayed.append(edit)
            with_typos = typos(segment._replace(reference=edit.text), rate=0.3)
            await self._post_edit(edit._replace(text=with_typos))
        else:
            await self._post_edit(edit)

    async def _send_extra_events(self, faults: set[str]) -> None:
        """Send duplicate and invalid events, which must change nothing in the profile."""
        run, profile = self.context.run, self.assignment.profile
        self._counts.update(faults & {"duplicate", "malformed", "oversized"})
        if "duplicate" in faults:
            await self._transport.send(self._recent[self._counts["duplicate"] % len(self._recent)])
        if "malformed" in faults:
            payload = event_faults.malformed(run, profile, self._counts["malformed"])
            await self._transport.send_bytes(run, profile, payload)
        if "oversized" in faults:
            await self._transport.send_bytes(run, profile, event_faults.oversized(run, profile))

    async def _post_edit(self, edit: PendingPostEdit) -> None:
        """Send a post-edit, and go on without its outcome.

        As in a CAT tool the next request follows at once, so its latency includes the learning.
        """
        await self._wait_for_outcome()
        clean = None if edit.text == edit.reference else edit.reference
        event = PostEdit(
            **self._header(),
            segment=edit.segment,
            text=edit.text,
            clean=clean,
            waited_ms=edit.waited_ms,
        )
        self._outcome = await self._send(event)

    async def _wait_for_outcome(self) -> None:
        if self._outcome:
            outcome, self._outcome = await self._outcome, None
            self._counts["scored"] += isinstance(outcome, Outcome) and outcome.revision == 0

    async def _send_delayed(self, up_to: float) -> None:
        while self._delayed and self._delayed[0].segment <= up_to:
            await self._post_edit(self._delayed.pop(0))

    async def _ensure_session(self, document: str) -> None:
        """Start a session for `document`, unless that is the open one."""
        if document != self._document:
            await self._end_session()
            self._document = document
            start = SessionStart(
                **self._header(),
                mode=self.context.scenario.mode,
                kind=self.assignment.kind.label,
                document=document[:MAX_DOCUMENT_CHARACTERS],
                expires_after=self.context.expires_after,
            )
            await self._transport.send(start)

    async def _end_session(self) -> None:
        if self._document is not None:
            await self._send_delayed(up_to=float("inf"))
            await self._transport.send(SessionEnd(**self._header()))
            self._document = None

    async def _send_forget(self) -> None:
        run, name = self.context.run, self.assignment.name
        self._counts["forgotten"] += 1
        await self._transport.ask(Forget(run=run, profile=self.assignment.profile, translator=name))
        await self.context.notice("fault", f"forget {name}")

    async def _send(self, event: Request | PostEdit) -> asyncio.Future[Response]:
        self._recent.append(event)
        return await self.context.client.send(event)

    def _header(self) -> dict[str, Any]:
        """The fields that open this translator's next event."""
        self._seq += 1
        return {
            "run": self.context.run,
            "time": time.time(),
            "profile": self.assignment.profile,
            "translator": self.assignment.name,
            "seq": self._seq - 1,
        }
