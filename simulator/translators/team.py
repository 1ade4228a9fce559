"""Plays the translators who share a profile, in an order that only the seed decides."""

from collections.abc import Sequence
from heapq import heappop, heappush

from simulator.translators.client import RunContext
from simulator.translators.load import pause
from simulator.translators.translator import Draft, SimulatedTranslator
from simulator.translators.workload import Assignment


async def play_team(members: Sequence[Assignment], context: RunContext) -> None:
    """Send a team's events one at a time, in the order of the members' think times.

    A suggestion depends on the colleagues' post-edits before it, so the agents' speed must have no
    say in the order. At `speed = "max"` nobody thinks, and the members take a segment each in turn.
    """
    translators = {each.number: SimulatedTranslator(each, context) for each in members}
    # Each member's next step: its time, their segment's number, and their own.
    steps = sorted((context.load.next_request(who, 0), 0, who) for who in translators)
    drafts: dict[int, Draft | None] = {}  # Of the members who have a segment open.
    while steps:
        time, number, who = heappop(steps)
        translator = translators[who]
        await context.clock.wait_until(time)
        if who in drafts:
            await translator.confirm(number, drafts.pop(who))
            heappush(steps, (time, number + 1, who))
        elif pair := next(translator.assignment.pairs, None):
            await context.wait_for_fault()
            if draft := await translator.edit(await translator.request(number, pair)):
                time += pause(context.scenario, who, draft.segment, draft.edit.text)
            drafts[who] = draft
            heappush(steps, (time, number, who))
        else:
            await translator.leave()
