"""An experiment on a user's system that fails, is interrupted, or takes its process down."""

import subprocess
import sys
import time

import psutil
import pytest

from simulator.experiment.checkpoint import checkpoint
from tests.serving import server  # noqa: F401

SYSTEM = """
import os, time
from pathlib import Path

class Counting:
    '''Says how much it has learned. The file `trouble` names what goes wrong at line 12.'''

    def __init__(self, source_language, target_language):
        self.learned = []

    def translate(self, source):
        with Path(__file__).with_name("asked").open("a") as asked:
            print(source, file=asked)
        self._get_into_trouble(source, "translate")
        return f"Línea {len(self.learned)}"

    def learn(self, source, suggestion, post_edit):
        self._get_into_trouble(source, "learn")
        self.learned.append(post_edit)

    def _get_into_trouble(self, source, method):
        file = Path(__file__).with_name("trouble")
        if source == "Line 12" and self.learned and file.exists():
            where, what = file.read_text().split(": ")
            if where == method:
                exec(what)
"""


@pytest.fixture
def flags(tmp_path):
    (tmp_path / "counting.py").write_text(SYSTEM, encoding="utf-8")
    lines = "".join(f"Line {n}\tLínea {n}\n" for n in range(20))
    (tmp_path / "text.tsv").write_text(f"en\tes\n{lines}", encoding="utf-8")
    system = f"--system={tmp_path / 'counting.py'}:Counting"
    return "experiment", tmp_path / "text.tsv", system, "--blocks", 1, "--block-size", 20


def is_whole(run):
    return [row["suggestion"] for row in run.rows] == [f"Línea {n}" for n in range(20)]


@pytest.mark.parametrize("method", ["translate", "learn"])
def test_it_goes_on_from_the_segment_where_it_stopped(command, flags, tmp_path, method):
    (tmp_path / "trouble").write_text(f"{method}: raise KeyboardInterrupt")
    stopped = command(*flags, "--jobs", 1, status=130)
    assert "The same command resumes" in stopped.errors
    for journal in (stopped.folder / "checkpoint").iterdir():
        with journal.open("ab") as file:
            file.write(b'{"seq": 13, "te')
    (tmp_path / "trouble").unlink()
    (tmp_path / "asked").unlink()

    run = command(*flags, "--jobs", 1, out=stopped.folder)

    assert is_whole(run)
    assert (tmp_path / "asked").read_text().splitlines() == [f"Line {n}" for n in range(12, 20)]
    assert run.summary["counts"] == {"errors": 0, "resumed": 12}
    assert not (run.folder / "checkpoint").exists()


def test_nothing_is_resumed_once_the_system_has_changed(command, flags, tmp_path):
    (tmp_path / "trouble").write_text("translate: raise KeyboardInterrupt")
    stopped = command(*flags, "--jobs", 1, status=130)
    (tmp_path / "trouble").unlink()
    (tmp_path / "counting.py").write_text(f"{SYSTEM}\nRATE = 2\n", encoding="utf-8")
    assert command(*flags, "--jobs", 1, out=stopped.folder).summary["counts"]["resumed"] == 0


@pytest.mark.parametrize(("method", "scored"), [("translate", 19), ("learn", 20)])
def test_a_failure_costs_only_its_own_variant(command, flags, tmp_path, method, scored):
    (tmp_path / "trouble").write_text(f"{method}: 1 / 0")
    run = command(*flags, "--jobs", 1, "--mode=static", "--mode=full")
    assert [totals["segments"] for totals in run.summary["modes"].values()] == [20, scored]
    assert run.summary["counts"]["errors"] == 1
    assert "full had 1 error" in run.report
    assert "ZeroDivisionError" in run.report


def test_two_experiments_cannot_share_a_folder(command, flags, tmp_path):
    with checkpoint(tmp_path):
        assert "Another experiment" in command(*flags, out=tmp_path, status=2).errors


@pytest.mark.integration
def test_a_worker_that_dies_ends_the_run_with_a_message(command, flags, tmp_path):
    (tmp_path / "trouble").write_text("learn: os._exit(9)")
    assert "A worker process died" in command(*flags, "--jobs", 2, status=1).errors


@pytest.mark.integration
def test_killing_it_ends_its_workers_and_loses_nothing(command, flags, tmp_path):
    (tmp_path / "trouble").write_text("learn: file.unlink(); time.sleep(600)")
    arguments = map(str, [*flags, "--jobs", 2, "--out", tmp_path / "run"])
    with subprocess.Popen([sys.executable, "-m", "catstream", *arguments]) as process:
        while (tmp_path / "trouble").exists():
            assert process.poll() is None
            time.sleep(0.1)
        workers = psutil.Process(process.pid).children()
        process.kill()
    deadline = time.monotonic() + 120
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    run = command(*flags, "--jobs", 1, out=tmp_path / "run")
    assert is_whole(run)
    assert run.summary["counts"]["resumed"] == 12


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.integration
def test_a_service_gives_what_its_model_does(command, server, toy_corpus, toy_model_folder):  # noqa: F811
    before = server.expect("GET", "/v1/profiles")
    run = command(
        *("experiment", toy_corpus, "--model", toy_model_folder, "--system", server.url),
        *("--blocks", 2, "--block-size", 15, "--jobs", 1),
    )
    ours, served = (
        [r["suggestion"] for r in run.rows if bool(r["variant"]) is x] for x in (False, True)
    )
    assert ours == served
    # Only the baseline's profile may be left, which has learned nothing.
    assert len(server.expect("GET", "/v1/profiles")["profiles"]) <= len(before["profiles"]) + 1
