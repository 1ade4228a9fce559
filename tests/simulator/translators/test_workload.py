from collections import Counter
from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.corpora import Pair
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError
from simulator.run.coordinator import Share
from simulator.scenario.kinds import SegmentToEdit
from simulator.scenario.schema import Drift, Kind, Scenario
from simulator.translators.workload import Workload, apportion

seeded = settings(derandomize=True, max_examples=100, deadline=None)


def corpus(*lengths):
    return [Pair(f"{d}.{n}", "t", str(d)) for d, size in enumerate(lengths) for n in range(size)]


def workload(pairs, **scenario):
    return Workload(Scenario(**scenario), pairs, ("en", "es"))


@seeded
@given(st.lists(st.integers(1, 30), min_size=1, max_size=8), st.data())
def test_the_corpus_is_played_once_and_in_order(lengths, data):
    pairs = corpus(*lengths)
    plan = workload(pairs, translators=data.draw(st.integers(1, len(pairs))))
    assert [pair for assignment in plan.assignments for pair in assignment.pairs] == pairs
    assert plan.count_reused({}) == 0


@seeded
@given(st.lists(st.integers(1, 30), min_size=1, max_size=8), st.integers(1, 9), st.integers(1, 40))
def test_text_is_reused_only_where_there_is_too_little(lengths, translators, segments):
    pairs = corpus(*lengths)
    plan = workload(pairs, translators=translators, segments=segments)
    played = [pair for assignment in plan.assignments for pair in assignment.pairs]
    assert len(played) == translators * segments
    assert plan.count_reused({}) == len(played) - len(set(played))
    assert (plan.count_reused({}) > 0) == (len(played) > len(pairs))


def test_reuse_counts_what_other_processes_played():
    plan = workload(corpus(10), translators=2, segments=8)
    list(plan.assignments[0].pairs)
    assert plan.count_reused({"translator-2": 8}) == 6


def test_translators_get_whole_documents_where_that_is_fair():
    assignments = workload(corpus(9, 12, 9), translators=3).assignments
    assert [{pair.document for pair in assignment.pairs} for assignment in assignments] == [
        {"0"},
        {"1"},
        {"2"},
    ]


@seeded
@given(st.integers(9, 40), st.integers(1, 9), st.integers(1, 9))
def test_an_interleaved_team_takes_its_text_in_turn(length, translators, team_size):
    pairs = corpus(length)
    plan = workload(pairs, translators=translators, team_size=team_size, interleave=True)
    turns = [
        (each.number // team_size, number, each.number, pair)
        for each in plan.assignments
        for number, pair in enumerate(each.pairs)
    ]
    assert [pair for *_, pair in sorted(turns)] == pairs


def test_a_misaligned_translator_sends_the_row_above():
    pairs = [Pair(f"s{n}", f"t{n}") for n in range(6)]
    kinds = (Kind(kind="misaligned"),)
    plan = workload(pairs, translators=2, team_size=2, interleave=True, kinds=kinds)
    sent = [
        [each.behaviour(SegmentToEdit(s, "", t, "", 0, Random(0))) for s, t, _ in each.pairs]
        for each in plan.assignments
    ]
    assert sent == [["t0", "t1", "t3"], ["t0", "t2", "t4"]]


@pytest.mark.parametrize(("team_size", "second"), [(1, [1, 3]), (2, [2, 3]), (4, [1, 3])])
def test_processes_keep_teams_whole_if_each_can_have_one(team_size, second):
    plan = workload(corpus(8), translators=4, team_size=team_size)
    assert [each.number for each in Share("run", 1, 2).of(plan)] == second


def test_teams_are_neighbours():
    assignments = workload(corpus(10), translators=5, team_size=2).assignments
    assert [assignment.profile[-1] for assignment in assignments] == list("11223")


@seeded
@given(st.lists(st.integers(1, 9), min_size=1, max_size=5), st.integers(1, 4))
def test_kinds_get_exactly_their_share(shares, times):
    counts = Counter(apportion(shares, times * sum(shares)))
    assert [counts[at] for at in range(len(shares))] == [times * share for share in shares]


def test_work_switches_or_drifts_to_the_new_domain(tmp_path):
    (tmp_path / "new.tsv").write_text("en\tes\n" + "new\tnuevo\n" * 300)

    def new_by_segment(over):
        kind = Kind(drift=Drift(after=10, over=over, corpus=str(tmp_path / "new.tsv")))
        (assignment,) = workload(corpus(300), translators=1, kinds=(kind,)).assignments
        return [pair.source == "new" for pair in islice(assignment.pairs, 220)]

    assert new_by_segment(0) == [False] * 10 + [True] * 210
    slow = new_by_segment(200)
    assert sum(slow[:10]) == 0 < sum(slow[10:110]) < 40 < 60 < sum(slow[110:210]) < 100
    assert all(slow[210:])


def test_what_is_left_out_is_said():
    long = Pair("x" * (MAX_SEGMENT_CHARACTERS + 1), "y")
    scenario = Scenario(translators=1, kinds=(Kind(share=9), Kind(kind="lazy")))
    played = Workload(scenario, [*corpus(2), long], ("en", "es"), ["Skipped as fuzzy: 3"])
    skipped, too_long, absent = played.warnings(0)
    assert skipped == "Skipped as fuzzy: 3."
    assert "1 of" in too_long
    assert "lazy" in absent
    with pytest.raises(InputError, match="no segment"):
        workload([long])
