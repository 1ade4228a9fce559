"""BLEU against speed, for the decoder and a peer. Prints the tables of docs/baseline.md.

    python benchmarks/decoder.py MODEL TEST --peer "moses2 -f moses.ini -cube-pruning-pop-limit {}"

The peer reads lower-cased 13a tokens, escaped as for Moses, and writes a translation a line. It
runs once for each of its settings, which takes the place of {}. Times are CPU seconds on one
thread, without loading. Ours include tokenising and casing, and the peer's do not.
"""

import argparse
import html
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from figures import machine, table
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from onlinemt import Model
from onlinemt.corpora import Corpus
from onlinemt.engines.lists import moses_list
from onlinemt.phrase_based.decoding.inputs import Search
from onlinemt.phrase_based.moses import escaped
from onlinemt.scoring import bleu_metric, bleu_words

SEARCHES = [Search(pops, beam) for pops, beam in ((10, 2.0), (20, 3.0), (50, 3.0))]
SEARCHES += [Search(), Search(400, 4.0), Search(1000, 5.0)]
NEAR = 0.2  # BLEU below the peer's best.
ROUNDS = 3  # A short measurement takes the best of so many.


class Point(NamedTuple):
    setting: object
    bleu: float
    speed: float  # Sentences a second.


def timed(work: Callable[[str], object], sources: list[str]) -> tuple[list, float]:
    start = time.process_time()
    return list(map(work, sources)), time.process_time() - start


def run_peer(command: str, sources: list[str]) -> tuple[list[str], float]:
    text = "".join(f"{' '.join(escaped(bleu_words(source)))}\n" for source in sources)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(
        shlex.split(command), input=text.encode(), capture_output=True, check=True
    )
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return html.unescape(done.stdout.decode()).split("\n")[: len(sources)], seconds


def list_costs(model: Model, search: Search, sources: list[str]) -> list[float]:
    """What a 100-best list costs, against the 1-best: as a learner takes it, and as text."""

    def listed(size: int) -> Callable[[str], object]:
        return lambda source: model.decoder.decode(model.tokenize(source), model.weights, size)[0]

    model.decoder.settings = search
    works = (
        listed(1),
        listed(100),
        model.translate_afresh,
        lambda s: len(moses_list(model, 0, s, 100)),
    )
    rounds = [[timed(work, sources)[1] for work in works] for _ in range(ROUNDS)]
    one, many, one_text, many_texts = map(min, zip(*rounds, strict=True))
    return [many / one, many_texts / one_text]


def start_up(folder: Path) -> float:
    """Seconds until a new process has written its first translation."""
    command = [sys.executable, "-m", "catstream", "translate", "--model", folder]
    start = time.time()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"The sitting is closed.")
        process.stdin.close()
        assert process.stdout.readline()
        return time.time() - start


def plot(systems: dict[str, list[Point]], title: str, path: Path) -> None:
    figure = Figure(figsize=(5, 3.4), dpi=110, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Sentences a second", ylabel="BLEU", title=title)
    for name, points in systems.items():
        axes.plot([p.speed for p in points], [p.bleu for p in points], marker="o", label=name)
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--peer-name", default="Moses2")
    parser.add_argument("--peer-settings", nargs="+", default=[10, 25, 50, 100, 400, 1000])
    parser.add_argument("--plot", type=Path)
    asked = parser.parse_args()
    model = Model.load(asked.model)
    languages = model.source_language, model.target_language
    sources, references, _ = map(list, zip(*Corpus(asked.test, *languages), strict=True))

    def point(setting: object, texts: list[str], seconds: float) -> Point:
        bleu = bleu_metric(languages[1]).corpus_score(texts, [references]).score
        return Point(setting, bleu, len(sources) / seconds)

    model.translate(sources[0])
    ours, theirs = [], []
    for model.decoder.settings in SEARCHES:
        ours.append(point(model.decoder.settings, *timed(model.translate_afresh, sources)))
    for setting in asked.peer_settings:
        texts, seconds = run_peer(asked.peer.format(setting), sources)
        theirs.append(point(setting, texts, seconds - run_peer(asked.peer.format(setting), [])[1]))
    systems = {"catstream": ours, asked.peer_name: theirs}
    print(machine())
    rows = [(name, *each) for name, points in systems.items() for each in points]
    table(["System", "Setting", "BLEU", "Sentences a second"], rows)
    bar = max(each.bleu for each in theirs) - NEAR
    fast, rival = (
        max(points, key=lambda each: (each.bleu >= bar, each.speed)) for points in (ours, theirs)
    )
    print(
        f"\nAt BLEU {fast.bleu:.2f}, for a bar of {bar:.2f}: {fast.speed / rival.speed:.1f} times"
    )
    costs = [(each, *list_costs(model, each, sources[::5])) for each in (fast.setting, Search())]
    table(["Setting", "100-best against 1-best", "The same as text"], costs)
    seconds = min(start_up(asked.model) for _ in range(ROUNDS))
    print(f"\nStart to first translation: {seconds:.2f} s")
    if asked.plot:
        plot(systems, f"Europarl {'-'.join(languages)}", asked.plot)


if __name__ == "__main__":
    main()
