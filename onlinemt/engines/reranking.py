"""The learner for an engine that gives N-best lists: it chooses an entry, and then edits that.

Each entry is aligned with the source and cut into phrase pairs, so that the phrase-based learner's
weights and features apply to it.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Self, cast

import msgspec
import numpy as np
from msgspec.msgpack import decode, encode
from msgspec.structs import asdict, astuple, replace

from onlinemt.arrays.hashing import pair_key, word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import parts
from onlinemt.checks import entries_to_check
from onlinemt.engines.interface import Candidate
from onlinemt.engines.model import EngineModel
from onlinemt.engines.post_editing.gate import MOST_EDITS
from onlinemt.engines.post_editing.learner import PostEditingLearner
from onlinemt.engines.post_editing.rules import TokenizedText
from onlinemt.memory.history import HistoryEntry
from onlinemt.phrase_based import features as decoder_features
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.phrase_based.decoding.decoder import NBest, Phrase
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.phrase_based.learning.learner import PairLearner, PairUpdate, fits_one_search
from onlinemt.phrase_based.learning.priors import DenseFeatures, with_priors
from onlinemt.phrase_based.lm.adaptive import sentence_gain
from onlinemt.phrase_based.lm.ngrams import word_log_ps
from onlinemt.phrase_based.training.pipeline import untrained_parts
from onlinemt.profile.learner import Context, Learner, LearnerConfig, Translation, Update
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode, Part
from onlinemt.terms.enforcement import missing, unmet
from onlinemt.terms.term import TermMatch, capitalised
from onlinemt.text.edits import Edit, edited
from onlinemt.text.languages import is_unspaced
from onlinemt.text.morphology import folded
from onlinemt.text.tokens import SLOTS, Sentence, joined, located, tokenize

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

RERANKING_FEATURES = DenseFeatures(
    with_priors(["engine_score", "words", "language_model"], TUNED)
    | with_priors(["adaptive_language_model"], TUNED, Part.LANGUAGE_MODEL)
    | with_priors(PAIR_FEATURES, TUNED, Part.PHRASE_FEATURES),
    former_names={"direct_phrase": "engine_score"},  # In version 1.
)
# The baseline is the engine's own ranking.
BASELINE_WEIGHTS = np.array([name == "engine_score" for name in RERANKING_FEATURES.names], "f4")
PAIR_COLUMNS = [decoder_features.NAMES.index(name) for name in PAIR_FEATURES]
PASSED_OVER = PAIR_FEATURES.index("passed_over")

# Chosen on development text, by `benchmarks/reranking.py dev`.
SPREAD = 3.0  # A disagreement is evidence for leads up to this many times larger or smaller.
RECORD_SIZE = 200  # Disagreements with the engine that are remembered.
STANDARD_ERRORS = 2.0  # By which their saving must be above zero.


class RerankedList(Candidates, frozen=True, array_like=True):
    """An engine's list in the reranker's order, with the texts that a post-edit is compared to."""

    baseline: str = ""
    favourite: str = ""  # The reranker's, whether or not it was shown.
    lead: float = 0.0  # How far its score is above that of the engine's first entry.
    draft: str | None = None  # The entry that was shown, before it was edited.


class RerankingUpdate(PairUpdate, frozen=True, array_like=True):
    """What one entry of the history changes in the reranker, its record and its post-editor."""

    draft: str | None = None  # Only if it is not the draft that the history has.
    # If the reranker disagreed with the engine: its lead, and the edits that it would have saved.
    disagreement: tuple[float, int] | None = None


class RerankingLearner(PairLearner):
    """Chooses one of an engine's translations, and then edits it as `PostEditingLearner` does.

    Passive-aggressive steps teach it which entries the translators prefer, but it follows the
    engine's order until its record shows that its own would have saved them editing. A list of one
    is therefore only post-edited. It uses the model's aligner and language model if there are any.
    """

    align = Learner.align  # An aligner that knows little infers wrong terms.

    def __init__(self, config: LearnerConfig) -> None:
        self.model = cast(EngineModel, config.model)
        super().__init__(config, self.model.parts or untrained_parts(), RERANKING_FEATURES)
        self._editing = PostEditingLearner(config)
        self._record: list[tuple[float, int]] = []  # The latest disagreements.

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        has_lists = isinstance(model, EngineModel) and not model.gives_one_translation
        return has_lists and mode is not Mode.STATIC

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._editing.nbytes

    @property
    def edits_baseline(self) -> bool:
        return not self.model.traits.takes_masks

    @property
    def trusts_memory(self) -> bool:
        return self._editing.trusts_memory

    def translate(self, source: str, context: Context) -> Translation:
        translations = self._translations(source, context)
        return next(translations)._replace(alternatives=translations)

    def _translations(self, source: str, context: Context) -> Iterator[Translation]:
        """Yield the edited versions of each entry in turn, and then the entry as it is."""
        sentence = self.model.tokenize(source)
        given = [match for match in context.terms if match.term.is_given]
        for place, (draft, details) in enumerate(self._drafts(source, given, context)):
            # Only the first draft is worth a second call for the terms that it lacks.
            lacking = missing(given, draft) if place else []
            terms = [match for match in context.terms if match not in lacking]
            own = context._replace(terms=terms, baseline=partial(str, draft))
            best = self._editing.translate(source, own)
            for text, *_ in chain([best], best.alternatives, [Translation(draft)]):
                yield Translation(with_terms(sentence, text, given, self.growth.aligner), details)

    def _drafts(
        self, source: str, given: Sequence[TermMatch], context: Context
    ) -> Iterator[tuple[str, bytes]]:
        """Yield the entries with their details. Those that meet the `given` terms come first."""
        sentence = self.model.tokenize(source)
        baseline = context.baseline() if self.edits_baseline else self.model.best(source)
        if not fits_one_search(sentence):
            yield baseline, b""
            return
        candidates = self.model.candidates(source)[: self.config.settings.nbest]
        ranking, nbest = self._ranked(sentence, candidates, context.matches.similarity)
        restored = self.model.protect(source).restore if self.edits_baseline else str
        lead = float(nbest.scores[0] - nbest.scores[ranking.index(0)])
        favourite = restored(candidates[ranking[0]].text)
        packed = asdict(self.packed(nbest, BASELINE_WEIGHTS))
        listed = RerankedList(**packed, baseline=baseline, favourite=favourite, lead=lead)
        order = ranking if is_earned(lead, self._record) else range(len(candidates))
        order = sorted(order, key=lambda n: len(unmet(given, candidates[n].text)))
        for n in order[: entries_to_check(baseline)]:
            draft = restored(candidates[n].text)
            yield draft, encode(replace(listed, shown=ranking.index(n), draft=draft))

    def _ranked(
        self, source: Sentence, candidates: Sequence[Candidate], similarity: Array
    ) -> tuple[list[int], NBest]:
        """Return the candidates' places from best to worst, and the N-best list in that order."""
        adaptation = self.adaptation(similarity)
        taught, values = self.parts.decoder().profile_options(source, adaptation)
        of_pair = {each[:3]: row for each, row in zip(taught, values[:, PAIR_COLUMNS], strict=True)}
        spans = {phrase[:2] for phrase in taught}

        def features(phrases: list[Phrase], score: float) -> list[float]:
            of_pairs = np.zeros(len(PAIR_FEATURES), np.float32)
            for phrase in phrases:
                if phrase[:3] in of_pair:
                    of_pairs += of_pair[phrase[:3]]
                elif phrase[:2] in spans:
                    of_pairs[PASSED_OVER] += 1
            words = word_keys(joined(phrase.target for phrase in phrases).words)
            log_ps = word_log_ps(self.parts.lm, words)
            gain = sentence_gain(adaptation.mixture, words, log_ps)
            return [score - candidates[0].score, len(words), log_ps.sum(), gain, *of_pairs]

        entries = [self._phrases(source, each.text) for each in candidates]
        rows = np.array([*map(features, entries, (each.score for each in candidates))], np.float32)
        scores = rows @ (BASELINE_WEIGHTS + self.weights.dense(self.lm.novelty))
        scores += [self.weights.pairs[np.array([p.key for p in each])].sum() for each in entries]
        ranking = np.argsort(-scores, kind="stable").tolist()
        places: dict[tuple[int, str], tuple[int, Phrase]] = {}
        paths = [
            places.setdefault((phrase.key, " ".join(phrase.target.forms)), (len(places), phrase))[0]
            for n in ranking
            for phrase in entries[n]
        ]
        starts = np.cumsum([0, *(len(entries[n]) for n in ranking)])
        phrases = [phrase for _, phrase in places.values()]
        ranked = NBest(source, phrases, np.array(paths), starts, rows[ranking], scores[ranking])
        return ranking, ranked

    def _phrases(self, source: Sentence, text: str) -> list[Phrase]:
        target, links = self.model.tokenize(text), np.zeros((0, 2), int)
        if fits_one_search(target):
            links = self.growth.aligner.align(source, target)
        return list(cut(source, target, links)) or [Phrase(0, 0, 1, target)]

    def study(self, entry: HistoryEntry, translation: Translation | None) -> Update:
        return self._with_draft(entry, super().study(entry, translation), translation)

    def _with_draft(
        self, entry: HistoryEntry, update: Update, translation: Translation | None = None
    ) -> Update:
        # The history's draft has no masks, so it cannot be compared with a masked post-edit.
        draft, disagreement = entry.draft if self.edits_baseline else "", None
        if translation and translation.details and entry.post_edit.strip():
            listed = decode(translation.details, type=RerankedList)
            draft = draft if listed.draft is None else listed.draft
            if listed.lead > 0 and listed.favourite != listed.baseline:
                texts = entry.post_edit, listed.baseline, listed.favourite
                goal, baseline, favourite = map(TokenizedText.of, texts)
                disagreement = listed.lead, baseline.distance(goal) - favourite.distance(goal)
        weights, links = astuple(decode(update.data, type=PairUpdate))
        data = RerankingUpdate(
            weights, links, None if draft == entry.draft else draft, disagreement
        )
        return replace(update, data=encode(data))

    def study_all(self, entries: Sequence[HistoryEntry]) -> list[Update]:
        return list(map(self._with_draft, entries, super().study_all(entries)))

    def apply_all(self, entries: Sequence[HistoryEntry], data: Sequence[bytes]) -> None:
        super().apply_all(entries, data)
        self._editing.apply_all(list(map(self._noted, entries, data)), [b""] * len(entries))

    def apply_again(
        self,
        entries: Sequence[HistoryEntry],
        data: Sequence[bytes],
        previous: Learner,
        positions: Sequence[int],
    ) -> None:
        super().apply_again(entries, data, previous, positions)
        shown, editing = list(map(self._noted, entries, data)), cast(Self, previous)._editing
        self._editing.apply_again(shown, [b""] * len(entries), editing, positions)

    def _noted(self, entry: HistoryEntry, data: bytes) -> HistoryEntry:
        """Put an update's disagreement on record, and return the entry with its draft."""
        update = decode(data, type=RerankingUpdate) if data else RerankingUpdate()
        if update.disagreement:
            self._record = [*self._record, update.disagreement][-RECORD_SIZE:]
        return entry if update.draft is None else replace(entry, baseline=update.draft)

    def retire(self, position: int) -> None:
        super().retire(position)
        self._editing.retire(position)

    def state(self) -> object:
        return [super().state(), self._editing.state(), self._record]

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        pairs, editing, record = parts(state)
        super().restore(pairs, updates)
        self._editing.restore(editing, updates)
        self._record = decode(record, type=list[tuple[float, int]])


