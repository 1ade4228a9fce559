"""When each translator may send their next request. Times are seconds since the run began."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf
from random import Random
from typing import NamedTuple, Protocol

from simulator.scenario.schema import Scenario
from simulator.translators.think_time import first_request_seconds


class TimedStage(NamedTuple):
    """A stage in time, with its level at both ends."""

    shape: str
    start: float
    end: float
    first: float
    last: float

    def level(self, time: float) -> float:
        return self.first + (self.last - self.first) * (time - self.start) / (self.end - self.start)


def spans(scenario: Scenario) -> list[TimedStage]:
    """A ramp moves to its level and the others jump to it. After a spike the level falls back.

    Closed stages are scaled so that their peak is the scenario's number of translators.
    """
    laid_out = []
    time = level = 0.0
    for stage in scenario.stages:
        target = level if stage.rate is None else stage.rate
        if stage.translators is not None:
            target = (
                stage.translators * scenario.translator_count / max(1, scenario.peak_translators)
            )
        first = level if stage.shape == "ramp" else target
        laid_out.append(TimedStage(stage.shape, time, time + stage.seconds, first, target))
        time += stage.seconds
        level = level if stage.shape == "spike" else target
    return laid_out


class Load(Protocol):
    def plan(self, number: int, now: float) -> float:
        """When this translator, who is free now, is due to send a request; `inf` for never."""

    def missed(self) -> int:
        """How many planned requests nobody was free to send, once the run is over."""


class ClosedLoad:
    """Each translator goes on as soon as they are free, while the level is above their number."""

    def __init__(self, scenario: Scenario) -> None:
        self._spans = spans(scenario)
        random, crowd = Random(f"{scenario.seed} join"), scenario.translator_count
        speed = inf if scenario.speed == "max" else scenario.speed
        self._joins = [first_request_seconds(crowd, random) / speed for _ in range(crowd)]

    def plan(self, number: int, now: float) -> float:
        now = max(now, self._joins[number])
        if not self._spans:
            return now
        for span in self._spans:
            time = max(now, span.start)
            if time < span.end and span.level(time) > number:
                return time
            if time < span.end and span.last > number:
                climb = (number - span.first) / (span.last - span.first)
                return span.start + climb * (span.end - span.start)
        return inf

    def missed(self) -> int:
        return 0


class OpenLoad:
    """Requests arrive at random whether or not the system keeps up, and any free translator
    takes the next. One that is sent late has waited since its planned time."""

    def __init__(self, scenario: Scenario, part: int = 0, parts: int = 1) -> None:
        every = arrivals(spans(scenario), Random(f"{scenario.seed} arrivals"))
        self._arrivals = islice(every, part, None, parts)

    def plan(self, number: int, now: float) -> float:
        return next(self._arrivals, inf)

    def missed(self) -> int:
        return sum(1 for _ in self._arrivals)


def arrivals(stages: Sequence[TimedStage], random: Random) -> Iterator[float]:
    """A Poisson process that follows the stages: drawn at each one's top rate, then thinned."""
    for span in stages:
        top, time = max(span.first, span.last), span.start
        while top and (time := time + random.expovariate(top)) < span.end:
            if random.random() * top < span.level(time):
                yield time
