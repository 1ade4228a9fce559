import pytest

import onlinemt
from tests import toy
from tests.agents.harness import Harness


@pytest.fixture
def app(toy_model, tmp_path):
    with Harness(toy_model, tmp_path) as harness:
        yield harness


@pytest.fixture(scope="session")
def new_model_folder(tmp_path_factory):
    """A second model of the toy model's languages."""
    folder = tmp_path_factory.mktemp("new") / "model"
    onlinemt.train(toy.pairs(200, seed=2), "en", "es", folder)
    return folder


@pytest.fixture(scope="session")
def new_model(new_model_folder):
    return onlinemt.Model.load(new_model_folder)
