import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.gateway import bodies
from agents.gateway.client import batches

RUNS = st.tuples(
    st.sampled_from("añ猫😀\x01"), st.sampled_from([1, 900, 20_000]), st.integers(1, 250)
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(RUNS, max_size=3))
def test_batches_hold_every_pair_and_fit_a_call(runs):
    pairs = [
        pair
        for letter, size, count in runs
        for pair in [bodies.PairBody(*[letter * size] * 2)] * count
    ]
    parts = list(batches(pairs, bodies.MAX_SEED_PAIRS))
    assert [pair for part in parts for pair in part] == pairs
    for part in parts:
        assert 1 <= len(part) <= bodies.MAX_SEED_PAIRS
        assert len(msgspec.json.encode(bodies.SeedBody(part, "\x01" * 200))) < bodies.MAX_BODY_BYTES
