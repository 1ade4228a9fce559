from itertools import product

import pytest

VERBS = "open", "close", "check", "move"


def says(word):
    return lambda text: text.replace("archivo", word)


def differ(team, **words):
    for verb in VERBS[:3]:
        for name, word in words.items():
            team.edits(name, f"{verb} the file for {name}", says(word))


def word_for(team, name):
    return team.sees(name, "move the file quickly").split()[2]


def test_two_people_who_steadily_differ_each_get_their_own_word(team):
    differ(team, ana="archivo", bo="fichero")
    team.edits("ana", "open the file for bo", says("archivo"))
    assert [word_for(team, name) for name in ("ana", "bo")] == ["archivo", "fichero"]
    assert team.sees("bo", "open the file for ana") == "abra el fichero for ana"
    assert team.doubts == []


def test_a_habit_holds_only_for_its_own_source_word(team):
    differ(team, ana="archivo", bo="fichero")
    assert settled(team, "bo", "the archive", "el archivo") == "el archivo"


def settled(team, name, source, text):
    return team.profile._shared.in_own_wording(source, text, name, team.profile.checker(source))


def test_a_wording_on_which_everyone_wavers_is_left_to_the_learner(team):
    for verb, word in zip(VERBS, ["archivo", "fichero"] * 2, strict=True):
        for name in "ana", "bo", "cy":
            team.edits(name, f"{verb} the file for {name}", says(word))
            word = {"archivo": "fichero", "fichero": "archivo"}[word]
    for name, text in product(("ana", "bo", "new"), ("el archivo", "el fichero")):
        assert settled(team, name, "the file", text) == text


def test_a_habit_leaves_a_compound_alone(team):
    differ(team, ana="archivo", bo="fichero")
    assert settled(team, "bo", "the file", "el archivo") == "el fichero"
    assert settled(team, "bo", "the file", "el archivo-B") == "el archivo-B"


def test_number_is_no_habit(team):
    differ(team, ana="archivo", bo="archivos")
    assert settled(team, "bo", "the file", "el archivo") == "el archivo"


def test_a_given_term_settles_it(team):
    differ(team, ana="archivo", bo="fichero")
    team.profile.apply(team.profile.study_term("add", "file", "archivo"))
    assert [word_for(team, name) for name in ("ana", "bo")] == ["archivo", "archivo"]


@pytest.mark.parametrize("word", ["archivo", "legajo"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_reviewer_outranks_any_number_of_translators(team, word, is_first):
    if not is_first:
        differ(team, ana="fichero", bo="fichero", cy="fichero")
    team.edits("rita", "open the file", says(word))
    team.makes_reviewer("rita")
    differ(team, ana="fichero", bo="fichero", cy="fichero")
    for name in "ana", "bo", "cy":
        team.edits(name, "open the file", says("fichero"))
    assert {word_for(team, name) for name in ("ana", "rita", "new")} == {word}
    assert team.sees("ana", "open the file") == f"abra el {word}"
    team.makes_reviewer("rita", "translator")
    assert team.sees("ana", "open the file") == "abra el fichero"
