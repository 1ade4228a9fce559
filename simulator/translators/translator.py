"""One simulated translator: requests a suggestion, thinks, and sends the post-edit."""

import asyncio
import time
from copy import copy
from random import Random
from typing import NamedTuple

from onlinemt.corpora import Pair
from onlinemt.scoring.verdict import Method
from simulator.scenario.kinds import SegmentToEdit, typos
from simulator.scenario.schema import FaultSettings
from simulator.translators.client import EventSender, PendingPostEdit, Response, RunContext
from simulator.translators.load import pause
from simulator.translators.workload import Assignment
from streams.codec import encode
from streams.commands import Forget
from streams.events import MAX_EVENT_BYTES, VERSION, Request, SuggestionReply

EVENT_FAULTS = ("duplicate", "late", "malformed", "oversized", "abandoned", "second_post_edit")
INVALID_SENDER = "stranger"  # No translator's name, so that invalid events use up nobody's `seq`.
LATE_BY = 2  # Segments that pass before a late or second post-edit is sent.


class SentRequest(NamedTuple):
    """A request that is waiting for its suggestion."""

    number: int
    pair: Pair
    asked: float  # On the run's clock.
    reply: asyncio.Future[Response]


class Draft(NamedTuple):
    """A segment that has been edited, with the faults that were drawn for it."""

    segment: SegmentToEdit
    edit: PendingPostEdit
    faults: set[str]


