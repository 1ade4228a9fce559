"""Plays a log's translators, in the log's order and at its pace."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from onlinemt.errors import InputError
from onlinemt.formats.pairs import Skip
from onlinemt.scoring.verdict import Method
from simulator.scenario.log import Log, LoggedSegment
from simulator.scenario.schema import MAX_TRANSLATORS, Scenario
from simulator.translators.client import RunContext
from simulator.translators.translator import Draft, SimulatedTranslator
from simulator.translators.workload import Assignment, Workload, is_playable
from streams.events import LAST_DATE

FIRST_DATE = 5e8  # The year 1985. An earlier time counts from the log's start, and is no date.


class LogStep(NamedTuple):
    """A request or a post-edit of the log. Steps sort into the order in which they are sent."""

    time: float  # Seconds since the log began.
    row: int  # The segment's place in the log.
    is_post_edit: bool


def timetable(
    segments: Sequence[LoggedSegment], longest_pause: float | None = None
) -> list[LogStep]:
    """Schedule each segment's request at its time, and its post-edit its seconds later.

    A translator has one segment open at a time, so opening the next ends it at the latest.
    """
    steps: list[LogStep] = []
    next_opened = defaultdict[str, float](lambda: inf)
    for row, segment in reversed(list(enumerate(segments))):
        end = min(segment.time + segment.seconds, next_opened[segment.translator])
        steps += LogStep(segment.time, row, False), LogStep(end, row, True)
        next_opened[segment.translator] = segment.time
    steps.sort()
    timed = [step._replace(time=0.0) for step in steps[:1]]
    for before, step in pairwise(steps):
        pause = min(step.time - before.time, longest_pause or inf)
        timed.append(step._replace(time=timed[-1].time + pause))
    return timed


class LogWorkload(Workload):
    """A workload in which a log says who translates what, and when."""

    def __init__(
        self,
        scenario: Scenario,
        log: Log,
        languages: tuple[str, str],
        is_on_logged_mt: bool = False,
    ) -> None:
        """With `is_on_logged_mt`, each request carries its row's MT for the profile to edit."""
        self.is_on_logged_mt = is_on_logged_mt
        _check(scenario, log)
        self._work: dict[str, list[LoggedSegment]] = {}
        playable = [segment for segment in log.segments if is_playable(segment.pair)]
        for segment in playable:
            self._work.setdefault(segment.translator, []).append(segment)
        if len(self._work) > MAX_TRANSLATORS:
            raise InputError(f"The log has more than {MAX_TRANSLATORS:,} translators.")
        self._names = list(self._work)
        pairs = [segment.pair for segment in log.segments]
        scenario = replace(scenario, translators=len(self._names))
        notes = [f"Skipped {Skip.EMPTY}: {log.skipped:,}"] if log.skipped else []
        super().__init__(scenario, pairs, languages, notes)
        self.segments = list(self._assigned(playable))
        self.steps = timetable(self.segments, scenario.longest_pause)

    @property
    def seconds(self) -> float:
        """How long the log takes at its own pace."""
        return self.steps[-1].time if self.steps else 0.0

    @property
    def expires_after(self) -> float:
        """How long a profile may idle: the whole log, and a second of the agents' time per step."""
        return super().expires_after + self.seconds / self.scenario.pace + len(self.steps)

    def warnings(self, reused: int) -> Iterator[str]:
        yield from super().warnings(reused)
        unaided = sum(not segment.mt for segment in self.segments)
        if unaided and self.scenario.baseline == "logged":
            yield f"The log has no MT for {unaided:,} of its segments, whose baseline is empty."

    def _assignment(self, number: int) -> Assignment:
        usual, name = super()._assignment(number), self._names[number]
        work = self._work[name][: self.scenario.segments][: usual.kind.forget_after]
        profiles = sorted({segment.profile for segment in self._work[name]} - {""})
        if len(profiles) > 1:
            raise InputError(
                f"In the log, {name} works in the profiles {profiles[0]} and {profiles[1]}. "
                "A translator belongs to one profile: give them a name in each."
            )
        profile = next(iter(profiles), usual.profile if self.scenario.team_size > 1 else name)
        pairs = (segment.pair for segment in work)
        return usual._replace(name=name, profile=profile, pairs=pairs, segments=len(work))

    def _assigned(self, segments: Sequence[LoggedSegment]) -> Iterator[LoggedSegment]:
        """Drop the segments beyond each translator's limit."""
        left = {each.name: each.segments or 0 for each in self.assignments}
        for segment in segments:
            left[segment.translator] -= 1
            if left[segment.translator] >= 0:
                yield segment


def _check(scenario: Scenario, log: Log) -> None:
    for_a_corpus = {
        "a shuffle": scenario.shuffle,
        "stages": scenario.stages,
        "`interleave`": scenario.interleave,
        "a drift": any(kind.drift or kind.kind == "drifting" for kind in scenario.kinds),
    }
    if given := [name for name, value in for_a_corpus.items() if value]:
        raise InputError(f"A log says who translates what and when, so it cannot have {given[0]}.")
    if scenario.baseline == "logged" and not log.has_mt:
        raise InputError("--baseline logged needs the MT that was shown, in a column named mt.")


def _as_logged(draft: Draft | None, segment: LoggedSegment) -> Draft | None:
    """Give a post-edit the log's own date and seconds, where the log has them."""
    if draft is None:
        return None
    date = segment.time if FIRST_DATE < segment.time <= LAST_DATE else None
    return draft._replace(edit=draft.edit._replace(edited_at=date, seconds=segment.seconds or None))


async def replay(workload: LogWorkload, context: RunContext) -> None:
    """Send each step of the log when it is due.

    A post-edit waits for its suggestion, and later steps wait with it, which keeps the log's order.
    """
    scenario = context.scenario
    translators = {each.name: SimulatedTranslator(each, context) for each in workload.assignments}
    drafts: dict[int, asyncio.Task[Draft | None]] = {}  # By row.
    done: Counter[str] = Counter()
    is_logged = workload.is_on_logged_mt or scenario.baseline == "logged"
    method = Method.LOGGED if is_logged else Method.OWN
    try:
        for time, row, is_post_edit in workload.steps:
            segment = workload.segments[row]
            translator, number = translators[segment.translator], done[segment.translator]
            await context.clock.wait_until(time / scenario.pace)
            if not is_post_edit:
                await context.wait_for_fault()
                mt = segment.mt if workload.is_on_logged_mt else None
                request = await translator.request(number, segment.pair, mt=mt)
                baseline = segment.mt if scenario.baseline == "logged" else None
                drafts[row] = asyncio.create_task(translator.edit(request, baseline, method))
                continue
            await translator.confirm(number, _as_logged(await drafts.pop(row), segment))
            done[segment.translator] += 1
            if number + 1 == translator.assignment.segments:
                await translator.leave()
    finally:
        for draft in drafts.values():
            draft.cancel()
