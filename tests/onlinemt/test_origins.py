"""Which entries a change from the baseline is traced to. test_learners.py tries every learner."""

import pytest

from onlinemt import Profile, Suggestion
from onlinemt.memory.history import Selection
from onlinemt.profile.origins import MAX_CAUSES, Clue
from onlinemt.systems import SystemSpec

SOURCE = "The law needs the file today."


@pytest.fixture
def profile(toy_model):
    return Profile(toy_model)


def teach(profile, source, old, new, translator="ana"):
    shown = profile.translate(source)
    profile.apply(profile.study(shown, shown.text.replace(old, new), translator))


def explained(profile, old, new):
    """The one change of a suggestion that has `new` for the baseline's `old`."""
    text = profile.model.translate(SOURCE).replace(old, new)
    (change,) = profile.explain(Suggestion(SOURCE, text)).changes
    return change


def named(change):
    return [(cause.kind, cause.entry.translator) for cause in change.causes]


def test_a_wording_that_no_entry_has_for_this_source_gets_no_cause(profile):
    profile.apply(profile.study_pair("The debate is long.", "El legajo es largo.", "ana"))
    change = explained(profile, "archivo", "legajo")
    assert (change.before, change.after, change.causes) == ("archivo", "legajo", ())


def test_whoever_put_a_wording_in_comes_before_those_who_kept_it(profile):
    teach(profile, "The council changes the file.", "archivo", "legajo")
    teach(profile, "The file is old.", "viejo", "antiguo", "bo")
    assert named(explained(profile, "archivo", "legajo")) == [("term", "ana"), ("pair", "bo")]


def test_the_entries_that_are_not_named_are_counted(profile):
    for n in range(MAX_CAUSES + 2):
        pair = f"Item {n} is in that old file now.", f"Va {n} en el legajo."
        profile.apply(profile.study_pair(*pair))
    change = explained(profile, "archivo", "legajo")
    assert (len(change.causes), change.others) == (MAX_CAUSES, 2)


def test_a_replaced_post_edit_is_no_cause(profile):
    shown = profile.translate("The council changes the file.")
    for word in "legajo", "expediente":
        profile.apply(profile.study(shown, shown.text.replace("archivo", word), "ana", 0))
    assert named(explained(profile, "archivo", "legajo")) == []


def test_a_ban_is_the_cause_of_what_takes_its_place(profile):
    profile.apply(profile.study_term("forbid", "file", "archivo", "rita"))
    assert named(explained(profile, "archivo", "fichero")) == [("term", "rita")]


def test_a_function_word_is_traced_by_its_neighbours(profile):
    profile.apply(profile.study_pair("We lost the file there.", "Perdimos un archivo allí.", "bo"))
    assert named(explained(profile, "el archivo", "un archivo")) == [("pair", "bo")]


def test_an_exact_match_is_behind_every_change(profile):
    profile.apply(profile.study_pair(SOURCE, "Hoy la ley necesita el archivo!", "bo"))
    changes = profile.explain(profile.translate(SOURCE)).changes
    assert list(map(named, changes)) == [[("match", "bo")]] * 2


def test_a_users_own_system_is_explained():
    profile = Profile(SystemSpec("onlinemt.examples:WordForWord", "en", "es").load())
    for source, post_edit in ("a cat", "un gato"), ("my cat", "mi gato"), ("a dog", "un perro"):
        profile.learn(profile.translate(source), post_edit)
    (change,) = profile.explain(profile.translate("cat")).changes
    assert {cause.entry.post_edit for cause in change.causes} == {"un gato", "mi gato"}
    for cause in change.causes:
        profile.forget(Selection(id=cause.entry.id))
    assert profile.explain(profile.translate("cat")).changes == ()


@pytest.mark.parametrize(
    ("wording", "text", "is_in"),
    [
        ("ley", "Ley nueva", True),
        ("ley", "leyes, ley", True),
        ("ley", "leyes", False),
        ("法", "新法律", True),
    ],
)
def test_a_wording_is_found_only_as_whole_words(wording, text, is_in):
    assert Clue(wording).is_in(text) == is_in
