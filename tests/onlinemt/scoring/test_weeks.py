import csv
from datetime import datetime

import msgspec
import pytest

from onlinemt.memory.history import HistoryEntry
from onlinemt.scoring.weeks import Effort, as_csv, by_week

MONDAY = datetime.fromisoformat("2026-01-05T00:00Z").timestamp()


def report(*entries):
    weeks = by_week(Effort.of(entry, "en", "es") for entry in entries)
    return {(week.translator, week.week): week for week in weeks}


def test_weeks_begin_on_monday_and_count_a_segments_first_post_edit():
    weeks = report(
        HistoryEntry("a", "x y z w", "bo", 0, "x y", MONDAY - 1, warnings=2, seconds=8),
        HistoryEntry("b", "x y z w", "ana", 0, "x y z w", MONDAY, warnings=0, seconds=9999),
        HistoryEntry("a", "x y", "bo", 0, "x y", MONDAY),
    )
    assert [msgspec.structs.astuple(week) for week in weeks.values()] == [
        (None, "2025-12-29", 1, 0, 0.5, 2, 1, 0, None, None),
        (None, "2026-01-05", 1, 1, 0, 150, 0, 0, None, None),
        (None, "all", 2, 0.5, 0.25, 76, 1, 0, None, None),
        ("ana", "2026-01-05", 1, 1, 0, 150, 0, 0, None, None),
        ("ana", "all", 1, 1, 0, 150, 0, 0, None, None),
        ("bo", "2025-12-29", 1, 0, 0.5, 2, 1, 0, None, None),
        ("bo", "all", 1, 0, 0.5, 2, 1, 0, None, None),
    ]


def test_what_an_old_history_lacks_is_unknown():
    week = report(HistoryEntry("a", "x", "bo", 0, ""))[None, "unknown"]
    assert msgspec.structs.astuple(week)[2:] == (1, None, None, None, None, 0, None, None)


def test_only_segments_that_were_drawn_are_compared():
    def entry(n, shown, **fields):
        return HistoryEntry(f"s {n}", "a b c d", "bo", n, shown, MONDAY, **fields)

    control = [entry(n, "", warnings=0, control_share=0.5, is_control=True) for n in range(30)]
    learned = [entry(n, "a b c" if n % 2 else "a", control_share=0.5) for n in range(30, 60)]
    others = [entry(n, "a b c d") for n in range(60, 200)]
    week = report(*control, *learned, *others)[None, "all"]
    assert (week.segments, week.control_segments, week.seconds_saved) == (200, 30, None)
    assert 0.3 < week.edits_saved.low < week.edits_saved.share == pytest.approx(0.5)


def test_a_name_stays_text_in_csv():
    weeks = report(HistoryEntry("a", "x", '=1+"1",\n', 0, "y", MONDAY)).values()
    rows = list(csv.DictReader("".join(as_csv(weeks)).removeprefix("\ufeff").splitlines(True)))
    assert [row["translator"] for row in rows] == ["", "", *['\'=1+"1",\n'] * 2]
    assert (rows[0]["edits_per_word"], rows[0]["edits_saved_low"]) == ("1.0", "")
