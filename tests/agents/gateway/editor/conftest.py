import pytest

from tests.agents.gateway.editor.driver import Editor


@pytest.fixture
def editor(page, server, name):
    return Editor(page, server.url, name)
