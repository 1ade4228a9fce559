import pytest

from onlinemt.errors import InputError


@pytest.mark.parametrize(
    "line",
    [
        '{"source": "fuse", "target": "fusible", "score": 0.5, "tags": []}',
        '{"id": 7, "es": "fusible", "en": "fuse"}',
        '{"translation": {"de": "Sicherung", "en": "fuse", "es": "fusible"}}',
        '{"src": "fusible", "tgt": "fuse", "src_lang": "spa", "tgt_lang": "eng"}',
    ],
)
def test_keys_are_read_as_a_header(read, line):
    assert read("a.jsonl", f"\ufeff{line}\r\n\r\n{line}", "en", "es") == [("fuse", "fusible")] * 2


def test_null_is_an_empty_side(read):
    assert read("a.ndjson", '{"en": "a", "es": null}\n{"en": "b", "es": "c"}') == [("b", "c")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"en": "a", "es": "b"}\n{"en": "c", "es"', "line 2: not a JSON object"),
        ('["a", "b"]', "line 1: not a JSON object"),
        ('{"question": "a", "answer": "b"}', "it has question, answer"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.jsonl", text)
