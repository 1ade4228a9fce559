import json

import pytest
import sacrebleu

from onlinemt.errors import InputError
from onlinemt.profile.settings import Mode
from onlinemt.scoring.totals import score_segment
from simulator.analysis.folder import RunWriter, read_rows, read_summary
from simulator.analysis.rows import Row

REFERENCE = "se levanta\u2028la sesión de hoy ."
BASELINE = "la sesión de hoy es cerrada ."


def row(suggestion=REFERENCE, **fields):
    texts = {"source": "", "reference": REFERENCE, "baseline": BASELINE, "suggestion": suggestion}
    fields = {"translator": "ana", "seq": 0, "mode": Mode.FULL} | texts | fields
    return Row.scored(score_segment(BASELINE, suggestion, REFERENCE), **fields)


def write(folder, rows):
    with RunWriter(folder) as writer:
        for each in rows:
            writer.add(each)
        writer.finish(writer.summarise(2, {}))
    return read_summary(folder)


def test_rows_come_back_and_add_up(tmp_path):
    rows = [row(), row(BASELINE, kind="lazy"), row("nada")]
    summary = write(tmp_path, rows)
    assert list(read_rows(tmp_path)) == rows
    assert (summary.wins, summary.ties, summary.losses) == (1, 1, 1)
    assert (summary.segments_per_second, summary.kinds["lazy"].segments) == (1.5, 1)
    expected = sacrebleu.corpus_bleu([each.suggestion for each in rows], [[REFERENCE] * 3])
    assert summary.bleu_adaptive == pytest.approx(expected.score)


def test_a_row_is_one_line_however_lines_are_split(tmp_path):
    write(tmp_path, [row(source="a\x85b\u2029c\x0cd\re")])
    (line,) = (tmp_path / "segments.jsonl").read_text(encoding="utf-8").splitlines()
    assert json.loads(line)["source"] == "a\x85b\u2029c\x0cd\re"


def test_the_totals_on_top_are_the_last_modes(tmp_path):
    summary = write(tmp_path, [row(BASELINE, mode=Mode.STATIC), row()])
    assert summary.modes["static"].cumulative_bleumix_difference == 0
    assert summary.cumulative_bleumix_difference == row().difference > 0


def test_a_run_of_no_rows_is_whole(tmp_path):
    summary = write(tmp_path, [])
    assert (summary.segments, summary.p_value, list(read_rows(tmp_path))) == (0, 1, [])


def test_an_earlier_run_lasts_until_the_first_row_and_is_never_mixed_in(tmp_path):
    write(tmp_path, [row(), row()])
    with RunWriter(tmp_path) as writer:
        assert read_summary(tmp_path).segments == 2
        writer.add(row())
    with pytest.raises(InputError, match="not a finished run"):
        read_summary(tmp_path)


def test_a_run_that_writes_nothing_leaves_nothing(tmp_path):
    with RunWriter(tmp_path / "runs" / "today"):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("summary.json", '{"version": 99}', "version 99"),
        ("summary.json", '{"version": 1, "seg', "summary.json"),
        ("segments.jsonl", "{}\n", "segments.jsonl, line 1"),
    ],
)
def test_a_newer_or_damaged_run_is_refused(tmp_path, name, text, cause):
    write(tmp_path, [row()])
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        list(read_rows(tmp_path))
