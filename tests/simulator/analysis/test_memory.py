from onlinemt.memory.history import HistoryEntry, TermAction
from onlinemt.profile.settings import Mode
from onlinemt.scoring.totals import score_segment
from simulator.analysis.figures import Figures
from simulator.analysis.memory import UserMemory
from simulator.analysis.rows import Row

SOURCE, TARGET = "Close the red valve of the pump", "Cierre la válvula roja de la bomba"
FUZZY_SOURCE, FUZZY_TARGET = SOURCE.replace("red", "new"), TARGET.replace("roja", "nueva")


def row(source, baseline, post_edit, profile="ana"):
    """A segment whose suggestion was perfect."""
    texts = {"source": source, "baseline": baseline, "suggestion": post_edit}
    scores = score_segment(baseline, post_edit, post_edit, "es")
    who = {"translator": profile, "profile": profile, "seq": 0, "mode": Mode.FULL}
    return Row.scored(scores, reference=post_edit, **texts, **who)


def compare_with_memory(rows, history, language):
    return UserMemory(history).compare(Figures(rows, language)).stored()


def test_a_match_stands_in_for_the_baseline_and_the_rest_keep_it():
    rows = [row(SOURCE, "x", TARGET), row(FUZZY_SOURCE, "x", FUZZY_TARGET), row("Hi", "x", "Hola")]
    found = compare_with_memory(rows, [HistoryEntry(SOURCE, TARGET)], "es")
    assert (found.pairs, found.matched, found.edit_rate) == (1, 2, (0 + 1 + 1) / 15)
    assert found.cumulative_bleumix_difference > 100


def test_fuzzy_matches_are_not_taken_where_the_baseline_is_better():
    rows = [row(FUZZY_SOURCE, FUZZY_TARGET, FUZZY_TARGET)]
    found = compare_with_memory(rows, [HistoryEntry(SOURCE, TARGET)], "es")
    assert (found.least_match, found.matched, found.edit_rate) == (100, 0, 0)


def test_the_memory_grows_by_its_own_profiles_earlier_post_edits_only():
    rows = [row(SOURCE, "x", TARGET, profile) for profile in ("ana", "bo", "ana")]
    assert compare_with_memory(rows, [HistoryEntry("Hi", "Hola")], "es").matched == 1


def test_a_forbidden_wording_is_no_match():
    ban = HistoryEntry(SOURCE, TARGET, action=TermAction.FORBID)
    assert compare_with_memory([row(SOURCE, "x", TARGET)], [ban], "es").matched == 0
