from itertools import product
from random import Random
from types import SimpleNamespace

import pytest

from onlinemt import InputError, Model, Profile, bleumix, wrap_engine
from onlinemt.engines.lists import moses_list
from onlinemt.systems import SystemSpec
from tests import toy
from tests.onlinemt.test_learners import DecoderAsEngine

LISTS = {
    "The file is long.": {"El archivo está largo.": -1, "El archivo es largo.": -1.2},
    "The council changes the file.": {"El consejo cambia el archivo.": -1},
    "The law needs the file 12.": {"La ley necesita el archivo 12.": -1},
    "The council needs the hoverboard.": {"El consejo necesita el hoverboard.": -2},
}


@pytest.fixture
def files(tmp_path):
    (tmp_path / "sources").write_text("\n".join(LISTS), encoding="utf-8")
    entries = [
        f"{number} ||| {text} ||| F0= 1 ||| {score}\n"
        for number, found in enumerate(LISTS.values())
        for text, score in found.items()
    ]
    (tmp_path / "lists").write_text("".join(entries), encoding="utf-8")
    return f"nbest:{tmp_path / 'lists'},{tmp_path / 'sources'}"


@pytest.fixture
def model(files, tmp_path):
    return wrap_engine(files, "en", "es", tmp_path / "model", toy.pairs(300))


@pytest.mark.parametrize("mode", ["static", "rerank", "weights", "grow", "full"])
def test_an_empty_profile_gives_the_engines_best(model, mode):
    for source, found in LISTS.items():
        best = next(iter(found))
        assert Profile(model, mode).translate(source).text == model.translate(source) == best


@pytest.mark.parametrize("mode", ["rerank", "full"])
def test_it_learns_to_prefer_another_candidate(model, mode):
    profile, source = Profile(model, mode), "The file is long."
    for _ in range(30):
        profile.learn(profile.translate(source), "El archivo es largo.")
    assert profile.translate(source).text == "El archivo es largo."


def test_corrections_and_terms_give_words_that_the_lists_lack(model):
    profile = Profile(model)
    profile.learn(
        profile.translate("The council changes the file."), "El consejo cambia el fichero."
    )
    profile.apply(profile.study_pair("hoverboard", "aeropatín"))
    copy = Profile.from_bytes(model, profile.to_bytes())
    assert copy.translate("The law needs the file 12.").text == "La ley necesita el fichero 12."
    assert copy.translate("The council needs the hoverboard.").text.endswith("el aeropatín.")


def test_a_given_term_replaces_the_engines_word_in_a_fixed_list(model):
    profile = Profile(model)
    profile.apply(profile.study_term("add", "file", "legajo"))
    assert profile.translate("The law needs the file 12.").text == "La ley necesita el legajo 12."


@pytest.mark.parametrize("rest", ["", ": สวัสดี ครับ", ", 1\u00a0h  30 !"])
def test_a_term_that_is_put_in_leaves_the_other_spaces_as_they_were(tmp_path, rest):
    engine = Scored(lambda _: [f"{noun} necesita el archivo{rest}" for noun in ("La ley", "Ley")])
    profile = Profile(toy.model_of(engine, tmp_path, toy.pairs(300)))
    profile.apply(profile.study_term("add", "law", "norma"))
    assert profile.translate("The law needs the file").text == f"La norma necesita el archivo{rest}"


class Scored:
    """Gives the lists that `answer` makes, declares nothing, and notes its calls."""

    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def translate(self, source, size):
        self.calls.append(source)
        return [(text, -0.1 * place) for place, text in enumerate(self.answer(source))]


def play(profile, pairs):
    shown = []
    for source, post_edit in pairs:
        shown.append(profile.translate(source))
        profile.apply(profile.study(shown[-1], post_edit, segment=profile.history_size))
    return [each.text for each in shown]


@pytest.mark.parametrize("mode", ["rerank", "full"])
def test_lists_of_one_are_post_edited_at_one_call_each(toy_model, tmp_path, mode):
    def answer(source):
        return f" {toy_model.translate(source)}\u00a0"

    random, engine = Random(0), Scored(lambda source: [answer(source)])
    sources = [source for source, _ in toy.document(0, 40)]
    pairs = [
        (source, answer(source).replace("sesión", random.choice(["junta"] * 3 + ["sesión"])))
        for source in sources + random.choices(sources, k=40)
    ]
    shown = play(Profile(toy.model_of(engine, tmp_path / "scored"), mode), pairs)
    plain = toy.model_of(SimpleNamespace(translate=answer), tmp_path / "plain")
    assert shown == play(Profile(plain, mode), pairs)
    assert shown[0] == answer(sources[0]) and any("junta" in text for text in shown[:40])
    assert engine.calls == list(dict.fromkeys(sources))


def both_orders(source):
    """The second entry is the first one backwards, which no rule of the post-editor would make."""
    words = [f"w{letter}{source.split()[-1]}" for letter in "abcdef"]
    return " ".join(["uno", *words]), " ".join([*reversed(words), "dos"])


def names(count):
    return [f"Say {one}{other}" for one, other in product("bcdfghjklm", "aeiou")][:count]


