"""Turns an engine's candidates into an N-best list, and adds what a profile's own pairs offer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from onlinemt.engines.entries import Entry, cut, slots_of
from onlinemt.engines.interface import Candidate
from onlinemt.hashing import find, word_keys
from onlinemt.kernels import Array
from onlinemt.limits import MAX_PIECE_WORDS
from onlinemt.model import Model
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.phrase_based.decoding.inputs import Adaptation
from onlinemt.phrase_based.decoding.nbest import NBest, Phrase
from onlinemt.phrase_based.lm.adaptive import sentence_gain
from onlinemt.phrase_based.lm.ngrams import word_log_ps
from onlinemt.text.casing import Caser, Forms
from onlinemt.text.tokens import Sentence, detokenize

CHANGE_COST = 2.0  # What the engine is taken to think of a pair that it did not choose.
MOST_CHANGES = 20  # Candidates made by putting a profile's pair into the best one.


class Knowledge(NamedTuple):
    """What a profile knows that bears on a source."""

    own: Adaptation
    words: Sequence[str]  # The target side of `own.archive`.
    forms: Forms
    aligner: OnlineAligner
    weights: Array


class Reranking:
    """Of one source, which has at most `MAX_PIECE_WORDS` words."""

    def __init__(self, model: Model, source: Sentence, profile: Knowledge) -> None:
        self.model, self.source, self.profile = model, source, profile
        self._offered, values = model.decoder.own_options(source, profile.own, profile.words)
        values[:, : f.OWN_PHRASE] = 0
        self._values = {p[:3]: row for p, row in zip(self._offered, values, strict=True)}
        self._spans = {phrase[:2] for phrase in self._offered}
        self._known: dict[tuple[int, ...], tuple[float, Array]] = {}

    def rank(self, candidates: Sequence[Candidate], similar: str | None) -> tuple[NBest, str]:
        """The list, and the text of its best entry. `similar` is a close match's post-edit."""
        best = candidates[0].score
        entries = [self._entry(text, score - best) for text, score in candidates]
        if similar is not None and slots_of(self.model.read(similar)) == slots_of(self.source):
            entries.append(self._entry(similar, entries[-1].score - CHANGE_COST))
        entries += self._changed(max(entries, key=self._score))
        distinct: dict[tuple[str, ...], Entry] = {}
        for entry in sorted(entries, key=self._score, reverse=True):
            distinct.setdefault(tuple(entry.sentence.words), entry)
        ranked = list(distinct.values())
        return self._listed(ranked), ranked[0].text or self._written(ranked[0])

    def _entry(self, text: str, score: float) -> Entry:
        target = self.model.read(text)
        alignable = 0 < len(target.words) <= MAX_PIECE_WORDS
        links = (
            self.profile.aligner.align(self.source, target) if alignable else np.zeros((0, 2), int)
        )
        phrases = list(cut(self.source, target, links))
        return Entry(phrases or [Phrase(0, 0, 1, target)], score, text)

    def _changed(self, entry: Entry) -> Iterator[Entry]:
        """The entry with one pair put in, and then with more and more of the best of them."""
        latest = (phrase for phrase in self._offered if self._values[phrase[:3]][f.LATEST])
        changes = [
            (changed, phrase)
            for phrase in latest
            if (changed := entry.with_phrase(phrase))
            and changed.sentence.words != entry.sentence.words
        ]
        changes.sort(key=lambda change: -self._score(change[0]))
        for changed, phrase in changes[:MOST_CHANGES]:
            yield changed
            if (further := entry.with_phrase(phrase)) and self._score(further) > self._score(entry):
                entry = further
                yield entry

    def _score(self, entry: Entry) -> float:
        return self._scored(entry)[0]

    def _scored(self, entry: Entry) -> tuple[float, Array]:
        keys = [phrase.key for phrase in entry.phrases]
        if (name := (entry.replaced, *keys)) not in self._known:
            values = self._features(entry)
            pairs = find(self.profile.own.pair_weights, np.array(keys))["value"].sum()
            self._known[name] = float(values @ self.profile.weights + pairs), values
        return self._known[name]

    def _features(self, entry: Entry) -> Array:
        values, words = np.zeros(f.COUNT, np.float32), word_keys(entry.sentence.words)
        for phrase in entry.phrases:
            if phrase[:3] in self._values:
                values += self._values[phrase[:3]]
            elif phrase[:2] in self._spans:
                values[f.PASSED_OVER] += 1
        log_ps = word_log_ps(self.model.parts.lm, words)
        values[f.DIRECT_PHRASE] = entry.score - CHANGE_COST * entry.replaced
        values[f.NEW], values[f.WORDS] = entry.replaced, len(words)
        values[f.OWN_LANGUAGE_MODEL] = sentence_gain(self.profile.own.mixture, words, log_ps)
        values[f.LANGUAGE_MODEL] = log_ps.sum()
        return values

    def _listed(self, entries: list[Entry]) -> NBest:
        places: dict[tuple[int, str], tuple[int, Phrase]] = {}
        paths = [
            places.setdefault((phrase.key, " ".join(phrase.target.forms)), (len(places), phrase))[0]
            for entry in entries
            for phrase in entry.phrases
        ]
        starts = np.cumsum([0, *(len(entry.phrases) for entry in entries)])
        scores, values = map(np.array, zip(*map(self._scored, entries), strict=True))
        phrases = [phrase for _, phrase in places.values()]
        return NBest(self.source, phrases, np.array(paths), starts, values, scores)

    def _written(self, entry: Entry) -> str:
        """The profile's pairs come in lower case. The engine's words keep their own."""
        sentence = entry.sentence
        cased = Caser(self.source, self.profile.forms)(sentence)
        own = {id(phrase) for phrase in self._offered}
        is_own = [id(phrase) in own for phrase in entry.phrases for _ in phrase.target.words]
        forms = zip(is_own, cased, sentence.forms, strict=True)
        return detokenize([new if changed else old for changed, new, old in forms])
