"""Plays one block in one mode."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from onlinemt import Lesson, Model, Profile
from onlinemt.corpora import Pair
from onlinemt.memory.translation_memory import Memory
from onlinemt.phrase_based.learning.records import Update
from onlinemt.scoring import Score, score
from simulator.results.records import Row


class PlayedSegment(NamedTuple):
    row: Row
    update: Update | None  # None where the suggestion came with no N-best list.
    recalled: Score  # Of the baseline with a memory in front of it.


class Block:
    def __init__(self, name: str, pairs: Sequence[Pair], model: Model) -> None:
        self.name, self.pairs, self.model = name, pairs, model

    def play(self, profile: Profile) -> Iterator[PlayedSegment]:
        for seq, (source, reference, document) in enumerate(self.pairs):
            start = time.perf_counter()
            suggestion = profile.translate(source)
            latency = time.perf_counter() - start
            lesson = profile.study(suggestion, reference)
            effect = profile.describe(suggestion, lesson)
            profile.apply(lesson)
            baseline = self.model.translate(source)
            before = self._score(baseline, reference)
            row = Row.scored(
                before,
                self._score(suggestion.text, reference),
                translator=self.name,
                seq=seq,
                mode=profile.mode,
                source=source,
                reference=reference,
                baseline=baseline,
                suggestion=suggestion.text,
                document=document,
                match=suggestion.match,
                latency_ms=round(1000 * latency, 3),
                loss=lesson.loss,
                step=lesson.step,
                phrases_added=effect.phrases_added,
                learned=tuple(effect.learned),
                reweighted=tuple(effect.reweighted),
                profile_bytes=profile.nbytes,
            )
            update = lesson.update if suggestion.candidates else None
            yield PlayedSegment(row, update, self._recalled[seq] or before)

    @cached_property
    def _recalled(self) -> list[Score | None]:
        """The score of each segment's closest match among those before it, if that is close."""
        memory, scores = Memory(), []
        for source, reference, _ in self.pairs:
            sentence = self.model.read(source)
            matches = memory.look_up(source, sentence)
            text = None if matches.close is None else self.pairs[matches.close].target
            scores.append(None if text is None else self._score(text, reference))
            memory.add(Lesson(source, reference), sentence)
        return scores

    def _score(self, translation: str, reference: str) -> Score:
        return score(translation, reference, self.model.target_language)
