"""Against what Moses and KenLM made of 40 pairs from tests/toy.py, which is in files/."""

from math import log
from pathlib import Path

import pytest

from onlinemt import InputError, Profile, train
from onlinemt.arrays.hashing import word_keys
from onlinemt.moses import export_model, import_model
from onlinemt.phrase_based.corpus import Text
from onlinemt.phrase_based.lm import kneser_ney
from onlinemt.phrase_based.lm.ngrams import MARKERS, compile_ngrams, word_log_ps
from onlinemt.phrase_based.moses import escaped
from tests import toy

FILES = Path(__file__).parent / "files"
NAMES = "phrase-table", "lm.arpa", "reordering-table", "moses.ini"


def lines(name):
    return (FILES / name).read_text(encoding="utf-8").splitlines()


def imported(folder, out):
    table, lm, reordering, ini = (folder / name for name in NAMES)
    return import_model(table, lm, "en", "es", out, reordering, ini)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return imported(FILES, tmp_path_factory.mktemp("moses") / "model")


def assert_scores_as_kenlm(lm):
    found = [word_log_ps(lm, word_keys(line.split())).sum() / log(10) for line in lines("test.es")]
    assert found == pytest.approx(list(map(float, lines("kenlm-scores"))), abs=1e-4)


def test_an_arpa_file_scores_as_in_kenlm(model):
    assert_scores_as_kenlm(model.parts.lm)


def test_our_estimate_is_kenlms():
    text = Text.of(map(str.split, lines("train.es")))
    keys = word_keys([*text.vocabulary, *MARKERS])
    assert_scores_as_kenlm(compile_ngrams(kneser_ney.estimate(text, 3), keys))


def test_it_translates_as_moses_did(model):
    for source, expected in zip(lines("test.en"), lines("moses.es"), strict=True):
        nbest = model.nbest(source, 10)
        tied = [each.words for each in nbest][: sum(nbest.scores > nbest.scores[0] - 1e-4)]
        assert expected.split() in tied


def test_an_imported_model_learns(model):
    profile = Profile(model)
    profile.learn(profile.translate("the bakiwu is new ."), "el loru está nuevo .")
    assert "el loru" in profile.translate("the law supports the bakiwu .").text


def test_an_export_comes_back_with_the_same_translations(tmp_path):
    pairs = [
        *toy.pairs(200),
        *[("The law ||| [] & <s> is new.", "La ley ||| [] & <s> está nueva.")] * 3,
    ]
    first = train(pairs, "en", "es", tmp_path / "first")
    export_model(first, tmp_path / "export")
    second = imported(tmp_path / "export", tmp_path / "second")
    for source, _ in [*toy.pairs(30, seed=3), pairs[-1]]:
        sentence = first.tokenize(source)
        expected = first.decoder.decode(sentence, first.weights)
        found = second.decoder.decode(
            second.tokenize(" ".join(escaped(sentence.words))), second.weights
        )
        assert found[0].words == escaped(expected[0].words)
        assert found.scores == pytest.approx(expected.scores, abs=0.01)
    with pytest.raises(InputError, match="not empty"):
        export_model(first, tmp_path / "export")


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("phrase-table", lambda text: "a ||| b\n" + text, "entry 1: expected"),
        ("phrase-table", lambda text: "a ||| b ||| -1 -2 -3 -4", "no table of probabilities"),
        ("phrase-table", lambda text: "", "no table of probabilities"),
        ("reordering-table", lambda text: "a ||| b ||| 0.5 0.5", "6 probabilities"),
        ("lm.arpa", lambda text: text[: text.index("\\3-grams")], "cut off"),
        ("lm.arpa", lambda text: "hello", "not an ARPA file"),
        ("lm.arpa", lambda text: text.replace("\\end", "-1\tx y z\n\\end"), "context is missing"),
        ("moses.ini", lambda text: text + "OpSequenceModel0= 1", "OpSequenceModel0"),
        ("moses.ini", lambda text: text + "LM0= 1 2", "up to 1 numbers"),
    ],
)
def test_a_bad_file_is_named_and_leaves_no_model(tmp_path, name, damage, cause):
    for each in NAMES:
        text = (FILES / each).read_text(encoding="utf-8")
        (tmp_path / each).write_text(damage(text) if each == name else text, encoding="utf-8")
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        imported(tmp_path, tmp_path / "model")
    assert len(list(tmp_path.iterdir())) == len(NAMES)


def test_the_commands(catstream, toy_model_folder, tmp_path):
    assert (
        catstream("moses", "export", "--model", toy_model_folder, "--out", tmp_path).returncode == 0
    )
    flags = [
        f"--{flag}={name}"
        for flag, name in zip(("table", "lm", "reordering", "ini"), NAMES, strict=True)
    ]
    catstream("moses", "import", *flags, "--src=en", "--tgt=es", "--out=model", cwd=tmp_path)
    words = catstream("moses", "tokenize", input="The new law.").stdout
    assert (
        catstream("translate", "--model", tmp_path / "model", input=words).stdout
        == "la ley nueva ￭.\n"
    )
