import pytest

from onlinemt.corpora import Corpus
from onlinemt.moses.listing import moses_list
from tests import toy


@pytest.fixture
def experiment(command, toy_corpus, toy_model_folder):
    def experiment(*flags, **expected):
        blocks = "--blocks", 2, "--block-size", 50
        return command(
            "experiment", toy_corpus, "--model", toy_model_folder, *blocks, *flags, **expected
        )

    return experiment


def test_modes_stand_side_by_side_with_the_published_figures(experiment, tmp_path):
    modes = ["static", "rerank", "weights", "oracle", "grow", "full"]
    training = toy.write(tmp_path / "train", toy.pairs(300))
    run = experiment(*(f"--mode={mode}" for mode in modes), "--train", training)
    gains = {
        mode: each["cumulative_bleumix_difference"] for mode, each in run.summary["modes"].items()
    }
    assert list(gains) == modes
    assert gains["static"] == 0
    assert min(gains["oracle"], gains["grow"], gains["full"]) > gains["weights"] + 500
    assert run.summary["cumulative_bleumix_difference"] == gains["full"]
    assert {row["translator"] for row in run.rows} == {"1", "2"}
    assert all(row["suggestion"] == row["baseline"] for row in run.rows if row["seq"] == 0)
    for words in "published: weights", "chrF", "TER", "Regret", "Gain over memory", "Term recall":
        assert words in run.report


def test_it_suggests_what_the_agents_do(experiment, simulate):
    played = experiment("--blocks", 1).suggestions
    streamed = simulate("--translators", 1, "--segments", 50).suggestions
    assert list(played.values()) == list(streamed.values())


def test_the_learners_settings_take_effect_and_are_recorded(experiment):
    flags = "--quality", "chrf", "--aggressiveness", 0.001, "--nbest", 5, "--constraints", 2
    run = experiment("--mode", "weights", *flags)
    assert max(row["step"] for row in run.rows) == pytest.approx(0.001)
    assert run.summary["settings"]["learner"]["quality"] == "chrf"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--mode oracle", "--train"),
        ("--aggressiveness 0", "C must be"),
        ("--nbest 5000", "N-best size"),
        ("--tgt fr", "not en to fr"),
        ("--engine nbest:a,b", "either"),
    ],
)
def test_a_bad_flag(experiment, flags, cause):
    run = experiment(*flags.split(), status=2)
    assert cause in run.errors
    assert not run.folder.exists()


def test_one_command_measures_an_engine(command, toy_corpus, toy_model, tmp_path):
    pairs = enumerate(Corpus(toy_corpus, "en", "es"))
    lists = (moses_list(toy_model, number, pair.source, 5) for number, pair in pairs)
    (tmp_path / "lists").write_text("".join(lists), encoding="utf-8")
    flags = toy_corpus, "--engine", f"nbest:{tmp_path / 'lists'},{toy_corpus}.en"
    played = command("experiment", *flags, "--blocks", 1, "--block-size", 200)
    streamed = command("simulate", *flags, "--translators", 1, "--segments", 200)
    assert list(played.suggestions.values()) == list(streamed.suggestions.values())
    assert played.summary["p_value"] < 0.05
