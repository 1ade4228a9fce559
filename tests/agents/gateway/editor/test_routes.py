"""How the editor's server opens and saves files."""

import re
from base64 import b64decode, b64encode

import pytest

from agents.gateway.editor import STATIC, Upload, read_segments, write_targets
from onlinemt.errors import InputError
from onlinemt.formats.document import Target
from onlinemt.memory.history import Doubt


def upload(name, text, targets=()):
    return Upload(name, text.encode(), ("en", "es"), dict(targets))


def test_a_segment_with_numbered_tags_cannot_be_joined():
    segments = read_segments(upload("a.md", r"Use a \* here. Use a \_ there. Use none."))
    assert [each.joinable for each in segments] == [False, False, True]


def test_a_joined_segment_keeps_its_source_if_their_translation_is_left_out():
    targets = enumerate(map(Target, ["Uno <1/><1/> dos.", "", "Tres."]))
    saved = write_targets(upload("a.md", r"One \* here. Two. Three.", targets))
    assert (saved.data, saved.refused) == (rb"One \* here. Two. Tres.", {0: "<1/> is there twice"})


def test_a_template_is_saved_as_a_catalogue():
    assert write_targets(upload("app.pot", 'msgid "a"\nmsgstr ""\n')).name == "app.es.po"


def test_a_long_text_is_refused():
    with pytest.raises(InputError, match="text and Markdown of up to 1 MB"):
        read_segments(upload("a.MD", "a" * 1_000_001))


@pytest.mark.integration
def test_a_file_may_be_larger_than_a_call_to_the_api(server):
    data = b"# A comment.\n" * 50_000 + b'msgid "a"\nmsgstr "b"\n'
    body = {"name": "a.po", "data": b64encode(data).decode(), "languages": ["en", "es"]}
    assert b64decode(server.expect("POST", "/editor/save", body)["data"]) == data


def test_a_draft_is_shown_and_survives_saving():
    draft = '<source>Yes</source><target state="needs-translation">Pues sí</target>'
    units = f"<trans-unit>{draft}</trans-unit><trans-unit><source>No</source></trans-unit>"
    text = f"<xliff><file>{units}</file></xliff>"
    assert [each.target for each in read_segments(upload("a.xlf", text))] == ["Pues sí", ""]
    assert draft.encode() in write_targets(upload("a.xlf", text, {1: Target("Nunca")})).data


def test_the_reviewers_page_has_words_for_each_doubt():
    described = re.findall(r'^  "?([\w-]+)"?: "', (STATIC / "review.js").read_text(), re.MULTILINE)
    assert set(described) == set(Doubt) - {Doubt.REJECTED}
