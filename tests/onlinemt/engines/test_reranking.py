import pytest
from msgspec.msgpack import decode

from onlinemt import InputError, Model, Profile, bleumix, wrap_engine
from onlinemt.engines.lists import moses_list
from onlinemt.phrase_based.learning.candidates import Candidates
from tests import toy

LISTS = {
    "The file is long.": {"El archivo está largo.": -1, "El archivo es largo.": -1.2},
    "The council changes the file.": {"El consejo cambia el archivo.": -1},
    "The law needs the file 12.": {"La ley necesita el archivo 12.": -1},
    "The council needs the hoverboard.": {"El consejo necesita el hoverboard.": -2},
    "The council changes the new law today.": {"Consejo ley hoy": -3},
    "The council changes the new law now.": {"Consejo ley ahora": -3},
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


def test_terms_add_candidates_that_the_engine_lacks(model):
    profile = Profile(model)
    profile.learn(
        profile.translate("The council changes the file."), "El consejo cambia el fichero."
    )
    profile.apply(profile.study_pair("hoverboard", "aeropatín"))
    copy = Profile.from_bytes(model, profile.to_bytes())
    assert copy.translate("The law needs the file 12.").text == "La ley necesita el fichero 12."
    assert copy.translate("The council needs the hoverboard.").text.endswith("el aeropatín.")


def test_a_close_match_is_a_candidate(model):
    profile, source = Profile(model), "The council changes the new law today."
    profile.learn(profile.translate(source), "El consejo cambia la ley nueva hoy.")
    offered = decode(
        profile.translate("The council changes the new law now.").details, type=Candidates
    )
    assert {"cambia", "nueva", "ahora"} <= set(" ".join(offered.targets).split())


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
        ("6 ||| text ||| f ||| 1", "has 6 lines"),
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
