"""Wrote `fixtures/`, but for its scenarios. It runs on commit 9d3c322, release 0.1.0, only.

Any later code would store its own formats, and the tests would then compare it with itself. It is
kept to show how the files were made. With this folder copied into a checkout of that commit:

    python -m tests.release.write_fixtures [PART...]
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import msgspec

import onlinemt
from onlinemt import Model, Profile, Settings
from onlinemt.moses import export_model, import_model
from streams import commands, events
from tests import toy
from tests.kafka_fixtures import service
from tests.release import cluster, gateway_use, library_use, listings, run_use
from tests.release.cluster import RUN
from tests.release.event_sequences import (
    TIME,
    Sender,
    deleted_events,
    large_events,
    steps_only_events,
    team_events,
)
from tests.release.library_use import GLOSSARY, TAUGHT, pairs, revised
from tests.release.recorded import FIXTURES
from tests.serving import Server, served

RELEASE = "9d3c322"
MODES = "static", "rerank", "weights", "grow", "full"
UNUSUAL = {
    "quality": "ter",
    "aggressiveness": 0.25,
    "nbest": 7,
    "constraints": 2,
    "without": frozenset({"memory", "dense-updates"}),
}
SYNONYMS = {
    "apoya": "respalda",
    "cambia": "modifica",
    "necesita": "requiere",
    "sigue": "acata",
    "aquí": "acá",
    "archivo": "fichero",
}
MARKUP = "Save <b>%s</b> in the Budget 2024 file.", "Guarde <b>%s</b> en el archivo «Budget 2024»."


def catstream(*arguments, input=None):
    command = [sys.executable, "-m", "catstream", *map(str, arguments)]
    done = subprocess.run(command, input=input, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout


@contextmanager
def scratch():
    with TemporaryDirectory() as folder:
        yield Path(folder)


def new_folder(name):
    shutil.rmtree(name, ignore_errors=True)
    Path(name).mkdir(parents=True)
    return Path(name)


def record(name, answers):
    Path("answers").mkdir(exist_ok=True)
    Path("answers", f"{name}.json").write_text(f"{laid_out(answers)}\n", "utf-8")


def laid_out(value, indent="\n "):
    """JSON in which a short value takes one line."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) <= 200 or not isinstance(value, dict | list | tuple):
        return text
    if isinstance(value, dict):
        items = (f"{laid_out(key)}: {laid_out(value[key], indent + ' ')}" for key in value)
    else:
        items = (laid_out(each, indent + " ") for each in value)
    return text[0] + indent + f",{indent}".join(items) + indent[:-1] + text[-1]


def with_synonyms(text):
    pattern = "|".join(SYNONYMS)
    return [(en, re.sub(pattern, lambda word: SYNONYMS[word[0]], es)) for en, es in text]


def write_text():
    """Translators prefer words that are rare in the training text, so every mode has to learn."""
    folder, document = new_folder("text"), with_synonyms(toy.document(0, 20))
    toy.write(folder / "train", toy.pairs(36) + with_synonyms(toy.pairs(14, seed=2)))
    toy.write(folder / "work", [*document[:4], MARKUP, *document[4:14]])
    market = "The market needs the old law.", "El bazar necesita la ley caduca."
    near = tuple(side.replace("2024", "2025") for side in MARKUP)
    toy.write(folder / "probes", [*document[14:17], market, near])
    text = [pair for number in range(7) for pair in with_synonyms(toy.document(number, 4))]
    toy.write(folder / "documents", text, [f"document-{n // 4}" for n in range(len(text))])


def write_models():
    folder, training = new_folder("models"), pairs("train")
    plain = onlinemt.train(training, "en", "es", folder / "plain", dev=toy.pairs(30, seed=1))
    with scratch() as temporary:
        export_model(onlinemt.train(training[:20], "en", "es", temporary / "m"), temporary / "t")
        table, lm, reordering, ini = (
            temporary / "t" / name
            for name in ("phrase-table", "lm.arpa", "reordering-table", "moses.ini")
        )
        import_model(table, lm, "en", "es", folder / "moses", reordering, ini)
    sources = "".join(f"{source}\n" for source, _ in pairs("work") + pairs("probes"))
    lists = catstream("translate", "--model", folder / "plain", "--nbest", 8, input=sources)
    Path("text/lists.sources").write_text(sources, "utf-8")
    without_features = re.sub(r"\|\|\| [^|]* (?=\|\|\|[^|]*\n)", "||| ", lists)
    Path("text/lists.nbest").write_text(without_features, "utf-8")
    engine = "nbest:text/lists.nbest,text/lists.sources"
    languages = plain.source_language, plain.target_language
    onlinemt.wrap_engine(engine, *languages, folder / "nbest", training[:10])
    onlinemt.wrap_engine(engine, *languages, folder / "nbest-untrained")
    record(
        "models", {path.name: library_use.use_model(path.name) for path in sorted(folder.iterdir())}
    )


