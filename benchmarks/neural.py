"""What the neural learner gains on the test streams, beside a gradient step for each post-edit.

    python benchmarks/neural.py CORPORA RESULTS [--only gains|costs] [--peer-segments N]

Prints the tables of docs/neural.md. RESULTS keeps each run as it ends; empty it to start afresh.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import neural_texts
import texts
from figures import machine, table
from neural_runs import Played, bleu, kept, load_model, plain, play_peer, play_profile
from neural_texts import DOMAINS, NeuralStream

from onlinemt import Profile
from onlinemt.scoring import bleumix
from onlinemt.scoring.analysis import recalled_terms
from onlinemt.scoring.significance import p_value

SIZES = 1_000, 10_000  # Of the profiles whose times are compared.
TIMED = 60  # Segments.


class Outcome(NamedTuple):
    references: list[str]
    full: Played
    peer: Played | None


def p_of_lead(ours: list[str], others: list[str], references: list[str]) -> str:
    """By BLEUMIX a segment."""
    rows = (map(plain, row) for row in zip(ours, others, references, strict=True))
    return f"{p_value([bleumix(a, c) - bleumix(b, c) for a, b, c in rows]):.2g}"


def play(stream: NeuralStream, results: Path, peer_segments: int) -> Outcome:
    name, peer = f"{stream.name}.json", None
    full = kept(results / "full" / name, Played, partial(play_profile, stream))
    if stream.name in DOMAINS:
        start = stream._replace(pairs=stream.pairs[:peer_segments])
        peer = kept(results / f"peer-{peer_segments}" / name, Played, partial(play_peer, start))
    return Outcome([pair.target for pair in stream.pairs], full, peer)


def show_gains(outcomes: dict[str, Outcome]) -> None:
    rows = []
    for name, (references, full, _) in outcomes.items():
        static, adapted = bleu(full.baselines, references), bleu(full.suggestions, references)
        p = p_of_lead(full.suggestions, full.baselines, references)
        sizes = full.profile_bytes / 1e6, full.stored_bytes / 1e6
        rows.append([name, static, adapted, adapted - static, p, *sizes])
    table(["Stream", "Static", "Full", "Gain", "p", "Profile, MB", "Stored, MB"], rows)


def show_peer(outcomes: dict[str, Outcome]) -> None:
    """On the segments that the peer played."""
    rows = []
    for name, (references, full, peer) in outcomes.items():
        if peer:
            count = len(peer.suggestions)
            systems = [
                each[:count] for each in (full.baselines, full.suggestions, peer.suggestions)
            ]
            static, adapted, rival = (bleu(each, references[:count]) for each in systems)
            p = p_of_lead(systems[1], systems[2], references[:count])
            ours, theirs = (1000 * fmean(each.seconds[:count]) for each in (full, peer))
            gains = adapted - static, rival - static
            rows.append([name, count, *gains, p, round(ours), round(theirs), ours / theirs])
    columns = ["Stream", "Segments", "Gain", "The peer's", "p of the lead"]
    table([*columns, "CPU ms per segment", "The peer's", "Ratio"], rows)


def show_term_recall(outcomes: dict[str, Outcome]) -> None:
    def recall(translations: list[str], references: list[str]) -> str:
        sides = list(map(plain, translations)), list(map(plain, references))
        counts = (recalled_terms(*sides, occurrence=each) for each in (1, 2))
        return " / ".join(f"{100 * recalled / total:.1f}" for recalled, total in counts)

    rows = []
    for name, (references, full, peer) in outcomes.items():
        if peer:
            count = len(peer.suggestions)
            systems = full.baselines, full.suggestions, peer.suggestions
            rows.append([name, *(recall(each[:count], references[:count]) for each in systems)])
    table(["Term recall on first / second occurrence, %", "Static", "Full", "The peer"], rows)


def show_costs(corpora: Path) -> None:
    """A small and a large profile take turns at the same segments, which they do not keep."""
    model, pool = load_model("fr"), texts.read(corpora, "europarl-en-fr/pool")
    profiles, large = [], Profile(model)
    for number, (source, target, _) in enumerate(pool[: SIZES[-1]], 1):
        large.apply(large.study_pair(source, target))
        if number in SIZES:
            profiles.append(Profile.from_bytes(model, large.to_bytes()))
    seconds = [0.0] * len(profiles)
    for number, (source, post_edit, _) in enumerate(pool[-TIMED:]):
        model.translate(source)  # Or the first profile would pay for the baseline's search.
        for k in (0, 1) if number % 2 else (1, 0):
            start = time.process_time()
            profiles[k].study(profiles[k].translate(source), post_edit)
            seconds[k] += time.process_time() - start
    rows = [
        [f"{size:,}", 1000 * own / TIMED, own / seconds[0], profile.nbytes / 1e6]
        for size, own, profile in zip(SIZES, seconds, profiles, strict=True)
    ]
    table(["Segments learned", "CPU ms per segment", "Ratio", "Profile, MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", choices=["gains", "costs"])
    parser.add_argument("--peer-segments", type=int, default=texts.BLOCK)
    asked = parser.parse_args()
    print(machine())
    if asked.only != "costs":
        streams = neural_texts.test(asked.corpora)
        outcomes = {n: play(s, asked.results, asked.peer_segments) for n, s in streams.items()}
        for show in show_gains, show_peer, show_term_recall:
            show(outcomes)
    if asked.only != "gains":
        show_costs(asked.corpora)


if __name__ == "__main__":
    main()
