import pytest


@pytest.fixture(scope="session")
def tiny():
    pytest.importorskip("transformers", reason="the extra `neural` is absent")
    from tests.onlinemt.neural import tiny

    return tiny


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Keeps tiny models out of the user's cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "catstream" / "engines"