def teach(profile, model):
    """A memory, a glossary, two translators, and a second post-edit of one segment."""
    work = pairs("work", model)
    for source, target in pairs("train", model)[:2]:
        profile.apply(profile.study_pair(source, target, "memory.tmx"))
    for source, target in GLOSSARY:
        profile.apply(profile.study_pair(source, target, "glossary.csv"))
    for segment, (source, post_edit) in enumerate(work[:TAUGHT]):
        translator = ("ana", "ben")[segment % 2]
        profile.apply(profile.study(profile.translate(source), post_edit, translator, segment))
    source, post_edit = work[1]
    profile.apply(profile.study(profile.translate(source), revised(post_edit), "ben", 1))


def write_profiles():
    folder, answers = new_folder("profiles"), {}
    plans = [(model, mode, mode, None) for model in ("plain", "nbest") for mode in MODES]
    plans += [(model, "full", "full", None) for model in ("moses", "nbest-untrained")]
    plans += [("plain", "settings", "full", Settings(**UNUSUAL))]
    for model, name, mode, settings in plans:
        profile = Profile(Model.load(f"models/{model}"), mode, settings)
        teach(profile, model)
        (folder / model).mkdir(exist_ok=True)
        (folder / model / name).write_bytes(profile.to_bytes())
        answers[f"{model}/{name}"] = {
            "contents": library_use.contents(profile),
            "going on": library_use.go_on(profile, model),
        }
    record("profiles", answers)


def write_t5():
    folder = new_folder("t5")
    model = onlinemt.wrap_engine("huggingface:google-t5/t5-small", "en", "fr", folder / "model")
    profile = Profile(model)
    for pair in ("house", "demeure"), ("the", "la"):
        profile.apply(profile.study_pair(*pair, "glossary.csv"))
    post_edits = {
        "The sitting is closed.": "La séance est levée.",
        "The committee supports the report.": "La commission soutient le rapport.",
        "Save <b>%s</b> today.": "Enregistrez <b>%s</b> aujourd'hui.",
    }
    for segment, (source, post_edit) in enumerate(post_edits.items()):
        profile.apply(profile.study(profile.translate(source), post_edit, "ana", segment))
    (folder / "profile").write_bytes(profile.to_bytes())
    assert "demeure" in profile.translate("The house is small.").text
    record("t5", {"fingerprint": model.fingerprint, "contents": library_use.contents(profile)})


def write_t5_data():
    """A profile so young that `profiles.sqlite` has only its steps, and an open request."""
    terms = [{"source": "house", "target": "demeure"}, {"source": "the", "target": "la"}]
    with served("--model", "t5/model", "--data", new_folder("t5/serve")) as server:
        server.expect("POST", "/v1/profiles/ana/pairs", {"pairs": terms, "translator": "glossary"})
        server.post_edit("The sitting is closed.", "La séance est levée.", translator="ana")
        server.post_edit("The report is long.", "Ce compte rendu est long.", translator="ana")
        assert "demeure" in server.translate("The house is small.", translator="ana")
        shown = server.translate("The debate is closed.", translator="ana")
        profile = gateway_use.respond(server, "GET", "/v1/profiles/ana")
    record("t5-serve", {"profile": profile, "shown": shown})


def write_gateway(model, name):
    """`profiles.sqlite`, and the responses of a server that was started on it again."""
    work, probes = pairs("work"), pairs("probes")
    legal = "/v1/profiles/legal"

    def translate(source, translator="ana", profile="legal"):
        body = {"source": source, "translator": translator, "profile": profile}
        return "POST", "/v1/translate", body

    def post_edit(source, text, *whose):
        return "POST", "/v1/post-edit", translate(source, *whose)[2] | {"post_edit": text}

    def my_memory(call, **fields):
        return "GET", f"/{call}?{urlencode(fields | {'langpair': 'en|es', 'user': 'eva'})}", None

    glossary = [{"source": source, "target": target} for source, target in GLOSSARY]
    before = [
        ("POST", f"{legal}/pairs", {"pairs": glossary, "translator": "glossary.csv"}),
        post_edit(work[0][0], "Veneno.", "mallory"),
        *(post_edit(*pair) for pair in work[:3]),
        translate(work[3][0]),  # It stays open, in the snapshot.
        ("DELETE", f"{legal}/translators/mallory", None),
        *(post_edit(*pair, "ben") for pair in work[4:7]),
        post_edit(work[4][0], revised(work[4][1]), "ben"),
        translate(work[7][0], "ben"),  # It stays open, in a step.
        post_edit(*work[8]),
        my_memory("set", seg=work[0][0], tra=work[0][1]),
        post_edit(*work[0], "ana", "deleted"),
        ("DELETE", "/v1/profiles/deleted", None),
    ]
    look = [("GET", path, None) for path in ("/v1/profiles", legal, f"{legal}/tmx")]
    look += [translate(source) for source, _ in probes]
    after = [
        *look,
        ("GET", "/v1/profiles/deleted", None),
        my_memory("get", q=work[0][0]),
        post_edit(*work[3]),
        post_edit(*work[7], "ben"),
        post_edit(work[1][0], revised(work[1][1])),
        post_edit(*work[1], "ana", "deleted"),
        *(post_edit(*pair) for pair in work[9:12]),
        ("DELETE", f"{legal}/translators/ben", None),
        *look,
    ]
    with served("--model", model, "--data", new_folder(name)) as server:
        for call in before:
            server.expect(*call)
    with scratch() as temporary:
        data = shutil.copytree(name, temporary / name)
        with served("--model", model, "--data", data) as server:
            responses = [gateway_use.respond(server, *call) for call in after]
    record(name, {"calls": after, "responses": responses})


