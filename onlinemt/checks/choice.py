"""Prefers a candidate that passes the checks."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from onlinemt.checks.failure import Check, CheckFailure

T = TypeVar("T")
Failures = tuple[CheckFailure, ...]


def choose(
    candidates: Iterable[T], check: Callable[[T], Iterable[CheckFailure]]
) -> tuple[T, Failures]:
    """The first of the candidates that fail least, and its failures.

    No candidate is taken after one has passed, so a generator can put off the work of making them.
    """
    remaining = iter(candidates)
    best = next(remaining)
    failures = tuple(check(best))
    for candidate in remaining if failures else ():
        if (fewer := _if_fewer(check(candidate), failures)) is not None:
            best, failures = candidate, fewer
        if not failures:
            break
    return best, failures


def _if_fewer(found: Iterable[CheckFailure], known: Failures) -> Failures | None:
    """Stops checking as soon as the candidate can be no better."""
    failures: Failures = ()
    for failure in found:
        failures += (failure,)
        if _gravity(failures) >= _gravity(known):
            return None
    return failures


def _gravity(failures: Sequence[CheckFailure]) -> tuple[int, int]:
    """Another wording of a term says the same thing, so it counts only after all else."""
    terms = sum(failure.check == Check.TERMS for failure in failures)
    return len(failures) - terms, terms
