from itertools import takewhile
from math import inf
from random import Random

import pytest

from simulator.scenario.schema import Scenario, Stage
from simulator.translators.load import ClosedLoad, OpenLoad, arrivals, timed_stages


def staged(key, **more):
    shapes = [("ramp", 100), ("hold", None), ("spike", 300), ("soak", None), ("ramp", 0)]
    stages = tuple(Stage(shape=shape, seconds=10, **{key: level}) for shape, level in shapes)
    return Scenario(stages=stages, **more)


def test_a_ramp_moves_and_a_spike_falls_back():
    levels = [(stage.first, stage.last) for stage in timed_stages(staged("translators"))]
    assert levels == [(0, 100), (100, 100), (300, 300), (100, 100), (100, 0)]


def test_the_number_of_translators_scales_closed_stages():
    assert [stage.last for stage in timed_stages(staged("translators", translators=3))] == [
        1,
        1,
        3,
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("number", "now", "due"),
    [
        (0, 0, 0),
        (50, 0, 5),
        (50, 17, 17),
        (200, 0, 20),
        (200, 31, inf),
        (50, 46, inf),
        (0, 50, inf),
    ],
)
def test_a_translator_works_while_the_level_is_above_their_number(number, now, due):
    assert ClosedLoad(staged("translators")).next_request(number, now) == pytest.approx(due)


def test_arrivals_follow_the_stages():
    times = list(arrivals(timed_stages(staged("rate")), Random(0)))
    assert times == sorted(times)
    in_fives = [sum(time // 5 == step for time in times) for step in range(10)]
    assert in_fives == pytest.approx([125, 375, 500, 500, 1500, 1500, 500, 500, 375, 125], rel=0.2)


def test_shares_of_an_open_load_make_up_the_whole():
    def planned(*share):
        load = OpenLoad(staged("rate"), *share)
        return list(
            takewhile(lambda time: time < inf, iter(lambda: load.next_request(0, 99), None))
        )

    assert sorted(planned(0, 3) + planned(1, 3) + planned(2, 3)) == planned()
