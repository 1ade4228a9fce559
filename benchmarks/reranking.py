"""The editing that reranking saves on real N-best lists. Prints the table of docs/engines.md.

    python benchmarks/reranking.py test CORPORA RESULTS --model MODEL   # the reported lines
    python benchmarks/reranking.py dev CORPORA RESULTS --model MODEL    # those for settings
    python benchmarks/reranking.py logs CORPORA RESULTS                 # lists of one, on real logs

MODEL is phrase-based, English to Spanish. Its lists and t5-small's are kept in RESULTS.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from operator import ne
from pathlib import Path
from random import Random
from types import SimpleNamespace

import post_editing
import texts
from figures import heading, row
from learners_streams import LONGEST, SEGMENTS
from neural_runs import bleu, kept, load_model, plain
from neural_texts import MODEL
from post_editing import DEV, TOKEN, Segment, edits, read

from onlinemt import Model, Profile, wrap_engine
from onlinemt.corpora import Pair
from onlinemt.engines.lists import write_lists
from simulator.scenario.kinds import SegmentToEdit, light

Lists = dict[str, list[tuple[str, float]]]
DECODED, ENTRIES = 400, 10  # Lines of each domain, and distinct entries for each.
LOGGED = 1_000  # Rows of each log.
COLUMNS = "Editing saved", "Changed", "Of those, worse", "BLEU"
TRANSLATORS: dict[str, Callable[[SegmentToEdit], str]] = {
    "Accepts": lambda segment: segment.suggestion,
    "`light`": light,
    "References": lambda segment: segment.reference,
}


def decoder_lists(folder: Path, pairs: list[Pair]) -> Lists:
    model, lists = Model.load(folder), Lists()
    for source, *_ in pairs:
        protected, distinct = model.protect(source), dict[str, float]()
        nbest = model.nbest(protected.text, 5 * ENTRIES)
        written = map(model.detokenizer(model.tokenize(protected.text)), nbest)
        for text, score in zip(written, nbest.scores.tolist(), strict=True):
            if len(distinct) < ENTRIES:
                distinct.setdefault(protected.restore(text), score)
        lists[source] = list(distinct.items())
    return lists


def t5_lists(pairs: list[Pair]) -> Lists:
    model = load_model("fr", f"{MODEL},beam=4")
    protected = {source: model.protect(source) for source, *_ in pairs}
    return {
        source: [(each.restore(text), score) for text, score in model.candidates(each.text)]
        for source, each in protected.items()
    }


def streams(asked: argparse.Namespace) -> Iterator[tuple[str, str, list[Pair], Lists]]:
    """Yield each stream's name, target language, lines and lists."""
    decoded = [("decoder", "es", domain, DECODED) for domain in texts.DOMAINS]
    for engine, language, domain, size in [*decoded, ("t5-small", "fr", "legal", SEGMENTS)]:
        pairs = texts.read(asked.corpora, f"domains-en-{language}/{domain}")
        pairs = texts.later(pairs) if asked.part == "dev" else pairs
        pairs = [p._replace(target=plain(p.target)) for p in pairs if len(p.source) <= LONGEST]
        make = partial(decoder_lists, asked.model) if engine == "decoder" else t5_lists
        path = asked.results / f"{asked.part}-{engine}-{domain}.json"
        lists = kept(path, Lists, partial(make, pairs[:size]))
        yield f"{engine}, {domain}", language, pairs[:size], lists


def model_of(lists: Lists, source: str, target: str) -> Model:
    """Return a model whose engine gives these lists, and declares nothing about itself."""
    with tempfile.TemporaryDirectory() as folder:
        engine = write_lists({}, Path(folder, "none"))
        model = wrap_engine(engine, source, target, Path(folder, "model"))
    model.engine = SimpleNamespace(translate=lambda source, size: lists.get(source))
    return model


def play(model: Model, segments: list[Segment], mode: str = "full") -> list[str]:
    """Return each segment's suggestion, made before its post-edit was learned."""
    profile, shown = Profile(model, mode), []
    for number, (source, _, post_edit) in enumerate(segments):
        shown.append(suggestion := profile.translate(source))
        profile.apply(profile.study(suggestion, post_edit, segment=number))
    return [each.text for each in shown]


def logged(model: Model, pairs: list[Pair], translator: str) -> Iterator[Segment]:
    """Yield the rows of a log in which the translator was always shown the baseline."""
    for number, (source, reference, _) in enumerate(pairs):
        mt = model.translate(source)
        segment = SegmentToEdit(source, mt, reference, "light", number, Random(number))
        yield Segment(source, mt, TRANSLATORS[translator](segment))


def figures(segments: list[Segment], shown: list[str]) -> list[object]:
    mts, post_edits = [each.mt for each in segments], [each.post_edit for each in segments]
    gains = [
        edits(mt, post_edit) - edits(text, post_edit)
        for mt, text, post_edit in zip(mts, shown, post_edits, strict=True)
        if TOKEN.findall(text) != TOKEN.findall(mt)
    ]
    before, worse = sum(map(edits, mts, post_edits)), sum(gain < 0 for gain in gains)
    saved = f"{sum(gains) / before:.1%}" if before else f"{sum(gains)} edits"
    gain = f"{bleu(shown, post_edits) - bleu(mts, post_edits):+.1f}"
    return [saved, len(gains), f"{worse / max(1, len(gains)):.0%}", gain]


def compare_lists_of_one(corpora: Path) -> None:
    """Play real logs through lists of one, and count where the post-editing learner differs."""
    heading("Log", "Segments", *COLUMNS, "Unlike the post-editing learner's")
    for log in (read(corpora, name) for name in DEV):
        # An engine must give a source the same translation every time.
        mts = {source: mt for source, mt, _ in reversed(log.segments)}
        segments = [each for each in log.segments if each.mt == mts[each.source]][:LOGGED]
        lists = {source: [(mt, -1.0)] for source, mt in mts.items()}
        shown = play(model_of(lists, *log.languages), segments)
        unlike = sum(map(ne, shown, post_editing.play(log._replace(segments=segments))))
        row(log.name, len(segments), *figures(segments, shown), unlike)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["test", "dev", "logs"])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--mode", default="full")
    asked = parser.parse_args()
    if asked.part == "logs":
        compare_lists_of_one(asked.corpora)
        return
    heading("Lists", "Translator", *COLUMNS)
    for name, language, pairs, lists in streams(asked):
        model = model_of(lists, "en", language)
        for translator in TRANSLATORS:
            segments = list(logged(model, pairs, translator))
            row(name, translator, *figures(segments, play(model, segments, asked.mode)))


if __name__ == "__main__":
    main()
