"""The neural and the prompted learner in the agents: simulated, on Kafka, served and migrated."""

from pathlib import Path

import pytest

from onlinemt import Profile, wrap_engine
from tests import toy
from tests.chat_servers import obedient, scripted_server
from tests.serving import served

pytestmark = pytest.mark.integration

T5 = "huggingface:google-t5/t5-small"
SOURCES = [
    f"The {who} {does} the file."
    for who in ("council", "committee", "bank")
    for does in ("changes", "needs", "opens", "closes")
]


@pytest.fixture(scope="module")
def t5_folder(tmp_path_factory):
    pytest.importorskip("transformers", reason="the extra `neural` is absent")
    return tmp_path_factory.mktemp("t5") / "model"


@pytest.fixture(scope="module")
def t5(t5_folder):
    return wrap_engine(T5, "en", "fr", t5_folder)


@pytest.fixture(scope="module")
def post_edits(t5):
    """T5's own translations, with one word that it would never choose."""
    return [
        (s, t5.translate(s).replace("dossier", "fichier").replace("fichier", "classeur"))
        for s in SOURCES
    ]


def test_the_neural_learner_gains_the_same_on_kafka_despite_duplicates(
    command, scenario, t5_folder, post_edits, tmp_path
):
    for language, lines in zip(("en", "fr"), zip(*post_edits, strict=True), strict=True):
        Path(tmp_path, f"text.{language}").write_text("\n".join(lines), encoding="utf-8")
    flags = "simulate", tmp_path / "text", "--model", t5_folder, "--translators", 2
    quiet = command(*flags)
    repeated = command(*flags, "--kafka", "local", scenario("[faults]\nduplicate = 0.5"))
    assert quiet.summary["bleu_adaptive"] > quiet.summary["bleu_baseline"] + 10
    assert [(row["suggestion"], row["loss"]) for row in repeated.rows] == [
        (row["suggestion"], row["loss"]) for row in quiet.rows
    ]


def test_a_profile_moves_to_the_neural_learner_and_is_served(
    catstream, t5, t5_folder, post_edits, tmp_path
):
    taught, later = post_edits[:3], SOURCES[-1]
    old = tmp_path / "old"
    with scripted_server() as chat:
        wrap_engine(f"openai:{chat.url},model=any", "en", "fr", old)
        with served("--model", old, "--data", tmp_path / "data") as server:
            for pair in taught:
                server.post_edit(*pair, translator="ana", profile="team")
    moved = catstream("profile", "migrate", "--model", t5_folder, "--data", tmp_path / "data")
    assert "3 entries rebuilt" in moved.stdout, moved.stderr

    native = Profile(t5)
    for source, post_edit in taught:
        native.learn(native.translate(source), post_edit)
    with served("--model", t5_folder, "--data", tmp_path / "data") as server:
        assert server.translate(later, profile="team") == native.translate(later).text
        assert "classeur" in server.translate(later, profile="team")
        server.expect("DELETE", "/v1/profiles/team/translators/ana")
        assert server.translate(later, profile="team") == t5.translate(later)


def test_the_prompted_learner_gains_in_a_simulation(command, toy_model, tmp_path):
    corpus = toy.write(tmp_path / "text", toy.document(0, 20))
    with scripted_server(obedient(toy_model)) as chat:
        flags = "--src", "en", "--tgt", "es", "--translators", 1
        run = command("simulate", corpus, "--engine", f"openai:{chat.url},model=toy", *flags)
    assert run.summary["bleu_adaptive"] > run.summary["bleu_baseline"] + 5
