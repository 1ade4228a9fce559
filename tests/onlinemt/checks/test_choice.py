"""How a suggestion is chosen among a learner's candidates, and when it carries a warning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.msgpack import decode

from onlinemt import Profile, Settings, train, wrap_engine
from onlinemt.checks import FEWEST_CHECKED, CheckFailure, choose
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.profile.learner import StaticLearner, Translation
from tests import toy

MODES = ["static", "rerank", "weights", "grow", "full"]
LISTS = {
    "The law is not new.": ["La ley está nueva.", "La ley es nueva.", "La ley no está nueva."],
    "The file is not open.": ["El archivo está abierto.", "El archivo es abierto."],
}


def failures_of(letters):
    """A candidate is a letter for each failure, which names its check."""
    return [CheckFailure({"n": "negation", "t": "terms"}[letter], "") for letter in letters]


@pytest.mark.parametrize(
    ("candidates", "best"),
    [
        (["n", "t", "", "n"], ""),
        (["n", "tt"], "tt"),
        (["tt", "n", "t"], "t"),
        (["nn", "nt", "tn"], "nt"),
    ],
)
def test_the_first_that_fails_least_is_chosen_and_terms_count_last(candidates, best):
    assert choose(candidates, failures_of) == (best, tuple(failures_of(best)))


@given(st.lists(st.text("nt", max_size=3), min_size=1))
def test_no_candidate_is_made_after_one_that_passes(candidates):
    remaining = iter(candidates)
    best, failures = choose(remaining, failures_of)
    assert (not failures) == (best == "") == ("" in candidates)
    assert list(remaining) == (candidates[candidates.index("") + 1 :] if best == "" else [])


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    lines = [
        f"{number} ||| {text} ||| F0= 1 ||| {-rank}\n"
        for number, texts in enumerate(LISTS.values())
        for rank, text in enumerate(texts)
    ]
    (folder / "lists").write_text("".join(lines), "utf-8")
    (folder / "sources").write_text("\n".join(LISTS), "utf-8")
    engine = f"nbest:{folder / 'lists'},{folder / 'sources'}"
    return wrap_engine(engine, "en", "es", folder / "model")


@pytest.fixture(scope="module")
def misled(tmp_path_factory):
    """A phrase-based model whose corpus mostly translates "either" by "ni"."""
    rest = toy.pairs(150)
    either = [
        (f"Either {source.lower()}", f"{'Ni' if number % 5 else 'O'} {target.lower()}")
        for number, (source, target) in enumerate(rest[:50])
    ]
    return train(rest + either, "en", "es", tmp_path_factory.mktemp("misled") / "model")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize(
    ("model", "source", "wanted"),
    [
        ("listed", "The law is not new.", "La ley no está nueva."),
        ("misled", "Either the law is new.", "O la ley está nueva."),
    ],
)
def test_the_first_that_passes_is_shown(request, model, source, wanted, mode, size):
    model = request.getfixturevalue(model)
    suggestion = Profile(model, mode, Settings(nbest=size)).translate(source)
    assert (suggestion.text, suggestion.warnings) == (wanted, ())
    assert model.translate(source) == wanted != model.best(source)


@pytest.mark.parametrize("mode", MODES[1:])
def test_the_learner_studies_the_entry_that_was_shown(listed, misled, mode):
    for model, source in (listed, "The law is not new."), (misled, "Either the law is new."):
        profile = Profile(model, mode)
        suggestion = profile.translate(source)
        assert decode(suggestion.details, type=Candidates).shown > 0
        assert profile.learn(suggestion, suggestion.text).update.qualities.shown == pytest.approx(
            100
        )


@pytest.mark.parametrize("mode", MODES)
def test_where_none_passes_the_best_is_shown_with_a_warning(listed, mode):
    suggestion = Profile(listed, mode).translate("The file is not open.")
    assert suggestion.text == "El archivo está abierto."
    assert suggestion.warnings == (
        CheckFailure("negation", "The source's negation may be lost: “not”."),
    )


class Denier(StaticLearner):
    @staticmethod
    def suits(model, mode):
        return True

    def translate(self, source, context):
        return Translation("La ley no está nueva.", b"details")


def test_the_baseline_is_the_last_candidate(toy_model, monkeypatch):
    monkeypatch.setattr("onlinemt.profile.profile.LEARNERS", [Denier])
    suggestion = Profile(toy_model).translate("The law is new.")
    assert (suggestion.text, suggestion.details) == ("La ley está nueva.", b"")


def test_a_phrase_based_model_searches_again_where_its_whole_list_adds_a_negation(misled):
    source = "Either " + " ".join(source.lower() for source, _ in toy.pairs(8, seed=5))
    listed = [sentence.words[0] for sentence in misled.nbest(source, FEWEST_CHECKED)]
    assert set(listed) == {"ni"}
    assert Profile(misled).translate(source).text == misled.translate(source)
    assert misled.translate(source).startswith("O ")


@pytest.mark.parametrize("mode", ["grow", "full"])
def test_a_learned_negation_does_not_spread(toy_model, mode):
    profile = Profile(toy_model, mode)
    for noun, translated in list(toy.NOUNS.items())[:6]:
        suggestion = profile.translate(f"The {noun} is missing.")
        profile.learn(suggestion, f"{translated.capitalize()} no está presente.")
    suggestion = profile.translate("The house is new.")
    assert (suggestion.text, suggestion.warnings) == ("La casa está nueva.", ())


@pytest.mark.integration
def test_a_neural_learners_beam_keeps_a_learned_negation_from_spreading(tmp_path):
    pytest.importorskip("transformers", reason="the extra `neural` is absent")
    profile = Profile(wrap_engine("huggingface:google-t5/t5-small", "en", "fr", tmp_path / "model"))
    for noun, french in (
        ("printer", "L'imprimante"),
        ("camera", "La caméra"),
        ("lamp", "La lampe"),
        ("card", "La carte"),
    ):
        profile.learn(
            profile.translate(f"The {noun} is missing."), f"{french} n'est pas installée."
        )
    suggestion = profile.translate("The printer is new.")
    assert (suggestion.text.split()[:2], suggestion.warnings) == (["L'imprimante", "est"], ())


def test_a_remembered_translation_is_warned_of_a_given_term(toy_model):
    profile, source = Profile(toy_model), "The council needs the file."
    profile.learn(profile.translate(source), "El consejo necesita el archivo.")
    profile.apply(profile.study_term("add", "file", "fichero"))
    remembered = profile.translate(source)
    assert remembered.text == "El consejo necesita el archivo."
    assert remembered.warnings == (CheckFailure("terms", "The term “file” should be “fichero”."),)

    profile.learn(remembered, "El consejo precisa el archivo.")
    assert profile.translate(source).warnings == remembered.warnings


def test_a_remembered_translation_overrules_an_older_inferred_term(toy_model):
    profile, source = Profile(toy_model), "The council needs the file."
    older = profile.translate(source)
    profile.learn(profile.translate("The law changes the file."), "La ley cambia el legajo.")
    profile.learn(older, older.text)
    assert [match.target for match in profile.terms_in(source)] == ["legajo"]
    assert profile.translate(source).warnings == ()


def test_a_remembered_translation_with_a_wrong_number_is_warned_of(toy_model):
    profile = Profile(toy_model)
    profile.apply(profile.study_pair("The council needs 12 files today.", "Necesita 21 archivos."))
    (warning,) = profile.translate("The council needs 12 files today.").warnings
    assert warning.check == "numbers"
