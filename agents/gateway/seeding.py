"""Teaches a profile a whole memory or glossary, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from agents.gateway import bodies
from agents.gateway.client import GatewayClient
from onlinemt.corpora import Corpus
from onlinemt.errors import CatstreamError, InputError
from onlinemt.languages import primary
from onlinemt.limits import MAX_SEGMENT_CHARACTERS

ENVELOPE_BYTES = 10_000  # Room for the names and the other fields around the pairs.


@dataclass
class Counts:
    learned: int = 0
    bans: int = 0
    long: int = 0


def read(
    paths: list[Path], source: str | None, target: str | None, model: bodies.LanguagesBody
) -> Corpus:
    """The corpus in the model's languages, of any region unless one is given."""
    source, target = source or primary(model.source), target or primary(model.target)
    if (primary(source), primary(target)) != (primary(model.source), primary(model.target)):
        raise InputError(
            f"The model translates {model.source} to {model.target}, not {source} to {target}."
        )
    return Corpus(paths, source, target)


async def seed(
    client: GatewayClient,
    profile: str,
    translator: str,
    corpus: Corpus,
    progress: Callable[[int], None],
) -> Counts:
    counts = Counts()
    for batch in batches(usable(corpus, counts)):
        try:
            await client.seed(profile, bodies.SeedBody(batch, translator))
        except CatstreamError as error:
            if counts.learned:
                advice = f"Before trying again, make {profile} forget {translator}."
                error.args = (f"Stopped after {counts.learned:,} pairs. {error} {advice}",)
            raise
        counts.learned += len(batch)
        progress(counts.learned)
    for source, target in corpus.bans:
        ban = bodies.NewTermBody(
            source=source, target=target, forbidden=True, translator=translator
        )
        await client.add_term(profile, ban)
        counts.bans += 1
    if not (counts.learned or counts.bans):
        raise InputError("\n".join([f"{corpus} has no usable pair.", *corpus.notes()]))
    return counts


def usable(corpus: Corpus, counts: Counts) -> Iterator[bodies.PairBody]:
    for source, target, _ in corpus:
        if max(len(source), len(target)) > MAX_SEGMENT_CHARACTERS:
            counts.long += 1
        else:
            yield bodies.PairBody(source, target)


def batches(pairs: Iterable[bodies.PairBody]) -> Iterator[list[bodies.PairBody]]:
    """As many pairs at a time as one call may hold."""
    batch: list[bodies.PairBody] = []
    size = ENVELOPE_BYTES
    for pair in pairs:
        weight = len(msgspec.json.encode(pair)) + 1
        if len(batch) == bodies.MAX_SEED_PAIRS or size + weight > bodies.MAX_BODY_BYTES:
            yield batch
            batch, size = [], ENVELOPE_BYTES
        batch.append(pair)
        size += weight
    if batch:
        yield batch
