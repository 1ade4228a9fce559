"""Engines that time out, and that never give the same answer twice."""

from itertools import count

import pytest
from msgspec.structs import replace

from agents.processing import table
from agents.state import commands
from onlinemt import Model, Profile, learners, wrap_engine
from onlinemt.errors import EngineError
from onlinemt.profile.learner import Learner, Translation, Update
from streams.commands import Seed
from streams.events import MAX_OPEN_SUGGESTIONS, NEXT, Outcome, PostEdit, Request, SuggestionReply
from tests.agents.harness import ABOUT, KEY, PROFILE, session


def time_out(*_, **__):
    raise EngineError("The engine did not answer in 30 s.")


@pytest.fixture
def chat(app, monkeypatch):
    """A learner whose every translation is new. It notes the text that it is given back."""

    class ChatLearner(Learner):
        calls, studied, details, update_format = count(), [], b"", "chat/1"

        @staticmethod
        def suits(model, mode):
            return True

        def translate(self, source, context):
            return Translation(f"respuesta{'s' * next(self.calls)} {source}", self.details)

        def study(self, entry, translation):
            self.studied.append(translation.text)
            return Update()

    monkeypatch.setattr("onlinemt.profile.profile.LEARNERS", [ChatLearner, *learners.LEARNERS])
    return ChatLearner


@pytest.mark.parametrize("snapshot_steps", [5, 200])
def test_what_is_learned_is_the_text_shown_and_no_engine_is_asked(
    app, chat, monkeypatch, snapshot_steps
):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", snapshot_steps)
    segments = range(MAX_OPEN_SUGGESTIONS + 2)
    requests = [Request(**ABOUT, seq=n, segment=n, source=f"law {n}") for n in segments]
    shown = [reply.text for reply in app.play(requests)]
    app.restart()
    edits = [PostEdit(**ABOUT, seq=NEXT, id=str(n), segment=n, text="ley") for n in segments]
    assert [outcome.suggestion for outcome in app.play(edits)] == shown == chat.studied
    assert [entry.suggestion for entry in app.table[KEY].history] == shown
    assert next(chat.calls) == len(segments)


def test_a_post_edit_without_a_request_is_translated_once(app, chat):
    outcome = app.send(PostEdit(**ABOUT, seq=0, segment=0, source="law", text="ley"))
    assert [outcome.suggestion] == chat.studied == ["respuesta law"]


@pytest.mark.parametrize("is_away", [False, True])
def test_recovery_keeps_the_text_shown_if_it_cannot_make_the_details_again(
    app, chat, monkeypatch, is_away
):
    chat.details, (request, edit) = b"a list", session(1)
    shown = app.send(request).text
    app.restart()
    if is_away:
        monkeypatch.setattr(chat, "translate", time_out)
    assert [app.send(edit).suggestion] == chat.studied == [shown]


@pytest.mark.parametrize("failing", ["Profile.translate", "Profile.study", "Model.translate"])
@pytest.mark.parametrize("counted", [True, False])
def test_an_engines_failure_rejects_one_event_that_can_be_sent_again(app, failing, counted):
    edit = PostEdit(
        **ABOUT, seq=0 if counted else NEXT, id="1", segment=0, source="law", text="ley"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"onlinemt.{failing}", time_out)
        rejection = app.send(edit)
    assert (rejection.cause, rejection.reason) == ("engine", "The engine did not answer in 30 s.")
    app.restart()
    assert isinstance(app.send(replace(edit, seq=1) if counted else edit), Outcome)
    assert app.export().pairs == (("law", "ley", "ana"),)


@pytest.mark.parametrize("error", [TimeoutError, ConnectionResetError])
def test_an_engine_that_is_away_fails_one_request_and_no_recovery(
    app, tmp_path, monkeypatch, error
):
    class Engine:
        calls, is_away = 0, False

        def translate(self, source, size):
            self.calls += 1
            if self.is_away:
                raise error
            return [("la norma", -1.0), ("la ley", -2.0)]

    engine = Engine()
    for module in "loading", "model":
        monkeypatch.setattr(f"onlinemt.engines.{module}.start_engine", lambda *_: engine)
    wrap_engine("mine:", "en", "es", tmp_path / "model")
    app.restart(Model.load(tmp_path / "model"))
    assert app.send(Request(**ABOUT, seq=0, segment=0, source="the law")).text == "la norma"
    engine.is_away = True
    assert app.send(Request(**ABOUT, seq=1, segment=1, source="the vote")).cause == "engine"
    engine.calls = 0
    app.restart(Model.load(tmp_path / "model"))
    assert (app.table[KEY].translators["ana"].seq, engine.calls) == (2, 0)
    engine.is_away = False
    assert app.send(PostEdit(**ABOUT, seq=2, segment=0, text="la ley")).step > 0


def test_a_failed_request_or_seed_does_not_stop_the_stream(app):
    request = next(session(1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Profile, "translate", time_out)
        patch.setattr(Profile, "study_all", time_out)
        patch.setattr(Profile, "restudy", time_out)
        failed = app.play([request, Seed(**PROFILE, pairs=(("law", "ley"),))])
    assert [reply.cause for reply in failed] == ["engine", "engine"]
    assert isinstance(app.send(replace(request, seq=1)), SuggestionReply)


def test_a_migration_goes_on_from_where_its_engine_failed(app, new_model, monkeypatch):
    monkeypatch.setattr(commands, "MIGRATE_SECONDS", 0)
    app.play(session(3))
    app.restart(new_model)
    assert app.send(app.migration()).next == 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Profile, "translate", time_out)
        assert app.send(app.migration()).cause == "engine"
    assert [answer.next for answer in app.migrate()] == [2, 3, None]


def test_a_profile_with_an_older_learner_goes_on_learning_while_it_is_migrated(
    app, request, monkeypatch
):
    monkeypatch.setattr(commands, "MIGRATE_SECONDS", 0)
    events = list(session(4))
    app.play(events[:6])
    chat = request.getfixturevalue("chat")  # From here on, new profiles get another learner.
    app.restart()
    assert app.send(app.migration()).next == 1
    assert not app.play(events[6:])[0].text.startswith("respuesta")
    assert [answer.next for answer in app.migrate()] == [2, 3, 4, None]
    app.restart()
    assert (len(chat.studied), app.export().segments) == (4, 4)
    assert app.send(Request(**ABOUT, seq=8, segment=4, source="law")).text.startswith("respuesta")
