import csv
from itertools import groupby

import pytest
from lxml import html
from sacrebleu.metrics import CHRF, TER

from onlinemt import Profile
from onlinemt.corpora import Corpus
from onlinemt.engines.lists import moses_list
from tests import toy
from tests.serving import served


@pytest.fixture
def experiment(command, toy_corpus, toy_model_folder):
    def experiment(*flags, **expected):
        usual = "--model", toy_model_folder, "--blocks", 2, "--block-size", 50, "--jobs", 1
        return command("experiment", toy_corpus, *usual, *flags, **expected)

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


def test_the_same_rows_give_the_same_figures_from_either_driver(experiment, simulate, tmp_path):
    start = "--start-from", toy.write(tmp_path / "memory", toy.document(3))
    played = experiment("--blocks", 1, *start)
    streamed = simulate("--translators", 1, "--segments", 50, *start)
    assert played.summary["modes"] == streamed.summary["modes"]
    assert played.summary["memory_baseline"] == streamed.summary["memory_baseline"] is not None
    ours, theirs = played.summary["details"], streamed.summary["details"]
    assert ours["intervals"] == theirs["intervals"]
    assert ours["intervals"][0]["rows"][0][1]["margin"] > 0
    assert theirs["tables"] == [each for each in ours["tables"] if "chrF" in each["columns"]] != []
    headlines = {html.fromstring(run.report).find(".//h1").text for run in (played, streamed)}
    assert len(headlines) == 1
    assert all(headline in played.output and headline in streamed.output for headline in headlines)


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
        ("--nbest 5 --nbest 5000", "N-best size"),
        ("--mode static --nbest 5 --nbest 6", "--nbest changes none"),
        ("--mode grow --ablate terms", "--ablate changes none"),
        (" ".join(f"--nbest {size}" for size in range(1, 102)), "at most 100 variants"),
        ("--system nowhere.py:System", "no file nowhere.py"),
        ("--profile legal --data nowhere", "no profiles in nowhere"),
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


def table(run, name):
    with (run.folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return {row["Mode"]: row for row in csv.DictReader(file)}


def test_systems_modes_and_settings_are_compared_in_one_run(experiment):
    run = experiment(
        *("--system=onlinemt.examples:WordForWord", "--system=onlinemt.examples:Perceptron"),
        *("--mode=weights", "--mode=static", "--aggressiveness=0.001", "--aggressiveness=0.1"),
    )
    labels = [
        *("weights aggressiveness=0.001", "weights aggressiveness=0.1", "static"),
        *("WordForWord full", "WordForWord static", "Perceptron weights"),
    ]
    assert list(run.summary["modes"]) == list(table(run, "against-the-baseline")) == labels
    assert list(table(run, "against-the-first")) == labels[1:]
    steps = {
        label: max(r["step"] for r in run.rows if r["variant"] == label) for label in labels[:2]
    }
    assert list(steps.values()) == pytest.approx([0.001, 0.1])

    scores = table(run, "corpus-scores")
    assert float(scores["WordForWord baseline"]["BLEU"]) < 5 < float(scores["baseline"]["BLEU"])
    rows = [row for row in run.rows if row["variant"] == "Perceptron weights"]
    texts = [row["suggestion"] for row in rows], [[row["reference"] for row in rows]]
    for name, metric in ("TER", TER(normalized=True, asian_support=True)), ("chrF", CHRF()):
        expected = metric.corpus_score(*texts).score
        assert float(scores["Perceptron weights"][name]) == pytest.approx(expected, abs=1e-4)

    for name in "gains", "curves", "blocks":
        assert (run.folder / "plots" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "Perceptron weights" in (run.folder / "plots" / f"{name}.svg").read_text("utf-8")
    assert r"Editing saved, \%" in (run.folder / "tables/against-the-baseline.tex").read_text()


def test_the_headline_covers_every_mode(experiment):
    run = experiment("--mode", "full", "--mode", "static")
    headline = html.fromstring(run.report).find(".//h1").text
    assert "of the editing in full, and saved no editing in static." in headline
    assert headline in run.output
    assert "Where learning helped most, in full" in run.report


def test_seeds_vary_the_order_of_whole_documents(experiment):
    flags = "--blocks", 1, "--block-size", 150
    run, plain = experiment(*flags, "--seed", 1, "--seed", 2), experiment(*flags)
    blocks = [list(rows) for _, rows in groupby(run.rows, lambda row: row["translator"])]
    orders = [[name for name, _ in groupby(row["document"] for row in rows)] for rows in blocks]
    assert orders[0] != orders[1]
    for rows in blocks:
        in_order = sorted(rows, key=lambda row: row["document"])
        assert [row["source"] for row in in_order] == [row["source"] for row in plain.rows]
        assert [row["baseline"] for row in in_order] == [row["baseline"] for row in plain.rows]
    full = table(run, "against-the-baseline")["full"]
    assert 0 < float(full["Gain, low"]) < float(full["Gain"]) < float(full["Gain, high"])
    assert float(full["SD"]) > 0
    alone = experiment(*flags, "--seed", 2, "--shuffle")
    assert list(alone.suggestions.values()) == [row["suggestion"] for row in blocks[1]]


def test_more_seeds_of_the_same_text_make_nothing_more_certain(experiment):
    flags = "--blocks", 1, "--block-size", 8  # One document, which has only one order.
    once, thrice = experiment(*flags), experiment(*flags, *(f"--seed={n}" for n in range(3)))
    assert thrice.summary["p_value"] == pytest.approx(once.summary["p_value"])
    published = [run.summary["published_p_value"] for run in (once, thrice)]
    assert published[1] == pytest.approx(published[0], abs=0.03)
    assert published[0] > 0.03
    assert "two seeds drew the same order" in thrice.errors
    figures = (table(run, "against-the-baseline")["full"]["Gain, low"] for run in (once, thrice))
    assert len(set(figures)) == 1


def test_each_block_starts_from_a_memory_or_a_stored_profile(experiment, toy_model, tmp_path):
    first, second = toy.document(0)[0], toy.document(2)[0]  # These open the two blocks.
    profile = Profile(toy_model)
    profile.learn(profile.translate(first[0]), "Del perfil.")
    (tmp_path / "stored").write_bytes(profile.to_bytes())
    (tmp_path / "memory.tsv").write_text(f"en\tes\n{second[0]}\tDe la memoria.\n", "utf-8")
    run = experiment("--start-from", tmp_path / "stored", "--start-from", tmp_path / "memory.tsv")
    assert (run.suggestions["1", 0], run.suggestions["2", 0]) == ("Del perfil.", "De la memoria.")


@pytest.mark.integration
def test_several_processes_give_what_one_does(experiment, tmp_path):
    memory = toy.write(tmp_path / "memory", toy.document(1))
    flags = "--mode=grow", "--mode=full", "--seed=1", "--seed=2", "--start-from", memory
    one, three = experiment(*flags), experiment(*flags, "--jobs", 3)
    assert [row["suggestion"] for row in one.rows] == [row["suggestion"] for row in three.rows]
    assert one.summary["details"] == three.summary["details"]


@pytest.mark.integration
def test_it_starts_from_a_profile_of_serve(experiment, toy_model_folder, tmp_path):
    source = toy.document(0)[0][0]
    with served("--model", toy_model_folder, "--data", tmp_path / "data") as server:
        server.post_edit(source, "Del servidor.", profile="legal")
    run = experiment("--profile", "legal", "--data", tmp_path / "data", "--block-size", 5)
    assert run.suggestions["1", 0] == "Del servidor."
