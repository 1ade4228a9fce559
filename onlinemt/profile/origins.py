"""Which entries of a profile's history are behind a suggestion, and who taught them."""

from collections.abc import Iterator
from enum import StrEnum

import msgspec

from onlinemt.memory.history import UNNUMBERED
from onlinemt.memory.translation_memory import CLOSE_MATCH
from onlinemt.profile.learner import Learner, Translation
from onlinemt.profile.lessons import Suggestion
from onlinemt.profile.shared_layer import SharedLayer
from onlinemt.terms.term import violated

MAX_ORIGINS = 12  # Of one suggestion, so that an outcome stays small.


class OriginKind(StrEnum):
    MATCH = "match"  # The closest segment in the memory.
    TERM = "term"
    PAIR = "pair"  # A phrase pair.


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that a profile was taught, and then used in a suggestion.

    Its text is part of that suggestion and its source, so it copies nothing from the segment in
    which it was taught. A match has no text.
    """

    kind: OriginKind
    translator: str
    segment: int | None = None  # That translator's. None for what was seeded or added by name.
    source: str = ""
    target: str = ""


def find_origins(
    shared: SharedLayer, learner: Learner, suggestion: Suggestion, baseline: str, size: int
) -> Iterator[Origin]:
    """Yield what the history's first `size` entries gave to a suggestion and not its baseline."""

    def origin(kind: OriginKind, position: int, *texts: str) -> Origin:
        entry = shared.history.entries[position]
        segment = None if entry.segment == UNNUMBERED else entry.segment
        return Origin(kind, entry.translator, segment, *texts)

    source, shown = suggestion.source, Translation(suggestion.text, suggestion.details)
    if suggestion.match >= CLOSE_MATCH and (place := _closest(shared, suggestion, size)) >= 0:
        yield origin(OriginKind.MATCH, place)
    for match in violated(shared.terms_in(source), baseline):
        term = match.term
        if term.position < size and not term.is_forbidden and not violated([match], shown.text):
            yield origin(OriginKind.TERM, term.position, match.source, match.target)
    for pair in learner.pairs_behind(shared.protect(source).text, shown, baseline, size):
        yield origin(OriginKind.PAIR, pair.position, pair.source, pair.target)


def _closest(shared: SharedLayer, suggestion: Suggestion, size: int) -> int:
    """Return the position of the pair that was suggested, or of the closest source, or -1."""
    if 0 <= (exact := shared.history.position_of(suggestion.source, suggestion.text)) < size:
        return exact
    matches = shared.matches(suggestion.source)
    closest = matches._replace(similarity=matches.similarity[:size]).closest
    return -1 if closest is None else closest
