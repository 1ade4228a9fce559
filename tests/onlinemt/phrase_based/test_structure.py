"""Walls and zones: what every entry of an N-best list keeps to."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt import Model
from onlinemt.phrase_based.decoding.inputs import Search
from onlinemt.text.marks import paired_marks, walls
from onlinemt.text.tokens import tokenize

WORDS = ["the", "new", "law", "is", "long", "%s", "Yes.", "Note:", "<br/>", "(", '"']
PAIRS = ["({})", '"{}"', "“{}”", "<b>{}</b>", "[{}]"]
texts = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=4).map(" ".join)
        | st.builds(str.format, st.sampled_from(PAIRS), inner)
    ),
    max_leaves=14,
)


@pytest.fixture(scope="module")
def model(toy_model_folder):
    return Model.load(toy_model_folder)  # Its settings change here.


@pytest.mark.parametrize("search", [Search(), Search(pops=1, beam=0.1)], ids=["usual", "narrowest"])
@settings(max_examples=100)
@given(text=texts)
def test_no_word_crosses_a_wall_or_leaves_its_pair_of_marks(model, search, text):
    model.decoder.settings, source = search, tokenize(text)
    # With a reward for jumps, the search tries every order that it may.
    nbest, pairs = model.decoder.decode(source, -model.weights, 20), paired_marks(source)
    for first, last in zip(nbest.starts, nbest.starts[1:], strict=False):
        order = [i for n in nbest.paths[first:last] for i in range(*nbest.phrases[n][:2])]
        assert sorted(order) == list(range(len(source.words)))
        for wall in walls(source, pairs):
            assert sorted(order[: wall + 1]) == list(range(wall + 1))
        for opening, closing in pairs:
            inside = order[order.index(opening) : order.index(closing) + 1]
            assert sorted(inside) == list(range(opening, closing + 1))


def test_a_pair_of_tags_moves_with_its_word(toy_model):
    assert toy_model.translate("The <b>new</b> law is long.") == "La ley <b>nueva</b> está larga."


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("Note: it is new. Is it? Yes.", [":", ".", "?"]),
        ("Mr. J. Li of the U.S. government met at 7:15.", []),
        ("<li>One</li><li>two<br>three</li>", ["<li>", "<br>"]),
        ("It is new.\nIt is long.<br>See a.out", [".", "\n", ".", "<br>"]),
    ],
)
def test_where_the_walls_are(text, marks):
    source = tokenize(text)
    found = [source.forms[wall].strip("￭") for wall in walls(source, paired_marks(source))]
    assert found == marks
