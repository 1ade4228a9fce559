"""Every name, argument, flag and default of the release is still there. More may be added."""

import json

import msgspec
import pytest

from streams import commands, events
from tests.release import listings
from tests.release.cluster import read_messages
from tests.release.command_line import all_commands
from tests.release.recorded import FIXTURES, assert_kept, released, without

INTERFACE = released("interface")
EVENTS, REPLIES = (read_messages(FIXTURES / f"topics/{x}.jsonl") for x in ("events", "replies"))
INPUT, OUTPUT = events.Event | commands.Command, events.Reply | commands.Answer


@pytest.mark.parametrize("part", ["library", "messages", "command_line"])
def test_every_call_that_the_release_took_is_still_taken(part):
    then, now = INTERFACE[part], getattr(listings, part)()
    if part == "command_line":
        allow_more_values(then, now)
    assert_kept({name: without(then[name], "required") for name in then}, now)
    newly_required = {name: {*now[name]["required"]} - {*then[name]["required"]} for name in then}
    assert not any(newly_required.values()), newly_required


def allow_more_values(then, now):
    """What took a value still does if it has come to take several."""
    for command, about in then.items():
        for name, parameter in about["parameters"].items():
            today = now[command]["parameters"][name]
            if (parameter["takes"], today["takes"]) == ("a value", "values"):
                today["takes"] = "a value"


def test_the_constants_and_unions_of_messages_are_kept():
    assert_kept(INTERFACE["constants"], listings.constants())


def test_the_example_scenarios_are_still_offered():
    (flag,) = (each for each in all_commands()["simulate"].params if "--scenario" in each.opts)
    assert [name for name in INTERFACE["examples"] if name not in flag.help] == []


@pytest.mark.parametrize(("stored", "union"), [(EVENTS, INPUT), (REPLIES, OUTPUT)])
def test_messages_are_read_and_written_as_the_release_did(stored, union):
    decoded = [msgspec.json.decode(json.dumps(each), type=union) for each in stored]
    assert_kept(stored, json.loads(msgspec.json.encode(decoded)))


def test_the_stored_messages_are_of_every_kind():
    kinds = (each["schema"].get("type") for each in INTERFACE["messages"].values())
    tags = {tag for kind in kinds if kind for tag in kind["enum"]}
    abstract = {"Message", "Addressed", "Question"}
    assert tags - abstract == {each["type"] for each in EVENTS + REPLIES}


def test_a_command_makes_its_own_id_and_time():
    first, second = (commands.Inspect(run="monday", profile="legal") for _ in range(2))
    assert first.id != second.id
    assert 0 < first.time <= second.time
