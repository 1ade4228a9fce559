import csv

import pytest

from onlinemt.errors import InputError
from onlinemt.scoring.significance import Estimate
from simulator.report.exports import as_csv, as_latex, write_csv
from tests.replies import WRONG, outcome

FORMULAS = ["=cmd()", "+1", "-2+3", "@SUM(A1)", "\t=1", " \r\n=1", "＝1"]
PLAIN = ['a "quoted", text', "two\nlines", "ñandú 会议", "a = b", ""]
TABLE = {
    "title": "Gains",
    "note": "Two\nlines.",
    "columns": ["Mode", "Gain", "Errors"],
    "rows": [["=a_b & 5%", Estimate(-1.5, 0.25), 2], ["[c]", None, 1_000]],
}


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_formulas_are_disarmed_and_all_else_is_kept(write_run, catstream):
    folder = write_run(outcome(text, source=text, suggestion=WRONG) for text in FORMULAS + PLAIN)

    assert "Wrote 12 segments" in catstream("export", folder).stdout

    rows, expected = read(folder / "segments.csv"), [f"'{text}" for text in FORMULAS] + PLAIN
    assert [row["source"] for row in rows] == [row["translator"] for row in rows] == expected
    assert float(rows[0]["difference"]) < 0
    assert rows[0]["mode"] == "full"


def test_it_never_overwrites_the_run(write_run):
    folder = write_run([outcome()])
    with pytest.raises(InputError, match="part of the run"):
        write_csv(folder, folder / ".." / "run" / "segments.jsonl")


def test_a_damaged_run_leaves_an_earlier_export_as_it_was(write_run, tmp_path):
    folder, out = write_run([outcome()]), tmp_path / "out.csv"
    write_csv(folder, out)
    with (folder / "segments.jsonl").open("a") as file:
        file.write('{"cut')
    with pytest.raises(InputError, match="line 2"):
        write_csv(folder, out)
    assert len(read(out)) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "run"]


def test_csv_has_each_intervals_ends_and_runs_no_formula():
    assert as_csv(TABLE).splitlines() == [
        'Mode,Gain,"Gain, low","Gain, high",Errors',
        "'=a_b & 5%,-1.5,-1.75,-1.25,2",
        "[c],,,,1000",
    ]


def test_latex_keeps_text_as_text():
    lines = as_latex(TABLE).splitlines()
    assert lines[:2] == ["% Gains. Two lines.", r"\begin{tabular}{lrr}"]
    assert lines[5:7] == [r"=a\_b \& 5\% & $-$1.50 $\pm$ 0.25 & 2 \\", r"{[}c] & -- & 1,000 \\"]
