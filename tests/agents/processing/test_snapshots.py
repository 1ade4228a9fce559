"""An erasure finishes by itself wherever it is cut short, and leaves no byte of what it erased."""

import asyncio
import shutil
from threading import Event

import pytest

from agents.processing import snapshots, table
from agents.runtime.embedded import embedded
from agents.state import changelog, recovery
from agents.state.changelog import ChangelogStore
from agents.state.models import Models
from onlinemt import Profile
from streams import codec
from streams.commands import Answer, Delete, Export, Forget, Inspect, Seed
from streams.events import Notice, Outcome, PostEdit, Request
from tests import toy
from tests.agents.harness import ABOUT, KEY, PROFILE, session
from tests.erasure import ASKED, KEPT, NAME, SECRETS, TAUGHT, WAITING, found_in, team_events

PATIENCE_SECONDS = 120
ERASURES = [Forget(**PROFILE, translator=NAME), Delete(**PROFILE)]


def stored(app):
    return found_in(b"".join(each.key + each.value for each in app.changelog.values()))


@pytest.fixture(params=[3, 200], ids=["snapshots", "steps"])
def team(app, request, monkeypatch):
    monkeypatch.setattr(table, "SNAPSHOT_STEPS", request.param)
    app.play(team_events(**PROFILE))
    assert stored(app) == SECRETS
    return app


@pytest.mark.parametrize("command", ERASURES, ids=["forget", "delete"])
@pytest.mark.parametrize("is_read_again", [False, True])
def test_a_worker_may_die_after_any_record_of_an_erasure(team, command, is_read_again):
    before, batch = dict(team.changelog), team.process(command, team.offset)
    records = batch.changelog + batch.tombstones
    for written in range(1, len(records)):
        team.changelog = dict(before)
        team.write(records[:written])
        team.restart()
        replies = team.pause()
        if is_read_again:
            replies += team.process(command, team.offset).replies
        assert [type(reply) for reply in replies] == [Notice, Answer]
        assert replies[1].segments == isinstance(command, Forget)
        assert stored(team) == []


@pytest.mark.parametrize(
    "command", [Forget(**PROFILE, translator=NAME), Delete(run="run", profile=NAME)], ids=type
)
def test_no_file_holds_erased_text_wherever_the_server_was_killed(
    toy_model, tmp_path, monkeypatch, command
):
    data, kills, write = tmp_path / "data", [], ChangelogStore.write
    whose = {"run": "run", "profile": command.profile}

    def in_files(folder):
        return found_in(b"".join(file.read_bytes() for file in folder.iterdir()))

    def write_and_copy(store, records):
        write(store, records)
        kills.append(shutil.copytree(data, tmp_path / str(len(kills))))

    async def play():
        async with embedded(Models(toy_model), data) as client:
            for event in team_events(**whose):
                await client.send(event)
            await client.ask(Inspect(**whose))
            await client.pipeline.until_idle()
            assert in_files(data) == SECRETS
            with monkeypatch.context() as patch:
                patch.setattr(ChangelogStore, "write", write_and_copy)
                await client.ask(command)
            assert in_files(data) == []
        assert len(kills) > 4
        for folder in kills:
            async with embedded(Models(toy_model), folder) as client:
                await client.pipeline.until_idle()  # No event names the profile.
                assert in_files(folder) == []
                pairs = (await client.ask(Export(**whose))).pairs
                assert pairs == (((*KEPT, "bo"),) if isinstance(command, Forget) else ())

    monkeypatch.setattr(table, "SNAPSHOT_STEPS", 4)
    monkeypatch.setattr(changelog, "MAX_RECORD_BYTES", 2_000)
    monkeypatch.setattr(snapshots, "DELETED_BYTES", 2_000)
    asyncio.run(play())


