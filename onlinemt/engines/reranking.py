"""The learner for an engine that gives N-best lists: it reranks them, and amends the best entry.

Each candidate is aligned with the source and cut into phrase pairs, so that the phrase-based
learner's weights and features apply to it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

import numpy as np

from onlinemt.arrays.hashing import pair_key, word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.engines.interface import Candidate
from onlinemt.engines.model import EngineModel
from onlinemt.errors import InputError
from onlinemt.phrase_based import features as decoder_features
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.phrase_based.casing import Truecaser
from onlinemt.phrase_based.decoding.decoder import NBest, Phrase
from onlinemt.phrase_based.learning.learner import PairLearner, fits_one_search
from onlinemt.phrase_based.learning.priors import DenseFeatures, with_priors
from onlinemt.phrase_based.lm.adaptive import sentence_gain
from onlinemt.phrase_based.lm.ngrams import word_log_ps
from onlinemt.phrase_based.training.pipeline import untrained_parts
from onlinemt.profile.learner import Context, LearnerConfig, Translation
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode, Part
from onlinemt.terms.edits import Link, link_alike
from onlinemt.terms.enforcement import missing, translate_with_terms
from onlinemt.terms.term import TermMatch, capitalised
from onlinemt.text.morphology import folded
from onlinemt.text.tokens import GLUE, SLOTS, Sentence, detokenize, joined, tokenize

# What the profile's post-edits say about a phrase pair. Each is summed over a candidate's pairs.
PAIR_FEATURES = [
    name for name in decoder_features.NAMES[decoder_features.ADAPTIVE_PHRASE :] if name != "new"
]

# A pair of `Feature.familiar` and `Feature.foreign` for each, as benchmarks/priors.py prints them.
TUNED = {
    "engine_score": (0.0, 0.64),
    "words": (0.0, 0.27),
    "language_model": (0.0, 0.29),
    "adaptive_language_model": (0.2, 0.21),
    "adaptive_phrase": (-0.09, 0.05),
    "pooled": (-0.26, -0.05),
    "seen": (0.01, -0.2),
    "seen_words": (0.25, -0.11),
    "substitutions": (0.1, 0.03),
    "new_words": (0.21, 0.05),
    "repeated": (-0.02, -0.12),
    "latest": (0.05, -0.14),
    "recent": (0.28, 0.16),
    "similar": (-0.01, 0.0),
    "context": (0.09, -0.01),
    "passed_over": (-0.16, 0.21),
    "agreement": (0.54, 0.2),
    "rare_agreement": (0.41, 0.17),
    "topic": (0.03, -0.31),
}

# `substitutions` counts the profile's pairs that were put in place of the engine's words.
RERANKING_FEATURES = DenseFeatures(
    with_priors(["engine_score", "words", "language_model"], TUNED)
    | with_priors(["adaptive_language_model"], TUNED, Part.LANGUAGE_MODEL)
    | with_priors(["substitutions", *PAIR_FEATURES], TUNED, Part.PHRASE_FEATURES),
    former_names={"direct_phrase": "engine_score", "new": "substitutions"},  # In version 1.
)
# The baseline is the engine's own ranking.
BASELINE_WEIGHTS = np.array([name == "engine_score" for name in RERANKING_FEATURES.names], "f4")


class SegmentedCandidate(NamedTuple):
    """An engine's translation, cut into phrase pairs."""

    phrases: list[Phrase]  # In the target's order. One that translates nothing spans 0 to 0.
    score: float  # The engine's score, less that of the engine's best candidate.
    text: str = ""  # As it was written, until a phrase is replaced.
    replaced: int = 0  # How many of the profile's phrase pairs have been put in.

    @property
    def sentence(self) -> Sentence:
        return joined(phrase.target for phrase in self.phrases)

    def with_phrase(self, new: Phrase) -> "SegmentedCandidate | None":
        """Put `new` in place of the phrases for its source words, if those are side by side."""
        inside = [k for k, old in enumerate(self.phrases) if _overlap(old, new)]
        if not inside:
            return None
        first, last = inside[0], inside[-1] + 1
        old = self.phrases[first:last]
        if any(p.start < p.end and not new.start <= p.start < p.end <= new.end for p in old):
            return None
        if slots_of(SegmentedCandidate(old, 0).sentence) != slots_of(new.target):
            return None
        phrases = [*self.phrases[:first], new, *self.phrases[last:]]
        return SegmentedCandidate(phrases, self.score, replaced=self.replaced + 1)


