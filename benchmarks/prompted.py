"""What the prompted learner gains on a chat server.

    python benchmarks/prompted.py CORPORA openai:URL,model=NAME [--sample 25] [--longest 100]

Each domain's first 1,000 lines are taught in order. This learner's prompts depend on the post-edits
alone, so a slow server need translate only a sample, and gives there what a whole run would.
"""

import argparse
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import texts
from figures import heading, machine, row
from neural_runs import plain

from onlinemt import Model, Profile, Suggestion, wrap_engine
from onlinemt.corpora import Pair
from onlinemt.errors import NoTranslationError
from onlinemt.scoring.significance import p_value
from onlinemt.scoring.totals import ScoreTotals, score_segment


def play(model: Model, pairs: list[Pair], sampled: set[int]) -> list[tuple[str, str, Pair]]:
    """The baseline's translation, the suggestion and the pair, where the model gave both."""
    profile, sample = Profile(model), []
    for number, pair in enumerate(pairs):
        suggestion = Suggestion(pair.source, "")
        if number in sampled:
            with suppress(NoTranslationError):
                suggestion = profile.translate(pair.source)
                sample.append((model.translate(pair.source), suggestion.text, pair))
        profile.learn(suggestion, pair.target)
    return sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("engine")
    parser.add_argument("--sample", type=int, default=texts.BLOCK, help="segments of each domain")
    parser.add_argument("--longest", type=int, default=20_000, help="characters of their sources")
    asked = parser.parse_args()
    print(machine())
    with TemporaryDirectory() as folder:
        model = wrap_engine(asked.engine, "en", "fr", folder)
    heading("Text", "Segments", "Static BLEU", "Prompted", "Gain", "p", "Failed")
    for domain in texts.DOMAINS:
        pairs = texts.read(asked.corpora, f"domains-en-fr/{domain}")[: texts.BLOCK]
        eligible = [n for n, pair in enumerate(pairs) if len(pair.source) <= asked.longest]
        sampled = set(Random(0).sample(eligible, min(asked.sample, len(eligible))))
        if not (sample := play(model, pairs, sampled)):
            print(f"No segment of the {domain} text was translated.")
            continue
        scores = [
            score_segment(*map(plain, (*shown, pair.target)), "fr") for *shown, pair in sample
        ]
        totals, p = ScoreTotals.of(scores), p_value([each.difference for each in scores])
        bleus = totals.baseline.bleu, totals.adaptive.bleu
        failed = len(sampled) - len(sample)
        row(domain, len(sample), *bleus, totals.mean_difference, f"{p:.2g}", failed)


if __name__ == "__main__":
    main()
