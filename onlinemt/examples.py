"""Two classes to try with `--system`, and to copy from: an update rule, and a whole system."""

import re
from collections import Counter, defaultdict

import numpy as np

from onlinemt.systems import ScoredList, UpdateStep

WORD = re.compile(r"\w+")


class Perceptron:
    """The structured perceptron (Collins, 2002), on our decoder's lists and features.

    If another entry is closer to the post-edit than the one shown, the weights move towards it.
    """

    def __init__(self, rate: float = 0.02) -> None:
        self.rate = float(rate)

    def update(self, nbest: ScoredList) -> UpdateStep:
        best = int(np.argmax(nbest.qualities))
        loss = nbest.qualities[best] - nbest.qualities[nbest.shown]
        size = self.rate if loss > 0 else 0.0
        return UpdateStep(size * (nbest.features[best] - nbest.features[nbest.shown]), loss, size)


class WordForWord:
    """Starts by copying its source, and learns each word's translation by Dice's coefficient."""

    def __init__(self, source_language: str, target_language: str, threshold: float = 0.3) -> None:
        self.threshold = float(threshold)
        self.sources, self.targets = Counter[str](), Counter[str]()
        self.together = defaultdict[str, Counter[str]](Counter)

    def translate(self, source: str) -> str:
        return WORD.sub(lambda word: self._translate_word(word[0]), source)

    def learn(self, source: str, suggestion: str, post_edit: str) -> None:
        sources, targets = (sorted({*WORD.findall(text.lower())}) for text in (source, post_edit))
        self.sources.update(sources)
        self.targets.update(targets)
        for word in sources:
            self.together[word].update(targets)

    def _translate_word(self, word: str) -> str:
        source = word.lower()
        dice = {
            target: 2 * count / (self.sources[source] + self.targets[target])
            for target, count in self.together.get(source, {}).items()
            if count > 1
        }
        best = max(dice, key=dice.__getitem__, default=None)
        if best is None or dice[best] < self.threshold:
            return word
        return best.capitalize() if word.istitle() else best
