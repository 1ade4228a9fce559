"""Learning with phrase pairs: PA updates, table growth and an adaptive language model."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import ClassVar, cast

import msgspec
import numpy as np
from msgspec.msgpack import decode, encode

from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import parts as stored_parts
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.memory.history import HistoryEntry
from onlinemt.phrase_based.decoding.adaptive_terms import Constraint, negation_bans
from onlinemt.phrase_based.decoding.decoder import NBest
from onlinemt.phrase_based.decoding.inputs import Adaptation
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.phrase_based.learning.constraints import decode_with_terms
from onlinemt.phrase_based.learning.growth import Growth, TokenizedPair
from onlinemt.phrase_based.learning.new_pairs import new_pairs
from onlinemt.phrase_based.learning.priors import DECODER_FEATURES, DenseFeatures
from onlinemt.phrase_based.learning.weights import OnlineWeights, WeightChanges
from onlinemt.phrase_based.model import Parts, PhraseModel
from onlinemt.profile.learner import (
    Context,
    Effect,
    Learner,
    LearnerConfig,
    ListQualities,
    Translation,
    Update,
)
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode
from onlinemt.scoring.quality import qualities
from onlinemt.terms.edits import Link
from onlinemt.text.tokens import Sentence, plain

PAIRS_DESCRIBED = 8
KNOWN_PAIR = 0.01  # From this probability on, the lexicon has seen two words translate each other.
ENTRIES_AT_ONCE = 2_000  # Their tokens take tens of megabytes until they are in arrays...
HELD_AT_ONCE = 50_000  # ...and so do these, which are there already.


class PairUpdate(msgspec.Struct, frozen=True, array_like=True):
    """What one entry of the history changes. It holds hashed words and positions of tokens."""

    weights: WeightChanges = WeightChanges()
    links: bytes = b""  # Pairs of a source and a target position.


def _decode_update(data: bytes) -> PairUpdate:
    return decode(data, type=PairUpdate) if data else PairUpdate()


def fits_one_search(source: Sentence) -> bool:
    """Return whether a source is translated in one piece, and so has an N-best list."""
    return 0 < len(source.words) <= MAX_PIECE_WORDS


class PairLearner(Learner):
    """Learns from any N-best list of phrase pairs. Its subclasses make the lists.

    A post-edit teaches up to three things, as the mode allows: a passive-aggressive step on the
    `weights`, and in `growth` new phrase pairs and the adaptive language model's n-grams.
    `study` does the slow work of aligning and scoring, and `apply` only adds the result.
    """

    update_format: ClassVar[str] = "phrase-pairs/1"

    def __init__(self, config: LearnerConfig, parts: Parts, features: DenseFeatures) -> None:
        self.config, self.parts, self.features = config, parts, features
        self.weights = OnlineWeights(config, features)
        self.growth = Growth(config, parts)
        self.lm = self.growth.lm
        self._tokenize = config.model.tokenize
        self._grows = config.mode in (Mode.ORACLE, Mode.GROW, Mode.FULL)

    @property
    def nbytes(self) -> int:
        return self.weights.pairs.slots.nbytes + self.growth.nbytes

    def align(self, source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
        links, probabilities = self.growth.aligner.align_with_probabilities(source, target)
        return [Link(i, j, probabilities.item(i, j) >= KNOWN_PAIR) for i, j in links.tolist()]

    def study(self, entry: HistoryEntry, translation: Translation | None) -> Update:
        pair = self._pair(entry)
        target, links = pair.target, self.growth.align(pair) if self._grows else b""
        if not (translation and translation.details and target.words):
            return Update(encode(PairUpdate(links=links)))
        nbest = decode(translation.details, type=Candidates)
        measure = self.config.settings.quality
        quality = qualities(measure, nbest.targets, nbest.paths, nbest.starts, plain(target.forms))
        step, changes = self.weights.study(nbest, quality, self.lm.novelty)
        reached = ListQualities(float(quality[nbest.shown]), float(quality.max()))
        return Update(encode(PairUpdate(changes, links)), step.loss, step.size, reached)

    def study_all(self, entries: Sequence[HistoryEntry]) -> list[Update]:
        pairs = map(self._pair, entries)
        links = self.growth.align_all(list(pairs)) if self._grows else [b""] * len(entries)
        return [Update(encode(PairUpdate(links=each))) for each in links]

    def _pair(self, entry: HistoryEntry) -> TokenizedPair:
        source, target = map(self._tokenize, (entry.source, entry.post_edit))
        return TokenizedPair(source, target, entry.corrections)

    def apply(self, entry: HistoryEntry, data: bytes) -> None:
        self.apply_all([entry], [data])

    def apply_all(self, entries: Sequence[HistoryEntry], data: Sequence[bytes]) -> None:
        self._apply(entries, data)

    def apply_again(
        self,
        entries: Sequence[HistoryEntry],
        data: Sequence[bytes],
        previous: Learner,
        positions: Sequence[int],
    ) -> None:
        if not self._grows:
            self._apply(entries, data)
            return
        growth, segments, last = cast(PairLearner, previous).growth, np.array(positions, int), 0
        # An entry may be `BLANK` for only one of the two learners.
        are_held = growth.target.is_empty(segments) == [not each.post_edit for each in entries]
        for is_held, run in groupby(are_held.tolist()):
            part = slice(last, last := last + len(list(run)))
            self._apply(entries[part], data[part], (growth, segments[part]) if is_held else None)

    def _apply(
        self,
        entries: Sequence[HistoryEntry],
        data: Sequence[bytes],
        held: tuple[Growth, Array] | None = None,
    ) -> None:
        """Take in entries, with their tokens from where they are `held` already, if anywhere."""
        size = HELD_AT_ONCE if held else ENTRIES_AT_ONCE
        for part in (slice(first, first + size) for first in range(0, len(entries), size)):
            updates = list(map(_decode_update, data[part]))
            self.weights.apply([update.weights for update in updates])
            if held:
                self.growth.add_from(held[0], held[1][part])
            elif self._grows:
                pairs = list(map(self._pair, entries[part]))
                self.growth.add(pairs, [update.links for update in updates])

    def retire(self, position: int) -> None:
        if self._grows:
            self.growth.retire(position)

    def state(self) -> object:
        return [self.weights, self.growth]

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        for part, each in zip((self.weights, self.growth), stored_parts(state), strict=True):
            part.restore(each)
        for update in updates if self.weights.rule else ():  # A rule's state is in its notes.
            self.weights.pass_note(_decode_update(update.data).weights)

    def describe(self, entry: HistoryEntry, translation: Translation, data: bytes) -> Effect:
        update = _decode_update(data)
        added, learned, reweighted = Effect()
        if update.links:
            source, target, _ = self._pair(entry)
            known = self.parts.table, self.growth.bitext
            added, learned = new_pairs(*known, source, target, update.links, PAIRS_DESCRIBED)
        if translation.details:
            nbest = decode(translation.details, type=Candidates)
            reweighted = nbest.largest_changes(*update.weights.pairs, PAIRS_DESCRIBED)
        return Effect(added, learned, reweighted)

    def adaptation(self, similarity: Array) -> Adaptation:
        """Return what has been learned, as the decoder's kernels read it."""
        pairs, bitext = self.weights.pairs.slots, self.growth.bitext
        learned = Adaptation(pairs, bitext, similarity, mixture=self.lm.mixture)
        oracle = self.config.oracle
        return learned._replace(oracle=oracle.scores) if oracle else learned

    def packed(self, nbest: NBest, baseline_weights: Array) -> Candidates:
        """Pack a list for `study`. Only `full` learns dense weights and needs their features."""
        keys = self.features.keys if self.config.mode is Mode.FULL else b""
        return Candidates.of(nbest, baseline_weights, keys)


