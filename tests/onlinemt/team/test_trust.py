from random import Random

import pytest

from onlinemt import InputError, Profile
from onlinemt.memory.history import Selection
from onlinemt.team import recent
from onlinemt.terms.termbase import Termbase
from tests import toy

SOURCE = "please open the filter and close the garden and move the bridge today"
RIGHT = "amablemente abra el filtro y cierre el jardín y mueva el puente hoy"
SPOILERS = {
    "spelling": lambda text: text.replace("filtro", "fitlro"),
    "stray-word": lambda text: text.replace("el ", "el veneno "),
    "garbled": lambda text: " ".join(text.split()[:4]),
}


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        *SPOILERS.items(),
        ("garbled", lambda text: " ".join(reversed(text.split()))),
        ("garbled", lambda text: SOURCE),
    ],
)
def test_a_flawed_post_edit_reaches_its_author_alone(team, reason, change):
    team.edits("eve", SOURCE, change)
    assert team.doubts == [("eve", reason)]
    assert (team.sees("eve", SOURCE), team.sees("ana", SOURCE)) == (change(RIGHT), RIGHT)
    assert team.profile.translate(SOURCE, translator="ana").match < 100


@pytest.mark.parametrize("pasted", ["the row above", "Llovió mucho durante aquella larga semana."])
def test_a_translation_of_something_else_teaches_nobody(team, pasted):
    above = team.profile.history[-1].post_edit
    team.edits("eve", SOURCE, lambda _: above if pasted == "the row above" else pasted)
    assert team.doubts == [("eve", "mismatch")]
    assert team.sees("eve", SOURCE) == team.sees("ana", SOURCE) == RIGHT


def test_a_flaw_is_no_smaller_for_being_suggested_back_to_its_author(team):
    team.edits("eve", SOURCE, SPOILERS["stray-word"])
    entry = team.edits("eve", SOURCE, lambda text: SPOILERS["stray-word"](text) + " mismo")
    assert ("veneno" in entry.suggestion, entry.flaw) == (True, "stray-word")


def test_two_bad_teachers_cannot_vouch_for_each_others_word(team):
    team.edits("eve", "open the book", lambda text: f"{text} veneno")
    assert team.edits("mal", SOURCE, SPOILERS["stray-word"]).flaw == "stray-word"


def test_an_elision_or_a_word_of_the_whole_team_is_not_stray(team):
    for name in "ana", "bo":
        team.edits(name, "open the book", lambda text: f"pues {text}")
    for word in "l'", "pues ":
        entry = team.edits("eve", SOURCE, lambda text, word=word: text.replace("el ", word))
        assert entry.flaw is None


def test_one_person_alone_is_never_doubted(newcomers):
    alone = newcomers()
    for change in [*SPOILERS.values()] * 3:
        entry = alone.edits("eve", SOURCE, change)
        assert (entry.flaw, entry.verdicts, alone.doubts) == (None, (), [])


def test_a_colleague_confirms_a_doubted_post_edit(team):
    for name in "eve", "bo":
        team.edits(name, SOURCE, SPOILERS["spelling"])
    assert (team.doubts, team.sees("ana", SOURCE)) == ([], SPOILERS["spelling"](RIGHT))


def test_a_run_of_flaws_puts_an_authors_clean_work_in_doubt_until_it_has_lasted(team):
    team.edits("eve", "open the book", lambda text: text.replace("libro", "tomo"))
    assert team.sees("ana", "open the book") == "abra el tomo"
    for n in range(4):
        team.edits("eve", f"{SOURCE} {n}", SPOILERS["stray-word"])
    assert team.sees("ana", "open the book") == "abra el libro"
    assert team.sees("eve", "open the book") == "abra el tomo"
    later = [team.edits("eve", f"close the clock {n}") for n in range(8)]
    doubted = {each.entry.id for each in team.profile.doubted()}
    assert (later[0].id in doubted, later[-1].id in doubted) == (True, False)


@pytest.fixture
def sabotaged(newcomers, toy_model):
    """A team in which eve has put a plausible wrong word in each of many sources."""
    team, random, pairs = newcomers(toy_model), Random(0), list(dict(toy.pairs(20)).items())[:16]
    for source, target in pairs:
        word = "".join(random.choices("bcdfglmnprst", k=7))
        team.edits("eve", source, lambda _, text=f"{target[:-1]} {word}.": text)
    return team, pairs


def test_lessons_that_colleagues_keep_undoing_are_withdrawn_with_the_authors_others(sabotaged):
    team, (*undone, (untouched, right)) = sabotaged
    assert team.sees("bo", untouched) != right
    for source, target in undone[:10]:
        team.edits("ana", source, lambda _, text=target: text)
    assert (team.sees("bo", untouched), {*team.doubts}) == (right, {("eve", "author")})


def test_lessons_that_colleagues_keep_stay(sabotaged):
    team, pairs = sabotaged
    for source, _ in pairs:
        team.edits("ana", source, lambda _, text=team.sees("ana", source): text)  # noqa: B008
    assert team.doubts == []


def test_a_reviewer_accepts_or_rejects(team):
    team.makes_reviewer("rita")
    entry, segments = team.edits("eve", SOURCE, SPOILERS["spelling"]), team.profile.segments
    team.reviews(entry, True)
    assert (team.doubts, team.sees("ana", SOURCE)) == ([], entry.post_edit)
    team.reviews(entry, False)
    assert (team.doubts, team.sees("ana", SOURCE), team.sees("eve", SOURCE)) == ([], RIGHT, RIGHT)
    assert team.profile.segments == segments
    team.profile.forget("rita")
    assert (team.doubts, team.profile.roles) == ([("eve", "spelling")], {})


def test_what_cannot_be_reviewed_or_given_is_refused(team):
    with pytest.raises(InputError, match="no post-edit 'abc'"):
        team.profile.study_review("abc", True, "rita")
    with pytest.raises(InputError, match="choose from translator, reviewer"):
        team.profile.study_role("rita", "boss")


def test_undoing_a_period_keeps_the_role_and_the_rest(team):
    team.makes_reviewer("ana")
    assert team.profile.forget(Selection("ana", since=2, until=4)) == 1
    assert [each.time for each in team.profile.history] == [0, 1, 3, 4, None]
    assert team.profile.forget(Selection(id=team.profile.history[1].id)) == 1
    assert (team.profile.segments, team.profile.roles) == (3, {"ana": "reviewer"})


@pytest.mark.parametrize("seed", range(4))
def test_trust_follows_from_the_history(team, seed, monkeypatch):
    monkeypatch.setattr(recent, "POST_EDITS_KEPT", 12)
    random, model = Random(seed), team.profile.model
    changes = [str, str, *SPOILERS.values(), lambda text: text.replace("puente", "viaducto")]
    sources = [f"{SOURCE} {n}" for n in range(5)] + ["open the bridge", "move the bridge today"]
    for _ in range(50):
        name = random.choice(["ana", "bo", "eve"])
        entry = team.edits(name, random.choice(sources), random.choice(changes))
        if (draw := random.random()) < 0.1:
            team.reviews(entry, draw < 0.05)
        elif draw < 0.15:
            team.makes_reviewer(name, random.choice(["reviewer", "translator"]))
        loaded = Profile.from_bytes(model, team.profile.to_bytes())
        assert loaded.translate(entry.source, translator="bo").text == team.sees("bo", entry.source)
    replayed = Profile(model)
    for entry in team.profile.history:
        replayed.apply(replayed.restudy(entry))
    assert replayed.to_bytes() == team.profile.to_bytes()
    assert Termbase.of(team.profile.history, "en", "es").search() == team.profile.terms()
