"""The models, profiles, `profiles.sqlite`, runs and scenarios of earlier releases open whole."""

import csv
import json
import os
import re
import tomllib
from contextlib import contextmanager, nullcontext
from http.server import ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from urllib.parse import quote

import msgspec
import pytest
from lxml import etree

from onlinemt import Model, Profile, bleumix
from onlinemt.corpora import Corpus
from onlinemt.systems import SystemSpec
from simulator.analysis.folder import read_summary
from simulator.report.page import write_report
from simulator.scenario.loading import load_scenario
from tests import chat_servers
from tests.release.recorded import FIXTURES, RELEASES, assert_kept, given_by_people, recorded
from tests.serving import served

pytestmark = pytest.mark.usefixtures("stored")
CHAT_PORT = 18734  # The chat model's folder names it.
MODEL_OF_DATA = {"serve": "plain", "serve-engine": "nbest", "serve-t5": "t5"}
NEURAL = [
    pytest.mark.integration,
    pytest.mark.skipif(not find_spec("transformers"), reason="the extra `neural` is absent"),
]


def each(pattern):
    """Run a test for each release's files that match, named without their first folder."""
    found = [
        (release, path.relative_to(FIXTURES / release).as_posix().split("/", 1)[-1])
        for release in RELEASES
        for path in sorted((FIXTURES / release).glob(pattern))
    ]
    cases = [pytest.param(*case, marks=NEURAL if "t5" in case[1] else ()) for case in found]
    return pytest.mark.parametrize(("release", "name"), cases)


def load_model(name):
    if name == "class":
        return SystemSpec("text/mine.py:Nearest", "en", "es").load()
    if name == "rule":
        return SystemSpec("onlinemt.examples:Perceptron").load(Model.load("models/plain"))
    return Model.load(f"models/{name}")


def pairs(name, model):
    """Read a corpus. A model that was imported from Moses takes lower-cased tokens."""
    found = [pair[:2] for pair in Corpus(f"text/{name}", "en", "es")]
    if model == "moses":
        return [tuple(side.lower().replace(".", " .") for side in pair) for pair in found]
    return found


@contextmanager
def chat_server():
    with ThreadingHTTPServer(("127.0.0.1", CHAT_PORT), chat_servers.Handler) as server:
        answer = chat_servers.translated("El consejo aprueba la ley.")
        server.answer, server.script, server.calls = lambda _: answer, [], []
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def contents(profile, exact):
    terms = (term for term in profile.terms() if term.origin != "correction")
    return {
        "mode": profile.mode,
        "segments": profile.segments,
        "lessons": [[each.source, each.post_edit, each.translator] for each in profile.lessons],
        "history": [msgspec.to_builtins(msgspec.structs.asdict(each)) for each in profile.history],
        "terms": [
            [t.source, t.target, t.is_forbidden, t.origin, t.translator, t.time] for t in terms
        ],
        "exact": [[*asked, profile.translate(*asked).text] for *asked, _ in exact],
    }


@each("models/*")
def test_a_model_keeps_its_fingerprint_and_still_translates(release, name):
    model = load_model(name)
    assert model.fingerprint == recorded(release, "models")[name]
    if name not in ("chat", "t5"):
        assert max(bleumix(model.translate(s), t) for s, t in pairs("probes", name)) > 40


@each("profiles/*/*")
def test_a_profile_opens_whole_and_goes_on_learning(release, name):
    then, kind = recorded(release, "profiles")[name], Path(name).parent.name
    with chat_server() if kind == "chat" else nullcontext():
        model = load_model(kind)
        profile = Profile.from_bytes(model, Path("profiles", name).read_bytes())
        assert_kept(then, contents(profile, then["exact"]))
        profile = Profile.from_bytes(model, profile.to_bytes())
        assert_kept(then, contents(profile, then["exact"]))

        source, post_edit = pairs("work", kind)[-1]
        profile.apply(profile.study(profile.translate(source), post_edit, "new"))
        profile = Profile.from_bytes(model, profile.to_bytes())
        assert profile.segments == then["segments"] + 1
        assert profile.mode != "full" or profile.translate(source).text == post_edit
        assert profile.forget("new") == 1
        assert_kept(then, contents(profile, then["exact"]))


@each("profiles/plain/[fgw]*")
def test_what_a_profile_had_learned_still_helps_on_new_sources(release, name):
    model = load_model("plain")
    profile = Profile.from_bytes(model, Path("profiles", name).read_bytes())
    unseen = pairs("probes", "plain") + pairs("work", "plain")[10:]
    gains = [
        bleumix(profile.translate(source).text, target) - bleumix(model.translate(source), target)
        for source, target in unseen
    ]
    assert sum(gains) > 0


