import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import onlinemt
from tests import toy

pytest_plugins = ["tests.kafka_fixtures"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

DOCUMENTS, SEGMENTS = 16, 25
INTEGRATION_FIXTURES = {"kafka_broker", "browser", "catstream", "shared"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make check` leaves out the tests that are marked here or by hand."""
    for item in items:
        if INTEGRATION_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker("integration")


@pytest.fixture(scope="session")
def toy_model_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy") / "model"
    model = onlinemt.train(toy.pairs(1_500), "en", "es", folder, dev=toy.pairs(60, seed=1))
    onlinemt.warm_up(model)
    return folder


@pytest.fixture(scope="session")
def toy_model(toy_model_folder):
    return onlinemt.Model.load(toy_model_folder)


@pytest.fixture(scope="session")
def reverse_model_folder(tmp_path_factory):
    """A model of another language pair: the toy model's, the other way."""
    folder = tmp_path_factory.mktemp("reverse") / "model"
    onlinemt.train([pair[::-1] for pair in toy.pairs(200)], "es", "en", folder)
    return folder


@pytest.fixture(scope="session")
def new_model_folder(tmp_path_factory):
    """A second model of the toy model's languages."""
    folder = tmp_path_factory.mktemp("new") / "model"
    onlinemt.train(toy.pairs(200, seed=2), "en", "es", folder)
    return folder


@pytest.fixture(scope="session")
def new_model(new_model_folder):
    return onlinemt.Model.load(new_model_folder)


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    """The prefix of .en, .es and .docs files: documents with terms that the toy model lacks."""
    text = [pair for number in range(DOCUMENTS) for pair in toy.document(number, SEGMENTS)]
    names = [f"document-{line // SEGMENTS}" for line in range(len(text))]
    return toy.write(tmp_path_factory.mktemp("corpus") / "corpus", text, names)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real corpora and files in ../shared are absent")
    return folder


@pytest.fixture(scope="session")
def catstream():
    """Runs a command to its end, and returns the finished process with its output as text."""

    def run(*arguments, input=None, **options):
        command = [sys.executable, "-m", "catstream", *map(str, arguments)]
        return subprocess.run(
            command, input=input, capture_output=True, encoding="utf-8", timeout=600, **options
        )

    return run
