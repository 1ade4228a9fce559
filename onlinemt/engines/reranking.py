"""The learner for any engine that gives scored translations. It reranks and amends them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from onlinemt.arrays.hashing import word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.engines.features import BASELINE_WEIGHTS, PAIR_FEATURES, RERANKING_FEATURES
from onlinemt.engines.interface import Candidate
from onlinemt.engines.model import EngineModel
from onlinemt.engines.segmentation import SegmentedCandidate, cut, slots_of
from onlinemt.engines.substitution import with_term
from onlinemt.errors import InputError
from onlinemt.phrase_based import features as decoder_features
from onlinemt.phrase_based.casing import Truecaser
from onlinemt.phrase_based.decoding.decoder import NBest, Phrase
from onlinemt.phrase_based.learning.learner import PairLearner, fits_one_search
from onlinemt.phrase_based.lm.adaptive import sentence_gain
from onlinemt.phrase_based.lm.ngrams import word_log_ps
from onlinemt.phrase_based.training.pipeline import untrained_parts
from onlinemt.profile.learner import Context, LearnerConfig, Translation
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode, Part
from onlinemt.terms.enforcement import missing, translate_with_terms
from onlinemt.text.tokens import Sentence, detokenize, tokenize

CHANGE_COST = 2.0  # What the engine is taken to think of a pair that it did not choose.
MOST_CHANGES = 20  # Candidates made by putting a profile's pair into the best one.
PAIR_COLUMNS = [decoder_features.NAMES.index(name) for name in PAIR_FEATURES]
LATEST, PASSED_OVER = map(PAIR_FEATURES.index, ("latest", "passed_over"))


class RerankingLearner(PairLearner):
    def __init__(self, config: LearnerConfig) -> None:
        self.model = cast(EngineModel, config.model)
        super().__init__(config, self.model.parts or untrained_parts(), RERANKING_FEATURES)

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return isinstance(model, EngineModel) and mode is not Mode.STATIC

    def translate(self, source: str, context: Context) -> Translation:
        sentence = self.model.tokenize(source)
        if not fits_one_search(sentence):
            if not context.terms:
                return Translation(self.model.best(source))
            return Translation(translate_with_terms(source, context.terms, self._ask_engine))
        candidates = self.model.candidates(source)[: self.config.settings.nbest]
        close = context.matches.close if self.config.uses(Part.MEMORY) else None
        similar = None if close is None else context.history.entries[close].post_edit
        reranker = Reranker(self, sentence, context)
        ranked = reranker.rank(candidates, similar)
        listed = self.packed(reranker.listed(ranked), BASELINE_WEIGHTS)

        def search(text: str) -> Iterator[str]:
            return map(reranker.text_of, ranked) if text == source else self._ask_engine(text)

        best = listed.translation(lambda n: reranker.text_of(ranked[n]))
        text = reranker.with_terms(translate_with_terms(source, context.terms, search))
        return best._replace(text=text)

    def _ask_engine(self, source: str) -> Iterator[str]:
        with suppress(InputError):  # An engine of fixed lists has none for a changed source.
            yield from (candidate.text for candidate in self.model.candidates(source))


class Reranker:
    """Turns the candidates for one source into an N-best list, by what a learner knows now."""

    def __init__(self, learner: RerankingLearner, source: Sentence, context: Context) -> None:
        self._learner, self._source, self._terms = learner, source, context.terms
        self._weights = BASELINE_WEIGHTS + learner.weights.dense(learner.lm.novelty)
        self._adaptation = learner.adaptation(context.matches.similarity)
        self._offered, values = learner.parts.decoder().profile_options(
            source, self._adaptation, learner.growth.bitext.spellings
        )
        rows = zip(self._offered, values[:, PAIR_COLUMNS], strict=True)
        self._values = {phrase[:3]: row for phrase, row in rows}
        self._spans = {phrase[:2] for phrase in self._offered}
        self._known: dict[tuple[int, ...], tuple[float, Array]] = {}

    def rank(
        self, candidates: Sequence[Candidate], similar: str | None
    ) -> list[SegmentedCandidate]:
        """The list, best first. `similar` is a close match's post-edit."""
        best, tokenize = candidates[0].score, self._learner.model.tokenize
        entries = [self._segmented(text, score - best) for text, score in candidates]
        if similar is not None and slots_of(tokenize(similar)) == slots_of(self._source):
            entries.append(self._segmented(similar, entries[-1].score - CHANGE_COST))
        entries += self._changed(max(entries, key=self._score))
        distinct: dict[tuple[str, ...], SegmentedCandidate] = {}
        for entry in sorted(entries, key=self._score, reverse=True):
            distinct.setdefault(tuple(entry.sentence.words), entry)
        return list(distinct.values())

    def text_of(self, entry: SegmentedCandidate) -> str:
        return entry.text or self._detokenized(entry)

    def with_terms(self, text: str) -> str:
        """With the terms that the engine would not use."""
        for match in self._terms:
            if match in missing(self._terms, text) and fits_one_search(tokenize(text)):
                text = with_term(self._source, text, match, self._learner.growth.aligner)
        return text

    def _segmented(self, text: str, score: float) -> SegmentedCandidate:
        target, links = self._learner.model.tokenize(text), np.zeros((0, 2), int)
        if fits_one_search(target):
            links = self._learner.growth.aligner.align(self._source, target)
        phrases = list(cut(self._source, target, links))
        return SegmentedCandidate(phrases or [Phrase(0, 0, 1, target)], score, text)

    def _changed(self, entry: SegmentedCandidate) -> Iterator[SegmentedCandidate]:
        """The entry with one pair put in, and then with more and more of the best of them."""
        latest = (phrase for phrase in self._offered if self._values[phrase[:3]][LATEST])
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

    def _score(self, entry: SegmentedCandidate) -> float:
        return self._scored(entry)[0]

    def _scored(self, entry: SegmentedCandidate) -> tuple[float, Array]:
        keys = [phrase.key for phrase in entry.phrases]
        if (name := (entry.replaced, *keys)) not in self._known:
            values = self._features(entry)
            pairs = self._learner.weights.pairs[np.array(keys)].sum()
            self._known[name] = float(values @ self._weights + pairs), values
        return self._known[name]

    def _features(self, entry: SegmentedCandidate) -> Array:
        of_pairs, words = np.zeros(len(PAIR_FEATURES), np.float32), word_keys(entry.sentence.words)
        for phrase in entry.phrases:
            if phrase[:3] in self._values:
                of_pairs += self._values[phrase[:3]]
            elif phrase[:2] in self._spans:
                of_pairs[PASSED_OVER] += 1
        log_ps = word_log_ps(self._learner.parts.lm, words)
        named = dict(zip(PAIR_FEATURES, of_pairs.tolist(), strict=True)) | {
            "engine_score": entry.score - CHANGE_COST * entry.replaced,
            "words": len(words),
            "language_model": log_ps.sum(),
            "adaptive_language_model": sentence_gain(self._adaptation.mixture, words, log_ps),
            "substitutions": entry.replaced,
        }
        return np.array([named[name] for name in RERANKING_FEATURES.names], np.float32)

    def listed(self, entries: list[SegmentedCandidate]) -> NBest:
        places: dict[tuple[int, str], tuple[int, Phrase]] = {}
        paths = [
            places.setdefault((phrase.key, " ".join(phrase.target.forms)), (len(places), phrase))[0]
            for entry in entries
            for phrase in entry.phrases
        ]
        starts = np.cumsum([0, *(len(entry.phrases) for entry in entries)])
        scores, values = map(np.array, zip(*map(self._scored, entries), strict=True))
        phrases = [phrase for _, phrase in places.values()]
        return NBest(self._source, phrases, np.array(paths), starts, values, scores)

    def _detokenized(self, entry: SegmentedCandidate) -> str:
        """The profile's pairs come in lower case and are truecased. The engine's words are not."""
        sentence = entry.sentence
        cased = Truecaser(self._source, self._learner.forms)(sentence)
        offered = {id(phrase) for phrase in self._offered}
        is_put_in = [id(each) in offered for each in entry.phrases for _ in each.target.words]
        forms = zip(is_put_in, cased, sentence.forms, strict=True)
        return detokenize([new if changed else old for changed, new, old in forms])
