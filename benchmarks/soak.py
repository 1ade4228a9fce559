"""Whether latency and memory stay flat over many segments. Prints a table of docs/capacity.md.

    python benchmarks/soak.py MODEL CORPUS... [--segments 100000] [--profiles 100]

The profiles take turns on embedded agents, which store them in a file. One segment is handled at a
time and timed in CPU time, so the machine need not be idle.
"""

import argparse
import asyncio
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

import psutil
from figures import heading, machine, row
from old_profiles_tasks import Caller, read_pairs

from agents.runtime.transports import connect
from simulator.analysis.summary import percentiles
from streams.events import PostEdit, Request

ROWS = 10


async def soak(model: Path, pairs: list, segments: int, profiles: int) -> None:
    turns = enumerate(zip(cycle(f"p{number}" for number in range(profiles)), cycle(pairs)))
    heading(
        "Segments", "Request p50, ms", "p99", "Post-edit p50", "p99", "Profiles, MB", "Other MB"
    )
    with TemporaryDirectory() as data:
        async with connect("embedded", model, data=Path(data)) as transport:
            call, sizes = Caller(transport).call, {}
            for _ in range(ROWS):
                requests, post_edits = [], []
                for number, (profile, (source, target)) in islice(turns, segments // ROWS):
                    started = process_time()
                    await call(Request, profile, segment=number, source=source)
                    answered = process_time()
                    outcome = await call(PostEdit, profile, segment=number, text=target)
                    requests.append(1000 * (answered - started))
                    post_edits.append(1000 * (process_time() - answered))
                    sizes[profile] = outcome.profile_bytes
                times = [percentiles(each) for each in (requests, post_edits)]
                memory, learned = psutil.Process().memory_info(), sum(sizes.values())
                megabytes = learned // 10**6, (memory.rss - memory.shared - learned) // 10**6
                row(f"{number + 1:,}", *(ms for t in times for ms in (t.p50, t.p99)), *megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--segments", type=int, default=100_000)
    parser.add_argument("--profiles", type=int, default=100)
    asked = parser.parse_args()
    Random(0).shuffle(pairs := read_pairs(asked.model, asked.corpora))
    print(machine())
    asyncio.run(soak(asked.model, pairs, asked.segments, asked.profiles))


if __name__ == "__main__":
    main()
