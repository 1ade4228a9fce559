"""One simulated translator at work."""

import asyncio
import time
from array import array
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from onlinemt.corpora import Pair
from simulator.run.cluster_faults import FaultInjector
from simulator.scenario.kinds import ShownSegment, typos
from simulator.scenario.schema import Scenario
from simulator.translators import event_faults
from simulator.translators.client import AgentClient, Response
from simulator.translators.clock import RunClock
from simulator.translators.load import Load, OpenLoad
from simulator.translators.think_time import LONGEST_PAUSE, think_seconds
from simulator.translators.workload import Assignment
from streams.commands import Forget
from streams.events import Outcome, PostEdit, Request, SessionEnd, SessionStart, Suggestion
from streams.limits import MAX_DOCUMENT_CHARACTERS


@dataclass
class RunContext:
    """What all the translators of a process share."""

    run: str
    scenario: Scenario
    client: AgentClient
    clock: RunClock
    load: Load
    chaos: FaultInjector
    counts: Counter[str]
    latencies: "array[float]"  # In milliseconds, from each request to its suggestion.
    notice: Callable[[str, str], Awaitable[None]]  # Marks the time axis with a kind and a label.

    @property
    def is_open(self) -> bool:
        return isinstance(self.load, OpenLoad)

    @cached_property
    def expires_after(self) -> float:
        """Idle seconds after which the cluster may drop a profile: longer than any pause."""
        slowness = 1 if self.scenario.speed == "max" else max(1, 1 / self.scenario.speed)
        return 2 * LONGEST_PAUSE * slowness + sum(stage.seconds for stage in self.scenario.stages)


class PendingPostEdit(NamedTuple):
    """A post-edit that has not been sent yet."""

    segment: int
    text: str
    reference: str
    waited_ms: float


class SimulatedTranslator:
    def __init__(self, assignment: Assignment, context: RunContext) -> None:
        self.assignment = assignment
        self.context = context
        self._counts = context.counts
        self._transport = context.client.transport
        self._seq = 0
        self._document: str | None = None  # Of the open session.
        self._held: list[PendingPostEdit] = []
        self._recent: deque[Request | PostEdit] = deque(maxlen=3)
        self._outcome: asyncio.Future[Response] | None = None  # Of the latest post-edit.

    async def work(self) -> None:
        number = 0
        while number != self.assignment.segments and (planned := await self._turn()) is not None:
            if not await self._translate(number, next(self.assignment.work), planned):
                break
            await self._send_held(up_to=number - event_faults.LATE_BY)
            self._counts["finished"] += 1
            number += 1
        await self._end_session()
        await self._settle()
        if self.assignment.kind.forget_after is not None:
            await self._be_forgotten()

    async def _turn(self) -> float | None:
        """Wait until the next request is due, and return its planned time. None means go home."""
        context = self.context
        if not context.scenario.stages:
            await context.chaos.permit()
        now = context.clock.now()
        planned = context.load.plan(self.assignment.number, now)
        if planned > now and not context.is_open:
            await self._end_session()
        if await context.clock.reach(planned):
            return planned
        self._counts["missed"] += context.is_open and planned < context.clock.end
        return None

    async def _translate(self, number: int, pair: Pair, planned: float) -> bool:
        """Request, think and post-edit. False if the run's time was up first."""
        scenario, clock = self.context.scenario, self.context.clock
        await self._enter(pair.document)
        asked = planned if self.context.is_open else clock.now()
        self._counts["requests"] += 1
        reply = await self._send(Request(**self._header(), segment=number, source=pair.source))
        suggestion = await reply
        if not isinstance(suggestion, Suggestion):
            return True
        waited_ms = (clock.now() - asked) * 1000
        self.context.latencies.append(waited_ms)

        random = Random(f"{scenario.seed} {self.assignment.number} {number}")
        met = event_faults.draw(scenario.faults, random)
        name = self.assignment.name
        segment = ShownSegment(pair.source, suggestion.text, pair.target, name, number, random)
        draft = PendingPostEdit(number, self.assignment.behaviour(segment), pair.target, waited_ms)
        if scenario.speed != "max":
            # Drawn apart from `random`, so that the speed changes no post-edit.
            luck = Random(f"{scenario.seed} pace {self.assignment.number} {number}")
            seconds = think_seconds(pair.source, suggestion.text, draft.text, luck) / scenario.speed
            if not await clock.reach(clock.now() + seconds):
                self._counts["unfinished"] += 1
                return False
        await self._hand_in(draft, segment, met)
        await self._make_noise(met)
        return True

    async def _hand_in(self, draft: PendingPostEdit, segment: ShownSegment, met: set[str]) -> None:
        if "abandoned" in met:
            self._counts["abandoned"] += 1
        elif "late" in met:
            self._counts["late"] += 1
            self._held.append(draft)
        elif "second_post_edit" in met:
            self._counts["second_post_edit"] += 1
            self._held.append(draft)
            hasty = typos(segment._replace(reference=draft.text), rate=0.3)
            await self._post_edit(draft._replace(text=hasty))
        else:
            await self._post_edit(draft)

    async def _make_noise(self, met: set[str]) -> None:
        """Send what must change nothing."""
        run, profile = self.context.run, self.assignment.profile
        self._counts.update(met & {"duplicate", "malformed", "oversized"})
        if "duplicate" in met:
            await self._transport.send(self._recent[self._counts["duplicate"] % len(self._recent)])
        if "malformed" in met:
            junk = event_faults.malformed(run, profile, self._counts["malformed"])
            await self._transport.send_bytes(run, profile, junk)
        if "oversized" in met:
            await self._transport.send_bytes(run, profile, event_faults.oversized(run, profile))

    async def _post_edit(self, draft: PendingPostEdit) -> None:
        """As in a CAT tool, the next request follows at once, and so waits for the learning."""
        await self._settle()
        clean = None if draft.text == draft.reference else draft.reference
        event = PostEdit(
            **self._header(),
            segment=draft.segment,
            text=draft.text,
            clean=clean,
            waited_ms=draft.waited_ms,
        )
        self._outcome = await self._send(event)

    async def _settle(self) -> None:
        if self._outcome:
            outcome, self._outcome = await self._outcome, None
            self._counts["scored"] += isinstance(outcome, Outcome) and outcome.revision == 0

    async def _send_held(self, up_to: float) -> None:
        while self._held and self._held[0].segment <= up_to:
            await self._post_edit(self._held.pop(0))

    async def _enter(self, document: str) -> None:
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
            await self._send_held(up_to=float("inf"))
            await self._transport.send(SessionEnd(**self._header()))
            self._document = None

    async def _be_forgotten(self) -> None:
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
