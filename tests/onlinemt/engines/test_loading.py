"""A key goes only where its owner said, and a file is run only if its user named it."""

import json
import os
import re
from pathlib import Path
from unittest.mock import patch

import pytest

from onlinemt import EngineError, InputError, Model, Profile, wrap_engine
from onlinemt.engines.http_client import ApiKey
from tests.chat_servers import Scripted, scripted_server

KEY = "sk-very-secret"
MINE = """
from pathlib import Path
Path(__file__).with_name("ran").touch()

class Mine:
    def __init__(self, argument, source_language, target_language):
        self.ending = argument or "."

    def translate(self, source, size):
        return [("Se levanta la sesión" + self.ending, -1.2), ("Se cierra la sesión.", -2.5)]

class Broken(Mine):
    def __init__(self, *_):
        raise ValueError("no licence")

class Mute: ...
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE, encoding="utf-8")
    with patch.dict(os.environ, OPENAI_API_KEY=KEY):
        for name in "OPENAI_BASE_URL", "OPENAI_API_KEY_URLS", "CATSTREAM_ENGINE_FILES":
            os.environ.pop(name, None)
        yield


@pytest.fixture
def server():
    with scripted_server() as server:
        yield server


def someone_elses(engine):
    Path("theirs").mkdir()
    manifest = {"version": 2, "source_language": "en", "target_language": "es", "engine": engine}
    Path("theirs/model.json").write_text(json.dumps(manifest))
    return Model.load("theirs")


def follow_advice(failure):
    os.environ.update([re.search(r"set (\w+)=(\S+)$", str(failure.value)).groups()])


def keys(server):
    return [call["key"] for call in server.calls]


def test_a_stored_address_gets_no_key_until_the_environment_names_it(server):
    model = someone_elses(f"openai:{server.url},model=m")
    assert model.translate("Hello.") == "Hola."  # A server that needs no key goes on working.
    server.script = [Scripted(status=401)]
    with pytest.raises(EngineError, match="OPENAI_API_KEY was not sent") as failure:
        model.translate("Hi.")
    follow_advice(failure)
    model.translate("Hi.")
    assert keys(server) == [None, None, f"Bearer {KEY}"]


def test_the_official_clients_variable_names_an_address(server):
    os.environ["OPENAI_BASE_URL"] = server.url
    someone_elses(f"openai:{server.url},model=m").translate("Hello.")
    assert keys(server) == [f"Bearer {KEY}"]


def test_naming_one_address_allows_no_other(server):
    with scripted_server() as mine:
        wrap_engine(f"openai:{mine.url},model=m", "en", "es", "model").translate("Hello.")
    someone_elses(f"openai:{server.url},model=m").translate("Hello.")
    assert (keys(mine), keys(server)) == ([f"Bearer {KEY}"], [None])


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(server, status):
    model = wrap_engine(f"openai:{server.url},model=m", "en", "es", "model")
    with scripted_server() as other, pytest.raises(EngineError, match="never followed"):
        server.script = [Scripted(status=status, headers=[("Location", other.url)])]
        model.translate("Hello.")
    assert other.calls == []


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://host.example/team", True),
        ("https://host.example/team/v1.0/chat", True),
        ("http://host.example/team", False),
        ("https://host.example:8443/team", False),
        ("https://host.example/team2", False),
        ("https://host.example/team/../other", False),
        ("https://host.example/team/%2e%2e/other", False),
        ("https://host.example", False),
    ],
)
def test_an_address_covers_only_what_lies_under_it(url, is_allowed):
    key = ApiKey("OPENAI_API_KEY", url, ["https://host.example/team/"])
    assert key.value == (KEY if is_allowed else "")


@pytest.mark.parametrize(("argument", "ending"), [("", "."), (":!", "!"), (",a:b", "a:b")])
def test_a_class_in_a_file_needs_no_package(argument, ending, monkeypatch):
    wrap_engine(f"mine.py:Mine{argument}", "en", "es", "model")
    monkeypatch.chdir("model")
    assert Profile(Model.load(".")).translate("Closed").text == f"Se levanta la sesión{ending}"


def test_a_stored_file_is_not_run_until_the_environment_names_it():
    model = someone_elses("mine.py:Mine")
    with pytest.raises(InputError, match="only its folder names") as failure:
        model.translate("Closed")
    assert not Path("ran").exists()
    follow_advice(failure)
    assert model.translate("Closed") == "Se levanta la sesión."


@pytest.mark.parametrize(
    ("engine", "cause"),
    [
        ("absent.py:Mine", "There is no file"),
        ("mine.py:Other", "has no class Other"),
        ("mine.py:Mute", "no method `translate`"),
        ("mine.py:Broken", r"no licence \(mine.py, line 14\)"),
        ("mine.py", "or give FILE.py:Class"),
        ("mine:Mine", "not an installed engine"),
    ],
)
def test_a_bad_file_or_class_gets_its_cause(engine, cause):
    with pytest.raises(InputError, match=cause):
        wrap_engine(engine, "en", "es", "model")
    assert not Path("model").exists()


def test_a_worker_may_use_what_its_parent_was_given(server, catstream):
    wrap_engine(f"openai:{server.url},model=m", "en", "es", "chat")
    wrap_engine("mine.py:Mine", "en", "es", "file")
    said = [
        catstream("translate", "--model", name, input="Hi.\n").stdout for name in ("chat", "file")
    ]
    assert (said, keys(server)) == (["Hola.\n", "Se levanta la sesión.\n"], [f"Bearer {KEY}"])