@pytest.mark.parametrize("mode", ["rerank", "full"])
def test_the_engines_order_is_left_once_that_is_earned_and_until_it_is_not(tmp_path, mode):
    engine = Scored(both_orders)
    profile, sources = Profile(toy.model_of(engine, tmp_path), mode), names(50)
    shown = play(profile, [(source, both_orders(source)[1]) for source in sources[:25]])
    is_second = [text == both_orders(s)[1] for s, text in zip(sources, shown, strict=False)]
    assert not any(is_second[:5]) and all(is_second[-3:])

    calls = len(engine.calls)
    profile = Profile.from_bytes(profile.model, profile.to_bytes())
    assert len(engine.calls) == calls
    assert profile.translate(sources[25]).text == both_orders(sources[25])[1]
    shown = play(profile, [(source, both_orders(source)[0]) for source in sources[25:]])
    assert shown[-1] == both_orders(sources[-1])[0]


def test_nothing_changes_for_one_who_accepts_every_first_entry(toy_model, tmp_path):
    model = toy.model_of(DecoderAsEngine(toy_model), tmp_path)
    pairs = [(source, model.translate(source)) for source, _ in toy.document(0, 60)]
    assert play(Profile(model), pairs) == [post_edit for _, post_edit in pairs]


def test_a_given_term_is_sought_in_the_list_before_a_second_call(tmp_path):
    engine = Scored(lambda source: [f"Abra el {noun}." for noun in ("archivo", "fichero")])
    profile = Profile(toy.model_of(engine, tmp_path))
    profile.apply(profile.study_term("add", "file", "fichero"))
    assert profile.translate("Open the file.").text == "Abra el fichero."
    assert engine.calls == ["Open the file."]
    profile.apply(profile.study_term("add", "file", "legajo"))
    assert profile.translate("Open the file.").text == "Abra el legajo."
    assert len(engine.calls) == 2


def test_an_inferred_term_costs_no_second_call(tmp_path):
    engine = Scored(lambda source: ["Abra el zorblat." if "Open" in source else "Cierre eso."])
    profile = Profile(toy.model_of(engine, tmp_path))
    profile.learn(profile.translate("Open the zorblat."), "Abra el grifo.")
    assert [term.target for term in profile.terms()] == ["grifo"]
    assert profile.translate("Close the zorblat.").text == "Cierre eso."
    assert len(engine.calls) == 2


def test_an_engine_that_takes_masks_is_edited_and_keeps_its_protected_text(tmp_path):
    engine = Scored(lambda source: [source.replace("Open", verb) for verb in ("Abra", "Abrir")])
    engine.takes_masks = True
    profile = Profile(toy.model_of(engine, tmp_path))
    play(profile, [(f"Open {name} %s", f"Despliegue {name} %s") for name in names(8)])
    assert profile.translate("Open https://a.org/b_c").text == "Despliegue https://a.org/b_c"


def test_an_update_rule_learns_on_an_engines_lists(tmp_path):
    listed = toy.model_of(Scored(both_orders), tmp_path)
    profile = Profile(SystemSpec("onlinemt.examples:Perceptron,rate=0.2").load(listed), "weights")
    shown = play(profile, [(source, both_orders(source)[1]) for source in names(25)])
    assert shown[-1] == both_orders(names(25)[-1])[1]


def test_it_gains_over_lists_that_translate_wrote_with_no_training(toy_model, tmp_path):
    pairs = toy.document(0, 60)
    lists = (moses_list(toy_model, number, source, 5) for number, (source, _) in enumerate(pairs))
    (tmp_path / "lists").write_text("".join(lists), encoding="utf-8")
    sources = f"{toy.write(tmp_path / 'text', pairs)}.en"
    wrap_engine(f"nbest:{tmp_path / 'lists'},{sources}", "en", "es", tmp_path / "model")
    profile, gain = Profile(Model.load(tmp_path / "model")), 0
    for source, post_edit in pairs:
        assert profile.model.translate(source) == toy_model.translate(source)
        suggestion = profile.translate(source)
        gain += bleumix(suggestion.text, post_edit) - bleumix(
            toy_model.translate(source), post_edit
        )
        profile.learn(suggestion, post_edit)
    assert gain > 5 * len(pairs)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 ||| text ||| -1", "line 1: expected"),
        ("0 ||| text ||| f ||| nan", "line 1: expected"),
        ("-1 ||| text ||| f ||| 1", "line 1: expected"),
        ("4 ||| text ||| f ||| 1", "has 4 lines"),
    ],
)
def test_a_bad_list_is_named_and_leaves_no_model(files, tmp_path, line, cause):
    (tmp_path / "lists").write_text(line)
    with pytest.raises(InputError, match=cause):
        wrap_engine(files, "en", "es", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_source_without_a_list_is_refused(model):
    with pytest.raises(InputError, match="no list for 'Hello'"):
        model.translate("Hello")


def test_an_installed_engine_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "shouting.py").write_text(
        "class Shout:\n"
        "    def __init__(self, mark, source, target): self.mark = mark\n"
        "    def translate(self, source, size): return [(source, 0), (source + self.mark, 1)]\n"
    )
    (package := tmp_path / "shouting-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: shouting\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[catstream.engines]\nshout = shouting:Shout\n")
    with pytest.raises(InputError, match=r"choose from .*huggingface, .*nbest"):
        wrap_engine("shout:!", "en", "es", tmp_path / "model")
    monkeypatch.syspath_prepend(tmp_path)
    assert wrap_engine("shout:!", "en", "es", tmp_path / "model").translate("Hey") == "Hey!"
