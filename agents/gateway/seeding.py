"""Teaches a profile a whole memory or glossary, in batches. A second time changes nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from agents.gateway import bodies
from agents.gateway.client import GatewayClient, batches
from onlinemt.corpora import Corpus
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, CatstreamError, InputError
from onlinemt.formats.document import repeat_id
from onlinemt.memory.history import PairKind
from onlinemt.profile.seeding import PairKinds
from onlinemt.text.languages import matches, without_region


@dataclass
class Counts:
    """What seeding has taught and skipped."""

    learned: int = 0  # Including pairs that the profile had already.
    bans: int = 0
    long: int = 0  # Pairs that were skipped for their length.


def read(
    paths: list[Path], source: str | None, target: str | None, model: bodies.LanguagesBody
) -> Corpus:
    """Open a corpus in the model's languages, of any region unless one is given."""
    source, target = source or without_region(model.source), target or without_region(model.target)
    if not (matches(source, model.source) and matches(target, model.target)):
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
    kind: PairKind | None = None,
    origin: str = "",
) -> Counts:
    """Teach a corpus's pairs and bans. Without `kind`, each file shows whether it is a memory.

    The pairs' ids begin with `origin`, which `authors.author_of` explains.
    """
    counts = Counts()
    for body in seed_bodies(corpus, translator, kind, counts, origin):
        try:
            await client.seed(profile, body)
        except CatstreamError as error:
            if counts.learned:
                advice = "Seeding again goes on from there."
                error.args = (f"Stopped after {counts.learned:,} pairs. {error} {advice}",)
            raise
        counts.learned += len(body.pairs)
        progress(counts.learned)
    counts.bans = await forbid(client, profile, translator, corpus)
    if not (counts.learned or counts.bans):
        raise InputError("\n".join([f"{corpus} has no usable pair.", *corpus.notes()]))
    return counts


def seed_bodies(
    corpus: Corpus, translator: str, kind: PairKind | None, counts: Counts, origin: str
) -> Iterator[bodies.SeedBody]:
    for kind_of_run, run in groupby(pairs_to_teach(corpus, kind, counts, origin), itemgetter(0)):
        for batch in batches(map(itemgetter(1), run), bodies.MAX_SEED_PAIRS):
            yield bodies.SeedBody(batch, translator, kind_of_run)


def pairs_to_teach(
    corpus: Corpus, kind: PairKind | None, counts: Counts, origin: str = ""
) -> Iterator[tuple[PairKind | None, bodies.PairBody]]:
    """Yield each pair once, with its kind, and with the tags and the id that a document gives it.

    Only a glossary's pairs lose their tags, because a term must match in any formatting.
    """
    kinds = None if kind else PairKinds(corpus)
    seen: Counter[tuple[str, str]] = Counter()
    for pair in corpus:
        source, target = pair[:2]
        kind_of_pair = kinds.of(source, target) if kinds else kind
        if pair.tagged and kind is not PairKind.GLOSSARY:
            (source, target), kind_of_pair = pair.tagged, PairKind.MEMORY
        seen[source, pair.context] += 1
        if max(len(source), len(target)) > MAX_SEGMENT_CHARACTERS:
            counts.long += 1
        else:
            context, number = bodies.fitting_context(pair.context), seen[source, pair.context]
            yield kind_of_pair, bodies.PairBody(source, target, context, origin + repeat_id(number))


async def forbid(client: GatewayClient, profile: str, translator: str, corpus: Corpus) -> int:
    """Teach the corpus's bans that are not yet in force, and return how many it has in all."""
    bans, in_force = corpus.bans, set()
    if bans and profile in await client.profiles():
        terms = await client.terms(profile)
        in_force = {
            (t.source, t.target) for t in terms if t.forbidden and t.translator == translator
        }
    for source, target in (ban for ban in bans if ban not in in_force):
        ban = bodies.NewTermBody(
            source=source, target=target, forbidden=True, translator=translator
        )
        await client.add_term(profile, ban)
    return len(bans)
