"""A running service as a model: a stand-in for ModernMT, and a real `catstream serve`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from onlinemt import EngineError, InputError, Profile
from onlinemt.engines import http_client
from onlinemt.systems import SystemSpec
from tests.modernmt_server import modernmt_server
from tests.serving import served

BUSY = 429, {}


@pytest.fixture(params=["modernmt", "modernmt-server"])
def server(request, monkeypatch):
    monkeypatch.setattr(http_client, "FIRST_PAUSE", 0.001)
    with modernmt_server(request.param) as server:
        yield server


def load(server, options=""):
    return SystemSpec(f"{server.url},api={server.api}{options}", "en", "es").load()


def teach(profile, post_edit, translator="ana", segment=None):
    segment = len(profile.history) if segment is None else segment
    profile.apply(profile.study(profile.translate("Hi"), post_edit, translator, segment))


def test_each_profile_has_a_memory_and_the_baseline_none(server, monkeypatch):
    monkeypatch.setenv("MMT_API_KEY", "secret")
    model = load(server)
    ana, bob = Profile(model), Profile(model)
    teach(ana, "sí & no = 100%")
    teach(bob, "b")
    assert ana.translate("¿a+b?").text == "sí & no = 100%|¿a+b?"
    assert (bob.translate("Hi").text, model.translate("Hi")) == ("b|Hi", "Hi")
    assert server.keys == {"secret"}
    assert b"secret" not in ana.to_bytes()


def test_a_second_post_edit_replaces_the_first(server):
    profile = Profile(load(server))
    for segment, post_edit in [(0, "a"), (1, "b"), (0, "c")]:
        teach(profile, post_edit, segment=segment)
    assert profile.translate("Hi").text == "c|b|Hi"


def test_after_a_crash_the_service_is_taught_nothing_twice(server):
    profile = Profile(load(server))
    teach(profile, "a")
    stored, lessons, shown = profile.to_bytes(), list(profile.lessons), profile.translate("Hi")
    profile.study(shown, "b", "ana", 1)  # The service has it, and the worker dies.
    replayed = Profile(load(server))
    replayed.apply(*lessons)
    for recovered in Profile.from_bytes(load(server), stored), replayed:
        server.calls.clear()
        recovered.apply(recovered.study(shown, "b", "ana", 1))
        assert recovered.translate("Hi").text == "a|b|Hi"
        assert server.calls == ["replace", "finish", "translate"]


def test_forgetting_leaves_no_trace_in_the_service(server):
    profile = Profile(load(server))
    for post_edit, translator in [("a", "ana"), ("poison", "eve"), ("b", "ana")]:
        teach(profile, post_edit, translator)
    profile.forget("eve")
    assert profile.translate("Hi").text == "a|b|Hi"
    assert "poison" not in str(server.memories)


def test_a_run_deletes_its_own_memories_and_no_others(server):
    teach(Profile(load(server)), "kept")
    with SystemSpec(f"{server.url},api={server.api}", "en", "es").for_run("r1") as system:
        teach(Profile(system.load()), "a")
        assert len(server.memories) == 2
    assert [list(memory.values()) for memory in server.memories.values()] == [["kept"]]


def test_a_busy_service_is_tried_again_and_then_fails_one_call(server):
    profile = Profile(load(server, ",retries=2"))
    server.script = [BUSY, (503, {})]
    teach(profile, "a")
    server.script = [0, BUSY, BUSY, BUSY]
    with pytest.raises(EngineError, match="answered 429"):
        teach(profile, "b")
    teach(profile, "c")
    assert profile.translate("Hi").text == "a|c|Hi"


def test_a_long_wait_is_passed_on_to_the_caller(server):
    model = load(server)
    server.script = [(429, {"Retry-After": "3600"})]
    with pytest.raises(EngineError, match="wait of 3600 s") as failure:
        model.translate("Hi")
    assert failure.value.retry_after == 60


def test_a_slow_answer_times_out(server):
    model = load(server, ",timeout=1")
    server.script = [60]
    with pytest.raises(EngineError, match="no answer in 1 s"):
        model.translate("Hi")


def test_concurrency_is_bounded(server):
    model = load(server, ",concurrency=2")
    server.script = [0.1] * 8
    with ThreadPoolExecutor(8) as pool:
        assert "".join(pool.map(model.translate, "abcdefgh")) == "abcdefgh"
    assert server.most_active == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{url},api=deepl", "options are api=catstream"),
        ("{url},key=secret", "options are"),
        ("{url},concurrency=0", "options are"),
        ("{url}?key=secret", "CATSTREAM_TOKEN"),
        ("{url}", "set its option `api`"),
    ],
)
def test_a_bad_address_or_option_gets_its_cause(text, message):
    with modernmt_server() as server, pytest.raises(InputError, match=message) as failure:
        SystemSpec(text.format(url=server.url), "en", "es").load()
    assert "secret" not in str(failure.value)


@pytest.mark.integration
def test_a_real_server(toy_model_folder, tmp_path, monkeypatch):
    with served("--model", toy_model_folder, "--data", tmp_path, "--token", "secret") as server:
        with pytest.raises(EngineError, match="set CATSTREAM_TOKEN"):
            SystemSpec(server.url, "en", "es").load()
        monkeypatch.setenv("CATSTREAM_TOKEN", "secret")
        with pytest.raises(InputError, match="translates en to es, not en to fr"):
            SystemSpec(server.url, "en", "fr").load()

        model = SystemSpec(server.url, "en-GB", "es").load()
        profile = Profile(model)
        teach(profile, "Hola", "ana")
        teach(profile, "Veneno", "eve")
        profile = Profile.from_bytes(model, profile.to_bytes())
        assert (profile.translate("Hi").text, model.translate("Hi")) == ("Veneno", "Hi")
        profile.forget("eve")
        assert profile.translate("Hi").text == "Hola"
    with pytest.raises(EngineError, match="Cannot reach"):
        profile.translate("Hi")
