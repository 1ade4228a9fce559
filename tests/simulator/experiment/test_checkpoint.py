import json
import shutil
from pathlib import Path

import pytest

from simulator.analysis.folder import read_rows, read_summary
from tests.release.recorded import FIXTURES

# Written by that commit, which was interrupted after the fourth segment of the command below.
CHECKPOINT = Path(__file__).with_name("checkpoint-7aef060")


@pytest.mark.integration
def test_an_experiment_that_an_earlier_release_began_is_resumed(catstream, tmp_path):
    shutil.copytree(CHECKPOINT, tmp_path / "checkpoint")
    text, model = FIXTURES / "7aef060/text/documents", FIXTURES / "7aef060/models/plain"
    flags = "--blocks=1", "--block-size=8", "--jobs=1", "--out", tmp_path

    done = catstream("experiment", text, "--model", model, *flags)

    assert done.returncode == 0, done.stderr
    assert read_summary(tmp_path).counts == {"errors": 0, "resumed": 4}
    turns = [
        json.loads(line) for path in CHECKPOINT.iterdir() for line in path.read_bytes().splitlines()
    ]
    shown, rows = [turn["text"] for turn in turns if "lesson" in turn], list(read_rows(tmp_path))
    assert ([row.suggestion for row in rows[:4]], len(rows)) == (shown, 8)
