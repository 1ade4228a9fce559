"""What each mode gains on the test streams. Prints the tables of docs/results.md.

    python benchmarks/adaptation.py CORPORA --es MODEL --fr MODEL [--peer COMMAND] [--plots DIR]

The peer is an online system trained on the en-es corpus. It reads lines of JSON, each a source and
its post-edit, and writes its translation of each source before it learns the pair.
"""

import argparse
import json
import shlex
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import texts
from figures import machine, table
from texts import BLOCK, DOMAINS, Stream

from onlinemt import Mode, Model, Profile, Settings, warm_up
from onlinemt.phrase_based.learning.oracle import Oracle
from onlinemt.profile.settings import Part
from onlinemt.scoring import bleu_metric
from simulator.analysis.figures import Figures, repetition_rate
from simulator.analysis.memory import UserMemory
from simulator.analysis.rows import Row
from simulator.experiment.play import Block, cut, play, rows_of
from simulator.report.plots import plot_blocks

MODES = [mode for mode in Mode if mode is not Mode.STATIC]
PARTS = (
    *(Part.PHRASE_FEATURES, Part.LANGUAGE_MODEL, Part.MEMORY, Part.DENSE_UPDATES),
    *(Part.STATIC_PRIORS, Part.TERMS),
)
ALL_PARTS = "nothing"  # The ablation's row for `full`.
TURN = 100  # Segments.
Results = dict[str, dict[str, Figures]]  # By stream, and then by mode or by the part left out.


def play_block(block: Block, profile: Profile) -> list[Row]:
    turns = play(profile, block.pairs, earlier={}, keep=lambda turn: None, with_baseline=True)
    return list(rows_of(profile, block, turns))


def play_stream(corpora: Path, stream: Stream) -> dict[str, Figures]:
    model = Model.load(stream.model)
    profiles = {Mode.FULL: partial(Profile, model)}
    if "shuffled" not in stream.name:
        training = texts.read(corpora, f"europarl-en-{model.target_language}/train")
        oracle = Oracle(training, stream.pairs)
        profiles = {mode: partial(Profile, model, mode, oracle=oracle) for mode in MODES}
    blocks = cut(stream.pairs)
    played = {name: [play_block(b, new()) for b in blocks] for name, new in profiles.items()}
    found = {name: Figures(list(chain(*each))) for name, each in played.items()}
    if len(found) > 1:  # The parts are left out on the first block only.
        found[ALL_PARTS] = Figures(played[Mode.FULL][0])
        for part in PARTS:
            profile = Profile(model, settings=Settings(without=frozenset([part])))
            found[part] = Figures(play_block(blocks[0], profile))
    return found


def peer_bleu(command: str | None, stream: Stream) -> float | str:
    if not command:
        return ""
    lines = "".join(f"{json.dumps(pair[:2])}\n" for pair in stream.pairs).encode()
    done = subprocess.run(shlex.split(command), input=lines, stdout=subprocess.PIPE, check=True)
    references = [pair.target for pair in stream.pairs]
    return bleu_metric().corpus_score(done.stdout.decode().split("\n")[:-1], [references]).score


def p_by_block(figures: Figures) -> str:
    return " ".join(
        f"{each.published_p_value:.2g}" for each in figures.by(lambda row: row.block).values()
    )


def show_modes(results: Results) -> None:
    columns = ["Stream", "Mode", "Gain", "BLEU", "p by block", "Max drawdown", "Losing windows, %"]
    rows = []
    for name, found in results.items():
        full = found[Mode.FULL]
        rows.append(
            [name, "static", "", full.totals.baseline.bleu, *[""] * 5, full.term_recall("baseline")]
        )
        rows += [
            [
                *("", mode, each.gain, each.totals.adaptive.bleu, p_by_block(each)),
                *(round(each.max_drawdown), round(each.losing_windows), *each.oracle_and_regret),
                each.term_recall(),
            ]
            for mode, each in found.items()
            if mode in MODES
        ]
    table([*columns, "N-best oracle", "Regret", "Term recall, %"], rows)


