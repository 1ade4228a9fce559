"""What each part of the neural learner adds, and what a poisoner costs, on development streams.

    python benchmarks/neural_ablation.py CORPORA RESULTS [--segments N] [STREAM ...]

All the variants search in one batch, where they share the decoder's work for as long as they agree.
They are learners without a profile, so they have no terms and no checks.
"""

import argparse
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import neural_texts
from figures import machine, table
from neural_runs import bleu, kept, load_model
from neural_texts import NeuralStream

from onlinemt import Mode, Settings
from onlinemt.memory.history import HistoryEntry
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.learning.learner import NeuralLearner
from onlinemt.neural.search import Job
from onlinemt.profile.learner import LearnerConfig
from onlinemt.profile.settings import Part
from simulator.scenario.kinds import SegmentToEdit, poisoner

PLANTED = "poison"


class Variant(NamedTuple):
    without: tuple[Part, ...] = ()
    poisoned_every: int = 0  # Post-edits. The simulator's poisoner plants a word throughout those.

    def post_edit(self, source: str, reference: str, number: int) -> str:
        if not self.poisoned_every or number % self.poisoned_every:
            return reference
        segment = SegmentToEdit(source, "", reference, "", number, Random(number))
        return poisoner(segment, word=PLANTED)


UPDATES = Part.LINEAR_UPDATES, Part.KERNEL_UPDATES
VARIANTS = {
    "Full": Variant(),
    "Without the linear updates": Variant((Part.LINEAR_UPDATES,)),
    "Without the kernel updates": Variant((Part.KERNEL_UPDATES,)),
    "Without either": Variant(UPDATES),
    "Without the neighbours": Variant((Part.NEIGHBOURS,)),
    "Without the n-grams": Variant((Part.LANGUAGE_MODEL,)),
    "Without the gate's updates": Variant((Part.DENSE_UPDATES,)),
    "With a poisoner among ten": Variant(poisoned_every=10),
    "With a poisoner among four": Variant(poisoned_every=4),
}


def translate_together(
    engine: HuggingFace, learners: list[NeuralLearner], source: str
) -> list[str]:
    """The baseline's translation, and then each learner's."""
    parts: list[list[str]] = [[] for _ in range(1 + len(learners))]
    for sentence in engine.sentences(source):
        hooks = [None, *(learner.hook(sentence) for learner in learners)]
        found = engine.search([Job(sentence.tokens, hook) for hook in hooks])
        for own, hypotheses in zip(parts, found, strict=True):
            own.append(engine.candidates(sentence, hypotheses)[0].text)
    return [" ".join(own) or source for own in parts]


def play(stream: NeuralStream) -> dict[str, list[str]]:
    """Each variant's suggestions. A repeated source gets its last post-edit, as in a profile."""
    model: Any = load_model(stream.language)
    force = lru_cache(16)(model.engine.force)  # The variants learn from the same forced passes.
    model.engine.force = lambda source, target: force(source, tuple(target))
    settings = (Settings(without=frozenset(each.without)) for each in VARIANTS.values())
    learners = [NeuralLearner(LearnerConfig(model, Mode.FULL, each)) for each in settings]
    shown: dict[str, list[str]] = {name: [] for name in ("Static", "The memory alone", *VARIANTS)}
    memory: dict[tuple[str, str], str] = {}
    for number, (source, reference, _) in enumerate(stream.pairs, 1):
        protected = model.protect(source)
        if ("Full", source) in memory:
            texts = [memory[name, source] for name in ("Static", "Full", *VARIANTS)]
        else:
            found = translate_together(model.engine, learners, protected.text)
            static, *adapted = map(protected.restore, found)
            texts, memory["Static", source] = [static, static, *adapted], static
        for own, text in zip(shown.values(), texts, strict=True):
            own.append(text)
        for (name, variant), learner in zip(VARIANTS.items(), learners, strict=True):
            written = variant.post_edit(source, reference, number)
            entry = HistoryEntry(*protected.teaching(written))
            learner.apply(entry, learner.study(entry, None).data)
            memory[name, source] = written
    return shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("streams", nargs="*", default=["software"])
    parser.add_argument("--segments", type=int, default=250)
    asked = parser.parse_args()
    print(machine())
    streams, scores, planted = neural_texts.development(asked.corpora), [], []
    for name in asked.streams:
        stream = streams[name]._replace(pairs=streams[name].pairs[: asked.segments])
        path = asked.results / f"ablation-{asked.segments}" / f"{name}.json"
        shown = kept(path, dict[str, list[str]], partial(play, stream))
        references = [pair.target for pair in stream.pairs]
        scores.append([bleu(texts, references) for texts in shown.values()])
        planted.append([sum(PLANTED in text for text in texts) for texts in shown.values()])
    table(["BLEU", *asked.streams], zip(shown, *scores, strict=True))
    rows = (row for row in zip(shown, *planted, strict=True) if any(row[1:]))
    table(["Suggestions with the planted word", *asked.streams], rows)


if __name__ == "__main__":
    main()
