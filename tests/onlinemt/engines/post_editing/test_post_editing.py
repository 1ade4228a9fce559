import random
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onlinemt import Model, Profile
from onlinemt.formats.files import lines
from tests import toy

THINGS = [
    *("disco", "papel", "libro", "cable", "motor", "filtro"),
    *("plano", "banco", "reloj", "barco", "tubo", "piano"),
]


class Service:
    """Gives back its source, and counts the calls."""

    def __init__(self):
        self.calls, self.answers = [], {}

    def translate(self, source):
        self.calls.append(source)
        return self.answers.get(source, source)


@pytest.fixture
def service():
    return Service()


@pytest.fixture
def profile(service, tmp_path):
    return Profile(toy.model_of(service, tmp_path))


@pytest.fixture(scope="module")
def shared_model(tmp_path_factory):
    return toy.model_of(Service(), tmp_path_factory.mktemp("service"))


def play(profile, source, mt, post_edit, translator=""):
    suggestion = profile.translate(source, mt=mt)
    profile.apply(profile.study(suggestion, post_edit, translator, profile.history_size))
    return suggestion.text


@pytest.mark.parametrize("mode", ["static", "full"])
@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Press CTRL+SHIFT+D", "Appuyez sur CTRL + MAJ + D"),
        ("It costs $1,500.50 for 3 km", " Il coûte 1 500,50 $ pour trois  kilomètres "),
        ('Save "report.txt" &amp; quit', "Enregistrez «\xa0rapport.txt\xa0» et quittez"),
        ("<b>%s</b> files", "Fichiers de <b>%s</b>\te\u0301"),
    ],
)
def test_an_empty_profile_gives_the_engines_answer(service, profile, mode, source, answer):
    service.answers[source] = answer
    assert Profile(profile.model, mode).translate(source).text == answer
    assert profile.model.translate(source) == answer


@given(st.text(max_size=30), st.text(max_size=30), st.sampled_from(["static", "full"]))
def test_a_logs_mt_is_suggested_as_it_was_logged(shared_model, source, mt, mode):
    suggestion = Profile(shared_model, mode).translate(source, mt=mt)
    assert (suggestion.text, suggestion.baseline) == (mt, mt)
    assert shared_model.engine.calls == []


def test_a_lost_placeholder_is_put_back_and_nothing_else(service, profile):
    service.answers["Press Ctrl+S to save %s"] = "Appuyez sur CTRL + S pour enregistrer"
    assert (
        profile.translate("Press Ctrl+S to save %s").text
        == "Appuyez sur CTRL + S pour enregistrer %s"
    )


def test_a_segment_costs_one_call_and_a_given_term_a_second(service, profile):
    for thing in THINGS:
        suggestion = profile.translate(f"Mire el {thing} rojo.")
        profile.learn(suggestion, suggestion.text.replace("rojo", "carmesí"))
        profile.model.translate(suggestion.source)
    assert len(service.calls) == len(THINGS)
    profile.apply(profile.study_term("add", "bicicleta", "velocípedo"))
    assert "velocípedo" in profile.translate("Mire la bicicleta.").text
    assert len(service.calls) == len(THINGS) + 2


def test_a_change_that_people_keep_making_is_made_for_them(profile):
    shown = [
        play(profile, f"Please see {n}", f"Por favor vea el {thing}", f"Vea el {thing}.")
        for n, thing in enumerate(THINGS)
    ]
    assert shown[0] == "Por favor vea el disco"
    assert shown[-1] == "Vea el piano."


def test_the_times_that_people_left_the_words_alone_count_against_a_change(profile):
    for thing in THINGS:
        play(profile, f"Close the {thing}", f"Fermez le {thing}", f"Fermez le {thing}")
    play(profile, "Close the app", "Fermez l'application", "Ouvrez l'application")
    assert profile.translate("Close the door", mt="Fermez la porte").text == "Fermez la porte"


def test_a_change_that_people_undo_is_no_longer_made(profile):
    def show(thing, word):
        return play(
            profile, f"Send the {thing} now", f"Mande el {thing} ya", f"Mande el {thing} {word}"
        )

    assert [show(thing, "ahora") for thing in THINGS[:5]][-1].endswith("ahora")
    assert [show(thing, "ya") for thing in THINGS[5:]][-1].endswith("ya")


