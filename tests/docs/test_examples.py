"""Runs the `sh` and `python` blocks of the manual's pages, in order, as a reader would.

A comment on the line before a block changes that: `<!-- not run -->`, or `<!-- keeps running -->`
for a server. A `text` block right after one is its output, in which `...` stands for anything.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

from onlinemt.corpora import Corpus, write_tmx

pytestmark = pytest.mark.integration
ROOT = Path(__file__).parents[2]
PORT = "8080"  # As the pages have it. The test takes a free one instead.
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>not run|keeps running) -->\n+)?"
    r"```(?P<language>sh|python)\n(?P<code>.*?)^```\n"
    r"(?:\n*```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


class Example(NamedTuple):
    mark: str
    language: str
    code: str
    output: str


def examples(text):
    return [Example(*block.groups("")) for block in BLOCK.finditer(text)]


def missing(expected, printed):
    return [
        line
        for line in expected.splitlines()
        if not re.search(".*".join(map(re.escape, line.strip().split("..."))), printed)
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@pytest.fixture
def folder(tmp_path, toy_corpus, toy_model_folder, monkeypatch):
    """The reader's folder, with the files that the pages take for granted."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    shutil.copytree(toy_model_folder, "model")
    for suffix in "en", "es", "docs":
        shutil.copy(f"{toy_corpus}.{suffix}", f"corpus.{suffix}")
    Path("my.tmx").write_text("".join(write_tmx(Corpus(toy_corpus), "en", "es")), encoding="utf-8")


def start_server(code, stack):
    server = subprocess.Popen(["bash", "-c", f"exec {code}"], stdout=subprocess.PIPE, text=True)
    stack.enter_context(server)
    stack.callback(server.terminate)
    announcement = next((line for line in server.stdout if "http://" in line), None)
    assert announcement, f"This ended without serving: {code}"
    return announcement


def run(command):
    done = subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/tutorial.md",
        "docs/python.md",
        "docs/code.md",
        "docs/checks.md",
        "docs/engines.md",
        "docs/systems.md",
        "docs/teams.md",
    ],
)
def test_the_examples_work(page, folder):
    text = (ROOT / page).read_text(encoding="utf-8").replace(PORT, free_port())
    runnable = [example for example in examples(text) if example.mark != "not run"]
    assert runnable
    script = ""  # Python blocks build on one another.
    with ExitStack() as servers:
        for mark, language, code, output in runnable:
            if mark == "keeps running":
                printed = start_server(code, servers)
            elif language == "python":
                printed = run([sys.executable, "-c", script := script + code])
            else:
                printed = run(["bash", "-e", "-c", code])
            assert not missing(output, printed), f"{code}\n{printed}"


def test_marks_and_outputs_are_read():
    page = "<!-- not run -->\n```sh\na\n```\n\n```python\nb\n```\n\n```text\nx ... z\nq\n```\n"
    skipped, shown = examples(page)
    assert skipped == ("not run", "sh", "a\n", "")
    assert missing(shown.output, "x y z") == ["q"]
