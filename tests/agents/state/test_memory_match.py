from streams.commands import Forget, Seed
from streams.events import Request
from tests.agents.harness import ABOUT, PROFILE


def is_stored(app, text):
    return any(text.encode() in record.value for record in app.changelog.values())


def test_a_match_that_a_teammate_was_shown_is_erased_with_its_author(app):
    pair = "The council changes the old law.", "Un secreto."
    app.send(Seed(**PROFILE, pairs=(pair,), translator="bo"))
    shown = app.send(Request(**ABOUT, seq=0, segment=0, source="The council changes the new law."))
    assert (shown.memory.target, shown.memory.translator) == ("Un secreto.", "bo")
    assert is_stored(app, "Un secreto.")
    app.send(Forget(**PROFILE, translator="bo"))
    assert not is_stored(app, "Un secreto.")
