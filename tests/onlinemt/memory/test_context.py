import pytest

from onlinemt import Profile

MEANINGS = {"menu": "Abrir", "state": "Abierto"}


def seeded(profile, source, target, context):
    profile.apply(profile.study_pair(source, target, context=context))


def post_edited(profile, source, target, context):
    profile.learn(profile.translate(source, context), target)


@pytest.mark.parametrize("teach", [seeded, post_edited])
def test_each_context_gets_its_own_translation_back(toy_model, teach):
    profile = Profile(toy_model)
    for context, target in MEANINGS.items():
        teach(profile, "Open", target, context)
    for each in profile, Profile.from_bytes(toy_model, profile.to_bytes()):
        assert each.segments == 2
        for context, target in MEANINGS.items():
            found = each.translate("Open", context)
            assert (found.text, found.memory.target, found.warnings) == (target, target, ())


def test_an_unknown_context_takes_the_translation_that_has_none_or_else_the_latest(toy_model):
    profile = Profile(toy_model)
    for context, target in MEANINGS.items():
        seeded(profile, "Open", target, context)
    assert profile.translate("Open", "door").text == profile.translate("Open").text == "Abierto"
    seeded(profile, "Open", "Abre", "")
    seeded(profile, "Open", "Abra", "menu")
    found = [profile.translate("Open", context).text for context in ("door", "", "menu")]
    assert found == ["Abre", "Abre", "Abra"]


def test_a_translation_comes_back_inside_the_white_space_of_its_source(toy_model):
    profile = Profile(toy_model)
    seeded(profile, "The café law:", "Dura lex :", "")
    assert profile.translate("\tThe cafe\u0301 law: \n").text == "\tDura lex : \n"


def test_a_reviewed_file_overrules_any_number_of_older_ones(toy_model):
    profile = Profile(toy_model)
    for file, target in {"1.po": "Abre", "2.po": "Abre", "3.po": "Abrir"}.items():
        profile.apply(profile.study_pair("Open", target, file))
    assert profile.translate("Open").text == "Abrir"


def test_a_numbered_pair_is_revised_even_after_its_term_was_removed(toy_model):
    profile = Profile(toy_model)
    profile.apply(profile.study_pair("zorblat", "quimera", segment=7))
    assert profile.is_repeat(profile.study_pair("zorblat", "quimera", segment=7))
    profile.apply(profile.study_term("remove", "zorblat"))
    profile.apply(profile.study_pair("zorblat", "grifo", segment=7))
    assert [term.target for term in profile.terms()] == [profile.translate("zorblat").text]
    assert profile.translate("zorblat").text == "grifo"
