from random import Random

import pytest

from onlinemt import Profile
from onlinemt.memory.history import UNNUMBERED, HistoryEntry, PairKind
from onlinemt.profile import shared_layer
from onlinemt.systems import SystemSpec
from tests import toy


def edit(profile, name, source, post_edit):
    suggestion = profile.translate(source, translator=name)
    profile.apply(profile.study(suggestion, post_edit, name, profile.history_size))
    return suggestion.text


def test_a_colleagues_suggestion_loses_the_forgotten_words(toy_model):
    profile = Profile(toy_model)
    edit(profile, "evelyn", "The law is new.", "La quimera está nueva.")
    assert "quimera" in edit(profile, "ana", "The law is old.", "La ley está vieja.")
    assert profile.forget("evelyn") == 1
    assert [entry.suggestion for entry in profile.history] == ["La … está vieja."]
    assert not any(trace in profile.to_bytes() for trace in (b"quimera", b"evelyn"))


def test_a_users_system_keeps_no_copy_of_such_a_suggestion():
    profile = Profile(SystemSpec("onlinemt.examples:WordForWord", "en", "es").load())
    for _ in range(2):
        edit(profile, "eve", "law", "quimera")
    assert "quimera" in edit(profile, "ana", "old law", "ley vieja")
    profile.forget("eve")
    assert b"quimera" not in profile.to_bytes()


def test_a_word_that_a_colleague_kept_is_theirs(toy_model):
    profile = Profile(toy_model)
    edit(profile, "eve", "The law is new.", "La norma está nueva.")
    shown = edit(profile, "ana", "The law is old.", "La norma está vieja.")
    profile.forget("eve")
    assert [entry.suggestion for entry in profile.history] == [shown]


def test_a_term_that_was_refused_stays_refused_once_its_word_is_masked(toy_model):
    profile = Profile(toy_model)
    edit(profile, "bo", "The law is new.", "La norma está nueva.")
    edit(profile, "eve", "The law is short.", "La quimera está corta.")
    edit(profile, "ana", "The law is old.", "Eso está viejo.")
    assert profile.terms() == []
    profile.forget("eve")
    assert profile.terms() == []


def test_old_terms_and_formats_outlast_a_forgetting(toy_model, monkeypatch):
    monkeypatch.setattr(shared_layer, "ENTRIES_READ", 3)
    profile, probe = Profile(toy_model), "The file is 3,400.25 now."
    edit(profile, "bo", "The file is new.", "El fichero está nuevo.")
    profile.apply(profile.study_pair("The budget is 1,200.50 now.", "Es 1.200,50 ahora.", "bo"))
    for number in range(8):
        profile.apply(
            profile.study_pair(f"The debate is long, {number}.", "Largo.", f"t{number % 2}")
        )
    terms = profile.terms()
    assert profile.forget("t1") == 4
    assert (profile.terms(), len(terms)) == (terms, 1)
    assert "3.400,25" in profile.translate(probe).text


@pytest.mark.parametrize("seed", range(3))
def test_lessons_in_bulk_give_the_same_profile_as_one_by_one(toy_model, seed):
    random, bulk, single = Random(seed), Profile(toy_model), Profile(toy_model)
    pairs = [(source, random.choice([target, "Otra."])) for source, target in toy.pairs(20) * 3]
    entries = [HistoryEntry(*each, "a.tmx", UNNUMBERED, kind=PairKind.MEMORY) for each in pairs]
    lessons = bulk.study_all([*entries, HistoryEntry("law", "norma", "terms.csv")])
    cut = random.randrange(len(lessons))
    bulk.apply_all(lessons[:cut])
    bulk.apply_all(lessons[cut:])
    for lesson in lessons:
        single.apply(lesson)
    assert (bulk.to_bytes(), bulk.segments) == (single.to_bytes(), len(dict(pairs)) + 1)
