import socket

import pytest


def assert_refused(run, cause):
    assert cause in " ".join(run.errors.replace("│", " ").split())
    assert run.errors.count("Error") == 1
    assert not run.folder.exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--mode fast", "--mode"),
        ("--mode oracle", "oracle"),
        ("--translators 0", "--translators"),
        ("--translators 1000000", "--translators"),
        ("--segments -1", "--segments"),
        ("--speed 0", "--speed"),
        ("--speed quick", "--speed"),
        ("--port 70000", "--port"),
        ("--src de", "not de to es"),
        ("--kafka lokal", "lokal"),
        ("--scenario absent.toml", "absent.toml"),
        ("--scenario chaos", "needs --kafka local"),
        ("--share 1/2", "--share"),
        ("--share nightly:3/2", "--share"),
        ("--share nightly:1/2", "HOST:PORT"),
        ("--port 0 --host 0.0.0.0", "--token"),
        ("--model absent", "absent"),
    ],
)
def test_a_bad_flag(simulate, monkeypatch, flags, cause):
    monkeypatch.delenv("CATSTREAM_TOKEN", raising=False)
    assert_refused(simulate(*flags.split(), status=2), cause)


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("absent.tmx", {}, "absent.tmx"),
        ("text", {"text.en": "a\nb\n", "text.es": "a\n"}, "text.es"),
        ("text", {"text.en": "a\nb\n", "text.fr": "a\nb\n"}, "es"),
        ("text", {"text.en": "\n", "text.es": "a\n"}, "corpus has"),
        ("my.tmx", {"my.tmx": "<tmx><body><tu></body>"}, "line 1"),
    ],
)
def test_a_bad_corpus(command, toy_model_folder, tmp_path, with_model, name, files, cause):
    for file, text in files.items():
        (tmp_path / file).write_text(text)
    flags = ["--model", toy_model_folder] if with_model else ["--src", "en", "--tgt", "es"]
    assert_refused(command("simulate", tmp_path / name, *flags, status=2), cause)


def test_a_bad_scenario_is_refused_before_training(command, toy_corpus, scenario):
    flag = scenario('[[kinds]]\ndrift = {corpus = "absent.tmx"}')
    run = command("simulate", toy_corpus, "--src", "en", "--tgt", "es", flag, status=2)
    assert_refused(run, "absent.tmx")
    assert "Training" not in run.errors


def test_a_file_is_never_replaced_by_a_run(simulate, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for out in tmp_path / "notes", tmp_path / "notes" / "run":
        assert "notes" in simulate(out=out, status=2).errors
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_port_in_use_leaves_the_earlier_run_whole(simulate):
    earlier = simulate("--segments", 1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in simulate("--port", port, out=earlier.folder, status=2).errors
    assert earlier.summary["segments"] == len(earlier.rows) == 8
