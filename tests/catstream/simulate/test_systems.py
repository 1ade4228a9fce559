"""`--system` on the command line: a class, an update rule and a running service."""

import subprocess
import sys
from collections import defaultdict
from zlib import crc32

import pytest

from tests.chat_servers import Scripted, scripted_server
from tests.modernmt_server import modernmt_server
from tests.serving import served

WORDS = "--system=onlinemt.examples:WordForWord"
CODE = '''
import os
from random import random
from zlib import crc32

class Mine:
    """Answers with a checksum of all that it was taught, its process, and a random number."""

    def __init__(self, source_language, target_language, failing=None):
        self.checksum, self.failing = 0, failing

    def translate(self, source):
        return f"{self.checksum} {os.getpid()} {random()}"

    def learn(self, source, suggestion, post_edit):
        if self.failing and self.failing in source:
            raise ValueError("too hard")
        self.checksum = crc32(f"{source}|{suggestion}|{post_edit}".encode(), self.checksum)
'''


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    return f"--system={tmp_path / 'mine.py'}:Mine"


def assert_each_instance_knew_exactly_what_was_shown(run):
    checksums = defaultdict(int)
    for row in run.rows:
        assert row["suggestion"].split()[0] == str(checksums[row["translator"]])
        assert row["baseline"].split()[0] == "0"
        lesson = f"{row['source']}|{row['suggestion']}|{row['reference']}"
        checksums[row["translator"]] = crc32(lesson.encode(), checksums[row["translator"]])


def test_a_class_needs_no_model_and_is_judged_by_thresholds(command, toy_corpus, scenario):
    flag = scenario("translators = 2\n[thresholds]\nmin_gain = 99")
    run = command("simulate", toy_corpus, f"{WORDS},threshold=0.4", flag, status=3)
    assert run.summary["bleu_adaptive"] > run.summary["bleu_baseline"] + 5
    assert all(row["baseline"] == row["source"] for row in run.rows)
    assert "WordForWord,threshold=0.4" in run.report
    assert not (run.folder / "model").exists()


def test_its_failures_are_counted_and_teach_nothing(command, toy_corpus, mine):
    run = command("simulate", toy_corpus, f"{mine},failing=law")
    failures = toy_corpus.with_suffix(".en").read_text().count("law")
    assert 0 < run.summary["counts"]["errors"] == 400 - len(run.rows) <= failures
    assert "Mine.learn failed with ValueError: too hard (mine.py, line 17)" in run.report
    assert_each_instance_knew_exactly_what_was_shown(run)


def test_an_update_rule_changes_the_steps_and_keeps_the_baseline(simulate):
    flags = "--mode", "weights", "--translators", 2, "--segments", 30
    ours, theirs = (
        simulate(*flags),
        simulate(*flags, "--system=onlinemt.examples:Perceptron,rate=3"),
    )
    assert [row["baseline"] for row in theirs.rows] == [row["baseline"] for row in ours.rows]
    assert theirs.suggestions != ours.suggestions


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([WORDS, "--mode=grow"], "has the modes static and full, not grow"),
        ([WORDS, "--nbest=7"], "`nbest` is a setting of our own learner"),
        (["--system=onlinemt.examples:Perceptron", "--constraints=2"], "`constraints` is a"),
        ([WORDS, "--engine=nbest:a,b"], "either --engine or --system"),
        ([WORDS, "--kafka=127.0.0.1:1"], "give --system to `catstream worker`"),
    ],
)
def test_what_it_would_ignore_is_refused(command, toy_corpus, flags, message):
    assert message in command("simulate", toy_corpus, *flags, status=2).errors


@pytest.mark.integration
def test_a_class_that_hangs_ends_the_run_and_the_process(toy_corpus, tmp_path):
    (tmp_path / "stuck.py").write_text(CODE.replace("return f", "__import__('time').sleep(1e6), f"))
    impatient = (
        "import catstream.__main__ as program, simulator.run.simulation as simulation;"
        "program.EXIT_SECONDS = simulation.SILENCE_SECONDS = 1; program.run()"
    )
    flags = toy_corpus, f"--system={tmp_path / 'stuck.py'}:Mine", "--out", tmp_path / "run"
    command = [sys.executable, "-c", impatient, "simulate", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 1
    assert "Is the system stuck" in done.stderr


def test_a_scenario_cannot_name_code(command, toy_corpus, scenario):
    flag = scenario('system = "onlinemt.examples:WordForWord"')
    assert "system" in command("simulate", toy_corpus, flag, status=2).errors


@pytest.mark.integration
def test_a_random_system_survives_the_death_of_its_worker(command, toy_corpus, mine, scenario):
    flag = scenario("translators = 4\n[faults]\nkill_worker = 1\nduplicate = 0.1")
    run = command("simulate", toy_corpus, mine, flag, "--kafka", "local", "--workers", 1)
    assert (len(run.rows), run.summary["counts"]["errors"]) == (400, 0)
    assert len({row["suggestion"].split()[1] for row in run.rows}) == 2
    assert_each_instance_knew_exactly_what_was_shown(run)


@pytest.mark.integration
def test_a_real_server_gives_what_its_model_does_here(
    command, simulate, toy_corpus, toy_model_folder, tmp_path
):
    flags = "--translators", 3, "--segments", 15
    with served("--model", toy_model_folder, "--data", tmp_path / "data") as server:
        server.post_edit("Yes.", "Sí.", profile="bench-mine")
        remote = command("simulate", toy_corpus, "--system", server.url, *flags)
        assert server.expect("GET", "/v1/profiles")["profiles"] == ["bench-mine"]
    here = simulate(*flags)
    assert remote.suggestions == here.suggestions
    key = "cumulative_bleumix_difference"
    assert remote.summary[key] == here.summary[key] > 0


def test_the_agents_call_a_service_side_by_side_within_its_limit(command, toy_corpus):
    with modernmt_server() as server:
        server.script = [0.03] * 40 + [(429, {})]
        system = f"--system={server.url},api=modernmt,concurrency=3,label=kept"
        run = command("simulate", toy_corpus, system, "--segments", 3)
    assert (len(run.rows), run.summary["counts"]["errors"]) == (24, 0)
    assert [len(memory) for memory in server.memories.values()] == [3] * 8
    assert server.most_active == 3


@pytest.mark.parametrize("name", ["simulate", "experiment"])
def test_a_run_waits_out_a_busy_chat_server(command, tmp_path, name):
    corpus = tmp_path / "text.tsv"
    corpus.write_text("en\tes\n" + "".join(f"Line {'x' * n}.\tLínea.\n" for n in range(1, 21)))
    with scripted_server() as server:
        server.script = [Scripted(status=429, headers=[("Retry-After", "3")])]
        engine = f"--engine=openai:{server.url},model=m,timeout=2"
        flags = ["--translators=1"] if name == "simulate" else ["--blocks=1", "--block-size=20"]
        run = command(name, corpus, engine, *flags)
    assert (run.summary["counts"]["errors"], len(run.rows)) == (1, 19)
    assert "answered 429" in run.errors
