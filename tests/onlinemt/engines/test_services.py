"""DeepL, Google Cloud Translation and LibreTranslate, on stand-ins. No real service is called."""

import html
import os
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt import EngineError, InputError, Profile, wrap_engine
from onlinemt.engines import http_client
from onlinemt.engines.loading import allow_engine, start_engine
from onlinemt.engines.services import DeepL, GoogleTranslation, LibreTranslate, MarkedSource
from tests.translation_services import KEY, stand_in

SERVICES = {"deepl": DeepL, "google": GoogleTranslation, "libretranslate": LibreTranslate}


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(http_client, "FIRST_PAUSE", 0.001)
    with patch.dict(os.environ, {each.key_variable: KEY for each in SERVICES.values()}):
        yield


@pytest.fixture(params=SERVICES)
def server(request):
    with stand_in(request.param) as server:
        yield server


def only(*names):
    return pytest.mark.parametrize("server", names, indirect=True)


def engine_of(server, options="", languages=("en", "es")):
    return start_engine(
        allow_engine(f"{server.name}:{server.url}{options}", *languages), *languages
    )


def test_suggestion_and_baseline_are_one_call_and_the_key_is_not_stored(server, tmp_path):
    model = wrap_engine(f"{server.name}:{server.url}", "en", "es", tmp_path)
    profile = Profile.from_bytes(model, Profile(model).to_bytes())
    assert model.gives_one_translation and server.calls == []
    assert profile.translate("Close it.").text == model.translate("Close it.") == "CLOSE IT."
    assert server.texts == [["Close it."]]
    assert KEY not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize(
    "source",
    [
        "Press Ctrl+Shift+D, or see www.example.com and report.txt",
        ' It\'s "R&D" if a < b,\n  and 5% of $3 ',
    ],
)
def test_a_source_without_placeholders_goes_and_comes_as_it_is(server, source):
    assert engine_of(server).translate(source) == source.upper()
    assert server.texts == [[source]]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('Save <b>%(name)s</b> & it\'s <br/> "done"', 'SAVE <b>%(name)s</b> & IT\'S <br/> "DONE"'),
        ('A <a href="/x?a=1&amp;b">b <i>c</i></a> d', 'A <a href="/x?a=1&amp;b">B <i>C</i></a> D'),
        ("a &lt; b &amp;amp; {c} < d", "A &lt; B &amp;AMP; {c} < D"),
        (" One %s, \n\ttwo\\n", " ONE %s, \n\tTWO\\n"),
        ('a <span id="x0">b</span> </span> c', 'A <span id="x0">B</span> </span> C'),
        ("Run `make all` or **stop**", "RUN `make all` OR **STOP**"),
        ("Got {n, plural, one {# a} other {# b}} c", "GOT {n, plural, one {# A} other {# B}} C"),
        ("<0>Open</0> <1/> now", "<0>OPEN</0> <1/> NOW"),
    ],
)
def test_tags_and_placeholders_survive_and_escaping_is_undone(server, source, expected):
    assert engine_of(server).translate(source) == expected
    assert len(server.calls) == 1


PIECES = ["<b>", "</b>", "<i>", "</i>", "</span>", "%s", "{a}", "&amp;", "**", "`", "\\n", "&copy"]


@given(st.lists(st.sampled_from([*PIECES, *"a &<>'\n"]) | st.text(max_size=2)).map("".join))
def test_unmarking_undoes_marking(source):
    marked = MarkedSource(source)
    assert marked.unmarked(marked.text) == source
    if marked.is_html:
        assert marked.unmarked(html.unescape(marked.text), is_escaped=False) == source


def test_marks_may_move_and_unknown_ones_are_dropped():
    marked = MarkedSource("<b>Red</b> <i>%s</i>")
    answer = '<span id="g2"><span id="x3">%S</span></span> <span id="g0">rojo</span><br id="x9">'
    assert marked.unmarked(answer + "</span>") == "<i>%s</i> <b>rojo</b>"


@pytest.mark.parametrize(
    ("language", "codes"),
    [
        ("en", ("EN-US", "en", "en")),
        ("en-AU", ("EN-GB", "en", "en")),
        ("spa", ("ES", "es", "es")),
        ("es_MX", ("ES-419", "es", "es")),
        ("fr", ("FR", "fr", "fr")),
        ("fr-CA", ("FR", "fr-CA", "fr")),
        ("pt", ("PT-PT", "pt", "pt")),
        ("pt-PT", ("PT-PT", "pt-PT", "pt")),
        ("pt_BR", ("PT-BR", "pt", "pb")),
        ("zh", ("ZH-HANS", "zh-CN", "zh")),
        ("zh-HK", ("ZH-HANT", "zh-TW", "zt")),
        ("no", ("NB", "no", "nb")),
        ("fil", ("TL", "fil", "tl")),
    ],
)
def test_each_service_gets_its_own_code(server, language, codes):
    for languages in ("sr-Latn", language), (language, "sr"):
        assert engine_of(server, languages=languages).translate("a") == "A"
    sent = server.calls[0].get("target") or server.calls[0]["target_lang"]
    assert sent == dict(zip(SERVICES, codes, strict=True))[server.name]


