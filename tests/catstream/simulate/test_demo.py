from statistics import fmean

import pytest
from sacrebleu.metrics import BLEU

from simulator.run import demo_data

pytestmark = pytest.mark.integration
ORDERS = [
    BLEU(lowercase=True, smooth_method="none", effective_order=True, max_ngram_order=order)
    for order in (1, 2, 3, 4)
]


def bleumix(text, reference):
    return fmean(bleu.sentence_score(text, [reference]).score for bleu in ORDERS)


def test_the_demo_gains_what_sacrebleu_says_and_reuses_its_model(command, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    run = command("demo", "--speed", "max")
    rows, summary = run.rows, run.summary
    difference = sum(
        bleumix(row["suggestion"], row["reference"]) - bleumix(row["baseline"], row["reference"])
        for row in rows
    )
    assert summary["cumulative_bleumix_difference"] == pytest.approx(difference)
    assert difference > 0
    assert summary["p_value"] < 0.05
    for key, field in ("bleu_baseline", "baseline"), ("bleu_adaptive", "suggestion"):
        texts, references = ([row[name] for row in rows] for name in (field, "reference"))
        bleu = BLEU(lowercase=True).corpus_score(texts, [references])
        assert summary[key] == pytest.approx(bleu.score)
    assert len({row["translator"] for row in rows}) == 8
    assert "Live page: http://127.0.0.1:" in run.output

    said = []
    model = demo_data.demo_model(*demo_data.demo_text(), said.append)
    assert (str(model), said) == (summary["settings"]["model"], [])


def test_the_demo_plays_only_text_that_the_model_has_not_seen():
    training, work = demo_data.demo_text()
    sources = {pair.source for pair in work}
    assert len(sources) == len(work) > 500
    assert len({pair.document for pair in work}) == 8
    assert sources.isdisjoint(pair.source for pair in training)


def test_without_the_extra_the_demo_says_how_to_get_it(command, monkeypatch):
    monkeypatch.setattr(demo_data, "CATALOGUES", {"not-installed": "*.po"})
    assert "`demo` extra" in command("demo", status=2).errors
