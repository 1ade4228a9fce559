import json
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from catstream.cli import main


class Run(NamedTuple):
    """A command that has ended, and its folder as any script would read it."""

    status: int
    output: str
    errors: str
    folder: Path

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text(encoding="utf-8"))

    @property
    def rows(self):
        lines = (self.folder / "segments.jsonl").read_text(encoding="utf-8").splitlines()
        return sorted(map(json.loads, lines), key=lambda row: (row["translator"], row["seq"]))

    @property
    def suggestions(self):
        return {(row["translator"], row["seq"]): row["suggestion"] for row in self.rows}

    @property
    def report(self):
        return (self.folder / "report.html").read_text(encoding="utf-8")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, which spares it the imports, and checks its exit status."""
    folders = (tmp_path / f"run-{number}" for number in count())

    def command(*arguments, out=None, status=0):
        folder, ended = out or next(folders), 0
        monkeypatch.setattr(sys, "argv", ["catstream", *map(str, [*arguments, "--out", folder])])
        try:
            main()
        except SystemExit as stop:
            ended = stop.code
        run = Run(ended, *capsys.readouterr(), folder)
        assert run.status == status, run.errors
        return run

    return command


@pytest.fixture
def scenario(tmp_path):
    """Writes a scenario, and gives the flag that names it."""

    def scenario(text):
        (tmp_path / "scenario.toml").write_text(text, encoding="utf-8")
        return f"--scenario={tmp_path / 'scenario.toml'}"

    return scenario


@pytest.fixture
def simulate(command, toy_corpus, toy_model_folder):
    def simulate(*flags, corpus=toy_corpus, **expected):
        return command("simulate", corpus, "--model", toy_model_folder, *flags, **expected)

    return simulate


class Started:
    """`catstream simulate` in a process group of its own, as a terminal would start it."""

    def __init__(self, arguments, folder):
        self.folder = folder
        self.process = subprocess.Popen(
            [sys.executable, "-m", "catstream", "simulate", *map(str, arguments), "--out", folder],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def wait_for_rows(self):
        rows, deadline = self.folder / "segments.jsonl", time.monotonic() + 300
        while not (rows.exists() and rows.stat().st_size):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def end(self):
        output, errors = self.process.communicate(timeout=300)
        return Run(self.process.returncode, output, errors, self.folder)


@pytest.fixture
def start(tmp_path, toy_corpus, toy_model_folder):
    started = []

    def start(*flags):
        folder = tmp_path / f"started-{len(started)}"
        started.append(Started([toy_corpus, "--model", toy_model_folder, *flags], folder))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
