import shutil

import pytest

from tests.release.recorded import FIXTURES

collect_ignore = ["fixtures"]


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """Work in a copy of a release's files, whose paths are all relative."""
    monkeypatch.chdir(shutil.copytree(FIXTURES / release, tmp_path / "stored"))
