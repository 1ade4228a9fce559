"""What seeding a profile adds to a model that was trained on the same memory.

Each corpus's first 1,000 pairs are the test, and the rest are the memory.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from figures import heading, row
from sacrebleu import corpus_bleu
from texts import BLOCK, shuffled

import onlinemt
from onlinemt import Model, Profile
from onlinemt.corpora import Corpus, Pair
from onlinemt.profile.seeding import PairKinds

SAMPLE = 400  # Of the memory's own sources.


def seeded(model: Model, memory: list[Pair], kinds: PairKinds | None) -> Callable[[str], str]:
    """Without `kinds`, every short pair is taken for a term."""
    profile = Profile(model)
    for source, target, _ in memory:
        profile.apply(profile.study_pair(source, target, kind=kinds and kinds.of(source, target)))
    return lambda source: profile.translate(source).text


def measure(corpus: Corpus, shuffle: bool, folder: Path) -> None:
    pairs = shuffled(list(corpus)) if shuffle else list(corpus)
    test, memory = pairs[:BLOCK], pairs[BLOCK:]
    model = onlinemt.train(memory, corpus.source_language, corpus.target_language, folder)
    latest = {pair.source: pair.target for pair in memory}
    sample = Random(0).sample(list(latest), SAMPLE)

    def exact(translate: Callable[[str], str]) -> int:
        return sum(translate(source) == latest[source] for source in sample)

    def bleu(translate: Callable[[str], str]) -> float:
        return corpus_bleu([translate(p.source) for p in test], [[p.target for p in test]]).score

    with_memory = seeded(model, memory, PairKinds(corpus))
    systems = model.translate, with_memory, seeded(model, memory, None)
    row(corpus.name, f"{len(memory):,}", *map(exact, systems[:2]), *map(bleu, systems))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--tgt", required=True, help="The target language. The source is English.")
    parser.add_argument("--shuffle", action="store_true", help="For sorted or unordered files.")
    arguments = parser.parse_args()
    scores = "BLEU: model", "seeded", "seeded, short pairs as terms"
    heading("Memory", "Pairs", f"Exact of {SAMPLE}: model", "seeded", *scores)
    for path in arguments.corpora:
        with TemporaryDirectory() as folder:
            measure(Corpus(path, "en", arguments.tgt), arguments.shuffle, Path(folder))


if __name__ == "__main__":
    main()
