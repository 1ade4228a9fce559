"""Translates documents and lines through a gateway, without storing anything."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from agents.gateway import bodies
from agents.gateway.client import GatewayClient, batches
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError, NoTranslationError, check_length
from onlinemt.formats.document import Document, Segment, State, Target

SEGMENTS_IN_BATCH = 50  # Few enough for a slow engine to answer before the client gives up.


@dataclass
class Filling:
    """The translations for a document's untranslated segments, and the problems, by index."""

    targets: dict[int, Target] = field(default_factory=dict)
    exact: int = 0  # How many of the targets are exact matches.
    warnings: dict[int, str] = field(default_factory=dict)  # The checks that a target fails.
    failures: dict[int, str] = field(default_factory=dict)  # Why a segment got no target.


async def fill(
    client: GatewayClient,
    profile: str,
    document: Document,
    progress: Callable[[int, int], None],
    translator: str,
) -> Filling:
    """Translate the segments that nobody has worked on, asking once for a repeated source."""
    wanted = {n: s for n, s in enumerate(document.segments) if s.state is State.UNTRANSLATED}
    fitting = (each for each in wanted.values() if len(each.source) <= MAX_SEGMENT_CHARACTERS)
    sources = dict.fromkeys(map(as_source, fitting))
    suggestions: dict[bodies.SourceBody, bodies.SuggestionBody] = {}
    for batch in batches(sources, SEGMENTS_IN_BATCH):
        answers = await client.translate(bodies.BatchBody(batch, profile, translator))
        suggestions.update(zip(batch, answers, strict=True))
        progress(len(suggestions), len(sources))

    filling = Filling()
    for index, segment in wanted.items():
        try:
            check_length(segment.source)
            found = suggestions[as_source(segment)]
            if not found.suggestion.strip():
                raise InputError(found.error or "its translation is empty")
            document.check(index, found.suggestion)
        except InputError as error:
            filling.failures[index] = str(error)
            continue
        filling.targets[index] = Target(found.suggestion)
        filling.exact += found.match == 100
        if found.warnings:
            filling.warnings[index] = " ".join(each.message for each in found.warnings)
    return filling


async def translate_line(client: GatewayClient, profile: str, line: str, translator: str) -> str:
    """Translate a line into one line, even where a memory's translation has several."""
    check_length(line)
    if not line.strip():
        return line
    batch = bodies.BatchBody([bodies.SourceBody(line)], profile, translator)
    (found,) = await client.translate(batch)
    if found.error:
        raise NoTranslationError(found.error)
    return re.sub(r"\r?\n", " ", found.suggestion)


def as_source(segment: Segment) -> bodies.SourceBody:
    return bodies.SourceBody(segment.source, bodies.fitting_context(segment.context))
