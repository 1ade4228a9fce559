"""Prefers a candidate that passes the checks."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from onlinemt.checks.failure import Check, CheckFailure

T = TypeVar("T")
Failures = tuple[CheckFailure, ...]

# An N-best entry takes about as long to write out and check as a twentieth of a search. A long
# sentence's entries differ in few places, so on development text the later ones seldom help.
CHARACTERS_CHECKED = 1_500
FEWEST_CHECKED = 10


def entries_to_check(best: str) -> int:
    """How many entries of an N-best list are worth offering, given the text of its first."""
    return max(FEWEST_CHECKED, CHARACTERS_CHECKED // max(1, len(best)))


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
