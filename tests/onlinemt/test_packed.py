from random import Random

from hypothesis import given
from hypothesis import strategies as st

from onlinemt.arrays.packed import PackedList, PositionIndex
from onlinemt.arrays.storable import encode_state

texts = st.text("abñ語", max_size=6)


@given(st.lists(texts, max_size=20), texts, st.data())
def test_a_packed_list_reads_and_searches_as_a_list_does(items, wanted, data):
    packed = PackedList.load(str, PackedList(str, items[:9]).to_bytes())
    for item in items[9:]:
        packed.append(item)
    part, first = data.draw(st.slices(20)), data.draw(st.integers(0, len(items)))
    assert (list(packed), packed[part]) == (items, items[part])
    having = [n for n in reversed(range(first, len(items))) if wanted in items[n]]
    assert list(packed.having(wanted, first)) == having


def test_a_search_finds_what_straddles_its_blocks():
    random = Random(0)
    items = ["".join(random.choices("abc", k=random.randrange(32))) for _ in range(300)]
    packed = PackedList(str, items)
    for wanted in ("".join(random.choices("abc", k=size)) for size in range(1, 9)):
        assert list(packed.having(wanted)) == [n for n in range(299, -1, -1) if wanted in items[n]]


def test_a_long_list_has_a_longer_header():
    assert PackedList.load(int, PackedList(int, range(70_000)).to_bytes())[-1] == 69_999


@given(st.lists(st.integers(0, 150), max_size=400), st.integers(0, 400))
def test_an_index_finds_the_same_wherever_it_was_merged_or_stored(keys, stored_at):
    index, unstored = PositionIndex(), PositionIndex()
    for position, key in enumerate(keys):
        if position == stored_at:
            index, state = PositionIndex(), encode_state(index)
            index.restore(state)
        index.add(key, position)
        unstored.add(key, position)
    assert encode_state(index) == encode_state(unstored)
    for key in range(151):
        assert index.find(key) == [n for n, each in enumerate(keys) if each == key]
