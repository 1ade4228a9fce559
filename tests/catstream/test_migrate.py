"""`catstream profile migrate`, and what else works on profiles of another model."""

import asyncio
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime

import pytest
from lxml import etree

from agents.runtime.transports import connect
from onlinemt import Profile
from streams.commands import Inspect, Seed
from streams.events import PostEdit
from streams.topics import RUN
from tests import toy
from tests.kafka_fixtures import service
from tests.serving import served

pytestmark = pytest.mark.integration

TERM = "zorblat", "quimera"
PROBES = [source for source, _ in toy.document(0, 60)[-8:]] + ["The zorblat is new."]


def teach(kafka, model, data, segments):
    """Each profile learns a glossary's entry, and then so many of Ana's post-edits."""

    async def run():
        async with connect(kafka, model, data=data) as agents:
            for name, count in segments.items():
                await agents.ask(Seed(run=RUN, profile=name, pairs=(TERM,), translator="terms"))
                about = {"run": RUN, "profile": name, "translator": "ana", "time": 0}
                for n, (source, text) in enumerate(toy.document(0, count)):
                    await agents.send(PostEdit(**about, seq=n, segment=n, source=source, text=text))
                await agents.ask(Inspect(run=RUN, profile=name))

    asyncio.run(run())


def native_suggestions(model, segments):
    """Those of a profile that learned the same on `model` from the start."""
    profile = Profile(model)
    profile.apply(profile.study_pair(*TERM))
    for source, text in toy.document(0, segments):
        profile.learn(profile.translate(source), text)
    return [profile.translate(source).text for source in PROBES]


def suggestions(server, name):
    return [server.translate(source, profile=name) for source in PROBES]


def test_in_a_folder_even_after_a_kill(
    catstream, toy_model_folder, new_model_folder, new_model, tmp_path
):
    teach("embedded", toy_model_folder, tmp_path, {"a": 5, "b": 400})
    flags = ["profile", "migrate", "--model", new_model_folder, "--data", tmp_path]
    command = [sys.executable, "-m", "catstream", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        progress = next(line for line in first.stderr if "of 401 entries" in line)
        first.kill()
    assert "b (2 of 2)" in progress
    assert catstream(*flags).stdout.splitlines() == [
        "a (1 of 2): on this model already",
        "b (2 of 2): 401 entries rebuilt",
    ]
    with served("--model", new_model_folder, "--data", tmp_path) as server:
        assert server.expect("GET", "/v1/profiles/b")["translators"] == {"terms": 1, "ana": 400}
        assert suggestions(server, "b") == native_suggestions(new_model, 400)


def test_through_a_server_that_serves_the_other_profiles_meanwhile(
    catstream, toy_model_folder, new_model_folder, new_model, tmp_path, capfd
):
    started = int(time.time())
    teach("embedded", toy_model_folder, tmp_path, {"kept": 20, "unwanted": 2})
    with served("--model", new_model_folder, "--data", tmp_path) as server:

        def profile(*arguments):
            return catstream("profile", *arguments, "--server", server.url)

        assert server.translate("zorblat", profile="fresh") == "zorblat"
        refused = server.call("POST", "/v1/translate", {"source": "law", "profile": "kept"})
        assert (refused.status, "profile migrate" in refused.json["error"]) == (409, True)
        assert "profile migrate" in profile("inspect", "kept").stderr

        tmx = server.call("GET", "/v1/profiles/kept/tmx").body
        units = list(etree.fromstring(tmx).iter("tu"))
        assert [unit.get("creationid") for unit in units] == ["terms", *["ana"] * 20]
        dates = [datetime.fromisoformat(unit.get("creationdate")).timestamp() for unit in units]
        assert started <= min(dates) <= max(dates) <= time.time()

        wrong = profile("migrate", "--model", toy_model_folder)
        assert (wrong.returncode, wrong.stderr.count("Restart the server")) == (2, 1)
        done = profile("migrate", "missing", "kept", "--model", new_model_folder)
        assert (done.returncode, "no profile named missing" in done.stderr) == (2, True)
        assert done.stdout == "kept (2 of 2): 21 entries rebuilt\n"
        assert suggestions(server, "kept") == native_suggestions(new_model, 20)
        assert server.call("GET", "/v1/profiles/kept/tmx").body == tmx

        server.expect("DELETE", "/v1/profiles/unwanted")
        assert server.expect("GET", "/v1/profiles") == {"profiles": ["fresh", "kept"]}
    assert "has rebuilt them: 'kept', 'unwanted'" in capfd.readouterr().err


def test_on_a_cluster_and_on_a_local_one(
    catstream, toy_model_folder, new_model_folder, new_model, tmp_path
):
    def migrate(*flags):
        return catstream("profile", "migrate", "--model", new_model_folder, *flags)

    def worker(model):
        return service("worker", "--model", model, "--kafka", address, log=tmp_path / "worker")

    with service(
        "broker", "--port", 0, "--data", tmp_path / "kafka", log=tmp_path / "log"
    ) as kafka:
        address = kafka.wait_for(r"ready at (\S+)\n")[1]
        with worker(toy_model_folder):
            teach(address, None, None, {"a": 20, "b": 3})
            assert "Restart the server or every worker" in migrate("--kafka", address).stderr
        with worker(new_model_folder) as new:
            new.wait_for("Serving")
            assert migrate("a", "--kafka", address).stdout == "a (1 of 1): 21 entries rebuilt\n"
            with served("--kafka", address) as server:
                assert suggestions(server, "a") == native_suggestions(new_model, 20)
    assert migrate("--kafka", "local", "--data", tmp_path).stdout.splitlines() == [
        "a (1 of 2): on this model already",
        "b (2 of 2): 4 entries rebuilt",
    ]


def test_damaged_profiles_are_listed_and_deleted(toy_model_folder, tmp_path):
    teach("embedded", toy_model_folder, tmp_path, {"key": 2, "value": 2, "whole": 2})
    with closing(sqlite3.connect(tmp_path / "profiles.sqlite")) as db, db:
        for column in "key", "value":
            damage = f"UPDATE chunks SET {column} = substr({column}, 1, 20) WHERE profile = ?"
            db.execute(damage, [f"{RUN}/{column}".encode()])
    with served("--model", toy_model_folder, "--data", tmp_path) as server:
        assert server.expect("GET", "/v1/profiles")["profiles"] == ["key", "value", "whole"]
        for name in "key", "value":
            assert "only be deleted" in server.call("GET", f"/v1/profiles/{name}/tmx").json["error"]
            server.expect("DELETE", f"/v1/profiles/{name}")
        assert server.expect("GET", "/v1/profiles")["profiles"] == ["whole"]