def _overlap(one: Phrase, other: Phrase) -> bool:
    return max(one.start, other.start) < min(one.end, other.end)


def slots_of(sentence: Sentence) -> list[str]:
    """Return the sentence's tags, placeholders and numbers, which nothing may add or lose."""
    return sorted(form.strip(GLUE) for word, form in zip(*sentence, strict=True) if word in SLOTS)


def cut(source: Sentence, target: Sentence, links: Array) -> Iterator[Phrase]:
    """Cut the target into phrases, joining neighbours only where their source words overlap."""
    starts, ends = np.full(len(target.words), len(source.words)), np.zeros(len(target.words), int)
    np.minimum.at(starts, links[:, 1], links[:, 0])
    np.maximum.at(ends, links[:, 1], links[:, 0] + 1)
    runs: list[tuple[int, int, int, int]] = []
    for j, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        if runs and max(start, runs[-1][0]) < min(end, runs[-1][1]):
            runs[-1] = min(start, runs[-1][0]), max(end, runs[-1][1]), runs[-1][2], j + 1
        else:
            runs.append((min(start, end), end, j, j + 1))
    for start, end, low, high in runs:
        part = Sentence(target.words[low:high], target.forms[low:high])
        yield Phrase(start, end, pair_key(source.words[start:end], part.words), part)


# Set by hand: what a link counts for against the lexicon alone, and the least that is no guess.
LINKED_ODDS, LEAST_SCORE = 10.0, 0.05


def with_term(source: Sentence, text: str, match: TermMatch, aligner: OnlineAligner) -> str:
    """Put a term in place of the words that translate its source, or else near that place."""
    target = tokenize(text)
    partners = _source_positions(source, target, aligner)
    words, is_content = folded(target), match.morphology.is_content
    inside = np.flatnonzero((match.start <= partners) & (partners < match.end)).tolist()
    own = [j for j in inside if is_content(words[j]) and target.words[j] not in SLOTS]
    earlier = np.flatnonzero(partners < match.start).tolist()
    place = own[0] if own else max((j + 1 for j in earlier if words[j].isalnum()), default=0)
    between = range(place, own[-1]) if own else ()
    gone = {*own, *(j for j in between if words[j].isalpha() and not is_content(words[j]))}
    rest = [form for j, form in enumerate(target.forms) if j >= place and j not in gone]
    written = capitalised(match.target) if not place and text[:1].isupper() else match.target
    return detokenize([*target.forms[:place], written, *rest])


def _source_positions(source: Sentence, target: Sentence, aligner: OnlineAligner) -> Array:
    """Return each target word's likeliest source word, by the lexicon and the alignment."""
    scores, links = aligner.probabilities(source, target), aligner.align(source, target)
    scores[links[:, 0], links[:, 1]] *= LINKED_ODDS
    partners, is_known = scores.argmax(axis=0), scores.max(axis=0) >= LEAST_SCORE
    # A word that the lexicon lacks goes with the nearest source word that nothing else translates.
    free = [
        i for i, word in enumerate(source.words) if word.isalnum() and i not in partners[is_known]
    ]
    for j in np.flatnonzero(~is_known) if free else ():
        place = j * len(source.words) / len(target.words)
        partners[j] = free[np.abs(np.array(free) - place).argmin()]
    return partners


