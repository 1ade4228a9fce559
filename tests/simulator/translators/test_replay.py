from random import Random

import pytest

from onlinemt import InputError
from onlinemt.corpora import Pair
from simulator.scenario.log import Log, LoggedSegment
from simulator.scenario.schema import Kind, Scenario, Stage
from simulator.translators.replay import LogWorkload, timetable


def segment(translator, time=0, seconds=0, profile=""):
    return LoggedSegment(Pair("a", "b"), translator, profile, "", time, seconds)


def workload(segments, /, **scenario):
    return LogWorkload(Scenario(**scenario), Log(segments), ("en", "es"))


def test_a_segment_is_requested_at_its_time_and_post_edited_its_seconds_later():
    steps = timetable([segment("ana", 100, 70), segment("bo", 160, 6), segment("ana", 220, 3)])
    assert steps == [
        *((0, 0, False), (60, 1, False), (66, 1, True)),
        *((70, 0, True), (120, 2, False), (123, 2, True)),
    ]


def test_long_pauses_are_cut_and_short_ones_kept():
    steps = timetable([segment("ana", 0, 4), segment("ana", 86_400, 5)], longest_pause=60)
    assert [step.time for step in steps] == [0, 4, 64, 69]


@pytest.mark.parametrize("seed", range(20))
def test_requests_keep_the_order_and_nobody_has_two_segments_open(seed):
    random = Random(seed)
    times = sorted(random.randrange(20) for _ in range(40))
    segments = [segment(random.choice("abc"), time, random.randrange(8)) for time in times]
    steps = timetable(segments, longest_pause=random.choice([None, 1]))
    assert [step.row for step in steps if not step.is_post_edit] == list(range(40))
    assert steps == sorted(steps)
    for name in "abc":
        own = [step[1:] for step in steps if segments[step.row].translator == name]
        assert own == sorted(own)


def test_the_log_names_the_translators_and_their_profiles():
    segments = [segment("ana", profile="pumps"), segment("bo"), segment("ana"), segment("cy")]
    played = workload(segments, translators=8).assignments
    assert [(each.name, each.profile, each.segments) for each in played] == [
        *(("ana", "pumps", 2), ("bo", "bo", 1), ("cy", "cy", 1))
    ]
    in_teams = workload(segments[1:], team_size=2).assignments
    assert [each.profile for each in in_teams] == ["team-1", "team-1", "team-2"]


def test_a_number_of_segments_keeps_each_translators_first():
    segments = [segment(name, time) for time, name in enumerate("aabab")]
    assert [each.time for each in workload(segments, segments=1).segments] == [0, 2]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"shuffle": True}, "a shuffle"),
        ({"stages": (Stage(shape="hold", seconds=1, rate=1),)}, "stages"),
        ({"kinds": (Kind(kind="drifting"),)}, "a drift"),
        ({"baseline": "logged"}, "a column named mt"),
    ],
)
def test_what_contradicts_a_log_is_refused(scenario, message):
    with pytest.raises(InputError, match=message):
        workload([segment("ana")], **scenario)


def test_a_translator_in_two_profiles_is_refused():
    with pytest.raises(InputError, match="ana works in the profiles a and b"):
        workload([segment("ana", profile="a"), segment("ana", profile="b")])
