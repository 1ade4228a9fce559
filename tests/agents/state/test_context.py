import pytest

from streams.commands import Pretranslate, Seed
from streams.events import PostEdit, Request
from tests.agents.harness import ABOUT, PROFILE


def translations(app, *sources):
    return [each.text for each in app.send(Pretranslate(**PROFILE, sources=sources)).translations]


def test_a_post_edit_has_the_context_of_its_request_through_restarts(app):
    for n, (context, text) in enumerate([("menu", "Abre"), ("state", "Abierto")]):
        app.send(Request(**ABOUT, seq=2 * n, segment=n, source="Open", context=context))
        app.restart()
        app.send(PostEdit(**ABOUT, seq=2 * n + 1, segment=n, text=text))
    app.restart()
    app.send(PostEdit(**ABOUT, seq=4, segment=0, text="Abrir"))
    app.send(PostEdit(**ABOUT, seq=5, segment=9, text="Abra", source="Open", context="door"))
    app.restart()
    found = translations(app, ("Open", "menu"), ("Open", "state"), ("Open", "door"))
    assert found == ["Abrir", "Abierto", "Abra"]
    assert app.export().contexts == ("state", "menu", "door")


def test_numbered_pairs_are_learned_once_and_can_be_revised(app):
    def seed(*targets):
        pairs = tuple(("Open", target) for target in targets)
        return app.send(Seed(**PROFILE, pairs=pairs, segments=(1, 2)))

    first, second = seed("Abre", "Abrir"), seed("Abre", "Abrir")
    assert (second.segments, second.profile_bytes) == (2, first.profile_bytes)
    assert seed("Abre", "Abra").segments == 2
    app.restart()
    assert translations(app, ("Open", "")) == ["Abra"]


def test_pretranslating_stores_nothing(app):
    assert len(translations(app, *[("the law", "")] * 30)) == app.model.events_in_batch
    assert not app.changelog


def test_contexts_must_be_as_many_as_pairs():
    with pytest.raises(ValueError, match="as long as"):
        Seed(**PROFILE, pairs=(("a", "b"),), contexts=("c", "d"))
