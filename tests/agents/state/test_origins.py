"""An outcome says who taught what its suggestion used."""

from itertools import count

import pytest

from onlinemt.profile.origins import Origin, OriginKind
from streams.commands import EditTerm, Forget
from streams.events import NEXT, PostEdit, Request
from tests import toy
from tests.agents.harness import ABOUT, PROFILE, session

LESSON = "The council supports the bokida.", "El consejo apoya el ramuno."
NEW = "The new law needs the bokida here."
IDS = map(str, count())


def request(app, translator, segment, source):
    about = ABOUT | {"translator": translator, "seq": NEXT, "id": next(IDS)}
    return app.send(Request(**about, segment=segment, source=source))


def post_edit(app, translator, segment, text="Otra cosa."):
    about = ABOUT | {"translator": translator, "seq": NEXT, "id": next(IDS)}
    return app.send(PostEdit(**about, segment=segment, text=text))


def teach(app, translator, segment, source, text="Otra cosa."):
    request(app, translator, segment, source)
    return post_edit(app, translator, segment, text)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_wording_names_its_first_teacher(app, restarts):
    assert teach(app, "ana", 7, *LESSON).origins == ()
    teach(app, "cy", 0, "The bokida is old.", "El ramuno está viejo.")
    shown = request(app, "bo", 0, NEW)
    if restarts:
        app.restart()
    outcome = post_edit(app, "bo", 0)

    pairs = [each for each in outcome.origins if each.kind != OriginKind.MATCH]
    assert [(p.translator, p.segment) for p in pairs if "ramuno" in p.target] == [("ana", 7)]
    assert outcome.shown_at == shown.time


def test_an_exact_match_names_its_author_and_copies_no_text(app):
    teach(app, "ana", 7, *LESSON)
    assert teach(app, "bo", 0, LESSON[0]).origins[0] == Origin(OriginKind.MATCH, "ana", 7)


def test_a_term_names_whoever_added_it(app):
    app.send(EditTerm(**PROFILE, action="add", source="law", target="norma", translator="ana"))
    origins = teach(app, "bo", 0, NEW).origins
    assert Origin(OriginKind.TERM, "ana", None, "law", "norma") in origins


def test_what_was_taught_after_the_suggestion_is_not_behind_it(app):
    teach(app, "ana", 7, *LESSON)
    shown = request(app, "bo", 0, NEW)
    teach(app, "cy", 0, NEW, shown.text)
    assert {each.translator for each in post_edit(app, "bo", 0).origins} == {"ana"}


@pytest.mark.parametrize("document", range(3))
def test_each_wording_is_in_the_suggestion_and_in_the_earlier_post_edit_that_it_names(
    app, document
):
    pairs, found = toy.document(document, 25), 0
    for outcome in app.play(session(25, document))[1::2]:
        for origin in (each for each in outcome.origins if each.kind != OriginKind.MATCH):
            source, post_edit = (text.lower() for text in pairs[origin.segment])
            assert origin.segment < outcome.segment
            assert origin.target in outcome.suggestion
            assert origin.target.lower() in post_edit
            assert origin.target not in outcome.baseline.split()
            assert set(source.strip(".").split()) & set(outcome.source.strip(".").split()) - {"the"}
            found += 1
    assert found >= 5


def test_a_forgotten_teacher_is_not_named_in_a_repeated_outcome(app):
    teach(app, "ana", 7, *LESSON)
    request(app, "bo", 0, NEW)
    edit = PostEdit(**ABOUT | {"translator": "bo"}, seq=1, segment=0, text="Otra cosa.")
    assert app.send(edit).origins
    app.send(Forget(**PROFILE, translator="ana"))
    assert app.play([edit])[-1].origins == ()
