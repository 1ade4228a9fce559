import pytest

from tests.agents.gateway.protocols.calls import TOKEN
from tests.serving import served


@pytest.fixture(scope="session")
def guarded(toy_model_folder, tmp_path_factory):
    """A server that has a token."""
    flags = "--model", toy_model_folder, "--data", tmp_path_factory.mktemp("data")
    with served(*flags, "--token", TOKEN) as server:
        yield server
