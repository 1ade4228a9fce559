"""Decides when translators send: the load of a scenario, and how long people take to think.

Times are seconds since the run began. Think times follow Scarton et al. (IWSLT 2019).
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf
from random import Random
from typing import NamedTuple, Protocol

from onlinemt.scoring.verdict import seconds_per_word
from simulator.scenario.kinds import SegmentToEdit, edit_rate
from simulator.scenario.schema import Scenario

MU, SIGMA = 4.13, 0.92  # The log-normal distribution of seconds per segment.
MEAN_SECONDS = 91  # Per segment.
LONGEST_PAUSE = 1800.0  # Our cap on the distribution's tail, in seconds.
NOISE_SIGMA = 0.5  # Our choice for the part of SIGMA that length and edits do not explain.


class TimedStage(NamedTuple):
    """A stage on the run's time axis, with its level of load at the start and at the end.

    A level is a number of translators in closed load, and requests per second in open load.
    """

    shape: str
    start: float
    end: float
    first: float
    last: float

    def level(self, time: float) -> float:
        return self.first + (self.last - self.first) * (time - self.start) / (self.end - self.start)

    def up_to(self, time: float) -> "TimedStage":
        """Return the part of the stage that lies before `time`."""
        return self._replace(end=time, last=self.level(time)) if time < self.end else self


def timed_stages(scenario: Scenario) -> list[TimedStage]:
    """Lay out the scenario's stages one after another on the run's time axis.

    A ramp moves to its level and the others jump to it. After a spike the level falls back.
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
    """Schedules the requests of a process's translators."""

    def next_request(self, number: int, now: float) -> float:
        """Return when translator `number`, who is free now, is due to send; `inf` for never."""

    def missed(self) -> int:
        """Count the planned requests that nobody was free to send, once the run is over."""


class ClosedLoad:
    """Each translator goes on as soon as they are free, so a slow system gets fewer requests.

    Translators are numbered from 0, and one works only while the level is above their number.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._stages = timed_stages(scenario)
        random, translators = Random(f"{scenario.seed} join"), scenario.translator_count
        self._first_requests = [
            first_request_seconds(translators, random) / scenario.pace for _ in range(translators)
        ]

    def next_request(self, number: int, now: float) -> float:
        now = max(now, self._first_requests[number])
        if not self._stages:
            return now
        for stage in self._stages:
            time = max(now, stage.start)
            if time < stage.end and stage.level(time) > number:
                return time
            if time < stage.end and stage.last > number:
                fraction = (number - stage.first) / (stage.last - stage.first)
                return stage.start + fraction * (stage.end - stage.start)
        return inf

    def missed(self) -> int:
        return 0


class OpenLoad:
    """Requests arrive at random, whether or not the system keeps up.

    Any free translator takes the next one. Its latency counts from its planned time.
    """

    def __init__(self, scenario: Scenario, part: int = 0, parts: int = 1) -> None:
        self._arrivals = islice(planned_arrivals(scenario), part, None, parts)

    def next_request(self, number: int, now: float) -> float:
        return next(self._arrivals, inf)

    def missed(self) -> int:
        return sum(1 for _ in self._arrivals)


def planned_arrivals(scenario: Scenario) -> Iterator[float]:
    return arrivals(timed_stages(scenario), Random(f"{scenario.seed} arrivals"))


def arrivals(stages: Sequence[TimedStage], random: Random) -> Iterator[float]:
    """Draw a Poisson process that follows the stages, by thinning each stage's top rate."""
    for stage in stages:
        top, time = max(stage.first, stage.last), stage.start
        while top and (time := time + random.expovariate(top)) < stage.end:
            if random.random() * top < stage.level(time):
                yield time


def think_seconds(source: str, suggestion: str, post_edit: str, random: Random) -> float:
    """Draw the time from seeing a suggestion to sending its post-edit, at human pace."""
    per_word = seconds_per_word(edit_rate(suggestion, post_edit))
    noise = random.lognormvariate(-(NOISE_SIGMA**2) / 2, NOISE_SIGMA)
    return min(LONGEST_PAUSE, len(source.split()) * per_word * noise)


def pause(scenario: Scenario, translator: int, segment: SegmentToEdit, post_edit: str) -> float:
    """Draw the seconds of the run that a translator spends on a segment."""
    if scenario.speed == "max":
        return 0.0
    # Drawn apart from the segment's own numbers, so that the speed changes no post-edit.
    random = Random(f"{scenario.seed} pace {translator} {segment.number}")
    return think_seconds(segment.source, segment.suggestion, post_edit, random) / scenario.speed


def first_request_seconds(translators: int, random: Random) -> float:
    """Draw the time at which a translator sends their first request.

    It is drawn as the time left of a segment already under way, so that together they send at
    their steady rate from the first second. Fewer than 1,000 translators start sooner in
    proportion, so that a small run does not wait for its last one.
    """
    left = random.random() * random.lognormvariate(MU + SIGMA**2, SIGMA)
    return min(LONGEST_PAUSE, left) * min(1, translators / 1000)
