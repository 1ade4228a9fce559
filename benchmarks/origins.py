"""How many changes get a cause, and whether undoing the causes removes the change.

    python benchmarks/origins.py CORPORA --model MODEL [--stream NAME] [--post-editing] [--dev]

A profile learns a stream's first lines, and then explains its suggestions for the next ones.
For a sample of the changes, a copy forgets their causes. As a control, another copy forgets as
many other entries, drawn by chance.
"""

import argparse
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time
from types import SimpleNamespace

import texts
from figures import table

from onlinemt import Model, Profile
from onlinemt.corpora import Pair
from onlinemt.memory.history import HistoryEntry, Selection
from onlinemt.profile.origins import TracedChange
from onlinemt.team.recent import phrase_of
from tests.toy import model_of


def survives(
    profile: Profile, source: str, change: TracedChange, undone: list[HistoryEntry]
) -> bool:
    """Return whether the suggestion still has all the change's traced wordings after an undo."""
    copy = Profile.from_bytes(profile.model, profile.to_bytes())
    for entry in undone:
        copy.forget(Selection(id=entry.id))
    text = phrase_of(copy.translate(source).text)
    return all(phrase_of(cause.wording) in text for cause in change.causes)


def measure(model: Model, pairs: list[Pair], taught: int, tried: int) -> list[object]:
    profile, rng = Profile(model), Random(0)
    for number, pair in enumerate(pairs[:taught]):
        profile.apply(profile.study(profile.translate(pair.source), pair.target, "ana", number))
    shown = [profile.translate(pair.source) for pair in pairs[taught:]]
    baselines, started = list(map(profile.baseline, shown)), process_time()
    for suggestion, baseline in zip(shown, baselines, strict=True):
        profile.origins(suggestion, baseline, taught)
    milliseconds = 1000 * (process_time() - started) / len(shown)
    changes = [(each.source, c) for each in shown for c in profile.explain(each).changes]
    traced = [(source, c) for source, c in changes if c.causes]
    row: list[object] = [len(changes), f"{len(traced) / len(changes):.0%}"]
    whole = [(source, c) for source, c in traced if not c.others]
    row.append(f"{len(whole) / len(changes):.0%}")
    sample, gone = rng.sample(whole, min(tried, len(whole))), Counter[str]()
    for source, change in sample:
        named = [cause.entry for cause in change.causes]
        others = rng.sample([each for each in profile.history if each not in named], len(named))
        gone["named"] += not survives(profile, source, change, named)
        gone["others"] += not survives(profile, source, change, others)
    return [
        *row,
        *(f"{gone[each]} of {len(sample)}" for each in ("named", "others")),
        f"{milliseconds:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--stream", default="domains-en-es/medical")
    parser.add_argument("--post-editing", action="store_true", help="Hide all but one translation.")
    parser.add_argument("--dev", action="store_true", help="Use the stream's later documents.")
    parser.add_argument("--taught", type=int, default=200)
    parser.add_argument("--explained", type=int, default=100)
    parser.add_argument("--tried", type=int, default=40)
    asked = parser.parse_args()
    pairs = texts.read(asked.corpora, asked.stream)
    pairs = (texts.later(pairs) if asked.dev else pairs)[: asked.taught + asked.explained]
    model = Model.load(asked.model)
    with TemporaryDirectory() as folder:
        if asked.post_editing:
            languages = model.source_language, model.target_language
            model = model_of(
                SimpleNamespace(translate=model.translate), Path(folder), languages=languages
            )
        row = measure(model, pairs, asked.taught, asked.tried)
    heads = ["Changes", "With a cause", "With all causes named", "Gone once undone", "Control"]
    table([*heads, "ms for an outcome"], [row])


if __name__ == "__main__":
    main()
