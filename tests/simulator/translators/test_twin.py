import random
import sys

import numpy as np
import pytest

from simulator.scenario.kinds import SegmentToEdit, behaviour
from simulator.scenario.schema import Kind
from simulator.translators.twin import BLIND, twin

HABITS = """
import random
import numpy as np

seen = []

def keeping(segment, notes: list):
    seen.append(segment.suggestion)
    notes.append(segment.suggestion)
    return f"{seen} {notes} | {random.random()} {np.random.random()}"
"""


def shown(suggestion):
    return SegmentToEdit(
        "Open the window", suggestion, "Abra la ventana", "ana", 0, random.Random(0)
    )


@pytest.mark.parametrize("name", ["habits/inner.py:keeping", "habits:keeping"])
def test_a_twin_has_the_same_draws_and_disturbs_no_state(name, tmp_path, monkeypatch):
    (tmp_path / "habits").mkdir()
    (tmp_path / "habits/inner.py").write_text(HABITS)
    (tmp_path / "habits/__init__.py").write_text("from habits.inner import keeping")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    kind = Kind(kind=name, options={"notes": []})
    translator, other = behaviour(kind), twin(kind)
    random.seed(1)
    np.random.seed(1)

    texts = [
        each(shown(text)) for _ in range(2) for each, text in [(other, "b"), (translator, "s")]
    ]

    for module in "habits", "habits.inner":
        sys.modules.pop(module, None)
    ours, numpys = random.Random(1), np.random.RandomState(1)
    draws = [f"{ours.random()} {numpys.random()}" for _ in range(2)][-1]
    assert texts[2:] == [f"['b', 'b'] ['b', 'b'] | {draws}", f"['s', 's'] ['s', 's'] | {draws}"]


@pytest.mark.parametrize("name", BLIND)
def test_a_kind_without_a_twin_writes_the_same_whatever_it_is_shown(name):
    edit = behaviour(Kind(kind=name))
    assert twin(Kind(kind=name)) is None
    assert edit(shown("Abra la ventana")) == edit(shown("Otra cosa"))
