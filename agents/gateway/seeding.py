"""Teaches a profile a whole memory or glossary, in batches. A second time changes nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from agents.gateway import bodies
from agents.gateway.client import GatewayClient, batches
from onlinemt.corpora import Corpus
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, CatstreamError, InputError
from onlinemt.formats.documents.document import repeat_id
from onlinemt.formats.documents.spellings import with_other_spellings
from onlinemt.memory.history import PairKind
from onlinemt.profile.seeding import PairKinds
from onlinemt.text.languages import matches, without_region


@dataclass
class Counts:
    learned: int = 0  # With those that the profile had already.
    forms: int = 0  # Those of `learned` that are with inline codes, or further plural forms.
    bans: int = 0
    long: int = 0


def read(
    paths: list[Path], source: str | None, target: str | None, model: bodies.LanguagesBody
) -> Corpus:
    """The corpus in the model's languages, of any region unless one is given."""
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
) -> Counts:
    """Without `kind`, each file shows whether it is a memory."""
    counts = Counts()
    for body in seed_bodies(corpus, translator, kind, counts):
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
    corpus: Corpus, translator: str, kind: PairKind | None, counts: Counts
) -> Iterator[bodies.SeedBody]:
    kinds = None if kind else PairKinds(corpus)
    runs = groupby(
        usable(corpus, counts), lambda p: kinds.of(p.source, p.target) if kinds else kind
    )
    for kind_of_run, pairs in runs:
        for batch in batches(pairs, bodies.MAX_SEED_PAIRS):
            yield bodies.SeedBody(batch, translator, kind_of_run)


def usable(corpus: Corpus, counts: Counts) -> Iterator[bodies.PairBody]:
    """A pair's id is its number among those with its source and context, as in a document."""
    seen: Counter[tuple[str, str]] = Counter()
    for pair, is_own in with_other_spellings(corpus):
        seen[pair.source, pair.context] += 1
        if max(len(pair.source), len(pair.target)) > MAX_SEGMENT_CHARACTERS:
            counts.long += 1
        else:
            counts.forms += not is_own
            number, context = seen[pair.source, pair.context], bodies.fitting_context(pair.context)
            yield bodies.PairBody(pair.source, pair.target, context, repeat_id(number))


async def forbid(client: GatewayClient, profile: str, translator: str, corpus: Corpus) -> int:
    """Returns how many wordings the corpus forbids."""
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