def test_it_learns_in_a_script_without_spaces(service, tmp_path):
    profile = Profile(toy.model_of(service, tmp_path, languages=("en", "zh")))
    verbs = {"Open": "打开", "Delete": "删除", "Save": "保存", "Print": "打印", "Copy": "复制"}
    shown = [
        play(profile, f"{en} the file.", f"{zh}文件。", f"{zh}档案。") for en, zh in verbs.items()
    ]
    assert shown[-1] == "复制档案。"


def test_a_part_number_is_never_edited_away(profile):
    for thing in THINGS:
        play(profile, f"{thing} AB12345", f"{thing} AB12345 neu", f"{thing} neu")
    assert "AB12345" in profile.translate("Pump AB12345", mt="Pumpe AB12345 neu").text


def test_exact_matches_are_doubted_where_people_do_not_agree(profile):
    rng = random.Random(0)
    play(profile, "Hello.", "Hola.", "Buenos días a todos.")
    assert profile.translate("Hello.", mt="Hola.").text == "Buenos días a todos."
    for thing in THINGS:
        mt = f"Tome el {thing} de la mesa"
        for post_edit in " ".join(rng.sample(THINGS, 5)), mt:
            play(profile, f"Take the {thing}", mt, post_edit)
    assert profile.translate("Hello.", mt="Hola.").text == "Hola."
    profile.apply(profile.study_pair("Good night to you all.", "Que descansen todos."))
    assert profile.translate("Good night to you all.", mt="Adiós.").text == "Que descansen todos."


def test_a_change_waits_for_the_neighbour_that_must_agree_with_it(profile):
    verbs = "cherch", "regard", "ferm", "ajout", "copi", "test", "not", "gard"
    for verb, thing in zip(verbs, THINGS, strict=False):
        play(profile, f"I {verb} {thing}", f"Je {verb}e le {thing}", f"Nous {verb}ons le {thing}")
    assert profile.translate("I am here", mt="Je suis là").text == "Je suis là"
    assert profile.translate("I copi it", mt="Je copie le mot").text == "Nous copions le mot"


@pytest.mark.parametrize(
    ("log", "language", "least"), [("products-dev", "de", 0.2), ("support-dev", "fr", 0.0)]
)
def test_it_saves_editing_on_a_real_log(shared, service, tmp_path, log, language, least):
    profile = Profile(toy.model_of(service, tmp_path, languages=("en", language)))
    folder = shared / "corpora" / f"postedits-en-{language}"
    columns = (lines(folder / f"{log}.{each}") for each in ("en", "mt", language))
    logged = edited = 0
    for source, mt, post_edit in islice(zip(*columns, strict=True), 1_000):
        logged += Levenshtein.distance(mt.split(), post_edit.split())
        edited += Levenshtein.distance(
            play(profile, source, mt, post_edit).split(), post_edit.split()
        )
    assert 1 - edited / logged > least


def test_a_profile_that_reranked_one_translation_loads_with_no_call(service, profile, tmp_path):
    reranked = Model.load(tmp_path / "model")
    reranked.engine, reranked.gives_one_translation = Service(), False
    earlier = Profile(reranked)
    for thing in THINGS:
        earlier.learn(earlier.translate(f"Mire el {thing} ya"), f"Mire el {thing} ya.")
    loaded = Profile.from_bytes(profile.model, earlier.to_bytes())
    assert (loaded.history, service.calls) == (earlier.history, [])
    assert not loaded.is_outdated


def test_a_long_history_forgets_one_persons_rules_and_keeps_the_others(profile, monkeypatch):
    monkeypatch.setattr("onlinemt.engines.post_editing.learner.MOST_REPLAYED", 2)
    for thing in THINGS[:5]:
        play(
            profile,
            f"Email {thing}",
            f"Envíe {thing} por email",
            f"Envíe {thing} por correo",
            "ana",
        )
        play(profile, f"Open {thing}", f"Abra el {thing}", f"Destape el {thing}", "eve")
    drafts = {"Email piano": "Envíe piano por email", "Open piano": "Abra el piano"}

    def suggestions():
        return [profile.translate(source, mt=mt).text for source, mt in drafts.items()]

    assert suggestions() == ["Envíe piano por correo", "Destape el piano"]
    profile.forget("eve")
    assert suggestions() == ["Envíe piano por correo", "Abra el piano"]
    assert b"estape" not in profile.to_bytes()