def write_messages(path, messages):
    lines = (json.dumps(message, ensure_ascii=False) for message in messages)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def write_topics():
    """The changelog and the replies that a worker left, and the events to send next."""
    folder = new_folder("topics")
    sequences = deleted_events(), large_events(), steps_only_events(), team_events()
    before, after = ([each for pair in sequences for each in pair[n]] for n in (0, 1))
    start = events.Notice(run=RUN, time=TIME, kind="run-start", label="full")
    listing = Sender("").command(commands.ListProfiles)
    with scratch() as logs, cluster.empty_cluster(logs) as topics:
        topics.send([msgspec.to_builtins(start), *before])
        with cluster.worker_on(topics, "models/plain", logs):
            replies, sent = topics.replies(), topics.read(cluster.EVENTS)
        by_partition = [[r for r in sent if r[1] == n] for n in range(cluster.PARTITIONS)]
        stored = {
            "changelog": topics.read(cluster.CHANGELOG),
            "committed": [len(records) - 1 for records in by_partition],
            "uncommitted": [records[-1] for records in by_partition],
        }
    data = gzip.compress(msgspec.msgpack.encode(stored), mtime=0)
    (folder / "records.msgpack.gz").write_bytes(data)
    write_messages(folder / "replies.jsonl", replies)
    later = Sender("solo").event(events.SessionStart, "dan", mode="rerank")
    write_messages(folder / "events.jsonl", [listing, later, *after])


def write_replies():
    """What a worker and a monitor that were started on those topics gave."""
    with scratch() as logs, cluster.empty_cluster(logs) as topics:
        cluster.restore(topics, Path("topics"))
        with (
            cluster.worker_on(topics, "models/plain", logs),
            service("monitor", "--kafka", topics.address, "--port", 0, log=logs / "log") as monitor,
        ):
            record("topics", cluster.by_profile(topics.replies()))
            page = Server(monitor.wait_for(r"http://\S+")[0])
            time.sleep(10)  # For the monitor to read every reply.
            record("metrics", listings.metrics(page.call("GET", "/metrics").body.decode(), RUN))


def write_interface():
    parts = "library", "messages", "constants", "command_line"
    examples = Path(onlinemt.__file__).parents[1].glob("simulator/scenarios/*.toml")
    listed = {part: getattr(listings, part)() for part in parts}
    record("interface", listed | {"examples": sorted(path.stem for path in examples)})
    with scratch() as data, served("--model", "models/plain", "--data", data) as server:
        record("openapi", listings.openapi(server.expect("GET", "/openapi.json")))


def write_runs():
    folder, answers = new_folder("runs"), {}
    with scratch() as temporary:
        for name, command in run_use.RUNS.items():
            catstream(*command.split(), "--out", folder / name)
            (folder / name / "report.html").unlink()  # It is large, and no command reads it.
            catstream("export", folder / name, "--out", temporary / "out.csv")
            answers[name] = run_use.columns(temporary / "out.csv")
        compared = catstream("compare", "runs/simulate", "runs/experiment")
        for name in "closed", "open":
            out = temporary / name
            catstream(*run_use.SIMULATE.split(), f"scenarios/{name}.toml", "--out", out)
            answers[name] = run_use.summary(out)["settings"]
    record("runs", answers | {"compare": run_use.numbers(compared)})


PARTS = {
    "text": write_text,
    "models": write_models,
    "profiles": write_profiles,
    "t5": write_t5,
    "t5-serve": write_t5_data,
    "serve": partial(write_gateway, "models/plain", "serve"),
    "serve-engine": partial(write_gateway, "models/nbest", "serve-engine"),
    "topics": write_topics,
    "replies": write_replies,
    "runs": write_runs,
    "interface": write_interface,
}

if __name__ == "__main__":
    root = Path(onlinemt.__file__).parents[1]
    commit = subprocess.check_output(["git", "-C", root, "rev-parse", "HEAD"], text=True)
    if not commit.startswith(RELEASE):
        sys.exit(f"This runs on commit {RELEASE} only.")
    os.environ["COLUMNS"] = "200"  # Or else `compare` breaks numbers across lines.
    with chdir(FIXTURES):
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