class SimulatedTranslator:
    """Plays one assignment as events, with the faults that the scenario asks for.

    A segment takes three steps: `request` asks for a suggestion, `edit` waits for it and writes the
    post-edit, and `confirm` sends that. `work` takes these steps at the pace of the scenario's
    load, and a log's replay takes them at the log's own times.
    """

    def __init__(self, assignment: Assignment, context: RunContext) -> None:
        self.assignment = assignment
        self.context = context
        self._counts = context.counts
        self._transport = context.client.transport
        self._sender = EventSender(assignment, context)
        self._delayed: list[PendingPostEdit] = []

    async def work(self) -> None:
        """Go through the assignment, as the load and the think times allow."""
        scenario, number = self.context.scenario, 0
        while (
            number != self.assignment.segments
            and (planned := await self._wait_for_next_request()) is not None
        ):
            pair = next(self.assignment.pairs)
            request = await self.request(number, pair, planned if scenario.is_open else None)
            draft = await self.edit(request)
            if draft and not await self._think(draft):
                self._counts["unfinished"] += 1
                break
            await self.confirm(number, draft)
            number += 1
        await self.leave()

    async def request(
        self, number: int, pair: Pair, planned: float | None = None, mt: str | None = None
    ) -> SentRequest:
        """Ask for a suggestion. Its latency counts from `planned`, if that is given."""
        if pair.document != self._sender.document:
            await self._end_session()
            await self._sender.start_session(pair.document)
        asked = self.context.clock.now() if planned is None else planned
        self._counts["requests"] += 1
        return SentRequest(number, pair, asked, await self._sender.request(number, pair.source, mt))

    async def edit(
        self, request: SentRequest, baseline: str | None = None, method: Method = Method.OWN
    ) -> Draft | None:
        """Wait for the suggestion, and write its post-edit. None if the request was rejected.

        The translator's twin post-edits the baseline, with the same random draws. `baseline` is a
        log's MT, where that takes the model's place.
        """
        number, (source, target, _), asked, reply = request
        suggestion = await reply
        if not isinstance(suggestion, SuggestionReply):
            return None  # The recorder counts it as an error.
        waited_ms = max(0.0, (self.context.clock.now() - asked) * 1000 - suggestion.baseline_ms)
        self.context.latencies.add(asked, waited_ms)

        scenario, assignment = self.context.scenario, self.assignment
        random = Random(f"{scenario.seed} {assignment.number} {number}")
        faults = draw_faults(scenario.faults, random)
        segment = SegmentToEdit(source, suggestion.text, target, assignment.name, number, random)
        baseline = suggestion.baseline if baseline is None else baseline
        own = None
        if assignment.twin and baseline is not None:
            own = assignment.twin(segment._replace(suggestion=baseline, random=copy(random)))
        text = assignment.behaviour(segment)
        own = text if own is None else own
        clean = text if assignment.owns_terms else target
        edit = PendingPostEdit(number, text, clean, waited_ms, baseline, own, method)
        return Draft(segment, edit, faults)

    async def confirm(self, number: int, draft: Draft | None) -> None:
        """Finish a segment: send its post-edit, and the earlier ones that are now due."""
        if draft:
            await self._submit(draft)
            await self._send_extra_events(draft.faults)
        await self._send_delayed(up_to=number - LATE_BY)
        self._counts["finished"] += 1

    async def leave(self) -> None:
        """End the translator's work, and have their profile forget them if their kind says so."""
        await self._end_session()
        await self._sender.wait_for_outcome()
        if self.assignment.kind.forget_after is not None:
            await self._send_forget()

    async def _wait_for_next_request(self) -> float | None:
        """Wait until the next request is due and return its planned time, or None at the end."""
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

    async def _think(self, draft: Draft) -> bool:
        """Take a person's time over the post-edit. False if the run's time was up first."""
        scenario, clock, segment = self.context.scenario, self.context.clock, draft.segment
        if scenario.speed == "max":
            return True
        seconds = pause(scenario, self.assignment.number, segment, draft.edit.text)
        return await clock.wait_until(clock.now() + seconds)

    async def _submit(self, draft: Draft) -> None:
        """Send the post-edit now, later, twice or never, as the segment's faults have it."""
        segment, edit, faults = draft
        if "abandoned" in faults:
            await self._note_fault("abandoned")
        elif "late" in faults:
            await self._note_fault("late")
            self._delayed.append(edit)
        elif "second_post_edit" in faults:
            await self._note_fault("second_post_edit")
            self._delayed.append(edit)
            text, own = (
                typos(segment._replace(reference=each, random=copy(segment.random)), rate=0.3)
                for each in (edit.text, edit.baseline_post_edit)
            )
            await self._sender.post_edit(edit._replace(text=text, baseline_post_edit=own))
        else:
            await self._sender.post_edit(edit)

    async def _send_extra_events(self, faults: set[str]) -> None:
        """Send duplicate and invalid events, which must change nothing in the profile."""
        run, profile = self.context.run, self.assignment.profile
        for name in sorted(faults & {"duplicate", "malformed", "oversized"}):
            await self._note_fault(name)
        if "duplicate" in faults:
            await self._sender.repeat(self._counts["duplicate"])
        if "malformed" in faults:
            payload = malformed(run, profile, self._counts["malformed"])
            await self._transport.send_bytes(run, profile, payload)
        if "oversized" in faults:
            await self._transport.send_bytes(run, profile, oversized(run, profile))

    async def _note_fault(self, name: str) -> None:
        self._counts[name] += 1
        await self.context.notice("event-fault", name)

    async def _send_delayed(self, up_to: float) -> None:
        while self._delayed and self._delayed[0].segment <= up_to:
            await self._sender.post_edit(self._delayed.pop(0))

    async def _end_session(self) -> None:
        if self._sender.document is not None:
            await self._send_delayed(up_to=float("inf"))
            await self._sender.end_session()

    async def _send_forget(self) -> None:
        run, name = self.context.run, self.assignment.name
        self._counts["forgotten"] += 1
        await self._transport.ask(Forget(run=run, profile=self.assignment.profile, translator=name))
        await self.context.notice("fault", f"forget {name}")


def draw_faults(faults: FaultSettings, random: Random) -> set[str]:
    """Draw one segment's faults. This always uses the same count of random numbers."""
    return {name for name in EVENT_FAULTS if random.random() < getattr(faults, name)}


def malformed(run: str, profile: str, variant: int) -> bytes:
    """Make an event that is cut off, is not JSON, lacks a field or has an unknown version."""
    whole = _request(run, profile, "Hello.")
    variants = (
        whole[: len(whole) // 2],
        b"\xff\xfe\x00 not an event",
        whole.replace(b"source", b"sauces"),
        _request(run, profile, "Hello.", version=VERSION + 1000),
    )
    return variants[variant % len(variants)]


def oversized(run: str, profile: str) -> bytes:
    """Make a request that is over the size limit of an event."""
    return _request(run, profile, "long " * (MAX_EVENT_BYTES // 4))


def _request(run: str, profile: str, source: str, version: int = VERSION) -> bytes:
    return encode(
        Request(
            version=version,
            run=run,
            time=time.time(),
            profile=profile,
            translator=INVALID_SENDER,
            seq=0,
            segment=0,
            source=source,
        )
    )
