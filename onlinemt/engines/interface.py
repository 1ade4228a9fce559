"""What an engine is, and how one is found."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from math import isfinite
from typing import NamedTuple, Protocol

from onlinemt.errors import EngineError, InputError

GROUP = "catstream.engines"


class Candidate(NamedTuple):
    text: str
    score: float  # Higher is better. A log probability, or anything on about that scale.


class Engine(Protocol):
    """Its entry point is called with the text after `NAME:` and the two languages' codes."""

    def translate(self, source: str, size: int) -> Iterable[tuple[str, float]]:
        """Up to `size` translations with their scores: the same every time, from any thread."""
        ...


def ranked(engine: Engine, source: str, size: int) -> list[Candidate]:
    """An engine's answer, best first, and checked: it is someone else's code."""
    try:
        answer = list(engine.translate(source, size))
    except OSError as error:  # Timeouts and lost connections are among these.
        raise EngineError(f"The engine failed with {type(error).__name__}: {error}") from error
    found = [Candidate(text.strip(), float(score)) for text, score in answer]
    usable = [candidate for candidate in found if isfinite(candidate.score)]
    if not usable:
        raise InputError(f"The engine gave no scored translation of {source[:60]!r}.")
    return sorted(usable, key=lambda candidate: -candidate.score)[:size]


def find(specification: str, source_language: str, target_language: str) -> Engine:
    """Start the engine that `NAME:ARGUMENT` names."""
    name, _, argument = specification.partition(":")
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        names = ", ".join(sorted(installed.names))
        raise InputError(f"{name!r} is not an installed engine: choose from {names}.")
    return installed[name].load()(argument, source_language, target_language)
