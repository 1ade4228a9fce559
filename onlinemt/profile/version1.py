"""Version 1 of profiles, lessons and suggestions, and how each becomes today's.

Users have stored these, so the layouts and the constants here never change.
"""

from itertools import groupby
from zlib import crc32

import msgspec

from onlinemt.memory.history import Correction, HistoryEntry
from onlinemt.profile.learner import ListQualities, Update
from onlinemt.profile.lessons import Lesson, Suggestion
from onlinemt.profile.settings import Mode, Settings
from onlinemt.text.tokens import detokenize, tokenize

UPDATE_FORMAT = "phrase-pairs/1"
# Version 1 knew the dense features by their positions, which were these.
FEATURE_KEYS = b"".join(
    crc32(name.encode()).to_bytes(4, "little")
    for name in """
    inverse_phrase inverse_lexical direct_phrase direct_lexical rarity dropped inserted
    before_monotone before_swapped before_apart after_monotone after_swapped after_apart
    phrases words copied distortion language_model adaptive_language_model adaptive_phrase pooled
    seen seen_words new new_words repeated latest recent similar context passed_over corrected term
    agreement rare_agreement topic
    """.split()  # noqa: SIM905
)
# Every word of a seeded pair had one mark: the first if its source was as short as this.
GLOSSARY_MARK, PLAIN_MARK, GLOSSARY_WORDS = 3, 0, 4
TERM_MARK = 2  # Of a post-edit's word that corrected a term.


class UpdateV1(msgspec.Struct, frozen=True, array_like=True):
    loss: float = 0.0
    step: float = 0.0
    shown_quality: float = 0.0
    best_quality: float = 0.0
    pair_keys: bytes = b""
    pair_changes: bytes = b""
    dense_changes: bytes = b""


class LessonV1(msgspec.Struct, frozen=True, array_like=True):
    source: str
    post_edit: str
    translator: str = ""
    segment: int | None = None
    update: UpdateV1 = UpdateV1()
    links: bytes = b""
    marks: bytes = b""

    def upgraded(self, suggestion: str = "", time: float | None = None) -> Lesson:
        """Convert the lesson. Version 1 kept no suggestion or time, which a caller may know."""
        old, shown = self.update, None if self._is_seeded() else suggestion
        entry = HistoryEntry(
            self.source,
            self.post_edit,
            self.translator,
            self.segment,
            shown,
            time,
            self._corrections(),
        )
        keys = FEATURE_KEYS if old.dense_changes else b""
        changes = old.pair_keys, old.pair_changes, keys, old.dense_changes, b""
        data = msgspec.msgpack.encode((changes, self.links))
        qualities = (
            ListQualities(old.shown_quality, old.best_quality) if old != UpdateV1() else None
        )
        return Lesson(entry, Update(data, old.loss, old.step, qualities), UPDATE_FORMAT)

    def _corrections(self) -> tuple[Correction, ...]:
        """Pair each run of words that was marked as a term with the run that it is linked to."""
        if TERM_MARK not in self.marks:
            return ()
        source, target, found = tokenize(self.source).forms, tokenize(self.post_edit).forms, []
        links = list(zip(self.links[::2], self.links[1::2], strict=True))
        for mark, run in groupby(range(len(self.marks)), self.marks.__getitem__):
            words = list(run)
            partners = {i for i, j in links if j in words} if mark == TERM_MARK else set()
            if partners and len(partners) == max(partners) - min(partners) + 1:
                sides = source[min(partners) : max(partners) + 1], target[words[0] : words[-1] + 1]
                term, wording = (detokenize(side).lower() for side in sides)
                found.append(Correction(term, wording))
        return tuple(found)

    def _is_seeded(self) -> bool:
        """Guess whether it was seeded. An accepted long exact match looks and teaches the same."""
        if self.segment is not None or self.update != UpdateV1():
            return False
        is_long = len(tokenize(self.source).words) > GLOSSARY_WORDS
        return set(self.marks) == {GLOSSARY_MARK} or (is_long and set(self.marks) == {PLAIN_MARK})


class CandidatesV1(msgspec.Struct, frozen=True, array_like=True):
    sources: list[str]
    targets: list[str]
    packed_keys: bytes
    packed_paths: bytes
    packed_starts: bytes
    packed_scores: bytes
    packed_features: bytes = b""


class SuggestionV1(msgspec.Struct, frozen=True):
    source: str
    text: str
    match: int = 0
    candidates: CandidatesV1 | None = None
    shown: int = 0

    def upgraded(self) -> Suggestion:
        if self.candidates is None:
            return Suggestion(self.source, self.text, self.match)
        fields = msgspec.structs.astuple(self.candidates)
        keys = FEATURE_KEYS if self.candidates.packed_features else b""
        details = msgspec.msgpack.encode((*fields, keys, self.shown))
        return Suggestion(self.source, self.text, self.match, details, UPDATE_FORMAT)


class ProfileV1(msgspec.Struct, kw_only=True):
    model: str
    mode: Mode
    settings: Settings
    lessons: list[LessonV1]
