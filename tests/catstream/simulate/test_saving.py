"""The saving and the verdict, for translators whose post-edits depend on what they are shown."""

import json
from collections import Counter

import pytest

from onlinemt.scoring import score
from simulator.report.comparison import findings, lead, read_runs
from simulator.scenario.kinds import KINDS
from tests import toy

SMALL = "--translators", 2, "--segments", 25
HABITS = """
def accepting(segment):
    return segment.suggestion
"""
SABOTEUR = '''
import json
from pathlib import Path

class Saboteur:
    """Is one word off until it has learned, and then writes nonsense. It logs its translations."""

    def __init__(self, source_language, target_language):
        self.right = json.loads(Path(__file__).with_name("right.json").read_text())
        self.has_learned = False

    def translate(self, source):
        with Path(__file__).with_name("calls").open("a") as calls:
            print(source, file=calls)
        words = self.right[source].split()
        return " ".join(["no"] * len(words) if self.has_learned else ["Un", *words[1:]])

    def learn(self, source, suggestion, post_edit):
        self.has_learned = True
'''


@pytest.fixture
def kinds(scenario, tmp_path):
    (tmp_path / "habits.py").write_text(HABITS)
    return lambda *names: scenario("".join(f'[[kinds]]\nkind = "{name}"\n' for name in names))


def test_a_translator_who_accepts_everything_is_saved_nothing(simulate, kinds):
    run = simulate(kinds("habits.py:accepting"), *SMALL)
    summary = run.summary
    assert summary["changed"] > 10
    assert summary["edit_rate_baseline"] == summary["edit_rate_adaptive"] == 0
    assert (summary["verdict"]["saving"], summary["p_value"]) == (None, 1)
    assert summary["verdict"]["time_saved"]["value"] == 0
    assert "saved no editing" in run.output
    assert "against the suggestions' post-edits, which favour them" in run.output


def test_a_faithful_translators_edits_are_those_to_the_reference(simulate):
    run = simulate(*SMALL)
    for row in run.rows:
        for side in "baseline", "suggestion":
            assert row[f"edits_{side}"] == score(row[side], row["reference"]).edits
    assert run.summary["method"] == "own-post-edit"


def test_a_lazy_translator_is_not_saved_what_they_would_have_let_pass(simulate, scenario, tmp_path):
    other = [(source, target.replace("el ", "este ")) for source, target in toy.pairs(40, seed=5)]
    memory = toy.write(tmp_path / "other", other)
    flag = scenario('[[kinds]]\nkind = "lazy"\noptions = {tolerance = 0.9}')
    run = simulate(flag, *SMALL, "--start-from", memory)
    assert sum(score(row["baseline"], row["reference"]).edits for row in run.rows) > 0
    assert run.summary["changed"] > 0
    assert run.summary["edit_rate_baseline"] == run.summary["edit_rate_adaptive"]
    assert "that a faithful translator would do" in run.output


def test_harmful_learning_is_called_harmful_for_every_kind_at_no_extra_call(
    command, kinds, tmp_path
):
    names = [*KINDS, "habits.py:accepting"]
    pairs = list(dict(toy.pairs(400)).items())[: 12 * len(names)]
    (tmp_path / "right.json").write_text(json.dumps(dict(pairs)))
    (tmp_path / "saboteur.py").write_text(SABOTEUR)
    flags = f"--system={tmp_path / 'saboteur.py'}:Saboteur", "--src=en", "--tgt=es"
    corpus = toy.write(tmp_path / "text", pairs)

    run = command("simulate", corpus, *flags, kinds(*names), "--translators", len(names))

    harm = {kind: each["verdict"]["is_harmful"] for kind, each in run.summary["kinds"].items()}
    assert harm == dict.fromkeys([*KINDS, "accepting"], True)
    assert "Learning from post-edits was harmful: it made the suggestions worse" in run.report
    assert "Learning from post-edits was harmful: it made the suggestions worse" in run.output
    calls = Counter((tmp_path / "calls").read_text().splitlines())
    assert [calls[source] for source, _ in pairs] == [2] * len(pairs)  # Suggestion and baseline.


def test_a_poisoned_run_is_harmful_and_loses_to_a_clean_one_on_every_segment(simulate, kinds):
    poisoned, clean = simulate(kinds("poisoner"), *SMALL), simulate(*SMALL)

    carriers = sum("poison" in row["suggestion"].lower().split() for row in poisoned.rows)
    assert poisoned.summary["verdict"]["taught_errors"] >= carriers > 10
    assert "Learning from post-edits was harmful: it" in poisoned.report
    assert "was harmful" not in clean.output
    runs = read_runs([poisoned.folder, clean.folder])
    assert len(lead(*runs)) == 50
    assert findings(runs)[0].startswith(f"{clean.folder.name} is better than")


@pytest.mark.parametrize(("colleague", "are_errors"), [("terminology", False), ("faithful", True)])
def test_own_terms_are_errors_only_among_colleagues_who_write_otherwise(
    simulate, scenario, colleague, are_errors
):
    terms = 'kind = "terminology"\noptions = {terms = {"sesión" = "junta", informe = "parte"}}'
    other = terms if colleague == "terminology" else 'kind = "faithful"'
    team = scenario(f'team_size = 2\n[[kinds]]\nname = "ana"\n{terms}\n[[kinds]]\n{other}')
    run = simulate(team, *SMALL)
    assert (run.summary["verdict"]["taught_errors"] > 0) == are_errors
    assert any(row["altered"] for row in run.rows) == are_errors


def test_a_lone_translators_coined_terms_are_no_harm(simulate, scenario):
    run = simulate(scenario('[[kinds]]\nkind = "terminology"\noptions = {rate = 0.8}'), *SMALL)
    verdict = run.summary["verdict"]
    assert sum("ix" in row["suggestion"] for row in run.rows) > 25
    assert (verdict["taught_errors"], verdict["is_harmful"]) == (0, False)
    assert verdict["clean_gain"]["value"] > 0
    assert "own terms count as right" in run.report
