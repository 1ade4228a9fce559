"""What the neural learner gains on the test streams, beside a gradient step for each post-edit.

    python benchmarks/neural.py CORPORA RESULTS [--only gains|costs]

Prints the tables of docs/neural.md. RESULTS keeps each run as it ends; empty it to start afresh.
"""

import argparse
import time
from functools import partial
from pathlib import Path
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
TIMED = 100  # Segments.


class Outcome(NamedTuple):
    references: list[str]
    full: Played
    peer: Played | None

    def bleu(self, translations: list[str]) -> float:
        return bleu(translations, self.references)

    def p(self, others: list[str]) -> str:
        """Of the profile's lead over `others`, in BLEUMIX a segment."""
        rows = zip(self.full.suggestions, others, self.references, strict=True)
        plains = (map(plain, row) for row in rows)
        return f"{p_value([bleumix(a, c) - bleumix(b, c) for a, b, c in plains]):.2g}"


def play(stream: NeuralStream, results: Path) -> Outcome:
    name, peer = f"{stream.name}.json", None
    full = kept(results / "full" / name, Played, partial(play_profile, stream))
    if stream.name in DOMAINS:
        peer = kept(results / "peer" / name, Played, partial(play_peer, stream))
    return Outcome([pair.target for pair in stream.pairs], full, peer)


def show_gains(outcomes: dict[str, Outcome]) -> None:
    rows = []
    for name, each in outcomes.items():
        static, full = each.bleu(each.full.baselines), each.bleu(each.full.suggestions)
        rows.append([name, static, full, full - static, each.p(each.full.baselines)])
        peer = each.peer.suggestions if each.peer else None
        rows[-1] += [each.bleu(peer) - static, each.p(peer)] if peer else ["", ""]
    table(["Stream", "Static", "Full", "Gain", "p", "The peer's gain", "p of the lead"], rows)


def show_times(outcomes: dict[str, Outcome]) -> None:
    rows = [
        [
            *(name, full.translating, full.learning, peer.translating, peer.learning),
            (full.translating + full.learning) / (peer.translating + peer.learning),
            *(full.profile_bytes / 1e6, full.stored_bytes / 1e6),
        ]
        for name, (_, full, peer) in outcomes.items()
        if peer
    ]
    columns = ["CPU seconds", "Translating", "Learning", "The peer translating", "Learning"]
    table([*columns, "Ratio", "Profile, MB", "Stored, MB"], rows)


def show_term_recall(outcomes: dict[str, Outcome]) -> None:
    def recall(translations: list[str], references: list[str]) -> str:
        sides = list(map(plain, translations)), list(map(plain, references))
        counts = (recalled_terms(*sides, occurrence=each) for each in (1, 2))
        return " / ".join(f"{100 * recalled / total:.1f}" for recalled, total in counts)

    rows = [
        [name, *(recall(t, wanted) for t in (full.baselines, full.suggestions, peer.suggestions))]
        for name, (wanted, full, peer) in outcomes.items()
        if peer
    ]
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
        for k in (0, 1) if number % 2 else (1, 0):  # The first also searches for the baseline.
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
    asked = parser.parse_args()
    print(machine())
    if asked.only != "costs":
        streams = neural_texts.test(asked.corpora)
        outcomes = {name: play(stream, asked.results) for name, stream in streams.items()}
        for show in show_gains, show_times, show_term_recall:
            show(outcomes)
    if asked.only != "gains":
        show_costs(asked.corpora)


if __name__ == "__main__":
    main()
