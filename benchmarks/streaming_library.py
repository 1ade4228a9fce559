"""The library with no stream around it: the baseline of `streaming.py`, and a profile's size."""

import multiprocessing
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from onlinemt import Model, Profile, warm_up
from onlinemt.corpora import Pair
from onlinemt.scoring import score
from simulator.translators.workload import ShardedCorpus


class Loop(NamedTuple):
    model: Path
    pairs: Sequence[Pair]
    translators: int
    seconds: float
    scored: bool  # Whether it also makes the baseline's translation and scores both, as agents do.

    def rate(self, processes: int) -> float:
        """Segments per second, with the translators shared out among the processes."""
        context = multiprocessing.get_context("spawn")
        with context.Manager() as manager, context.Pool(processes) as pool:
            ready = manager.Barrier(processes)
            return sum(pool.starmap(self.part, [(n, processes, ready) for n in range(processes)]))

    def part(self, part: int, parts: int, ready) -> float:
        model, work = Model.load(self.model), ShardedCorpus(self.pairs, self.translators, None)
        warm_up(model)
        profiles = [(Profile(model), work.stream(n)) for n in range(part, self.translators, parts)]
        ready.wait()
        started, done = time.monotonic(), 0
        for profile, stream in cycle(profiles):
            source, post_edit, _ = next(stream)
            suggestion = profile.translate(source)
            profile.learn(suggestion, post_edit)
            if self.scored:
                for text in model.translate(source), suggestion.text:
                    score(text, post_edit, model.target_language)
            done += 1
            if time.monotonic() > started + self.seconds:
                break
        return done / (time.monotonic() - started)


def profile_sizes(folder: Path, pairs: Sequence[Pair], ages: Sequence[int]) -> Iterator[list[int]]:
    """At each age in segments, one profile's bytes in memory and as a snapshot."""
    model = Model.load(folder)
    profile, stream, age = Profile(model), cycle(pairs), 0
    for next_age in ages:
        for source, post_edit, _ in islice(stream, next_age - age):
            profile.learn(profile.translate(source), post_edit)
        age, snapshot = next_age, profile.to_bytes()
        # What the profile says of itself is checked against what a copy of it really allocates.
        tracemalloc.start()
        copy = Profile.from_bytes(model, snapshot)
        copy.translate(pairs[0].source)
        allocated, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        yield [max(profile.nbytes, allocated), len(snapshot)]
