"""What the neural learner gains on the test streams, beside a gradient step for each post-edit.

    python benchmarks/neural.py CORPORA RESULTS [STREAM ...] [--only gains|costs]
        [--model NAME[,SETTING=VALUE]] [--segments N]

Prints the tables of docs/neural.md. RESULTS keeps each run as it ends; empty it to start afresh.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from statistics import fmean

import neural_texts
import texts
from figures import machine, table
from neural_runs import Run, bleu, kept, load_model, plain, play
from neural_texts import DOMAINS, MODEL

from onlinemt import Profile
from onlinemt.scoring import bleumix
from onlinemt.scoring.significance import p_value
from simulator.analysis.figures import recalled_terms

SIZES = 1_000, 10_000  # Of the profiles whose times are compared.
TIMED = 60  # Segments.


Runs = dict[str, tuple[Run, list[str]]]  # By stream, with its references.


def p_of_lead(ours: list[str], others: list[str], references: list[str]) -> str:
    """By BLEUMIX a segment."""
    rows = (map(plain, row) for row in zip(ours, others, references, strict=True))
    return f"{p_value([bleumix(a, c) - bleumix(b, c) for a, b, c in rows]):.2g}"


def show_gains(runs: Runs) -> None:
    rows = []
    for name, (run, references) in runs.items():
        systems = run.baselines, run.full.suggestions
        static, adapted = (bleu(each, references) for each in systems)
        cased = " / ".join(f"{bleu(each, references, is_cased=True):.2f}" for each in systems)
        p = p_of_lead(run.full.suggestions, run.baselines, references)
        sizes = run.profile_bytes / 1e6, run.stored_bytes / 1e6
        rows.append([name, static, adapted, adapted - static, p, cased, *sizes])
    table(["Stream", "Static", "Full", "Gain", "p", "Cased", "Profile, MB", "Stored, MB"], rows)


def show_peer(runs: Runs) -> None:
    rows = []
    for name, (run, references) in runs.items():
        if run.peer:
            systems = run.baselines, run.full.suggestions, run.peer.suggestions
            static, adapted, rival = (bleu(each, references) for each in systems)
            p = p_of_lead(run.full.suggestions, run.peer.suggestions, references)
            ours, theirs = (1000 * fmean(each.seconds) for each in (run.full, run.peer))
            gains = adapted - static, rival - static
            rows.append([name, *gains, p, round(ours), round(theirs), ours / theirs])
    columns = ["Stream", "Gain", "The peer's", "p of the lead"]
    table([*columns, "CPU ms per segment", "The peer's", "Ratio"], rows)


def show_term_recall(runs: Runs) -> None:
    def recall(translations: list[str], references: list[str]) -> str:
        sides = list(map(plain, translations)), list(map(plain, references))
        counts = (recalled_terms(*sides, occurrence=each) for each in (1, 2))
        return " / ".join(f"{100 * recalled / total:.1f}" for recalled, total in counts)

    rows = []
    for name, (run, references) in runs.items():
        if run.peer:
            systems = run.baselines, run.full.suggestions, run.peer.suggestions
            rows.append([name, *(recall(each, references) for each in systems)])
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
    parser.add_argument("streams", nargs="*", help="All, if none is named.")
    parser.add_argument("--only", choices=["gains", "costs"])
    parser.add_argument("--model", default=MODEL, help="Of the gains. Another has no peer.")
    parser.add_argument("--segments", type=int, default=texts.BLOCK, help="Of each stream.")
    asked = parser.parse_args()
    print(machine())
    if asked.only != "costs":
        streams, runs = neural_texts.test(asked.corpora), Runs()
        for name in asked.streams or streams:
            stream = streams[name]._replace(pairs=streams[name].pairs[: asked.segments])
            playing = partial(play, stream, name in DOMAINS and asked.model == MODEL, asked.model)
            references = [pair.target for pair in stream.pairs]
            runs[name] = kept(asked.results / f"{name}.json", Run, playing), references
        for show in show_gains, show_peer, show_term_recall:
            show(runs)
    if asked.only != "gains":
        show_costs(asked.corpora)


if __name__ == "__main__":
    main()
