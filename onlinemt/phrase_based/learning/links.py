"""Mends a post-edit's alignment, so that what belongs together is never learned in parts."""

from collections.abc import Sequence

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.memory.history import Correction
from onlinemt.text.morphology import Morphology, folded
from onlinemt.text.tokens import Sentence, tokenize

Languages = tuple[Morphology, Morphology]  # The source's and the target's.


def link_corrections(
    source: Sentence, target: Sentence, links: Array, corrections: Sequence[Correction]
) -> Array:
    """Each word of a corrected term is linked to each of its translation's, and to no other."""
    for correction in corrections:
        here, there = _places(correction.source, source), _places(correction.target, target)
        for sources, targets in zip(here, there, strict=False):
            others = ~(np.isin(links[:, 0], sources) | np.isin(links[:, 1], targets))
            links = np.vstack([links[others], [(i, j) for i in sources for j in targets]])
    return links


def link_negations(source: Sentence, target: Sentence, links: Array, languages: Languages) -> Array:
    """Where only one side negates, its negation is tied to all that it negates.

    From "is missing" and "no está instalada", neither "is" nor "missing" is then learned alone.
    """
    sides = zip((source, target), languages, strict=True)
    here, there = (language.negations(folded(side)) for side, language in sides)
    for scope in () if here and there else here or there:
        own, other = (0, 1) if here else (1, 0)
        partners = np.unique(links[np.isin(links[:, own], scope[1:]), other])
        added = np.array([(k, partner) for k in scope for partner in partners], int).reshape(-1, 2)
        links = np.vstack([links[~np.isin(links[:, own], scope)], added[:, [own, other]]])
    return links


def _places(phrase: str, sentence: Sentence) -> list[range]:
    wanted, words = folded(tokenize(phrase)), folded(sentence)
    spans = (range(start, start + len(wanted)) for start in range(len(words)))
    return [span for span in spans if words[span.start : span.stop] == wanted]
