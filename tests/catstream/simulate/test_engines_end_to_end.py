"""The neural and the prompted learner in the agents: simulated, on Kafka, served and migrated."""

from pathlib import Path

import polib
import pytest

from onlinemt import Profile, wrap_engine
from tests import toy
from tests.chat_servers import Scripted, obedient, scripted_server, translated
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


PAIRS = {"The vase is new.": "El jarrón es nuevo.", "The gun is old.": "El arma es vieja."}


@pytest.fixture
def prudish(tmp_path):
    """The folder of a chat model that will not translate the second of `PAIRS`."""

    def answer(messages):
        is_refused = "gun" in messages[-1]["content"]
        return Scripted("I cannot assist.") if is_refused else translated("El jarrón es nuevo.")

    with scripted_server(answer) as chat:
        wrap_engine(f"openai:{chat.url},model=prude", "en", "es", tmp_path / "prude")
        yield tmp_path / "prude"


def test_a_refused_segment_is_left_empty_counted_and_explained(catstream, prudish, tmp_path):
    (file := tmp_path / "a.po").write_text("".join(f'msgid "{s}"\nmsgstr ""\n\n' for s in PAIRS))
    done = catstream("pretranslate", file, "--model", prudish)
    assert [entry.msgstr for entry in polib.pofile(done.stdout)] == ["El jarrón es nuevo.", ""]
    assert "its answer was a refusal" in done.stderr
    assert "left untranslated: 1" in done.stderr
    lines = catstream("translate", "--model", prudish, input="\n".join(reversed(PAIRS)))
    assert lines.stdout == "\nEl jarrón es nuevo.\n"
    assert "Line 1 is left empty" in lines.stderr


def test_a_refused_segment_is_an_error_of_a_run_and_is_not_scored(command, prudish, tmp_path):
    for language, lines in ("en", PAIRS), ("es", PAIRS.values()):
        Path(tmp_path, f"text.{language}").write_text("\n".join(lines), encoding="utf-8")
    run = command("simulate", tmp_path / "text", "--model", prudish, "--translators", 1)
    assert [row["source"] for row in run.rows] == ["The vase is new."]
    assert run.summary["counts"]["errors"] == 1


def test_the_post_edit_of_a_refused_segment_is_not_lost(prudish, tmp_path):
    source, post_edit = list(PAIRS.items())[1]
    with served("--model", prudish, "--data", tmp_path / "data") as server:
        body = {"source": source, "post_edit": post_edit}
        assert "learned, but not scored" in str(server.call("POST", "/v1/post-edit", body).body)
        assert server.translate(source) == post_edit


def test_the_prompted_learner_gains_in_a_simulation(command, toy_model, tmp_path):
    corpus = toy.write(tmp_path / "text", toy.document(0, 20))
    with scripted_server(obedient(toy_model)) as chat:
        flags = "--src", "en", "--tgt", "es", "--translators", 1
        run = command("simulate", corpus, "--engine", f"openai:{chat.url},model=toy", *flags)
    assert run.summary["bleu_adaptive"] > run.summary["bleu_baseline"] + 5