class DecodingLearner(PairLearner):
    """Applies what it has learned inside the built-in decoder's search.

    This is the learner of a trained model in every mode but `static` and `rerank`.

    >>> import onlinemt, tempfile
    >>> pairs = [("the law", "la ley"), ("the house", "la casa"), ("a law", "una ley")]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model = onlinemt.train(pairs * 5, "en", "es", f"{folder}/model")
    >>> profile = onlinemt.Profile(model, "grow")
    >>> _ = profile.learn(profile.translate("The valve"), "La válvula")
    >>> profile.translate("A valve").text
    'Una válvula'
    """

    def __init__(self, config: LearnerConfig) -> None:
        self.model = cast(PhraseModel, config.model)
        super().__init__(config, self.model.parts, DECODER_FEATURES)

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return isinstance(model, PhraseModel) and mode not in (Mode.STATIC, Mode.RERANK)

    def translate(self, source: str, context: Context) -> Translation:
        model, sentence = self.model, self._tokenize(source)
        weights = model.weights + self.weights.dense(self.lm.novelty)
        learned = self.adaptation(context.matches.similarity)
        detokenize = model.detokenizer(sentence, self.growth.target.written_form)
        if fits_one_search(sentence):
            nbest = model.decoder.decode(sentence, weights, self.config.settings.nbest, learned)
            free = self.packed(nbest, model.weights).translation(lambda n: detokenize(nbest[n]))
        else:
            free = Translation(detokenize(model.decode_pieces(sentence, weights, learned)))

        def search(piece: Sentence, constraints: Sequence[Constraint], size: int) -> NBest:
            return model.decoder.decode(piece, weights, size, learned, constraints)

        bans = partial(negation_bans, sentence, model.source_language, model.target_language)
        return decode_with_terms(
            sentence, context.terms, free, search, detokenize, bans, model.best
        )


class RescoringLearner(DecodingLearner):
    """Applies the pairs' weights to the built-in decoder's static N-best list, which is cached."""

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return isinstance(model, PhraseModel) and mode is Mode.RERANK

    def translate(self, source: str, context: Context) -> Translation:
        model, sentence = self.model, self._tokenize(source)
        if not fits_one_search(sentence):
            return Translation(model.best(source))
        nbest = model.nbest(source, self.config.settings.nbest)
        candidates = Candidates.of(nbest, model.weights)
        detokenize, order = model.detokenizer(sentence), self.weights.ranked(candidates)
        return candidates.translation(lambda n: detokenize(nbest[n]), order)
