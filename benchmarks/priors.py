"""Tunes the weights that a `full` profile starts from, and prints them as a `TUNED` table.

    python benchmarks/priors.py CORPORA --es MODEL --fr MODEL

Each round plays the development streams with the PA steps off, and then moves the weights toward
the best expected BLEUMIX and BLEU over the N-best lists of the last few rounds. Models with an
engine give the priors for reranking.
"""

import argparse
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.msgpack import decode
from texts import Stream, development

from onlinemt import Model, Profile, Settings
from onlinemt.engines.reranking import RERANKING_FEATURES
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.phrase_based.learning.priors import DECODER_FEATURES, UNTUNED, DenseFeatures, trust
from onlinemt.profile.settings import Part
from onlinemt.scoring import corpus_bleu
from onlinemt.scoring.quality import Quality, bleu_statistics, qualities
from onlinemt.text.tokens import plain

ROUNDS_KEPT = 2
STEPS, RATE = 60, 0.006  # Of Adam, in each round.
SHARPNESS = 4.0  # Of the softmax over a list's scores.
DECAY = 0.3  # Pulls each weight toward zero.
EUROPARL_WEIGHT = 2  # Its gains are that much smaller than the domains'.
NO_STEPS = Settings(aggressiveness=1e-9)


class Entries(NamedTuple):
    """One segment's list. Its rows are weighted by both halves of the priors, end to end."""

    values: np.ndarray
    scores: np.ndarray
    gains: np.ndarray


def features_of(model: Model) -> DenseFeatures:
    return RERANKING_FEATURES if model.manifest.engine else DECODER_FEATURES


def tunable(features: DenseFeatures) -> np.ndarray:
    """The baseline's own features take no `familiar` prior."""
    is_tuned = np.array([name not in UNTUNED for name in features.names])
    return np.stack([is_tuned & ~features.in_use(frozenset(Part)), is_tuned])


def play(stream: Stream, weights: np.ndarray) -> tuple[list[Entries], float, float]:
    profile, found = Profile(Model.load(stream.model), settings=NO_STEPS), []
    features = features_of(profile.model)
    features.familiar, features.foreign = weights
    for segment, (source, post_edit, _) in enumerate(stream.pairs):
        suggestion, novelty = profile.translate(source), profile._learner.lm.novelty
        lesson = profile.study(suggestion, post_edit, segment=segment)
        _, protected = lesson.update.texts or (source, post_edit)  # As the list has it.
        if suggestion.details:
            each = decode(suggestion.details, type=Candidates)
            seen = (
                each.targets,
                each.paths,
                each.starts,
                plain(profile.model.tokenize(protected).forms),
            )
            values = np.kron([trust(novelty), novelty], each.features).astype(np.float32)
            found.append(
                (
                    values,
                    each.scores + each.features @ features.constant,
                    qualities(Quality.BLEUMIX, *seen),
                    seen,
                )
            )
        profile.apply(lesson)
    statistics = [bleu_statistics(*seen) for *_, seen in found]
    total = np.sum([rows[0] for rows in statistics], axis=0)
    bleu = corpus_bleu(total)
    slopes = [(corpus_bleu(total + 20 * unit) - bleu) / 20 for unit in np.eye(len(total))]
    lists = [
        Entries(values, scores, mix + len(found) * rows @ slopes)
        for (values, scores, mix, _), rows in zip(found, statistics, strict=True)
    ]
    return lists, np.mean([mix[0] for _, _, mix, _ in found]), bleu


def improve(
    weights: np.ndarray, free: np.ndarray, lists: list[tuple[Entries, float]]
) -> np.ndarray:
    values, scores, gains = map(np.concatenate, zip(*(each for each, _ in lists), strict=True))
    sizes = [len(each.scores) for each, _ in lists]
    starts = np.cumsum([0, *sizes[:-1]])
    importance = np.repeat([weight for _, weight in lists], sizes) / len(lists)
    w, mean, square = weights.ravel().copy(), 0.0, 0.0
    for step in range(1, STEPS + 1):
        logits = SHARPNESS * (scores + values @ w)
        odds = np.exp(logits - np.repeat(np.maximum.reduceat(logits, starts), sizes))
        p = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        surplus = gains - np.repeat(np.add.reduceat(p * gains, starts), sizes)
        slope = (SHARPNESS * importance * p * surplus).astype(np.float32) @ values - DECAY * w
        mean, square = 0.8 * mean + 0.2 * slope, 0.95 * square + 0.05 * slope**2
        scale = np.sqrt(square / (1 - 0.95**step)) + 0.02
        w += RATE * free.ravel() * mean / (1 - 0.8**step) / scale
    return w.reshape(weights.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--es", type=Path, nargs="+", required=True)
    parser.add_argument("--fr", type=Path, nargs="+", required=True)
    parser.add_argument("--only", nargs="+", help="the names of the streams to play")
    parser.add_argument("--segments", type=int, help="of each stream")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--processes", type=int, default=2)
    asked = parser.parse_args()
    streams = [
        stream._replace(pairs=stream.pairs[: asked.segments])
        for es, fr in zip(asked.es, asked.fr, strict=True)
        for stream in development(asked.corpora, es, fr)
        if not asked.only or stream.name in asked.only
    ]
    features = features_of(Model.load(asked.es[0]))
    weights, kept = np.stack([features.familiar, features.foreign]), deque(maxlen=ROUNDS_KEPT)
    with ProcessPoolExecutor(asked.processes) as pool:
        for _ in range(asked.rounds):
            played = list(pool.map(play, streams, [weights] * len(streams)))
            kept.append([])
            for stream, (lists, bleumix, bleu) in zip(streams, played, strict=True):
                print(f"{stream.name}: BLEUMIX {bleumix:.2f}, BLEU {bleu:.2f}", end="; ")
                weight = EUROPARL_WEIGHT if stream.name.startswith("Europarl") else 1
                kept[-1] += [(each, weight) for each in lists]
            weights = improve(
                weights, tunable(features), [each for lists in kept for each in lists]
            )
            rounded = zip(features.names, weights.T.astype(float).round(2).tolist(), strict=True)
            print(
                f"\n{ {name: tuple(both) for name, both in rounded if name not in UNTUNED} }",
                flush=True,
            )


if __name__ == "__main__":
    main()
