"""This checkout's throughput against another's, in one run: by turns, and side by side."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from figures import row
from streaming_cluster import Measurement, bench, no_think_time

from onlinemt.corpora import Pair

HERE = Path(__file__).parents[1]
# Many short rounds, since a shared machine changes its speed within a long one. Their number is
# even, so that each checkout goes first equally often.
ROUNDS = 24
ROUND_SECONDS = 3
# In these, both run at once and share the cores, so that a change of speed affects them alike.
SHARED_ROUNDS = 6
SHARED_SECONDS = 8
WARM_UP_SECONDS = 8


async def compare(
    model: Path, pairs: Sequence[Pair], warm_up: Sequence[Pair], other: Path, scale: float
) -> None:
    """Each checkout runs two workers on a broker of its own. This one's simulator loads both."""
    async with AsyncExitStack() as stack:
        clusters = []
        for checkout in HERE, other:
            with patch.dict(os.environ, PYTHONPATH=str(checkout.resolve())):  # Workers inherit it.
                opening = bench(model, 2, warm_up, WARM_UP_SECONDS * scale)
                clusters.append(await stack.enter_async_context(opening))
        size = len(pairs) // (ROUNDS + SHARED_ROUNDS)  # Each round's text is new, and not cached.
        texts = (pairs[start : start + size] for start in range(0, len(pairs), size))
        by_turns, side_by_side = [], []
        for number, text in zip(range(ROUNDS), texts, strict=False):
            order = number % 2, 1 - number % 2
            scenario = no_think_time(ROUND_SECONDS * scale)
            played = {side: await clusters[side].play(scenario, text) for side in order}
            by_turns.append((played[0], played[1]))
        for _, text in zip(range(SHARED_ROUNDS), texts, strict=False):
            scenario = no_think_time(SHARED_SECONDS * scale)
            side_by_side.append(await asyncio.gather(*(c.play(scenario, text) for c in clusters)))
    show("by turns", by_turns)
    show("side by side", side_by_side)


def show(method: str, rounds: Sequence[Sequence[Measurement]]) -> None:
    for name, target, rate in (
        ("Throughput", "0.97 or more", lambda each: each.summary.segments_per_second),
        ("Throughput per core that the workers use", "", lambda each: each.rate_per_core),
    ):
        ours, theirs = (list(map(rate, side)) for side in zip(*rounds, strict=True))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        row(
            f"{name}, {method}, as a ratio to the other checkout's",
            target,
            f"{mean(ours) / mean(theirs):.2f} of {mean(theirs):.1f} segments per second "
            f"(rounds: {min(ratios):.2f} to {max(ratios):.2f})",
        )