def with_numbered_tags(seg):
    """An export now has inline codes where the release wrote their numbered tags as text."""
    tags = {"bpt": "<{}>", "ept": "</{}>"}
    return (seg.text or "") + "".join(tags[x.tag].format(x.get("i")) + (x.tail or "") for x in seg)


def respond(server, method, path, body, query=""):
    response = server.call(method, f"{path}{'&' if '?' in path else '?'}{query}", body)
    if response.status != 200:
        return {"status": response.status}
    if path.endswith("/tmx"):
        return {
            "segments": list(map(with_numbered_tags, etree.fromstring(response.body).iter("seg")))
        }
    return response.json | {"terms": given_by_people(response.json.get("terms", ()))}


@pytest.mark.integration
@each("serve*")
def test_serve_goes_on_from_its_data_and_keeps_what_it_learns(release, name):
    then = recorded(release, name)
    flags = "--model", f"models/{MODEL_OF_DATA[name]}", "--data", name
    looks = [call for call in then["calls"] if call[0] == "GET" and call[1].startswith("/v1/")]
    with served(*flags) as server:
        assert_kept(then["responses"], [respond(server, *call) for call in then["calls"]])
        before = [respond(server, *call) | {"bytes": 0} for call in looks]
    with served(*flags) as server:  # Its records are now of two releases.
        assert [respond(server, *call) | {"bytes": 0} for call in looks] == before


@pytest.mark.integration
@each("serve")
def test_the_weeks_of_an_old_history_leave_unknown_what_it_lacks(release, name):
    with served("--model", "models/plain", "--data", name) as server:
        names = server.expect("GET", "/v1/profiles")["profiles"]
        reports = [server.expect("GET", f"/v1/profiles/{quote(n, safe='')}/report") for n in names]
    weeks = [week for report in reports for week in report["weeks"]]
    assert any(week["edits_per_word"] for week in weeks)
    assert {(w["warnings"], w["seconds_per_word"], w["edits_saved"]) for w in weeks} == {
        (None,) * 3
    }


@pytest.mark.integration
@each("serve")
def test_profiles_keep_their_pair_beside_another_model(release, name, reverse_model_folder):
    """The first release stored no languages, and their model is not even the default."""
    then, flags = recorded(release, name), ("--model", reverse_model_folder, "--data", name)
    with served(*flags, "--model", "models/plain") as server:
        assert server.expect("GET", "/v1/profiles") == {"profiles": []}
        responses = [respond(server, *call, "target_language=es") for call in then["calls"]]
    assert_kept(then["responses"], responses)


@each("runs/*")
def test_a_run_is_exported_whole(release, name, catstream):
    done = catstream("export", f"runs/{name}", "--out", "out.csv")
    assert done.returncode == 0, done.stderr
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        columns = {heading: cells for heading, *cells in zip(*csv.reader(file), strict=True)}
    assert_kept(recorded(release, "runs")[name], columns)


@pytest.mark.parametrize("release", RELEASES)
def test_runs_are_compared_with_the_figures_of_their_summaries(release, catstream):
    runs = "runs/simulate", "runs/experiment"
    done = catstream("compare", *runs, "--out", "out.html", env=os.environ | {"COLUMNS": "200"})
    assert done.returncode == 0, done.stderr
    printed = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", done.stdout)]
    for run in runs:
        summary = json.loads(Path(run, "summary.json").read_text("utf-8"))
        for name in "segments", "cumulative_bleumix_difference", "bleu_baseline", "bleu_adaptive":
            assert pytest.approx(abs(summary[name]), abs=0.051) in printed, (run, name)


@each("runs/*")
def test_a_run_is_reported_with_how_its_saving_was_measured(release, name):
    folder = Path("runs", name)
    stored, summary = json.loads((folder / "summary.json").read_bytes()), read_summary(folder)
    assert summary.published_p_value == stored["p_value"]
    assert summary.edit_rate_baseline == stored["edit_rate_baseline"]
    assert summary.verdict.clean_gain.value == pytest.approx(summary.clean_gain)
    assert "overstates the saving" in write_report(folder).read_text("utf-8")


@each("scenarios/*.toml")
def test_a_scenario_keeps_every_key(release, name):
    path = Path("scenarios", name)
    # A path in a scenario starts from the scenario's folder.
    text = re.sub(r'"(?=\.\./|habits\.py)', '"scenarios/', path.read_text("utf-8"))
    loaded = json.loads(msgspec.json.encode(load_scenario(path), enc_hook=str))
    assert_kept(tomllib.loads(text), loaded)
