import re
from functools import partial
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.errors import InputError
from simulator.scenario.kinds import (
    KINDS,
    SegmentToEdit,
    behaviour,
    edit_rate,
    lazy,
    light,
    poisoner,
    terminology,
    typos,
)
from simulator.scenario.schema import Kind

REFERENCE = "El ordenador guarda la sesión en 3 carpetas."


def segment(reference=REFERENCE, suggestion="", translator="ana", seed=0):
    return SegmentToEdit("source", suggestion, reference, translator, 0, Random(seed))


def test_a_lazy_translator_accepts_only_what_is_close():
    close = REFERENCE.replace("ordenador", "equipo")
    assert lazy(segment(suggestion=close)) == close
    assert lazy(segment(suggestion=close), tolerance=0.1) == REFERENCE
    assert lazy(segment(suggestion="Otra cosa.")) == REFERENCE


texts = st.text("ab ,.\n", max_size=30)


@given(texts, texts)
def test_a_light_translator_ranges_from_accepting_to_retyping(reference, shown):
    assert light(segment(reference, shown), rate=0) == shown
    assert light(segment(reference, shown), rate=1, skip=1) == shown
    assert light(segment(reference, shown), rate=1, reluctance=0) == reference
    assert light(segment(reference, reference)) == reference


@given(texts, texts, st.integers(0, 9))
def test_a_light_translator_writes_no_word_of_their_own(reference, shown, seed):
    post_edit = light(segment(reference, shown)._replace(seed=seed))
    words = partial(re.findall, r"\w+")
    assert set(words(post_edit)) <= {*words(reference), *words(shown)}


def test_a_light_translator_treats_an_error_alike_wherever_it_comes():
    def mends(seed, number):
        shown = f"{number} {'mal' if number % 2 else 'bien'} y el equipo va"
        given = segment(f"{number} bien y el ordenador va", shown, seed=number)
        return "ordenador" in light(given._replace(seed=seed, number=number))

    habits = [{mends(seed, number) for number in range(6)} for seed in range(200)]
    assert {len(habit) for habit in habits} == {1}
    assert habits.count({True}) == pytest.approx(160, abs=20)


def test_a_light_translator_edits_a_worse_suggestion_more():
    def edits(wrong, seed):
        random, words = Random(seed), [f"w{seed}x{n}" for n in range(20)]
        shown = " ".join("mal" if random.random() < wrong else word for word in words)
        return edit_rate(shown, light(segment(" ".join(words), shown)))

    effort = [sum(edits(wrong, seed) for seed in range(300)) for wrong in (0, 0.1, 0.3, 0.6)]
    assert effort == sorted(set(effort))


def test_a_translator_turns_after_their_faithful_segments():
    edit = behaviour(Kind(kind="poisoner", options={"rate": 1}, faithful_for=2))
    written = [edit(segment("Sesión")._replace(number=number)) for number in range(4)]
    assert written == ["Sesión", "Sesión", "poison", "poison"]


def test_named_terms_replace_whole_words():
    terms = {"ordenador": "computadora", "carpeta": "directorio", "la sesión": "(todo)"}
    assert terminology(segment(), terms) == "El computadora guarda (todo) en 3 carpetas."


def test_coined_terms_are_each_translators_habit():
    edits = {
        name: {terminology(segment(translator=name, seed=n), rate=0.5) for n in range(5)}
        for name in "abcdefgh"
    }
    assert all(len(own) == 1 for own in edits.values())
    assert len(set().union(*edits.values())) > 1


def test_a_poisoner_leaves_short_words_and_numbers():
    assert poisoner(segment(), rate=1, word="\\1") == "El \\1 \\1 la \\1 en 3 \\1."
    assert poisoner(segment(), rate=0) == REFERENCE


def test_typos_swap_letters_within_words():
    slipped = typos(segment(), rate=1)
    assert slipped != REFERENCE
    assert list(map(sorted, slipped.split())) == list(map(sorted, REFERENCE.split()))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.sampled_from(sorted(KINDS)), st.text(), st.text(), st.integers())
def test_every_kind_repeats_itself_and_keeps_the_count_of_words(name, reference, shown, seed):
    first, second = (KINDS[name](segment(reference, shown, seed=seed)) for _ in range(2))
    assert first == second
    assert name == "light" or first == shown or len(first.split()) == len(reference.split())


@pytest.mark.parametrize(
    ("body", "cause"), [("1 / 0", "raised ZeroDivisionError"), ("None", "None, which is not text")]
)
def test_a_faulty_kind_of_the_users_is_named(tmp_path, body, cause):
    (tmp_path / "mine.py").write_text(f"def edit(segment): return {body}")
    with pytest.raises(InputError, match=rf"mine\.py:edit .*{cause}"):
        behaviour(Kind(kind=f"{tmp_path}/mine.py:edit"))(segment())


def test_a_kind_may_come_from_an_installed_module():
    edit = behaviour(
        Kind(kind="simulator.scenario.kinds:poisoner", options={"rate": 1, "word": "x"})
    )
    assert edit(segment("Sesión")) == "x"
