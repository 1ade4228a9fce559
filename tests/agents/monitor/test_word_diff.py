import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.monitor.views import word_diff


@pytest.mark.parametrize(
    ("text", "other", "changed"),
    [
        ("Se cierra la sesión.", "Se levanta la sesión.", ["cierra"]),
        ("Guardar todo ahora", "Guardar", ["todo ahora"]),
        ("会议结束", "会议开始", ["结束"]),
        ("igual", "igual", []),
    ],
)
def test_marks_fall_on_the_words_that_differ(text, other, changed):
    assert [piece for piece, differs in word_diff(text, other) if differs] == changed


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_marking_keeps_the_text(text, other):
    assert "".join(piece for piece, _ in word_diff(text, other)) == text
