"""Prefers a candidate that passes the checks."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from onlinemt.checks.failure import CheckFailure

T = TypeVar("T")


def choose(
    candidates: Iterable[T], check: Callable[[T], Iterable[CheckFailure]]
) -> tuple[T, tuple[CheckFailure, ...]]:
    """The best of the candidates, which come in order of preference, and what it fails.

    A later one is better only if it fails some check less often, and none more often. So a
    missing term is never mended at the price of a lost negation. No candidate is taken from
    `candidates` after one has passed, which lets a generator put off the work of making them.
    """
    remaining = iter(candidates)
    best = next(remaining)
    if failures := tuple(check(best)):
        for candidate in remaining:
            found = tuple(islice(check(candidate), len(failures)))  # No better, if it has so many.
            if len(found) < len(failures) and _by_check(found) < _by_check(failures):
                best, failures = candidate, found
            if not failures:
                break
    return best, failures


def _by_check(failures: Sequence[CheckFailure]) -> Counter[str]:
    return Counter(failure.check for failure in failures)
