"""Reports the editing that a profile's history records, by week and by translator."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from io import StringIO
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import astuple
from rapidfuzz.distance import Levenshtein
from xxhash import xxh3_64_hexdigest

from onlinemt.formats.table_files import escape_formula
from onlinemt.memory.history import HistoryEntry, segment_name
from onlinemt.scoring.bleu import bleu_words
from onlinemt.scoring.control import Saving, estimate_saving, source_hash

ALL, UNKNOWN = "all", "unknown"  # In place of a week.
DAY_SECONDS = 86_400
LONGEST_SECONDS = 600  # Longer is a break: 95% of post-edits take under 250 s (Scarton et al.).


class Effort(Struct, frozen=True, array_like=True):
    """What one post-edit took, without its text. What the history does not say is None."""

    translator: str
    day: int | None  # Since the epoch, in UTC.
    segment: str | None  # A hash that the post-edits of one segment have in common.
    source: int  # Its hash.
    source_words: int
    words: int  # Of the post-edit.
    edits: int | None
    is_accepted: bool | None
    warnings: int | None
    seconds: float | None
    control_share: float
    is_control: bool

    @classmethod
    def of(cls, entry: HistoryEntry, source_language: str, target_language: str) -> "Effort":
        """Measure a post-edit of the history. The oldest histories kept no suggestions."""
        shown, words = (
            bleu_words(text or "", target_language) for text in (entry.suggestion, entry.post_edit)
        )
        is_known = bool(entry.suggestion) or entry.warnings is not None
        name = repr((segment_name(entry), entry.source)).encode()
        return cls(
            translator=entry.translator,
            day=None if entry.time is None else int(entry.time // DAY_SECONDS),
            segment=None if entry.segment is None else xxh3_64_hexdigest(name),
            source=source_hash(entry.source),
            source_words=len(bleu_words(entry.source, source_language)),
            words=len(words),
            edits=Levenshtein.distance(shown, words) if is_known else None,
            is_accepted=entry.suggestion == entry.post_edit if is_known else None,
            warnings=entry.warnings,
            seconds=entry.seconds and min(entry.seconds, LONGEST_SECONDS),
            control_share=entry.control_share,
            is_control=entry.is_control,
        )

    @property
    def week(self) -> str:
        if self.day is None:
            return UNKNOWN
        day = date(1970, 1, 1) + timedelta(self.day)
        return str(day - timedelta(day.weekday()))


class Week(Struct, frozen=True):
    """The editing of one week. A figure covers the segments that have it, or else is null."""

    translator: Annotated[str | None, Meta(description="Null for the whole profile.")]
    week: Annotated[str, Meta(description="Its Monday in UTC, or `all`, or `unknown`.")]
    segments: int
    accepted: Annotated[float | None, Meta(description="The share that was left unchanged.")]
    edits_per_word: float | None
    seconds_per_word: float | None
    warnings: Annotated[int | None, Meta(description="How many suggestions had a warning.")]
    control_segments: Annotated[int, Meta(description="How many were shown as the baseline.")]
    edits_saved: Saving | None
    seconds_saved: Saving | None


def by_week(efforts: Iterable[Effort]) -> list[Week]:
    """Add up each segment's first post-edit: for the profile, and then for each translator."""
    first: dict[object, Effort] = {}
    for position, effort in enumerate(efforts):
        first.setdefault(effort.segment or position, effort)
    groups = defaultdict[str | None, defaultdict[str, list[Effort]]](lambda: defaultdict(list))
    for effort in first.values():
        for week in ALL, effort.week:
            groups[None][week].append(effort)
            groups[effort.translator][week].append(effort)
    return [
        _add_up(translator, week, groups[translator][week])
        for translator in sorted(groups, key=lambda name: (name is not None, name))
        for week in sorted(groups[translator], key=lambda week: (week == ALL, week))
    ]


def _add_up(translator: str | None, week: str, efforts: Sequence[Effort]) -> Week:
    warned = [each.warnings > 0 for each in efforts if each.warnings is not None]
    return Week(
        translator=translator,
        week=week,
        segments=len(efforts),
        accepted=_ratio((each.is_accepted, 1) for each in efforts),
        edits_per_word=_ratio((each.edits, each.words) for each in efforts),
        seconds_per_word=_ratio((each.seconds, each.words) for each in efforts),
        warnings=sum(warned) if warned else None,
        control_segments=sum(each.is_control for each in efforts),
        edits_saved=_saving(efforts, "edits"),
        seconds_saved=_saving(efforts, "seconds"),
    )


def _ratio(pairs: Iterable[tuple[float | None, int]]) -> float | None:
    known = [(part, whole) for part, whole in pairs if part is not None]
    total = sum(whole for _, whole in known)
    return sum(part for part, _ in known) / total if total else None


def _saving(efforts: Sequence[Effort], cost: str) -> Saving | None:
    """Estimate from the segments that could have fallen in either arm.

    CAT tools name no documents, so one translator's work on one day stands for a document.
    """
    drawn = [e for e in efforts if 0 < e.control_share < 1 and getattr(e, cost) is not None]
    if not drawn:
        return None
    fields = cost, "source_words", "control_share", "is_control", "source", "translator"
    costs, words, shares, arms, *groupings = (
        np.array([getattr(each, name) for each in drawn]) for name in fields
    )
    documents = np.array([f"{each.day} {each.translator}" for each in drawn])
    return estimate_saving(costs, words, shares, arms, [*groupings, documents])


def as_csv(weeks: Iterable[Week]) -> Iterator[str]:
    """Yield a report as CSV that is safe in a spreadsheet. What is unknown is left empty."""
    *plain, edits, seconds = Week.__struct_fields__
    ends = "", "_low", "_high"
    text = StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*plain, *(name + end for name in (edits, seconds) for end in ends)])
    for week in weeks:
        cells = [*astuple(week)[: len(plain)]]
        for saving in week.edits_saved, week.seconds_saved:
            cells += astuple(saving)[: len(ends)] if saving else [None] * len(ends)
        writer.writerow("" if cell is None else escape_formula(cell) for cell in cells)
    yield "\ufeff" + text.getvalue()  # Excel reads UTF-8 only after a byte-order mark.
