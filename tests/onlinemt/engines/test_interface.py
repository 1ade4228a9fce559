"""What an engine declares chooses its learner."""

import pytest

from onlinemt import Profile, wrap_engine
from onlinemt.engines.loading import BUILT_IN, GROUP


class Scored:
    def __init__(self, argument, source_language, target_language): ...

    def translate(self, source, size):
        return [("Se levanta la sesión.", -1.2), ("Se cierra la sesión.", -2.5)]


class Plain(Scored):
    def translate(self, source):
        return f" {source}\n"


class SaysSo(Scored):
    gives_one_translation = True


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a class as an engine, and returns a model of it."""

    def install(path, argument="", name="mine"):
        (package := tmp_path / "mine-1.dist-info").mkdir()
        (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
        (package / "entry_points.txt").write_text(f"[{GROUP}]\n{name} = {path}\n")
        monkeypatch.syspath_prepend(tmp_path)
        return wrap_engine(f"{name}:{argument}", "en", "fr", tmp_path / "model")

    return install


def learner_of(model):
    return type(Profile(model)._learner).__name__


def test_a_chat_engine_under_another_name_is_prompted(install):
    model = install(BUILT_IN["openai"], "http://127.0.0.1:1,model=m")  # Nothing is asked of it.
    assert (learner_of(model), model.gives_one_translation) == ("PromptedLearner", False)
    assert Profile.from_bytes(model, Profile(model).to_bytes()).segments == 0


@pytest.mark.integration
def test_a_neural_engine_under_another_name_is_steered(install):
    assert learner_of(install(BUILT_IN["huggingface"], "google-t5/t5-small")) == "NeuralLearner"


def test_a_built_in_name_does_not_choose_the_learner(install):
    assert learner_of(install(f"{__name__}:Scored", name="openai")) == "RerankingLearner"


@pytest.mark.parametrize(("name", "is_one"), [("Scored", False), ("Plain", True), ("SaysSo", True)])
def test_a_class_declares_that_it_gives_one_translation(install, name, is_one):
    assert install(f"{__name__}:{name}").gives_one_translation is is_one


def test_a_plain_answer_is_kept_as_it_came(install):
    assert install(f"{__name__}:Plain").candidates("Hello") == [(" Hello\n", 0.0)]


@pytest.mark.parametrize(("numbers", "is_one"), [("01", True), ("001", False)])
def test_lists_of_one_entry_give_one_translation(tmp_path, numbers, is_one):
    (tmp_path / "sources").write_text("one\ntwo\n")
    (tmp_path / "lists").write_text("".join(f"{n} ||| un ||| ||| 0\n" for n in numbers))
    engine = f"nbest:{tmp_path / 'lists'},{tmp_path / 'sources'}"
    assert wrap_engine(engine, "en", "fr", tmp_path / "model").gives_one_translation is is_one
