"""The neural engine's speed, and its profiles' size.

    pip install '.[neural,benchmarks]'
    python benchmarks/neural_speed.py ../shared/corpora OTHER_CHECKOUT

Takes about seven minutes on two idle cores. Each time is compared with one from the same run.
"""

import argparse
import json
import os
import subprocess
import sys
import tomllib
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter

import ctranslate2
import texts
import transformers
from figures import heading, machine, row

from onlinemt import Model, Profile, Suggestion, warm_up, wrap_engine
from onlinemt.corpora import Pair
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.search import Job

HERE = Path(__file__).parents[1]
NAME = "google-t5/t5-small"
ENGINE = f"huggingface:{NAME}"
SMALL, LARGE = 1_000, 10_000  # Segments in the two profiles.
TIMED = 50  # Segments.
TRANSLATORS, SEGMENTS_EACH = 16, 6
WARM_UP = Pair("The Commission shall adopt it.", "La Commission l'adopte.", "")
BATCHES = (1, 4, 16)


def learn(folder: Path, pairs: Sequence[Pair]) -> bytes:
    """Searching would take most of the time, so each post-edit stands in for its suggestion."""
    profile = Profile(Model.load(folder))
    for source, target, _ in pairs:
        profile.learn(Suggestion(source, target), target)
    return profile.to_bytes()


def profiles(folder: Path, pairs: Sequence[Pair], small: int) -> list[Profile]:
    """Of the first pairs and of all, each with a model of its own so that they share no cache."""
    halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        stored = list(pool.map(learn, [folder] * 2, halves))
    model = Model.load(folder)
    lessons = [lesson for data in stored for lesson in Profile.from_bytes(model, data).lessons]
    found = [Profile(Model.load(folder)) for _ in range(2)]
    for profile, own in zip(found, (lessons[:small], lessons), strict=True):
        for lesson in own:
            profile.apply(lesson)
    return found


def static_peer(engine: HuggingFace, scratch: Path) -> Callable[[str], object]:
    """CTranslate2 with 8-bit weights, given the same sentences and the same beam."""
    folder = str(scratch / "ctranslate2")
    ctranslate2.converters.TransformersConverter(NAME).convert(folder, quantization="int8")
    translator = ctranslate2.Translator(folder, intra_threads=1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)

    def translate(source: str) -> list[str]:
        batch = [tokenizer.convert_ids_to_tokens(s.tokens) for s in engine.sentences(source)]
        results = translator.translate_batch(batch, beam_size=engine.beam, disable_unk=True)
        return [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]

    return translate


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return 1000 * (perf_counter() - start)


def play(profile: Profile, pair: Pair) -> tuple[float, float]:
    """Milliseconds for the suggestion, and for it with the baseline and learning."""
    start = perf_counter()
    suggestion = profile.translate(pair.source)
    suggested = perf_counter()
    profile.model.translate(pair.source)
    profile.learn(suggestion, pair.target)
    return 1000 * (suggested - start), 1000 * (perf_counter() - start)


def report_sizes(small: Profile, large: Profile) -> None:
    heading("Segments in the profile", "Stored, MB", "In memory, MB")
    for profile in small, large:
        row(f"{profile.segments:,}", len(profile.to_bytes()) / 1e6, profile.nbytes / 1e6)


def report_times(small: Profile, large: Profile, pairs: Sequence[Pair], scratch: Path) -> None:
    """All take turns on each segment, so that a change in the machine's speed affects each."""
    engine, sizes = HuggingFace(NAME, "en", "fr"), [f"{p.segments:,}" for p in (small, large)]
    peer = static_peer(engine, scratch)
    times = [
        (
            timed(partial(peer, pair.source)),
            timed(partial(engine.translate, pair.source, 1)),
            *play(small, pair),
            *play(large, pair),
        )
        for pair in [WARM_UP, *pairs]
    ]
    means = map(mean, zip(*times[1:], strict=True))
    theirs, static, small_suggestion, small_segment, large_suggestion, large_segment = means
    heading(f"A translation at beam {engine.beam}", "ms", "Ratio to CTranslate2")
    row("CTranslate2, static", theirs, 1.0)
    row("This engine, static", static, static / theirs)
    for size, own in zip(sizes, (small_suggestion, large_suggestion), strict=True):
        row(f"A suggestion after {size} segments", own, own / theirs)
    heading("A segment: suggestion, baseline and learning", "ms", "Ratio")
    for size, own in zip(sizes, (small_segment, large_segment), strict=True):
        row(f"After {size} segments", own, own / small_segment)


