"""One server with a model for each of several language pairs."""

import asyncio
import random
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest
from aiohttp import ClientSession

from agents.gateway.server import serving
from agents.runtime.transports import connect
from onlinemt.errors import InputError
from streams.codec import RefusedError
from streams.commands import Inspect
from tests.agents.gateway.protocols.calls import by_json, by_query
from tests.serving import served


@pytest.fixture
def models(toy_model_folder, reverse_model_folder):
    """By target language."""
    return {"es": toy_model_folder, "en": reverse_model_folder}


@asynccontextmanager
async def gateway(folders, data):
    async with (
        connect("embedded", folders, data=data) as transport,
        serving(transport) as url,
        ClientSession(url) as session,
    ):

        async def call(method, path, target, **body):
            query = {"target_language": target}
            async with session.request(method, f"/v1/{path}", params=query, json=body) as response:
                return await response.json() if response.status == 200 else response.status

        yield call


@pytest.mark.integration
@pytest.mark.parametrize("kafka", ["embedded", "local"])
def test_every_protocol_reaches_the_model_and_the_profile_of_its_pair(models, tmp_path, kafka):
    flags = "--model", models["es"], "--model", models["en"], "--data", tmp_path, "--kafka", kafka
    with served(*flags) as server:
        pairs = [{"source": "en", "target": "es"}, {"source": "es", "target": "en"}]
        assert server.expect("GET", "/v1/language-pairs") == {"pairs": pairs}
        assert server.expect("GET", "/v1/languages?source_language=es-MX") == pairs[1]
        assert len(by_query(server, "/listPairs").json["responseData"]) == 2

        base = "/v1/profiles/team"
        got = by_query(server, f"{base}/get", q="La ley.", langpair="es|en").json
        assert got["responseData"]["translatedText"] == "The law."
        by_query(server, f"{base}/update", seg="zorblat", newtra="rhea", langpair="spa|eng")
        by_json(server, f"{base}/suggest", q="zorblat", s="ñandú", source="en", target="es")
        assert server.translate("zorblat", profile="team") == "ñandú"
        got = by_query(server, f"{base}/translate", q="zorblat", langpair="es|en").json
        assert got["responseData"]["translatedText"] == "rhea"
        assert server.expect("GET", f"{base}/terms?target_language=en&search=x")["terms"] == []

        refusal = server.call("GET", "/v1/profiles?target_language=de")
        assert (refusal.status, "en|es and es|en" in refusal.json["error"]) == (400, True)
        assert b'run="serve:es|en"' in server.call("GET", "/metrics").body


@pytest.mark.integration
def test_migrate_chooses_the_pair_by_its_model(catstream, models, tmp_path):
    with served("--model", models["es"], "--model", models["en"], "--data", tmp_path) as server:
        server.expect("POST", "/v1/translate?target_language=en", {"source": "ley", "profile": "a"})
        done = catstream("profile", "migrate", "--model", models["en"], "--server", server.url)
    assert done.stdout == "a (1 of 1): on this model already\n"


@pytest.mark.parametrize("seed", range(2))
def test_no_order_or_choice_of_models_mixes_or_loses_profiles(models, tmp_path, seed):
    rng, taught = random.Random(seed), {}

    async def work(call, targets):
        for step in range(12):
            profile = name, target = rng.choice("ab"), rng.choice(targets)
            segment = {"source": "zorblat", "profile": name}
            got = await call(
                "POST", "batch", target, segments=[{"source": "zorblat"}], profile=name
            )
            assert got["suggestions"][0]["suggestion"] == taught.get(profile, "zorblat")
            if profile in taught and rng.random() < 0.4:
                assert await call("DELETE", f"profiles/{name}", target) == 204
                del taught[profile]
            else:
                taught[profile] = f"{target} {name} {'x' * (step + 1)}"
                await call("POST", "post-edit", target, **segment, post_edit=taught[profile])
            if len(targets) == len(models):
                names = sorted(name for name, language in taught if language == target)
                assert await call("GET", "profiles", target) == {"profiles": names}

    async def scenario():
        for _ in range(6):
            targets = rng.sample(sorted(models), rng.choice([1, 2, 2]))
            async with gateway([models[target] for target in targets], tmp_path) as call:
                await work(call, targets)

    asyncio.run(scenario())


def test_a_profile_migrates_to_the_new_model_of_its_own_pair(
    models, new_model, new_model_folder, tmp_path
):
    segment = {"source": "zorblat", "profile": "a"}

    async def scenario():
        async with gateway([models["es"]], tmp_path) as call:
            await call("POST", "post-edit", "es", **segment, post_edit="ñandú")
        async with gateway([models["en"], new_model_folder], tmp_path) as call:
            assert await call("POST", "translate", "es", **segment) == 409
            for _ in range(2):
                progress = await call(
                    "POST", "profiles/a/migrate", "es", model=new_model.fingerprint
                )
            assert progress["done"]
            assert (await call("POST", "translate", "es", **segment))["suggestion"] == "ñandú"
            assert (await call("POST", "translate", "en", **segment))["suggestion"] == "zorblat"

    asyncio.run(scenario())


def test_a_damaged_profile_stays_in_its_pair(models, tmp_path):
    segment = {"source": "The law.", "profile": "a"}

    async def scenario():
        async with gateway([models["en"]], tmp_path) as call:
            await call("POST", "post-edit", "en", source="zorblat", post_edit="rhea", profile="a")
        with closing(sqlite3.connect(tmp_path / "profiles.sqlite")) as db, db:
            db.execute("UPDATE chunks SET value = substr(value, 1, 20)")
        async with gateway([models["es"], models["en"]], tmp_path) as call:
            assert await call("DELETE", "profiles/a", "es") == 404
            assert await call("DELETE", "profiles/a", "en") == 204
            assert (await call("POST", "translate", "es", **segment))["suggestion"] == "La ley."

    asyncio.run(scenario())


def test_a_worker_without_a_runs_model_uses_no_other(toy_model_folder):
    async def scenario():
        async with connect("embedded", toy_model_folder) as transport:
            await transport.ask(Inspect(run="serve:en|de", profile="a"))

    with pytest.raises(RefusedError, match="no model for the run"):
        asyncio.run(scenario())


def test_two_models_of_one_pair_are_refused(toy_model_folder, new_model_folder):
    async def scenario():
        async with connect("embedded", [toy_model_folder, new_model_folder]):
            pass

    with pytest.raises(InputError, match=r"Two models translate en\|es"):
        asyncio.run(scenario())
