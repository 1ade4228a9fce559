"""The neural engine's speed, against CTranslate2 and another checkout.

    pip install '.[neural,benchmarks]'
    python benchmarks/neural_speed.py ../shared/corpora OTHER_CHECKOUT

Takes about four minutes on two idle cores. Each time is compared with one from the same run.
"""

import argparse
import json
import os
import subprocess
import sys
import tomllib
from collections.abc import Callable, Sequence
from functools import partial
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

HERE = Path(__file__).parents[1]
NAME = "google-t5/t5-small"
ENGINE = f"huggingface:{NAME}"
LEARNED, TIMED = 1_000, 50  # Segments.
TRANSLATORS, SEGMENTS_EACH = 16, 6
WARM_UP = Pair("The Commission shall adopt it.", "La Commission l'adopte.", "")


def taught(model: Model, pairs: Sequence[Pair]) -> Profile:
    """Searching would take most of the time, so each post-edit stands in for its suggestion."""
    profile = Profile(model)
    for source, target, _ in pairs:
        profile.learn(Suggestion(source, target), target)
    return profile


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


def report_times(profile: Profile, pairs: Sequence[Pair], scratch: Path) -> None:
    """All take turns on each segment, so that a change in the machine's speed affects each."""
    engine = HuggingFace(NAME, "en", "fr")  # Not the profile's, so that they share no cache.
    systems = {
        "CTranslate2, static": static_peer(engine, scratch),
        "This engine, static": partial(engine.translate, size=1),
        f"A suggestion and its baseline, after {profile.segments:,} segments": profile.translate,
    }
    times = [
        [timed(partial(translate, pair.source)) for translate in systems.values()]
        for pair in [WARM_UP, *pairs]
    ]
    means = list(map(mean, zip(*times[1:], strict=True)))
    heading(f"A translation at beam {engine.beam}", "ms", "Ratio")
    for name, own in zip(systems, means, strict=True):
        row(name, own, own / means[0])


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
    engines = project.get("entry-points", {}).get("catstream.engines", {})
    lines = [f"{k} = {v}\n" for k, v in engines.items()]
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
    counts = LEARNED, TIMED, SEGMENTS_EACH
    learned, timed_count, each = (max(1, round(arguments.scale * n)) for n in counts)

    legal = texts.read(arguments.corpora, "domains-en-fr/legal")
    first, later = legal[:learned], texts.shuffled(legal[LEARNED:])
    seen = {pair.source for pair in first}
    unseen = list({p.source: p for p in later if p.source not in seen}.values())[:timed_count]

    print(machine())
    with TemporaryDirectory() as scratch:
        model = wrap_engine(ENGINE, "en", "fr", Path(scratch, "model"))
        warm_up(model)
        report_times(taught(model, first), unseen, Path(scratch))
    report_throughput(arguments.other, arguments.corpora / "domains-en-fr" / "medical", each)


if __name__ == "__main__":
    main()
