import pytest

from tests.agents.harness import Harness


@pytest.fixture
def app(toy_model, tmp_path):
    with Harness(toy_model, tmp_path) as harness:
        yield harness
