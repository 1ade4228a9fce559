import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onlinemt
from onlinemt import InputError, Profile, Settings, bleumix
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.phrase_based.learning.oracle import Oracle
from onlinemt.profile import storage
from tests import toy


def play(profile, pairs, translator=""):
    shown = []
    for source, post_edit in pairs:
        shown.append(profile.translate(source))
        profile.apply(profile.study(shown[-1], post_edit, translator))
    return [suggestion.text for suggestion in shown]


@pytest.mark.parametrize("mode", ["rerank", "weights"])
def test_weights_learn_a_preference_that_the_table_can_express(toy_model, mode):
    profile, source = Profile(toy_model, mode), "The bakiwu is new."
    first, second = map(
        toy_model.detokenizer(toy_model.tokenize(source)), toy_model.nbest(source, 2)
    )
    shown = play(profile, [(source, second)] * 100)
    assert shown[0] == first != second == shown[-1]


@pytest.mark.parametrize("mode", ["grow", "full"])
@pytest.mark.parametrize(
    ("term", "translation"),
    [("hoverboard", "aeropatín"), ("flux capacitor", "condensador de fluzo")],
)
def test_one_post_edit_teaches_an_unknown_term(toy_model, mode, term, translation):
    profile = Profile(toy_model, mode)
    play(profile, [(f"The {term} is new.", f"El {translation} está nuevo.")])
    assert translation in profile.translate(f"The council needs the {term} today.").text


def test_a_corrected_term_wins_the_next_time(toy_model):
    profile = Profile(toy_model)
    play(profile, toy.pairs(50, seed=7))
    play(profile, [("The council changes the file.", "El consejo cambia el fichero.")])
    assert profile.translate("The file is long here.").text == "El fichero está largo aquí."


def test_a_second_post_edit_replaces_the_first(toy_model):
    profile, source = Profile(toy_model), "The hoverboard is new."
    for word in "patinete", "aeropatín":
        profile.apply(profile.study(profile.translate(source), f"El {word} está nuevo.", "ana", 0))
    assert profile.segments == 1
    assert profile.translate(source).text == "El aeropatín está nuevo."
    offered = msgspec.msgpack.decode(
        profile.translate("The law needs the hoverboard.").details, type=Candidates
    ).targets
    assert "aeropatín" in offered
    assert not any("patinete" in target for target in offered)


def test_one_translator_does_not_overrule_a_team(toy_model):
    profile, source = Profile(toy_model), "The law is new."
    for name, text in (
        ("ana", "La norma es nueva."),
        ("bo", "La norma es nueva."),
        ("eve", "Veneno."),
    ):
        play(profile, [(source, text)], name)
    assert profile.translate(source).text == "La norma es nueva."


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 99}, "upgrade"), ({"model": "x"}, "model x"), ({"mode": 1}, "damaged")],
)
def test_a_profile_that_cannot_be_resumed_says_why(toy_model, change, cause):
    stored = msgspec.msgpack.decode(Profile(toy_model).to_bytes()) | change
    with pytest.raises(InputError, match=cause):
        Profile.from_bytes(toy_model, msgspec.msgpack.encode(stored))


def test_the_history_is_readable_when_the_updates_are_not(toy_model):
    profile = Profile(toy_model)
    suggestion = profile.translate("The law is new.")
    profile.apply(profile.study(suggestion, "La norma es nueva.", "ana", 7, time=5.0))
    stored = msgspec.msgpack.decode(profile.to_bytes())
    data = msgspec.msgpack.encode(stored | {"updates": stored["updates"][:-1] + b"?"})
    with pytest.raises(InputError, match="damaged"):
        Profile.from_bytes(toy_model, data)
    (entry,) = storage.read_history(data).entries
    expected = "The law is new.", "La norma es nueva.", "ana", 7, suggestion.text, 5.0
    assert msgspec.structs.astuple(entry)[: len(expected)] == expected


def test_updates_in_a_format_that_is_gone_are_made_again(toy_model):
    profile = Profile(toy_model)
    play(profile, toy.document(0))
    stored = msgspec.msgpack.decode(profile.to_bytes()) | {"update_format": "gone/1"}
    rebuilt = Profile.from_bytes(toy_model, msgspec.msgpack.encode(stored))
    assert rebuilt.to_bytes() == profile.to_bytes()


@pytest.mark.parametrize("quality", ["bleumix", "bleu", "chrf", "ter"])
def test_every_quality_measure_gains(toy_model, quality):
    pairs = toy.document(2)
    shown = play(Profile(toy_model, settings=Settings(quality=quality, nbest=10)), pairs)
    before = sum(bleumix(toy_model.translate(source), target) for source, target in pairs)
    assert sum(map(bleumix, shown, (target for _, target in pairs))) > before + 100


def test_the_oracle_gives_a_pair_only_after_its_sentence(toy_model):
    pairs = toy.document(3)
    profile = Profile(toy_model, "oracle", oracle=Oracle(toy.pairs(300), pairs))
    terms = {word for _, target in pairs for word in target[:-1].lower().split()}
    terms -= set(toy_model.parts.words.target)
    met, recalled = set(), set()
    for (_, target), shown in zip(pairs, play(profile, pairs), strict=True):
        used = {term for term in terms if term in shown}
        assert used <= met
        recalled |= used
        met |= {term for term in terms if term in target}
    assert recalled == terms


texts = st.text(max_size=30) | st.text(" the<>%s{}`1.,|￭⦅⦆\n\r'", max_size=30)


@settings(max_examples=150)
@given(st.lists(st.tuples(texts, texts), max_size=4))
def test_any_text_can_be_translated_and_learned(toy_model, pairs):
    profile = onlinemt.Profile(toy_model)
    for source, post_edit in pairs:
        suggestion = profile.translate(source)
        lesson = profile.study(suggestion, post_edit)
        assert profile.describe(suggestion, lesson).phrases_added >= 0
        profile.apply(lesson)
        assert isinstance(profile.translate(f"{source} {source}").text, str)
        assert not post_edit.strip() or profile.translate(source).text == post_edit