def is_earned(lead: float, record: Sequence[tuple[float, int]]) -> bool:
    """Return whether past disagreements with the engine, of about this lead, saved editing.

    >>> record = [(0.1, -1), (2.0, 2)] * 5
    >>> is_earned(0.1, record), is_earned(2.0, record), is_earned(2.0, record[:4])
    (False, True, False)
    """
    saved = np.array(
        [edits for earlier, edits in record if lead / SPREAD <= earlier <= SPREAD * lead]
    )
    saved = saved.clip(-MOST_EDITS, MOST_EDITS)
    return bool(saved.sum() > STANDARD_ERRORS * np.linalg.norm(saved))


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


def with_terms(
    source: Sentence, text: str, matches: Sequence[TermMatch], aligner: OnlineAligner
) -> str:
    """Put in, by alignment, the terms that the engine would not use."""
    for match in matches if fits_one_search(source) else ():
        if match in missing(matches, text) and fits_one_search(tokenize(text)):
            text = _with_term(source, unicodedata.normalize("NFC", text), match, aligner)
    return text


def _with_term(source: Sentence, text: str, match: TermMatch, aligner: OnlineAligner) -> str:
    """Put a term in place of the words that translate its source, or else near that place."""
    target, tokens = tokenize(text), list(located(text))
    partners = _source_positions(source, target, aligner)
    words, is_content = folded(target), match.morphology.is_content
    inside = np.flatnonzero((match.start <= partners) & (partners < match.end)).tolist()
    own = [j for j in inside if is_content(words[j]) and target.words[j] not in SLOTS]
    earlier = np.flatnonzero(partners < match.start).tolist()
    place = own[0] if own else max((j + 1 for j in earlier if words[j].isalnum()), default=0)
    between = range(place, own[-1]) if own else ()
    gone = {*own, *(j for j in between if words[j].isalpha() and not is_content(words[j]))}
    language = match.morphology.language
    is_first = not place and text[:1].isupper()
    written = capitalised(match.target, language) if is_first else match.target
    if own:
        removals = (Edit(tokens[j - 1].end, tokens[j].end, "") for j in gone - {place})
        return edited(text, [Edit(tokens[place].start, tokens[place].end, written), *removals])
    gap = "" if is_unspaced(language) else " "
    if not place:
        return written + gap + text
    end = tokens[place - 1].end
    return text[:end] + gap + written + text[end:]


def _source_positions(source: Sentence, target: Sentence, aligner: OnlineAligner) -> Array:
    """Return each target word's likeliest source word, by the lexicon and the alignment."""
    links, scores = aligner.align_with_probabilities(source, target)
    scores[links[:, 0], links[:, 1]] *= LINKED_ODDS
    are_words = ([any(map(str.isalnum, word)) for word in each.words] for each in (source, target))
    scores *= np.equal.outer(*are_words)  # An untrained lexicon would give every word to a mark.
    partners, is_known = scores.argmax(axis=0), scores.max(axis=0) >= LEAST_SCORE
    # A word that the lexicon lacks goes with the nearest source word that nothing else translates.
    free = [
        i for i, word in enumerate(source.words) if word.isalnum() and i not in partners[is_known]
    ]
    for j in np.flatnonzero(~is_known) if free else ():
        place = j * len(source.words) / len(target.words)
        partners[j] = free[np.abs(np.array(free) - place).argmin()]
    return partners