def show_ablation(results: Results) -> None:
    ablated = {name: found for name, found in results.items() if len(found) > 1}
    rows = [
        [
            part,
            *(
                f"{each[part].gain:.2f} / {each[part].totals.adaptive.bleu:.2f}"
                for each in ablated.values()
            ),
        ]
        for part in (ALL_PARTS, *PARTS)
    ]
    table(["Gain / BLEU, without", *ablated], rows)


def show_bands(results: Results) -> None:
    rows = [
        [
            name,
            band,
            len(part.rows),
            part.gain,
            over_memory.gain,
            part.totals.adaptive.bleu - part.totals.baseline.bleu,
        ]
        for name, found in results.items()
        if len(found) > 1
        for band, over_memory in UserMemory().compare(found[Mode.FULL]).figures.by_band().items()
        if (part := found[Mode.FULL].by_band()[band])
    ]
    table(["Stream", "Match", "Segments", "Gain", "Gain over memory", "BLEU gain"], rows)


def show_overview(results: Results, streams: list[Stream], peer: str | None) -> None:
    rows = []
    for stream in streams:
        full = results[stream.name][Mode.FULL]
        memory = UserMemory().compare(full).figures
        rate = repetition_rate(pair.target for pair in stream.pairs)
        rival = peer_bleu(peer, stream) if stream.name in DOMAINS else ""
        bleus = [
            each.bleu
            for each in (full.totals.baseline, memory.totals.baseline, full.totals.adaptive)
        ]
        cased, cased_baseline = full.totals.adaptive.cased_bleu, full.totals.baseline.cased_bleu
        rows.append([stream.name, rate, *bleus, rival, cased_baseline, cased])
    systems = "Static", "With a memory", "Full", "Peer", "Static, cased", "Full, cased"
    table(["Stream", "Repetition rate, %", *systems], rows)


def show_costs(corpora: Path, folder: Path) -> None:
    """One profile learns 10,000 segments, and the baseline translates the same.

    They take long turns, so that neither finds a segment's n-grams in the processor's cache.
    """
    model, rows = Model.load(folder), []
    static = translating = learning = 0.0
    warm_up(model)
    profile, pool = Profile(model), texts.read(corpora, "europarl-en-fr/pool")
    for end in range(TURN, 10 * BLOCK + 1, TURN):
        start = time.process_time()
        for pair in pool[end - TURN : end]:
            model.translate_afresh(pair.source)
        static += time.process_time() - start
        for source, post_edit, _ in pool[end - TURN : end]:
            start = time.process_time()
            suggestion = profile.translate(source)
            shown = time.process_time()
            profile.learn(suggestion, post_edit)
            translating += shown - start
            learning += time.process_time() - shown
        if end % BLOCK == 0:
            ratios = learning / translating, (translating + learning) / static
            rows.append([f"{end:,}", static, translating, learning, *ratios])
            static = translating = learning = 0.0
    columns = ["Up to segment", "Static, ms", "Translating", "Learning"]
    table([*columns, "Learning ÷ translating", "Full ÷ static"], [rows[0], rows[-1]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--es", type=Path, required=True)
    parser.add_argument("--fr", type=Path, required=True)
    parser.add_argument("--peer")
    parser.add_argument("--plots", type=Path)
    parser.add_argument("--only", choices=["gains", "costs"])
    asked = parser.parse_args()
    print(machine())
    if asked.only != "costs":
        streams = texts.test(asked.corpora, asked.es, asked.fr)
        with ProcessPoolExecutor(2) as pool:
            played = pool.map(partial(play_stream, asked.corpora), streams)
            results = {stream.name: found for stream, found in zip(streams, played, strict=True)}
        for show in show_modes, show_ablation, show_bands:
            show(results)
        for stream in streams[:2] if asked.plots else ():
            found = results[stream.name]
            rows = (row for mode in MODES for row in found[mode].rows)
            plot_blocks(rows).savefig(asked.plots / f"blocks-{stream.name[-5:]}.png")
        show_overview(results, streams, asked.peer)
    if asked.only != "gains":
        show_costs(asked.corpora, asked.fr)


if __name__ == "__main__":
    main()
