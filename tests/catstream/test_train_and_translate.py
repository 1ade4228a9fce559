import pytest

from onlinemt.phrase_based.moses import configuration
from tests import toy


def test_a_trained_model_translates_standard_input(catstream, tmp_path):
    corpus = toy.write(tmp_path / "text", [*toy.pairs(400), ("", "Nada")])
    trained = catstream("train", corpus, "--src", "en", "--tgt", "es", "--out", tmp_path / "model")
    assert "Tuning" in trained.stderr
    assert "empty side: 1" in trained.stderr
    text = "\ufeffThe new law is long.\r\n\nThe law\u2028is new."
    for threads in 1, 3:
        done = catstream(
            "translate", "--model", tmp_path / "model", "--threads", threads, input=text
        )
        assert done.stdout == "La ley nueva está larga.\n\nLa ley\u2028está nueva.\n"


def test_lists_are_distinct_and_in_the_format_of_moses(catstream, toy_model_folder, toy_model):
    sources = ["The new law is long.", "The ||| report."]
    done = catstream(
        "translate", "--model", toy_model_folder, "--nbest", 5, input="\n".join(sources)
    )
    rows = [line.split(" ||| ") for line in done.stdout.splitlines()]
    assert [row[0] for row in rows] == ["0"] * 5 + ["1"] * 5
    assert len({row[1] for row in rows}) == 10
    assert rows[0][1] == toy_model.translate(sources[0])
    names = configuration(toy_model.weights, 6).partition("[weight]")[2].split()
    for _, _, features, score in rows:
        columns = list(zip(names, features.split(), strict=True))
        assert all(name == label for name, label in columns if name.endswith("="))
        products = (float(w) * float(value) for w, value in columns if not w.endswith("="))
        assert sum(products) == pytest.approx(float(score), abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent --src en --tgt es", "absent"),
        ("text --src en --tgt de", "de"),
        ("text --src en --tgt en", "en"),
        ("text --dev absent.tmx", "absent.tmx"),
        ("short", "short.es has 1"),
        ("text --engine nothing:x", "not an installed engine"),
        ("text --seed -1", "--seed"),
    ],
)
def test_bad_input_exits_2_and_leaves_no_model(catstream, tmp_path, arguments, cause):
    toy.write(tmp_path / "text", toy.pairs(5))
    (tmp_path / "short.en").write_text("a\nb\n")
    (tmp_path / "short.es").write_text("a\n")
    before = set(tmp_path.iterdir())
    done = catstream("train", *arguments.split(), "--out", "model", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("Error")) == (2, 1)
    assert cause in done.stderr
    assert set(tmp_path.iterdir()) == before


def test_a_line_that_is_too_long_is_named(catstream, toy_model_folder):
    done = catstream("translate", "--model", toy_model_folder, input="law\n" + "x" * 30_000)
    assert (done.returncode, done.stdout) == (2, "ley\n")
    assert "Line 2" in done.stderr