CHANGE_COST = 2.0  # What the engine is taken to think of a pair that it did not choose.
SHORT_SOURCE = 8  # Tokens. With no corpus, words are aligned by place, which fails in more.
MOST_CHANGES = 20  # Candidates made by putting a profile's pair into the best one.
PAIR_COLUMNS = [decoder_features.NAMES.index(name) for name in PAIR_FEATURES]
LATEST, PASSED_OVER = map(PAIR_FEATURES.index, ("latest", "passed_over"))


class RerankingLearner(PairLearner):
    """Learns which of an engine's candidates the translators prefer, by PA updates on the list.

    From mode `grow` on it also adds candidates, by putting the phrase pairs of the profile's
    post-edits into the best one. It uses the model's aligner and language model if it has them.
    """

    def __init__(self, config: LearnerConfig) -> None:
        self.model = cast(EngineModel, config.model)
        super().__init__(config, self.model.parts or untrained_parts(), RERANKING_FEATURES)

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        has_lists = isinstance(model, EngineModel) and not model.gives_one_translation
        return has_lists and mode is not Mode.STATIC

    def align(self, source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
        is_guess = self.model.parts is None and len(source.words) > SHORT_SOURCE
        return (link_alike if is_guess else super().align)(source, target, wanted)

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
        self._pair_features = {phrase[:3]: row for phrase, row in rows}
        self._spans = {phrase[:2] for phrase in self._offered}
        self._scored_entries: dict[tuple[int, ...], tuple[float, Array]] = {}

    def rank(
        self, candidates: Sequence[Candidate], similar: str | None
    ) -> list[SegmentedCandidate]:
        """Return the N-best list, best first. `similar` is a close match's post-edit."""
        best, tokenize = candidates[0].score, self._learner.model.tokenize
        entries = [self._segmented(text, score - best) for text, score in candidates]
        if similar is not None and slots_of(tokenize(similar)) == slots_of(self._source):
            entries.append(self._segmented(similar, entries[-1].score - CHANGE_COST))
        entries += self._with_profiles_pairs(max(entries, key=self._score))
        distinct: dict[tuple[str, ...], SegmentedCandidate] = {}
        for entry in sorted(entries, key=self._score, reverse=True):
            distinct.setdefault(tuple(entry.sentence.words), entry)
        return list(distinct.values())

    def text_of(self, entry: SegmentedCandidate) -> str:
        return entry.text or self._detokenized(entry)

    def with_terms(self, text: str) -> str:
        """Put in, by alignment, the terms that the engine would not use."""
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

    def _with_profiles_pairs(self, entry: SegmentedCandidate) -> Iterator[SegmentedCandidate]:
        """Yield the entry with each of the profile's best pairs, and with all that help so far."""
        latest = (phrase for phrase in self._offered if self._pair_features[phrase[:3]][LATEST])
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
        if (name := (entry.replaced, *keys)) not in self._scored_entries:
            values = self._features(entry)
            pairs = self._learner.weights.pairs[np.array(keys)].sum()
            self._scored_entries[name] = float(values @ self._weights + pairs), values
        return self._scored_entries[name]

    def _features(self, entry: SegmentedCandidate) -> Array:
        of_pairs, words = np.zeros(len(PAIR_FEATURES), np.float32), word_keys(entry.sentence.words)
        for phrase in entry.phrases:
            if phrase[:3] in self._pair_features:
                of_pairs += self._pair_features[phrase[:3]]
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
        """Return the entries in the decoder's form of an N-best list."""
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
        """Write the entry out, truecasing the profile's pairs and keeping the engine's case."""
        sentence = entry.sentence
        cased = Truecaser(self._source, self._learner.forms)(sentence)
        offered = {id(phrase) for phrase in self._offered}
        is_put_in = [id(each) in offered for each in entry.phrases for _ in each.target.words]
        forms = zip(is_put_in, cased, sentence.forms, strict=True)
        return detokenize([new if changed else old for changed, new, old in forms])