def report_batches(pairs: Sequence[Pair]) -> None:
    heading("Sentences in one static search", "ms per sentence")
    for size in BATCHES:
        engine = HuggingFace(NAME, "en", "fr")
        jobs = [Job(each.tokens) for pair in pairs for each in engine.sentences(pair.source)]
        batches = (jobs[first : first + size] for first in range(0, len(jobs), size))
        row(size, sum(timed(partial(engine.search, batch)) for batch in batches) / len(jobs))


def throughput(checkout: Path, corpus: Path, segments: int) -> float:
    """Segments per second of the checkout's own `simulate`, with its own default beam."""
    with TemporaryDirectory() as scratch:
        register_engines(checkout, Path(scratch))
        flags = f"--src en --tgt fr --translators {TRANSLATORS} --segments {segments}".split()
        flags += ["--engine", ENGINE, "--out", f"{scratch}/run"]
        command = [sys.executable, "-m", "catstream", "simulate", str(corpus), *flags]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([scratch, str(checkout)])}
        subprocess.run(command, cwd=scratch, env=environment, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(scratch, "run", "summary.json").read_bytes())["segments_per_second"]


def register_engines(checkout: Path, folder: Path) -> None:
    """With `folder` first on the path, the checkout's entry points replace the installed ones."""
    project = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [f"{k} = {v}\n" for k, v in project["entry-points"]["catstream.engines"].items()]
    (package := folder / "catstream-0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: catstream\nVersion: 0\n")
    (package / "entry_points.txt").write_text("".join(["[catstream.engines]\n", *lines]))


def report_throughput(other: Path, corpus: Path, segments: int) -> None:
    heading(f"{TRANSLATORS} translators, embedded", "Segments per second", "Ratio")
    theirs, ours = (
        throughput(each.resolve(), corpus.resolve(), segments) for each in (other, HERE)
    )
    row("The other checkout", theirs, 1.0)
    row("This one", ours, ours / theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("other", type=Path, help="the checkout to compare throughput with")
    parser.add_argument("--scale", type=float, default=1.0, help="of every count, for a trial")
    arguments = parser.parse_args()
    counts = SMALL, LARGE, TIMED, SEGMENTS_EACH
    small, large, timed_count, each = (max(1, round(arguments.scale * n)) for n in counts)

    # Legal text has the longest segments, so it gives the largest profile.
    legal, *others = (texts.read(arguments.corpora, f"domains-en-fr/{d}") for d in texts.DOMAINS)
    first, later = legal[:small], texts.shuffled(legal[SMALL:])
    seen = {pair.source for pair in first}
    unseen = list({p.source: p for p in later if p.source not in seen}.values())[:timed_count]
    held_out = {pair.source for pair in unseen}
    rest = [pair for part in (later, *others) for pair in part if pair.source not in held_out]
    rest += texts.read(arguments.corpora, "europarl-en-fr/dev")

    print(machine())
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        warm_up(wrap_engine(ENGINE, "en", "fr", folder))
        both = profiles(folder, first + texts.shuffled(rest[: large - small]), small)
        report_sizes(*both)
        report_times(*both, unseen, Path(scratch))
    report_batches(unseen[: 2 * max(BATCHES)])
    report_throughput(arguments.other, arguments.corpora / "domains-en-fr" / "medical", each)


if __name__ == "__main__":
    main()
