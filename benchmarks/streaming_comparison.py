"""This checkout's throughput against another's, in alternating rounds of one run."""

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
        measured: tuple[list[Measurement], list[Measurement]] = [], []
        size = len(pairs) // ROUNDS
        for number in range(ROUNDS):
            text = pairs[number * size : (number + 1) * size]  # New, so that nothing is cached.
            for side in number % 2, 1 - number % 2:
                measured[side].append(
                    await clusters[side].play(no_think_time(ROUND_SECONDS * scale), text)
                )

    for name, target, rate in (
        ("Throughput", "0.95 or more", lambda each: each.summary.segments_per_second),
        ("Throughput per core that the workers use", "", lambda each: each.rate_per_core),
    ):
        ours, theirs = ([rate(each) for each in side] for side in measured)
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        row(
            f"{name}, as a ratio to the other checkout's",
            target,
            f"{mean(ours) / mean(theirs):.2f} of {mean(theirs):.1f} segments per second "
            f"(rounds: {min(ratios):.2f} to {max(ratios):.2f})",
        )
