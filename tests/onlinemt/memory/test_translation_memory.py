import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onlinemt.memory.history import History, HistoryEntry
from onlinemt.memory.translation_memory import LEAST_SIMILARITY, TranslationMemory, letters_of
from onlinemt.text.tokens import tokenize

sources = st.lists(st.sampled_from(["the", "law", "is", "new", "long"]), max_size=8).map(" ".join)


def memory_of(entries):
    memory = TranslationMemory(History(entries))
    for entry in entries:
        memory.add(letters_of(tokenize(entry.source)))
    return memory


@given(st.lists(sources, max_size=12), sources)
def test_no_match_is_filtered_out(earlier, source):
    memory = memory_of([HistoryEntry(text, "una ley") for text in earlier])
    scores = [Levenshtein.normalized_similarity(source.split(), text.split()) for text in earlier]
    expected = [score if score >= LEAST_SIMILARITY else 0 for score in scores]
    assert memory.look_up(source, tokenize(source)).similarity == pytest.approx(expected)


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ("ana:Uno ana:Dos", "Dos"),
        ("ana:Uno ana:Uno ana:Dos", "Uno"),
        ("ana:Uno ben:Uno eve:Dos eve:Dos eve:Dos", "Uno"),
        ("ana:a,b,c ana:a,b,d ana:a,e,c ana:x,y", "a,b,c"),
        ("seed:Uno ana:Uno ana:Dos", "Dos"),
        ("ana:Uno seed:Dos", "Dos"),
    ],
)
def test_an_exact_match_goes_by_all_of_a_sources_post_edits(versions, expected):
    entries = []
    for translator, text in (each.split(":") for each in versions.split()):
        shown = None if translator == "seed" else "Uno"
        entries.append(HistoryEntry("One", text, translator, suggestion=shown))
    assert memory_of(entries).exact("One").text == expected