def test_a_colleagues_waiting_suggestion_does_not_bring_the_wording_back(team):
    team.send(ERASURES[0])
    bo = ABOUT | {"translator": "bo"}
    repeated = team.play([Request(**bo, seq=2, segment=1, source=WAITING)])[-1]
    outcome = team.send(PostEdit(**bo, seq=3, segment=1, text="Otra cosa."))
    assert (outcome.source, outcome.suggestion) == (WAITING, outcome.baseline)
    assert found_in(codec.encode(repeated) + codec.encode(outcome)) == stored(team) == []


def test_someone_who_only_asked_is_forgotten_and_their_old_events_stay_repeats(app):
    asking = Request(**ABOUT | {"translator": NAME}, seq=0, segment=0, source=ASKED)
    *_, shown = app.play([asking, *list(session(2))[:3]])
    app.send(ERASURES[0])
    assert stored(app) == []
    app.restart()
    assert [reply.kind for reply in app.play([asking])] == ["duplicate"]
    assert app.send(list(session(2))[3]).suggestion == shown.text


def test_erased_text_leaves_the_swap_file(team):
    def swapped():
        team.table._swap_file._file.seek(0)
        return found_in(team.table._swap_file._file.read())

    team.table.data.max_bytes = 1
    team.play([Inspect(run="run", profile="other")], key=b"run/other")
    team.client.app.loop.run_until_complete(team.table._swapped[KEY])
    assert swapped() == SECRETS
    team.table.data.max_bytes = 2**30
    team.send(ERASURES[0])
    assert swapped() == []


def test_the_profile_translates_and_learns_while_it_forgets(toy_model, tmp_path, monkeypatch):
    released, forget = Event(), Profile.forget
    bo = ABOUT | {"translator": "bo", "segment": 7}

    def forget_slowly(profile, selection):
        released.wait(PATIENCE_SECONDS)
        return forget(profile, selection)

    async def play():
        async with embedded(Models(toy_model), tmp_path) as client:
            outcomes = (each async for each in client.replies() if isinstance(each, Outcome))
            for event in team_events(**PROFILE):
                await client.send(event)
            forgetting = asyncio.create_task(client.ask(ERASURES[0]))
            inspecting = asyncio.create_task(client.ask(Inspect(**PROFILE)))  # It holds nobody up.
            await asyncio.sleep(0)
            await client.send(Request(**bo, seq=3, source=TAUGHT[0]))
            await client.send(PostEdit(**bo, seq=4, text="Otra cosa."))
            while (outcome := await anext(outcomes)).segment != 7:
                pass
            assert found_in(outcome.suggestion.encode()) and not forgetting.done()
            exporting = asyncio.create_task(client.ask(Export(**PROFILE)))
            await asyncio.sleep(0)
            released.set()
            assert (await forgetting).segments == 1
            assert list((await inspecting).taught) == ["bo"]
            assert [author for *_, author in (await exporting).pairs] == ["bo", "bo"]
            assert found_in(b"".join(file.read_bytes() for file in tmp_path.iterdir())) == []
        async with embedded(Models(toy_model), tmp_path) as client:
            pairs = (await client.ask(Export(**PROFILE))).pairs
            assert pairs == ((*KEPT, "bo"), (TAUGHT[0], "Otra cosa.", "bo"))

    monkeypatch.setattr(Profile, "forget", forget_slowly)
    asyncio.run(asyncio.wait_for(play(), PATIENCE_SECONDS))


def test_a_signal_leaves_a_snapshot_of_what_was_just_learned(toy_model, tmp_path, monkeypatch):
    async def play():
        with pytest.raises(asyncio.CancelledError):
            async with embedded(Models(toy_model), tmp_path) as client:
                await client.ask(Seed(**PROFILE, pairs=tuple(toy.document(0, 30))))
                raise asyncio.CancelledError
        monkeypatch.setattr(recovery, "read_step", pytest.fail)
        async with embedded(Models(toy_model), tmp_path) as client:
            assert (await client.ask(Inspect(**PROFILE))).segments == 30

    monkeypatch.setattr(table, "SNAPSHOT_STEPS", 20)
    asyncio.run(play())
