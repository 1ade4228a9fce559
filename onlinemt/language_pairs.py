"""Chooses among the language pairs that are on offer."""

from collections.abc import Sequence
from typing import NamedTuple

from onlinemt.errors import InputError
from onlinemt.languages import normal, primary


class LanguagePair(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source or '*'}|{self.target or '*'}"


class UnknownPairError(InputError):
    """No model translates between those languages."""


def closest_pair(offered: Sequence[LanguagePair], source: str, target: str) -> LanguagePair:
    """The first of those that fit best. An empty code fits any language.

    A region only chooses between pairs, because some tools add one of their own accord.

    >>> offered = [LanguagePair("en", target) for target in ("es", "pt-PT", "pt-BR")]
    >>> [closest_pair(offered, "en-US", target).target for target in ("es-MX", "pt_br", "pt", "")]
    ['es', 'pt-BR', 'pt-PT', 'es']
    """
    wanted = LanguagePair(source, target)
    fitting = [pair for pair in offered if fits(wanted, pair)]
    if not fitting:
        pairs = " and ".join(map(str, offered))
        raise UnknownPairError(f"This server translates {pairs}, not {wanted!s:.40}.")
    return min(fitting, key=lambda p: (distance(target, p.target), distance(source, p.source)))


def fits(wanted: LanguagePair, offered: LanguagePair) -> bool:
    sides = zip(wanted, offered, strict=True)
    return all(not asked or primary(asked) == primary(given) for asked, given in sides)


def distance(wanted: str, offered: str) -> int:
    """Between two codes of one language: the same variety, one with no region, or another."""
    if not wanted or variety(wanted) == variety(offered):
        return 0
    return 2 if variety(offered) else 1


def variety(language: str) -> list[str]:
    """What follows the language in a code: its script and its region."""
    return normal(language).split("-")[1:]
