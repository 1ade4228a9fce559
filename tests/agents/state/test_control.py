"""What the control shows, and what is learned and recorded from it."""

import pytest
from msgspec.structs import replace

from agents.processing import table
from onlinemt import Model, wrap_engine
from onlinemt.systems import SystemSpec
from streams.commands import CheckTranslation, EditTerm, Export, Pretranslate, Seed
from streams.events import Outcome, PostEdit, Request
from tests.agents.harness import ABOUT, PROFILE, Harness, session

SOURCE = "The law needs the report."


def history(app):
    return app.send(Export(**PROFILE, history=True)).history


def test_the_control_gives_nothing_learned_away(app, toy_model):
    app.send(Seed(**PROFILE, pairs=((SOURCE, "La norma quiere el informe."),)))
    app.send(EditTerm(**PROFILE, action="add", source="law", target="norma"))
    baseline = toy_model.translate(SOURCE)
    shown = app.send(Request(**ABOUT, seq=0, segment=0, source=SOURCE, control_share=1))
    assert (shown.text, shown.match, shown.memory, shown.warnings) == (baseline, 0, None, ())

    check = {"source": SOURCE, "target": baseline}
    assert app.send(CheckTranslation(**PROFILE, **check)).failures
    assert not app.send(CheckTranslation(**PROFILE, **check, control_share=1)).failures
    assert (
        "norma" in app.send(Pretranslate(**PROFILE, sources=((SOURCE, ""),))).translations[0].text
    )


@pytest.mark.parametrize("snapshot_steps", [3, 200])
def test_the_learner_takes_the_same_steps_with_a_control_and_through_restarts(
    app, toy_model, tmp_path_factory, monkeypatch, snapshot_steps
):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", snapshot_steps)
    events = [
        replace(each, text=each.text.replace(" el ", " aquel ").replace(" la ", " aquella "))
        if isinstance(each, PostEdit)
        else replace(each, control_share=0.5)
        for each in session(14)
    ]
    replies = []
    for event in events:
        replies += app.play([event])
        app.restart()
    with Harness(toy_model, tmp_path_factory.mktemp("steady")) as steady:
        wanted = [each for each in steady.play(events) if isinstance(each, Outcome)]
    outcomes = [each for each in replies if isinstance(each, Outcome)]
    assert [(o.suggestion, o.step) for o in outcomes] == [(o.suggestion, o.step) for o in wanted]
    control = [(e, o) for e, o in zip(history(app), outcomes, strict=True) if e.is_control]
    assert 0 < len(control) < len(outcomes)
    assert all(entry.suggestion == toy_model.translate(entry.source) for entry, _ in control)
    assert any(outcome.step for _, outcome in control)


@pytest.mark.parametrize(
    ("shares", "is_from_suggestion", "recorded"),
    [([1, 1], True, 1), ([1], False, 0), ([], True, 0), ([0, 1], True, 0), ([1, 0, 1], True, 0)],
    ids=["asked twice", "not edited", "never asked", "seen before", "seen between"],
)
def test_only_a_post_edit_of_one_arms_text_is_compared(app, shares, is_from_suggestion, recorded):
    segment = ABOUT | {"segment": 0, "source": SOURCE}
    app.play(Request(**segment, seq=n, control_share=share) for n, share in enumerate(shares))
    app.send(PostEdit(**segment, seq=len(shares), text="x", is_from_suggestion=is_from_suggestion))
    (entry,) = history(app)
    assert (entry.control_share, entry.is_control) == (recorded, bool(recorded))


ENGINE = """
class Echo:
    def __init__(self, *arguments): ...
    def translate(self, source): return source.replace("law", "ley")
"""


@pytest.mark.parametrize("kind", ["engine", "system"])
def test_other_learners_learn_from_the_control_too(kind, tmp_path):
    if kind == "engine":
        (tmp_path / "echo.py").write_text(ENGINE, encoding="utf-8")
        wrap_engine(f"{tmp_path / 'echo.py'}:Echo", "en", "es", tmp_path / "model")
        model = Model.load(tmp_path / "model")
    else:
        model = SystemSpec("onlinemt.examples:WordForWord", "en", "es").load()
    with Harness(model, tmp_path) as app:
        for n, verb in enumerate(["ends", "begins", "waits", "stays", "goes", "grows"]):
            source, about = f"the law {verb}", ABOUT | {"segment": n}
            shown = app.send(Request(**about, seq=2 * n, source=source, control_share=1)).text
            assert shown == model.translate(source)
            app.restart()
            first, _, last = shown.split()
            app.send(PostEdit(**about, seq=2 * n + 1, text=f"{first} norma {last}"))
        learned = app.send(Request(**ABOUT, seq=12, segment=6, source="the law falls"))
    assert "norma" in learned.text.lower()
