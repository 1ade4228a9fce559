"""Measures whether the source outranks a close match, on pairs of sources that differ in one word.

    python benchmarks/meaning.py MODEL [--development] [--together]

MODEL translates English into French or Spanish. One source of a pair is post-edited, and the other
is then translated, both ways round. docs/method.md has the results.

The pairs in meaning/ are model-written. A line has a kind, and an English, a French and a Spanish
text with `[one|other]` where the two differ. `/` adds the beginnings of other right words.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Prefix
from sacrebleu import corpus_bleu

from onlinemt import Model, Profile

COLUMNS = {"fr": 2, "es": 3}
CHOICE = re.compile(r"\[(.*?)\|(.*?)\]")


class Sense(NamedTuple):
    """One source of a pair, its post-edit, and the pattern of the words that have its sense."""

    source: str
    post_edit: str
    pattern: str


class MinimalPair(NamedTuple):
    kind: str
    taught: Sense
    asked: Sense

    def has_right_sense(self, text: str) -> bool:
        """Return whether `text` has a word for what was asked, and none for what was taught."""
        asked, taught = (re.search(s.pattern, text, re.I) for s in (self.asked, self.taught))
        return bool(asked or not self.asked.pattern) and not (taught and self.taught.pattern)


def _pattern(wording: str, other: str) -> str:
    """Match the longest word that only this wording has, in any inflection, or a listed word."""
    written, *listed = wording.lower().split("/")
    own, others = (re.findall(r"\w+", each) for each in (written, other.lower().split("/")[0]))
    if not (words := [word for word in own if word not in others]):
        return ""
    word = max(words, key=len)
    shared = max((Prefix.similarity(word, each) for each in others), default=0)
    stems = [word[: max(4, len(word) - 3, shared + 1)], *listed]
    return "|".join(rf"\b{stem}" + (r"s?\b" if len(stem) < 4 else "") for stem in stems)


def _sense(source: str, target: str, side: int) -> Sense:
    def written(text: str) -> str:
        filled = CHOICE.sub(lambda choice: choice[side].split("/")[0], text)
        return " ".join(filled.split()).replace(" .", ".")

    wordings = CHOICE.findall(target)[0]
    return Sense(written(source), written(target), _pattern(wordings[side - 1], wordings[2 - side]))


def read_pairs(name: str, language: str) -> Iterator[MinimalPair]:
    path = Path(__file__).with_suffix("") / f"{name}.tsv"
    for line in path.read_text(encoding="utf-8").splitlines():
        fields = line.split("\t")
        one, other = (_sense(fields[1], fields[COLUMNS[language]], side) for side in (1, 2))
        yield from (MinimalPair(fields[0], one, other), MinimalPair(fields[0], other, one))


def suggestions(model: Model, pairs: list[MinimalPair], together: bool) -> Iterator[str]:
    """Teach and ask each pair in a new profile, or `together` in one profile for each direction."""
    shared = Profile(model), Profile(model)
    for number, (_, taught, asked) in enumerate(pairs):
        profile = shared[number % 2] if together else Profile(model)
        profile.learn(profile.translate(taught.source), taught.post_edit)
        yield profile.translate(asked.source).text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Model.load)
    parser.add_argument("--development", action="store_true", help="the pairs to develop on")
    parser.add_argument("--together", action="store_true", help="keep what other pairs taught")
    arguments = parser.parse_args()
    model, name = arguments.model, "development" if arguments.development else "test"
    pairs = list(read_pairs(name, model.target_language))
    shown = list(suggestions(model, pairs, arguments.together))
    baselines = [model.translate(pair.asked.source) for pair in pairs]
    counted = held = 0
    for pair, text, baseline in zip(pairs, shown, baselines, strict=True):
        if pair.has_right_sense(baseline):
            counted, held = counted + 1, held + pair.has_right_sense(text)
            if not pair.has_right_sense(text):
                print(f"{pair.kind}: {pair.asked.source!r} -> {text!r}, not {baseline!r}")
    print(f"{held} of {counted} keep the baseline's right sense, of {len(pairs)} pairs")
    references = [[pair.asked.post_edit for pair in pairs]]
    for label, texts in ("Baseline", baselines), ("Suggestions", shown):
        print(f"{label}: BLEU {corpus_bleu(texts, references).score:.1f}")


if __name__ == "__main__":
    main()
