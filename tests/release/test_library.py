"""A program that was written from the release's docs/python.md, using every name on that page."""

from pathlib import Path

import pytest

import onlinemt
from onlinemt import InputError, Lesson, Mode, Model, Profile, Settings, Suggestion
from onlinemt.corpora import Corpus, Pair, write_tmx
from onlinemt.engines import Candidate, Engine
from onlinemt.moses import export_model, import_model

pytestmark = pytest.mark.usefixtures("stored")
SOURCE, POST_EDIT = "The sitting is closed.", "Se levanta la sesión."


class Shouting(Engine):
    def __init__(self, argument, source_language, target_language):
        self.ending = f" {argument} {source_language} {target_language}"

    def translate(self, source, size):
        best = Candidate(text=source.upper() + self.ending, score=-1.0)
        return [(source, -2.0), best][:size]


def test_training():
    stages = []
    model = onlinemt.train(
        pairs=Corpus("text/train", "en", "es"),
        source_language="en",
        target_language="es",
        out="model",
        dev=[(SOURCE, POST_EDIT)],
        progress=stages.append,
        seed=1,
    )
    onlinemt.warm_up(model=model)
    assert stages
    assert (model.source_language, model.target_language) == ("en", "es")
    assert Model.load(folder="model").fingerprint == model.fingerprint
    assert "sesión" in model.translate(source=SOURCE)


def test_a_profile():
    model = Model.load("models/plain")
    settings = Settings(quality="bleu", aggressiveness=0.5, nbest=20, constraints=2, without=())
    profile = Profile(model=model, mode=Mode.FULL, settings=settings)
    empty = profile.nbytes

    suggestion = profile.translate(source=SOURCE)
    assert isinstance(suggestion, Suggestion)
    assert (suggestion.source, suggestion.match) == (SOURCE, 0)
    assert suggestion.text == model.translate(SOURCE)

    lesson = profile.study(suggestion=suggestion, post_edit="No.", translator="ana", segment=0)
    assert isinstance(lesson, Lesson)
    assert (lesson.source, lesson.post_edit, lesson.translator) == (SOURCE, "No.", "ana")
    assert min(lesson.loss, lesson.step) >= 0
    assert profile.segments == 0
    profile.apply(lesson=lesson)
    profile.apply(profile.study(profile.translate(SOURCE), POST_EDIT, "ana", 0))
    profile.apply(profile.study_pair(source="law", target="norma", translator="glossary"))
    profile.learn(suggestion=profile.translate("The file."), post_edit="El fichero.")
    assert [each.post_edit for each in profile.lessons] == [POST_EDIT, "norma", "El fichero."]
    assert profile.nbytes > empty

    profile = Profile.from_bytes(model=model, data=profile.to_bytes())
    assert (profile.translate(SOURCE).text, profile.translate(SOURCE).match) == (POST_EDIT, 100)
    assert (profile.forget(translator="ana"), profile.segments) == (1, 2)
    assert profile.translate(SOURCE).text != POST_EDIT


def test_modes():
    names = ["static", "rerank", "weights", "oracle", "grow", "full"]
    assert [Mode[name.upper()] for name in names] == names


def test_bleumix():
    assert onlinemt.bleumix(POST_EDIT, POST_EDIT) == pytest.approx(100)
    score = onlinemt.bleumix(translation="Se cierra la sesión.", reference=POST_EDIT, language="es")
    assert score == pytest.approx(48.584, abs=0.001)


def test_input_errors():
    assert issubclass(InputError, ValueError)
    with pytest.raises(InputError):
        Profile.from_bytes(Model.load("models/moses"), Path("profiles/plain/full").read_bytes())


def test_corpora():
    pairs = [Pair(source=SOURCE, target=POST_EDIT, document="minutes"), Pair("law", "ley")]
    Path("my.tmx").write_text("".join(write_tmx(pairs, "en", "es")), "utf-8")
    found = [(each.source, each.target, each.document) for each in Corpus("my.tmx", "en", "es")]
    assert found == [(SOURCE, POST_EDIT, "minutes"), ("law", "ley", "")]
    source, target, document = next(iter(Corpus("my.tmx")))
    assert (source, target, document) == found[0]


def test_an_installed_engine_of_ones_own(stored, monkeypatch):
    (package := Path("site/mine-1.dist-info")).mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[catstream.engines]\nmine = {__name__}:Shouting\n")
    monkeypatch.syspath_prepend(stored / "site")
    stages = []
    model = onlinemt.wrap_engine(
        engine="mine:ha",
        source_language="en",
        target_language="es",
        out="model",
        pairs=Corpus("text/train", "en", "es"),
        progress=stages.append,
    )
    assert stages
    profile = Profile(model)
    suggestion = profile.translate(SOURCE)
    assert suggestion.text == model.translate(SOURCE) == "THE SITTING IS CLOSED. ha en es"
    profile.learn(suggestion, POST_EDIT)
    assert profile.translate(SOURCE).text == POST_EDIT


def test_moses_files():
    tables, stages = Path("tables"), []
    export_model(model=Model.load("models/plain"), out=tables)
    model = import_model(
        table=tables / "phrase-table",
        lm=tables / "lm.arpa",
        source_language="en",
        target_language="es",
        out=Path("model"),
        reordering=tables / "reordering-table",
        ini=tables / "moses.ini",
        progress=stages.append,
    )
    assert stages
    assert model.translate("the market") == "el mercado"
