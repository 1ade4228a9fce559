import pytest

from onlinemt.corpora import Pair
from simulator.run.inputs import MOST_PLAYED, split_point


@pytest.mark.parametrize(
    ("lengths", "cut"),
    [((2,), 1), ((100,), 80), ((75, 25), 75), ((50, 50), 80), ((60_000,), 60_000 - MOST_PLAYED)],
)
def test_the_last_fifth_is_held_out_between_documents(lengths, cut):
    corpus = [Pair("s", "t", str(name)) for name, size in enumerate(lengths) for _ in range(size)]
    assert split_point(corpus) == cut
