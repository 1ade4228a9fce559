"""The editing that learning saves on real logs. Prints the tables of docs/post-editing.md.

    python benchmarks/post_editing.py test CORPORA   # the ten reported logs, each from nothing
    python benchmarks/post_editing.py dev CORPORA    # the logs that settings are chosen on
    python benchmarks/post_editing.py fit CORPORA    # rewrites the gate's priors, from the latter
    python benchmarks/post_editing.py time CORPORA   # the learner's time, against t5-small's

`dev` plays each log with priors that were fitted without any log of its origin. New priors
need a new `STATE_VERSION`, since a stored gate has learned on top of the old ones.
"""

import argparse
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from time import process_time
from typing import NamedTuple
from unittest.mock import patch

import msgspec
import numpy as np
from figures import heading, machine, row
from rapidfuzz.distance import Levenshtein

from onlinemt import Profile, wrap_engine
from onlinemt.engines.lists import write_lists
from onlinemt.engines.post_editing import gate, learner
from onlinemt.engines.post_editing.gate import GatePriors
from onlinemt.engines.post_editing.learner import PostEditor
from onlinemt.engines.post_editing.rules import TokenizedText
from onlinemt.formats.files import lines

TEST = """en-es/news-0 en-es/news-1 en-es/software en-fr/nlp-a en-fr/nlp-b en-fr/support
    en-de/software en-de/products en-de/wikipedia ja-en/municipal""".split()  # noqa: SIM905
DEV = "en-fr/support-dev", "en-de/products-dev", "en-de/wikipedia-dev", "en-de/manuals-dev"
TOKEN = re.compile(r"\w+|[^\w\s]")
PART_NUMBER = re.compile(r"\b(?=\w*\d)(?!\d+[A-Za-z]{0,3}\b)[A-Za-z\d]{5,}\b")  # 128GB is none.
HIDDEN, EPOCHS, BATCH, RATE, PENALTY = 24, 8, 256, 0.006, 0.002


class Segment(NamedTuple):
    source: str
    mt: str
    post_edit: str


class Log(NamedTuple):
    name: str
    segments: list[Segment]

    @property
    def languages(self) -> list[str]:
        return self.name.partition("/")[0].split("-")


def read(corpora: Path, name: str) -> Log:
    source, target = Log(name, []).languages
    columns = (lines(corpora / f"postedits-{name}.{each}") for each in (source, "mt", target))
    return Log(name, [Segment(*texts) for texts in zip(*columns, strict=True)])


def development(corpora: Path) -> Iterator[Log]:
    """Yield the long logs in halves, and one without its repeats, for more kinds of stream."""
    for log in (read(corpora, name) for name in DEV):
        half = len(log.segments) // 2
        parts = [log.segments[:half], log.segments[half:]] if half > 1_200 else [log.segments]
        firsts = list({each.source: each for each in reversed(log.segments)}.values())
        if len(firsts) < half:
            parts.append(firsts[::-1])
        yield from (Log(log.name, part) for part in parts)


def examples(log: Log) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each segment's features and gains, which do not depend on the gate."""
    found = []
    with patch.object(learner, "ChangeGate") as recorder:
        recorder().learn = lambda rows, gains: found.append((rows, gains))
        editor = PostEditor(None)
        for segment in log.segments:
            editor.learn(*segment)
    return found


