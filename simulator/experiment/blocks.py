"""Plays one block in one mode."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from onlinemt import Model, Profile
from onlinemt.corpora import Pair
from onlinemt.history import HistoryEntry
from onlinemt.learner import Update
from onlinemt.memory.translation_memory import TranslationMemory
from onlinemt.scoring.segment import SegmentScores, score_segment
from simulator.results.records import Row


class PlayedSegment(NamedTuple):
    """A segment's row, and what only an experiment measures of it."""

    row: Row
    update: Update
    over_memory: SegmentScores  # With a translation memory in front of the baseline.


class Block:
    """Adjacent pairs of a corpus, which each mode plays from an empty profile."""

    def __init__(self, name: str, pairs: Sequence[Pair], model: Model) -> None:
        self.name, self.pairs, self.model = name, pairs, model

    def play(self, profile: Profile) -> Iterator[PlayedSegment]:
        """Translate, score and learn each pair in turn."""
        language = self.model.target_language
        for seq, (source, reference, document) in enumerate(self.pairs):
            start = time.perf_counter()
            suggestion = profile.translate(source)
            latency = time.perf_counter() - start
            lesson = profile.study(suggestion, reference, segment=seq)
            effect = profile.describe(suggestion, lesson)
            baseline, check = self.model.translate(source), profile.checker(source)
            scores = score_segment(baseline, suggestion.text, reference, language, check=check)
            profile.apply(lesson)
            over_memory = scores
            if (recalled := self._close_matches[seq]) is not None:
                over_memory = score_segment(recalled, suggestion.text, reference, language)
            row = Row.scored(
                scores,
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
            yield PlayedSegment(row, lesson.update, over_memory)

    @cached_property
    def _close_matches(self) -> list[str | None]:
        """For each segment, what a translation memory of the earlier ones would offer."""
        memory, offers = TranslationMemory(), []
        for source, reference, _ in self.pairs:
            sentence = self.model.tokenize(source)
            matches = memory.look_up(source, sentence)
            offers.append(None if matches.close is None else self.pairs[matches.close].target)
            memory.add(HistoryEntry(source, reference), sentence)
        return offers
