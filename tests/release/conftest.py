import shutil

import pytest

from tests.release.recorded import FIXTURES


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Works in a copy of the release's files, whose paths are all relative."""
    folder = shutil.copytree(FIXTURES, tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder
