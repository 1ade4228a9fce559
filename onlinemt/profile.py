"""All that has been learned on top of a model."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec
import numpy as np

from onlinemt import history
from onlinemt.engines.reranking import Knowledge, Reranking
from onlinemt.errors import InputError
from onlinemt.hashing import word_keys
from onlinemt.kernels import Array
from onlinemt.limits import MAX_PIECE_WORDS, MAX_PROFILE_SEGMENTS, MAX_SEGMENT_CHARACTERS
from onlinemt.memory.translation_memory import Memory
from onlinemt.model import Model
from onlinemt.modes import Mode
from onlinemt.phrase_based.decoding.inputs import Adaptation
from onlinemt.phrase_based.learning import priors
from onlinemt.phrase_based.learning.corrections import mark_given
from onlinemt.phrase_based.learning.growth import Growth, new_pairs
from onlinemt.phrase_based.learning.oracle import Oracle
from onlinemt.phrase_based.learning.records import Candidates, Effect, Lesson, Suggestion, Update
from onlinemt.phrase_based.learning.weights import OnlineWeights
from onlinemt.phrase_based.lm.adaptive import AdaptiveLanguageModel
from onlinemt.settings import Part, Settings
from onlinemt.text.casing import Layered, corrections
from onlinemt.text.tokens import Sentence, plain

PAIRS_DESCRIBED = 8


class Profile:
    """Translates, and learns from each post-edit.

    `learn` is `study`, which works out a `Lesson` and changes nothing, and then `apply`.
    A caller that must lose nothing stores the lesson in between.
    """

    def __init__(
        self,
        model: Model,
        mode: Mode | str = Mode.FULL,
        settings: Settings | None = None,
        oracle: Oracle | None = None,
    ) -> None:
        if mode not in list(Mode):
            raise InputError(f"{mode!r} is not a mode: choose from {', '.join(Mode)}.")
        self.model, self.mode, self.settings = model, Mode(mode), settings or Settings()
        if self.mode is Mode.ORACLE and not oracle:
            raise InputError("The mode oracle is for experiments only.")
        self._oracle = oracle if self.mode is Mode.ORACLE else None
        self._grows = self.mode in (Mode.ORACLE, Mode.GROW, Mode.FULL)
        self._sentence = lru_cache(2)(model.read)  # A segment's sides are read at every step.
        self._clear()

    def _clear(self) -> None:
        self._history = history.History()
        self._memory = Memory()
        self._weights = OnlineWeights(self.mode, self.settings, priors.of(self.model))
        self._growth = Growth(self.model.parts.aligner, self._oracle)
        self._lm = AdaptiveLanguageModel()
        self._own_forms: dict[str, str] = {}
        self._forms = Layered(self._own_forms, self.model.parts.words.forms)

    @property
    def segments(self) -> int:
        return len(self._history)

    @property
    def lessons(self) -> Iterator[Lesson]:
        """Oldest first, without those that a second post-edit replaced."""
        return iter(self._history)

    @property
    def nbytes(self) -> int:
        parts = self._history, self._weights.pairs.slots, self._growth, self._lm
        return sum(part.nbytes for part in parts) + 150 * len(self._own_forms)

    def translate(self, source: str) -> Suggestion:
        """Changes nothing in the profile."""
        model, sentence = self.model, self._sentence(source)
        matches = self._memory.look_up(source, sentence)
        has_list = 0 < len(sentence.words) <= MAX_PIECE_WORDS
        only_reranks = self.mode is Mode.RERANK or model.engine
        if matches.exact is not None and self._uses(Part.MEMORY):
            return Suggestion(source, matches.exact, matches.best)
        if self.mode is Mode.STATIC or (only_reranks and not has_list):
            return Suggestion(source, model.translate(source), matches.best)
        if self.mode is Mode.RERANK and not model.engine:
            nbest = model.nbest(source, self.settings.nbest)
            candidates = Candidates.of(nbest, model.weights, with_features=False)
            shown = self._weights.best(candidates)
            text = model.write(nbest[shown], sentence)
            return Suggestion(source, text, matches.best, candidates, shown)
        weights = model.weights + self._weights.dense(self._lm.novelty)
        own = self._adaptation(matches.similarity), self._growth.archive.words
        if not has_list:
            translation = model.decode_pieces(sentence, weights, *own)
            return Suggestion(source, model.write(translation, sentence, self._forms), matches.best)
        if model.engine:
            known = Knowledge(*own, self._forms, self._growth.aligner, weights)
            given = model.candidates(source)[: self.settings.nbest]
            nbest, text = Reranking(model, sentence, known).rank(given, self._recall(matches.close))
        else:
            nbest = model.decoder.decode(sentence, weights, self.settings.nbest, *own)
            text = model.write(nbest[0], sentence, self._forms)
        candidates = Candidates.of(nbest, model.weights, with_features=self.mode is Mode.FULL)
        return Suggestion(source, text, matches.best, candidates)

    def learn(self, suggestion: Suggestion, post_edit: str) -> Lesson:
        lesson = self.study(suggestion, post_edit)
        self.apply(lesson)
        return lesson

    def study(
        self,
        suggestion: Suggestion,
        post_edit: str,
        translator: str = "",
        segment: int | None = None,
    ) -> Lesson:
        """A later lesson with the same `translator` and `segment` replaces this one's text."""
        source, target = self._read(suggestion.source, post_edit)
        update, links, marks = Update(), b"", b""
        if suggestion.candidates and target.words:
            seen = suggestion.candidates, suggestion.shown, plain(target.forms)
            update = self._weights.study(*seen, self._lm.novelty)
        if self._grows:
            shown = self.model.read(suggestion.text[:MAX_SEGMENT_CHARACTERS])
            links, marks = self._growth.align_correction(source, shown, target)
        return Lesson(suggestion.source, post_edit, translator, segment, update, links, marks)

    def study_pair(self, source: str, target: str, translator: str = "") -> Lesson:
        """A lesson from a translation memory's or a glossary's pair."""
        sides = self._read(source, target)
        links = self._growth.align(*sides) if self._grows else b""
        return Lesson(source, target, translator, links=links, marks=mark_given(*sides))

    def apply(self, lesson: Lesson) -> None:
        source, target = self._sentence(lesson.source), self._sentence(lesson.post_edit)
        replaced = self._history.add(lesson)
        self._weights.apply(lesson.update)
        self._memory.add(lesson, source)
        if replaced is not None:
            self._memory.retire(replaced, self._history.all[replaced])
        if self._grows:
            self._growth.add(lesson, source, target)
            self._own_forms |= corrections(target, self._forms)
            if replaced is not None:
                self._growth.archive.retire(replaced)
        if self.mode is Mode.FULL and target.words:
            self._lm.add(word_keys(target.words), self.model.parts.lm)

    def describe(self, suggestion: Suggestion, lesson: Lesson) -> Effect:
        """What `lesson` will do once it is applied."""
        added, learned, reweighted = Effect()
        if lesson.links:
            source, target = self._sentence(lesson.source), self._sentence(lesson.post_edit)
            archive = self._growth.archive
            own = Adaptation(archive=archive.arrays, similarity=np.zeros(archive.size, np.float32))
            known = self.model.decoder.pair_keys(source, own)
            added, learned = new_pairs(lesson, source, target, known, PAIRS_DESCRIBED)
        if suggestion.candidates:
            reweighted = suggestion.candidates.largest_changes(
                *lesson.update.pairs, PAIRS_DESCRIBED
            )
        return Effect(added, learned, reweighted)

    def forget(self, translator: str) -> int:
        """Take out one translator's lessons, and return how many there were."""
        before, lessons = self.segments, self._history.all
        self._clear()
        for lesson in lessons:
            if lesson.translator != translator:
                self.apply(lesson)
        return before - self.segments

    def to_bytes(self) -> bytes:
        model, lessons = self.model.fingerprint, self._history.all
        stored = history.Stored(
            model=model, mode=self.mode, settings=self.settings, lessons=lessons
        )
        return msgspec.msgpack.encode(stored, order="deterministic")

    @classmethod
    def from_bytes(cls, model: Model, data: bytes) -> "Profile":
        stored = history.decode(data)
        if stored.model != model.fingerprint:
            raise InputError(f"The profile is for model {stored.model}, not {model.fingerprint}.")
        profile = cls(model, stored.mode, stored.settings)
        for lesson in stored.lessons:
            profile.apply(lesson)
        return profile

    def _uses(self, part: Part) -> bool:
        return self.mode is Mode.FULL and part not in self.settings.without

    def _recall(self, place: int | None) -> str | None:
        if place is None or not self._uses(Part.MEMORY):
            return None
        return self._history.all[place].post_edit

    def _read(self, source: str, target: str) -> tuple[Sentence, Sentence]:
        if len(self._history.all) >= MAX_PROFILE_SEGMENTS:
            raise InputError(f"The profile is full: it holds {MAX_PROFILE_SEGMENTS:,} segments.")
        return self._sentence(source), self._sentence(target)

    def _adaptation(self, similarity: Array) -> Adaptation:
        pairs, archive = self._weights.pairs.slots, self._growth.archive.arrays
        own = Adaptation(pairs, archive, similarity, mixture=self._lm.mixture)
        return own._replace(oracle=self._oracle.scores) if self._oracle else own
