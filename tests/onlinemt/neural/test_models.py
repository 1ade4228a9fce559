"""The engine on tiny Marian, M2M100 and NLLB models."""

import pytest

from onlinemt import InputError, Profile, wrap_engine
from onlinemt.neural import conversion
from onlinemt.neural.engine import HuggingFace
from onlinemt.neural.search import Job
from onlinemt.profile.close_matches import SourceGuard

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("own_cache")]


@pytest.fixture(scope="module", params=["marian", "m2m100", "nllb"])
def trained(request, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return folder, tiny.build(getattr(tiny, request.param), folder, is_trained=True)


def best(engine, source):
    return engine.translate(source, 1)[0].text


@pytest.mark.parametrize(
    ("target", "expected"), [("fr", "chat rouge"), ("fra", "chat rouge"), ("de-AT", "katze rot")]
)
def test_the_language_token_chooses_the_target(trained, target, expected):
    assert best(HuggingFace(str(trained[0]), "en", target), "cat red") == expected


def test_its_tokens_are_those_of_transformers(trained, tiny):
    folder, tokenizer = trained
    (pair,) = HuggingFace(str(folder), "eng", "de").pairs("green house", "grün haus")
    expected = tiny.framed(tokenizer, "green house", "grün haus", "de")
    assert list(pair.source.tokens) == expected["input_ids"]
    assert pair.target == expected["labels"][-3:]


def test_the_forced_pass_gives_the_states_that_the_search_saw(trained):
    engine, steps = HuggingFace(f"{trained[0]},beam=1", "en", "fr"), []
    (pair,) = engine.pairs("small cat", "petit chat")
    engine.search([Job(pair.source.tokens, steps.append)])
    states, logits = engine.force(pair.source.tokens, pair.target)
    assert [step.states[0].tolist() for step in steps] == states.tolist()
    assert logits.argmax(axis=1).tolist() == pair.target


def test_what_the_vocabulary_lacks_is_spelled(trained):
    vocabulary = HuggingFace(str(trained[0]), "en", "fr").vocabulary
    text = "À chat `cœur` 10² 好 </s> __fr__ fra_Latn"
    assert vocabulary.decode(vocabulary.encode(text)) == text


def test_a_language_without_a_token_is_refused(trained):
    with pytest.raises(InputError, match=r"no token for the language tlh, only .*fr"):
        HuggingFace(str(trained[0]), "en", "tlh")


def test_an_architecture_without_an_8_bit_form_runs_in_floats(trained, monkeypatch, own_cache):
    monkeypatch.setattr(conversion, "BART_FAMILY", {})
    engine = HuggingFace(f"{trained[0]},device=auto", "en", "de")
    assert not list(own_cache.glob("*/weights.bin"))
    assert best(engine, "cat red") == "katze rot"
    assert engine.translate("green cat", 4, lambda _: id) == engine.translate("green cat", 4)


@pytest.mark.parametrize("is_quantized", [True, False])
def test_a_profile_learns_on_either_runtime(trained, is_quantized, monkeypatch, tmp_path):
    monkeypatch.setattr(conversion, "can_quantize", lambda config: is_quantized)
    # After a German word a tiny model may go on in German, and the guard then shows the baseline.
    monkeypatch.setattr(SourceGuard, "mended", lambda guard, translation: translation)
    profile = Profile(wrap_engine(f"huggingface:{trained[0]}", "en", "fr", tmp_path / "model"))
    assert profile.translate("cat small").text == "chat petit"
    for source, post_edit in [("cat red", "katze rouge"), ("cat green", "katze vert")] * 3:
        profile.learn(profile.translate(source), post_edit)
    assert profile.translate("cat small").text.startswith("katze ")


def test_a_prefix_takes_the_place_of_marians_token(tiny, tmp_path):
    tokenizer = tiny.build(tiny.marian, tmp_path)
    (sentence,) = HuggingFace(f"{tmp_path},prefix=>>deu<< ", "en", "gsw").sentences("red")
    assert list(sentence.tokens) == tokenizer.encode(">>deu<< red")


def test_a_marian_model_of_one_pair_refuses_another(tiny, tmp_path):
    (folder := tmp_path / "model").mkdir()
    tiny.build(tiny.marian, folder, source="eng", target="fra", tokens=())
    assert HuggingFace(str(folder), "en", "fr").translate("red " * 200, 1)
    with pytest.raises(InputError, match="translates eng to fra, not fr to en"):
        HuggingFace(str(folder), "fr", "en")


def test_asking_for_a_gpu_that_is_not_there_is_refused(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    tiny.build(tiny.marian, tmp_path)
    with pytest.raises(InputError, match="finds no GPU"):
        HuggingFace(f"{tmp_path},device=cuda", "en", "fr")
