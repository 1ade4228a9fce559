"""The neural engine's speed: a suggestion against CTranslate2, and a team against another checkout.

    pip install '.[neural,benchmarks]'
    python benchmarks/neural_speed.py CORPORA suggestion
    python benchmarks/neural_speed.py CORPORA team [CHECKOUT]

Each takes about two minutes on two idle cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import texts
from figures import heading, machine, row
from neural_runs import bleu, load_model
from neural_texts import MODEL

from onlinemt import Profile, Suggestion
from onlinemt.neural.engine import HuggingFace

HERE = Path(__file__).parents[1]
LEARNED, TIMED = 1_000, 50  # Segments.
TRANSLATORS, SEGMENTS_EACH = 16, 10

Translate = Callable[[str], str]


def static_peers(engine: HuggingFace) -> dict[str, Translate]:
    """CTranslate2 with 8-bit weights, given the same sentences, at the same beam and at none."""
    import ctranslate2
    import transformers

    with TemporaryDirectory() as scratch:
        converter = ctranslate2.converters.TransformersConverter(MODEL)
        folder = converter.convert(f"{scratch}/model", quantization="int8")
        translator = ctranslate2.Translator(folder, intra_threads=1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)

    def translate(beam: int, source: str) -> str:
        batch = [tokenizer.convert_ids_to_tokens(s.tokens) for s in engine.sentences(source)]
        results = translator.translate_batch(batch, beam_size=beam, disable_unk=True)
        return " ".join(tokenizer.convert_tokens_to_string(r.hypotheses[0]) for r in results)

    return {f"CTranslate2, beam {n}": partial(translate, n) for n in (engine.beam, 1)}


def time_suggestions(corpora: Path, scale: float) -> None:
    """All take turns on each segment, so that a change in the machine's speed affects each."""
    legal, profile = texts.read(corpora, "domains-en-fr/legal"), Profile(load_model("fr"))
    for source, target, _ in legal[: round(scale * LEARNED)]:
        profile.learn(Suggestion(source, target), target)  # A search would take most of the time.
    unseen = {pair.source: pair.target for pair in texts.shuffled(texts.later(legal))}
    sources = list(unseen)[: round(scale * TIMED)]
    engine = HuggingFace(MODEL, "en", "fr")  # Not the profile's, so that they share no cache.
    systems = static_peers(engine) | {
        "This engine, static": lambda source: engine.translate(source, 1)[0].text,
        f"A suggestion after {profile.segments:,} post-edits": lambda s: profile.translate(s).text,
    }
    seconds, found = dict.fromkeys(systems, 0.0), {name: list[str]() for name in systems}
    for translate in systems.values():
        translate("The Commission shall adopt it.")
    for source in sources:
        for name, translate in systems.items():
            start = process_time()
            found[name].append(translate(source))
            seconds[name] += process_time() - start
    heading("Translation", "CPU ms", "Ratio", "BLEU")
    references, first = [unseen[source] for source in sources], next(iter(seconds.values()))
    for name, own in seconds.items():
        row(name, round(1000 * own / len(sources)), own / first, bleu(found[name], references))


def throughput(checkout: Path, corpus: Path, segments: int) -> float:
    """Segments per second of the checkout's own `simulate`, with its own defaults."""
    with TemporaryDirectory() as scratch:
        register_engines(checkout, Path(scratch))
        flags = f"--src en --tgt fr --translators {TRANSLATORS} --segments {segments}".split()
        flags += ["--engine", f"huggingface:{MODEL}", "--out", f"{scratch}/run"]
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


def time_team(corpora: Path, other: Path | None, scale: float) -> None:
    corpus, segments = corpora.resolve() / "domains-en-fr/medical", round(scale * SEGMENTS_EACH)
    heading(f"{TRANSLATORS} translators, embedded", "Segments a second", "This checkout's ratio")
    row("This checkout", ours := throughput(HERE.resolve(), corpus, segments), 1.0)
    if other:
        row("The other", theirs := throughput(other.resolve(), corpus, segments), ours / theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("measure", choices=["suggestion", "team"])
    parser.add_argument("checkout", type=Path, nargs="?", help="to compare the team's speed with")
    parser.add_argument("--scale", type=float, default=1.0, help="of every count, from 0.1 up")
    asked = parser.parse_args()
    print(machine())
    if asked.measure == "suggestion":
        time_suggestions(asked.corpora, asked.scale)
    else:
        time_team(asked.corpora, asked.checkout, asked.scale)


if __name__ == "__main__":
    main()