def fit(segments: list[tuple[np.ndarray, np.ndarray]]) -> GatePriors:
    """Minimise the weighted logistic loss, by Adam."""
    rows, gains = (np.concatenate(each) for each in zip(*segments, strict=True))
    weights = np.concatenate([gate.importance(each) for _, each in segments])
    weights /= weights.mean()
    random, width = np.random.default_rng(0), rows.shape[1]
    hidden = random.normal(size=(width, HIDDEN)) / width**0.5
    priors = GatePriors(
        rows.mean(0)[:-1], rows.std(0)[:-1] + 1e-3, hidden, np.zeros(HIDDEN + width)
    )
    inputs, moments = priors.inputs(rows), [[0.0, 0.0], [0.0, 0.0]]
    batches = random.integers(len(rows), size=(EPOCHS * len(rows) // BATCH, BATCH))
    for step, batch in enumerate(batches):
        x, units = inputs[batch], np.maximum(0, inputs[batch] @ hidden)
        error = (
            weights[batch] * (1 / (1 + np.exp(-priors.log_odds(x))) - (gains[batch] > 0)) / BATCH
        )
        to_hidden = x.T @ (np.outer(error, priors.output[:HIDDEN]) * (units > 0))
        gradients = to_hidden, np.column_stack([units, x]).T @ error
        for values, gradient, moment in zip(priors[2:], gradients, moments, strict=True):
            gradient[:-1] += PENALTY * values[:-1]
            moment[0] += 0.1 * (gradient - moment[0])
            moment[1] += 0.01 * (gradient**2 - moment[1])
            values -= RATE * (1 - step / len(batches)) * moment[0] / (np.sqrt(moment[1]) + 1e-6)
    return priors


def play(log: Log) -> list[str]:
    """Return each segment's suggestion, made before its post-edit was learned."""
    with tempfile.TemporaryDirectory() as folder:
        engine = write_lists({}, Path(folder, "logged"))
        profile = Profile(wrap_engine(engine, *log.languages, Path(folder, "model")))
    shown = []
    for number, (source, mt, post_edit) in enumerate(log.segments):
        suggestion = profile.translate(source, mt=mt)
        profile.apply(profile.study(suggestion, post_edit, segment=number))
        shown.append(suggestion.text)
    return shown


def edits(text: str, post_edit: str) -> int:
    return Levenshtein.distance(TOKEN.findall(text), TOKEN.findall(post_edit))


def report(played: Iterable[tuple[Log, list[str]]]) -> None:
    columns = "Edits per 100 tokens", "Editing saved", "Changed", "Better", "Worse", "Codes lost"
    heading("Log", "Segments", *columns)
    savings, totals = [], np.zeros(3, int)
    for log, shown in played:
        pairs = list(zip(log.segments, shown, strict=True))
        logged = sum(edits(each.mt, each.post_edit) for each in log.segments)
        changed = [(s, text) for s, text in pairs if TOKEN.findall(text) != TOKEN.findall(s.mt)]
        gains = np.array([edits(s.mt, s.post_edit) - edits(t, s.post_edit) for s, t in changed])
        counts = len(gains), (gains > 0).sum(), (gains < 0).sum()
        lost = sum(
            code in s.mt and code not in text
            for s, text in changed
            for code in PART_NUMBER.findall(s.source)
        )
        tokens = sum(len(TOKEN.findall(each.post_edit)) for each in log.segments)
        savings.append(gains.sum() / logged)
        totals += counts
        row(log.name, len(pairs), round(100 * logged / tokens), f"{savings[-1]:.1%}", *counts, lost)
    row("Mean, or in all", "", "", f"{fmean(savings):.1%}", *totals, "")


def held_out(logs: list[Log]) -> Iterator[tuple[Log, list[str]]]:
    found = [(log.name, examples(log)) for log in logs]
    for name in DEV:
        priors = fit([each for other, segments in found if other != name for each in segments])
        with patch.object(learner, "stored_priors", return_value=priors):
            yield from ((log, play(log)) for log in logs if log.name == name)


def time_learner(corpora: Path) -> None:
    """Time the last 500 of 10,500 segments of one language pair, with t5-small on their sources."""
    names = "wikipedia-dev", "wikipedia", "products-dev", "products", "software", "manuals-dev"
    segments = [each for name in names for each in read(corpora, f"en-de/{name}").segments]
    learned, timed = segments[:10_000], segments[10_000:10_500]
    editor = PostEditor(gate.stored_priors())
    for segment in learned:
        editor.learn(*segment)
    started = process_time()
    for source, mt, post_edit in timed:
        TokenizedText.of(mt).changed(editor.choose(editor.propose(source, mt)))
        editor.learn(source, mt, post_edit)
    own = (process_time() - started) / len(timed)
    with tempfile.TemporaryDirectory() as folder:
        model = wrap_engine("huggingface:google-t5/t5-small", "en", "de", Path(folder, "model"))
    model.translate("This loads the model.")
    started = process_time()
    for segment in timed[::5]:
        model.translate(segment.source)
    search = (process_time() - started) / len(timed[::5])
    print(machine())
    heading("The learner, ms", "A t5-small search, ms", "Ratio", "Bytes for each segment")
    row(1000 * own, 1000 * search, f"{own / search:.3f}", editor.nbytes // 10_500)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["test", "dev", "fit", "time"])
    parser.add_argument("corpora", type=Path)
    asked = parser.parse_args()
    if asked.part == "test":
        report((log, play(log)) for log in (read(asked.corpora, name) for name in TEST))
    elif asked.part == "dev":
        report(held_out(list(development(asked.corpora))))
    elif asked.part == "time":
        time_learner(asked.corpora)
    else:
        priors = fit([each for log in development(asked.corpora) for each in examples(log)])
        stored = {name: values.round(4).tolist() for name, values in priors._asdict().items()}
        Path(str(gate.PRIORS)).write_bytes(msgspec.json.encode(stored) + b"\n")


if __name__ == "__main__":
    main()
