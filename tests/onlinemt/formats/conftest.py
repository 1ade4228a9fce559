import pytest

from onlinemt.corpora import Corpus


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    """The sources and targets of a file with this name and text."""

    def read(name, text, *languages, encoding="utf-8"):
        return [pair[:2] for pair in Corpus(write(name, text, encoding), *languages)]

    return read
