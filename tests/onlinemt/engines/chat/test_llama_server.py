"""The prompted learner on a real server."""

from contextlib import suppress

import pytest

from onlinemt import Profile, wrap_engine
from onlinemt.errors import EngineError, NoTranslationError
from tests.chat_servers import llama_server
from tests.programs import program
from tests.smollm import write_gguf

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    program("llama-server")
    pytest.importorskip("torch", reason="the extra `neural` is absent")
    folder = tmp_path_factory.mktemp("llama")
    with llama_server(write_gguf(folder / "smol.gguf"), "secret", folder / "log") as url:
        yield wrap_engine(f"openai:{url},model=smol,timeout=300", "en", "fr", folder / "model")


def test_post_edits_teach_a_term(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    profile, later = Profile(model), "The hoverboard is small."
    for english, french in ("new", "neuf"), ("red", "rouge"), ("big", "grand"), ("blue", "bleu"):
        suggestion = profile.translate(f"The hoverboard is {english}.")
        profile.learn(suggestion, f"Le gyroplanche est {french}.")
    assert "gyroplanche" in profile.translate(later).text
    with suppress(NoTranslationError):  # Without examples, so small a model may only copy.
        assert model.translate(later) != later and "gyroplanche" not in model.translate(later)


def test_a_wrong_key_is_named(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "wrong")
    with pytest.raises(EngineError, match="401: set OPENAI_API_KEY"):
        model.translate("Good morning.")