def test_a_script_or_language_that_it_lacks_is_refused(server):
    with pytest.raises(InputError, match="does not write the script of sr-Latn"):
        engine_of(server, languages=("en", "sr-Latn"))
    with pytest.raises(InputError, match="answered 400"):
        engine_of(server, languages=("en", "tlh")).translate("a")
    assert len(server.calls) == 1


def translate_while_busy(server, sources):
    """All but the first source wait for the first's call."""
    engine = engine_of(server, ",concurrency=1")
    server.gate.clear()
    with ThreadPoolExecutor(len(sources)) as pool:
        answers = [pool.submit(engine.translate, sources[0])]
        while not server.calls:
            time.sleep(0.001)
        answers += [pool.submit(engine.translate, source) for source in sources[1:]]
        while len(engine._waiting) < len(sources) - 1:
            time.sleep(0.001)
        server.gate.set()
    return answers


def test_waiting_sources_share_calls_within_the_limits(server):
    sources = [f"a {n}" for n in range(131)] + ["{0} b", "{1} b"]
    assert [each.result() for each in translate_while_busy(server, sources)] == [
        source.upper() for source in sources
    ]
    sizes = {"deepl": [1, 2, 30, 50, 50], "google": [1, 2, 2, 128], "libretranslate": [1] * 133}
    assert sorted(map(len, server.texts)) == sizes[server.name]


@only("deepl", "google")
def test_long_sources_are_sent_apart_and_one_that_is_too_long_not_at_all(server):
    sources = ["a", *["字" * 15_000] * 3]
    assert [each.result() for each in translate_while_busy(server, sources)][1:] == sources[1:]
    with pytest.raises(InputError, match="too long"):
        engine_of(server).translate("%s a " * 3_900)
    assert list(map(len, server.texts)) == [1, 2, 1]


@only("deepl")
def test_a_failure_reaches_every_source_of_its_call(server):
    server.script = [(456, {})] * 2
    assert {type(each.exception()) for each in translate_while_busy(server, "abc")} == {EngineError}


@pytest.mark.parametrize(
    ("server", "status", "message", "is_quota"),
    [
        ("deepl", 456, "Quota exceeded", True),
        ("deepl", 429, "Too many requests", False),
        ("deepl", 529, "Too many requests", False),
        ("google", 403, "Daily Limit Exceeded", True),
        ("google", 403, "User Rate Limit Exceeded", False),
        ("libretranslate", 429, "Slowdown: 200 per 1 day", True),
        ("libretranslate", 403, "Too many request limits violations", True),
        ("libretranslate", 429, "Slowdown: 20 per 1 minute", False),
    ],
    indirect=["server"],
)
def test_a_busy_service_is_tried_again_and_a_quota_is_not(server, status, message, is_quota):
    engine, server.script = engine_of(server), [(status, {"message": message})]
    if is_quota:
        with pytest.raises(EngineError, match="quota is used up"):
            engine.translate("a")
    assert (engine.translate("a"), len(server.calls)) == ("A", 2)


@pytest.mark.parametrize(
    "reply",
    [[], {"translatedText": [None]}, {"translations": [], "data": {"translations": []}}],
)
def test_a_reply_in_another_form_is_an_error(server, reply):
    server.script = [(200, reply)]
    with pytest.raises(EngineError, match="did not answer as"):
        engine_of(server).translate("a")


@pytest.mark.parametrize("key", ["", "wrong"])
def test_a_missing_or_wrong_key_names_its_variable(server, key):
    os.environ[variable := SERVICES[server.name].key_variable] = key
    with pytest.raises(EngineError, match=f"set {variable} to a key"):
        engine_of(server).translate("a")


def test_a_stored_address_gets_no_key_nor_does_one_named_for_another_key(server):
    allow_engine(f"openai:{server.url},model=m", "en", "es")
    variable = SERVICES[server.name].key_variable
    with pytest.raises(EngineError, match=f"set {variable}_URLS={server.url}$"):
        start_engine(f"{server.name}:{server.url}", "en", "es").translate("a")
    assert server.calls and KEY not in server.received


@pytest.mark.parametrize(
    ("name", "key", "url"),
    [
        ("deepl", "abc", "https://api.deepl.com"),
        ("deepl", "abc:fx", "https://api-free.deepl.com"),
        ("google", "abc", "https://translation.googleapis.com"),
        ("libretranslate", "abc", "https://libretranslate.com"),
    ],
)
def test_without_an_address_the_key_is_for_the_provider(name, key, url):
    os.environ[SERVICES[name].key_variable] = key
    chosen = start_engine(f"{name}:timeout=5", "en", "es")._key  # Nothing is sent.
    assert (chosen.url, chosen.value) == (url, key)


def test_the_provider_is_sent_no_text_without_a_key(server, monkeypatch):
    monkeypatch.setattr(SERVICES[server.name], "providers", (server.url, server.url))
    del os.environ[SERVICES[server.name].key_variable]
    with pytest.raises(EngineError, match="needs a key"):
        start_engine(server.name, "en", "es").translate("a")
    assert server.calls == []


@pytest.mark.parametrize("argument", [KEY, f"key={KEY}", f"http://127.0.0.1:1?key={KEY}"])
def test_a_bad_argument_is_refused_without_being_quoted(argument):
    with pytest.raises(InputError, match="DEEPL_AUTH_KEY") as failure:
        start_engine(f"deepl:{argument}", "en", "es")
    assert KEY not in str(failure.value)
