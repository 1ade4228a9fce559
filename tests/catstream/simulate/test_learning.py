import re
from pathlib import Path

import pytest

from onlinemt.corpora import Corpus, Pair, write_tmx


def save(prefix, pairs):
    for language, lines in zip(("en", "es"), zip(*pairs, strict=True), strict=False):
        Path(f"{prefix}.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return prefix


@pytest.fixture
def pairs(toy_corpus):
    return list(Corpus(toy_corpus, "en", "es"))


def test_eight_translators_share_out_the_corpus_and_gain(simulate, pairs):
    run = simulate()
    summary = run.summary
    assert [(row["source"], row["reference"]) for row in run.rows] == [p[:2] for p in pairs]
    assert len({row["translator"] for row in run.rows}) == 8
    assert summary["segments"] == len(pairs)
    assert summary["bleu_adaptive"] > summary["bleu_baseline"]
    assert summary["p_value"] < 0.05
    assert 0 < summary["latency_ms"]["p50"] <= summary["latency_ms"]["p99"]
    assert (summary["interrupted"], summary["counts"]["reused"]) == (False, 0)
    assert f"{summary['cumulative_bleumix_difference']:+,.1f}" in run.output
    assert "<svg" in run.report


def test_static_gives_a_difference_of_exactly_zero(simulate):
    run = simulate("--mode", "static", "--segments", 10)
    assert (run.summary["segments"], run.summary["cumulative_bleumix_difference"]) == (80, 0)
    assert all(row["suggestion"] == row["baseline"] for row in run.rows)


@pytest.mark.parametrize("mode", ["weights", "full"])
def test_a_suggestion_depends_on_earlier_post_edits_only(simulate, pairs, tmp_path, mode):
    k, first = 12, pairs[:50]
    changed = first[:k] + [Pair(p.source, " ".join(p.target.split()[::-1])) for p in first[k:]]
    before, after = (
        list(simulate("--translators", 1, "--mode", mode, corpus=corpus).suggestions.values())
        for corpus in (save(tmp_path / "a", first), save(tmp_path / "b", changed))
    )
    assert before[: k + 1] == after[: k + 1]
    assert before[k + 1 :] != after[k + 1 :]


def test_speed_and_seed_change_no_faithful_suggestion(simulate):
    paced = simulate("--segments", 6, "--speed", 2000, "--seed", 5)
    assert paced.suggestions == simulate("--segments", 6).suggestions


def test_a_small_corpus_is_reused_and_the_summary_says_so(simulate, pairs, tmp_path):
    run = simulate("--translators", 4, "--segments", 5, corpus=save(tmp_path / "few", pairs[:3]))
    assert (run.summary["segments"], run.summary["counts"]["reused"]) == (20, 17)
    assert "reused documents" in run.summary["warnings"][0]
    assert "reused documents" in run.errors


def test_a_memory_needs_no_model_and_no_languages(command, pairs, tmp_path):
    memory = tmp_path / "my.tmx"
    memory.write_text("".join(write_tmx(pairs, "en-GB", "es-ES")), encoding="utf-8")
    run = command("simulate", memory)
    settings = run.summary["settings"]
    assert (settings["source_language"], settings["target_language"]) == ("en-GB", "es-ES")
    assert 0.7 < settings["trained_on"] / len(pairs) < 0.9
    assert [row["source"] for row in run.rows] == [
        p.source for p in pairs[settings["trained_on"] :]
    ]
    assert re.search(r"post-edits saved [\d.]+% of the editing", run.output)
    assert "by fuzzy match" in run.report
    again = command("simulate", memory, "--model", run.folder / "model", "--segments", 1)
    assert again.summary["segments"] == 8
