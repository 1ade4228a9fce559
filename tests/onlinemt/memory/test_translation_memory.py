import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onlinemt.memory.history import HistoryEntry
from onlinemt.memory.translation_memory import LEAST_SIMILARITY, TranslationMemory
from onlinemt.text.tokens import tokenize

sources = st.lists(st.sampled_from(["the", "law", "is", "new", "long"]), max_size=8).map(" ".join)


@given(st.lists(sources, max_size=12), sources)
def test_no_match_is_filtered_out(earlier, source):
    memory = TranslationMemory()
    for text in earlier:
        memory.add(HistoryEntry(text, "una ley"), tokenize(text))
    scores = [Levenshtein.normalized_similarity(source.split(), text.split()) for text in earlier]
    expected = [score if score >= LEAST_SIMILARITY else 0 for score in scores]
    assert memory.look_up(source, tokenize(source)).similarity == pytest.approx(expected)
