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
from simulator import faults
from simulator.chaos import Chaos
from simulator.client import Client, Response
from simulator.clock import Clock
from simulator.kinds import Segment, typos
from simulator.load import Load, Open
from simulator.pace import LONGEST_PAUSE, think_seconds
from simulator.roster import Member
from simulator.scenario import Scenario
from streams.commands import Forget
from streams.events import Outcome, PostEdit, Request, SessionEnd, SessionStart, Suggestion
from streams.limits import MAX_DOCUMENT_CHARACTERS


@dataclass
class Office:
    """What all the translators of a process share."""

    run: str
    scenario: Scenario
    client: Client
    clock: Clock
    load: Load
    chaos: Chaos
    counts: Counter[str]
    latencies: "array[float]"  # In milliseconds, from each request to its suggestion.
    notice: Callable[[str, str], Awaitable[None]]  # Marks the time axis with a kind and a label.

    @property
    def is_open(self) -> bool:
        return isinstance(self.load, Open)

    @cached_property
    def expires_after(self) -> float:
        """Idle seconds after which the cluster may drop a profile: longer than any pause."""
        slowness = 1 if self.scenario.speed == "max" else max(1, 1 / self.scenario.speed)
        return 2 * LONGEST_PAUSE * slowness + sum(stage.seconds for stage in self.scenario.stages)


class Draft(NamedTuple):
    """A post-edit that has not been sent yet."""

    segment: int
    text: str
    reference: str
    waited_ms: float


class Translator:
    def __init__(self, member: Member, office: Office) -> None:
        self.member = member
        self.office = office
        self._counts = office.counts
        self._transport = office.client.transport
        self._seq = 0
        self._document: str | None = None  # Of the open session.
        self._held: list[Draft] = []
        self._recent: deque[Request | PostEdit] = deque(maxlen=3)
        self._outcome: asyncio.Future[Response] | None = None  # Of the latest post-edit.

    async def work(self) -> None:
        number = 0
        while number != self.member.segments and (planned := await self._turn()) is not None:
            if not await self._translate(number, next(self.member.work), planned):
                break
            await self._send_held(up_to=number - faults.LATE_BY)
            self._counts["finished"] += 1
            number += 1
        await self._end_session()
        await self._settle()
        if self.member.kind.forget_after is not None:
            await self._be_forgotten()

    async def _turn(self) -> float | None:
        """Wait until the next request is due, and return its planned time. None means go home."""
        office = self.office
        if not office.scenario.stages:
            await office.chaos.permit()
        now = office.clock.now()
        planned = office.load.plan(self.member.number, now)
        if planned > now and not office.is_open:
            await self._end_session()
        if await office.clock.reach(planned):
            return planned
        self._counts["missed"] += office.is_open and planned < office.clock.end
        return None

    async def _translate(self, number: int, pair: Pair, planned: float) -> bool:
        """Request, think and post-edit. False if the run's time was up first."""
        scenario, clock = self.office.scenario, self.office.clock
        await self._enter(pair.document)
        asked = planned if self.office.is_open else clock.now()
        self._counts["requests"] += 1
        reply = await self._send(Request(**self._header(), segment=number, source=pair.source))
        suggestion = await reply
        if not isinstance(suggestion, Suggestion):
            return True
        waited_ms = (clock.now() - asked) * 1000
        self.office.latencies.append(waited_ms)

        random = Random(f"{scenario.seed} {self.member.number} {number}")
        met = faults.draw(scenario.faults, random)
        name = self.member.name
        segment = Segment(pair.source, suggestion.text, pair.target, name, number, random)
        draft = Draft(number, self.member.behaviour(segment), pair.target, waited_ms)
        if scenario.speed != "max":
            # Drawn apart from `random`, so that the speed changes no post-edit.
            luck = Random(f"{scenario.seed} pace {self.member.number} {number}")
            seconds = think_seconds(pair.source, suggestion.text, draft.text, luck) / scenario.speed
            if not await clock.reach(clock.now() + seconds):
                self._counts["unfinished"] += 1
                return False
        await self._hand_in(draft, segment, met)
        await self._make_noise(met)
        return True

    async def _hand_in(self, draft: Draft, segment: Segment, met: set[str]) -> None:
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
        run, profile = self.office.run, self.member.profile
        self._counts.update(met & {"duplicate", "malformed", "oversized"})
        if "duplicate" in met:
            await self._transport.send(self._recent[self._counts["duplicate"] % len(self._recent)])
        if "malformed" in met:
            junk = faults.malformed(run, profile, self._counts["malformed"])
            await self._transport.send_bytes(run, profile, junk)
        if "oversized" in met:
            await self._transport.send_bytes(run, profile, faults.oversized(run, profile))

    async def _post_edit(self, draft: Draft) -> None:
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
                mode=self.office.scenario.mode,
                kind=self.member.kind.label,
                document=document[:MAX_DOCUMENT_CHARACTERS],
                expires_after=self.office.expires_after,
            )
            await self._transport.send(start)

    async def _end_session(self) -> None:
        if self._document is not None:
            await self._send_held(up_to=float("inf"))
            await self._transport.send(SessionEnd(**self._header()))
            self._document = None

    async def _be_forgotten(self) -> None:
        run, name = self.office.run, self.member.name
        self._counts["forgotten"] += 1
        await self._transport.ask(Forget(run=run, profile=self.member.profile, translator=name))
        await self.office.notice("fault", f"forget {name}")

    async def _send(self, event: Request | PostEdit) -> asyncio.Future[Response]:
        self._recent.append(event)
        return await self.office.client.send(event)

    def _header(self) -> dict[str, Any]:
        """The fields that open this translator's next event."""
        self._seq += 1
        return {
            "run": self.office.run,
            "time": time.time(),
            "profile": self.member.profile,
            "translator": self.member.name,
            "seq": self._seq - 1,
        }
