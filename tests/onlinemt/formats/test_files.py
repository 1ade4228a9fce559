"""Every format is decoded and cut into lines alike, and what can be translated can be learned."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.corpora import Corpus
from onlinemt.errors import InputError
from onlinemt.formats.document import State, Target
from onlinemt.formats.files import decode, split_lines
from onlinemt.formats.opening import open_document

PO = '# A note\nmsgid "Yes"\nmsgstr "Sí"\n\n#, fuzzy\nmsgid "No"\nmsgstr "Quizá"\n'
XLIFF = """<xliff>\n<file>\n<trans-unit><source>Yes</source>\n<target>Sí</target></trans-unit>
<trans-unit>\n<source>No</source></trans-unit>\n</file>\n</xliff>\n"""
BILINGUAL = {"a.po": PO, "a.pot": PO, "a.xlf": XLIFF}
TABLES = {"a.csv": "en,es\nYes,Sí\n", "a.jsonl": '{"en": "Yes", "es": "Sí"}\n\n'}
as_people_save = pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-16", "\r")],
)


@as_people_save
@pytest.mark.parametrize("name", BILINGUAL | TABLES)
def test_a_corpus_is_the_same_however_it_is_saved(read, name, encoding, end):
    text = (BILINGUAL | TABLES)[name].replace("\n", end)
    assert read(name, text, "en", "es", encoding=encoding) == [("Yes", "Sí")]


@as_people_save
def test_so_is_line_aligned_text(write, tmp_path, encoding, end):
    write("a.en", "Yes\nNo\n")
    write("a.es", f"Sí{end}Nunca{end}", encoding)
    assert [pair.target for pair in Corpus(tmp_path / "a")] == ["Sí", "Nunca"]


@as_people_save
@pytest.mark.parametrize("name", [*BILINGUAL, "a.txt", "a.md"])
def test_a_document_keeps_its_line_ends(name, encoding, end):
    def translated(data):
        document = open_document(name, data, "en", "es")
        assert [each.source for each in document.segments] == ["Yes", "No"]
        assert document.write({}) == data
        return "".join(decode([document.write({1: Target("Jamás")})], name)).lstrip("\ufeff")

    text = BILINGUAL.get(name, "---\na: b\n---\n" * (name == "a.md") + "Yes\n\nNo\n")
    expected = translated(text.encode()).replace("\n", end)
    assert translated(text.replace("\n", end).encode(encoding)) == expected


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_prose_is_no_corpus_and_the_message_says_what_is(read, name):
    with pytest.raises(InputError, match=r"one language.*line by line"):
        read(name, "It rains.\n\nWe stay.\n", "en", "es")


def test_a_template_in_a_folder_is_left_out(write, tmp_path):
    write("es.po", PO)
    write("app.pot", 'msgid "Yes"\nmsgstr ""\n')
    assert [*Corpus(tmp_path, "en", "es").readers] == [str(tmp_path / "es.po")]


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_flag_on_the_first_line_counts(read, start):
    text = f'{start}#, fuzzy\nmsgid "a"\nmsgstr "b"\n'
    assert read("a.po", text) == []
    written = open_document("a.po", text.encode(), "en", "es").write({0: Target("c", True)})
    assert open_document("a.po", written, "en", "es").segments[0].state is State.CONFIRMED


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text("añ猫😀\u2028\u0a0a"), min_size=1, max_size=5),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(3, 9),
)
def test_lines_do_not_depend_on_where_chunks_end(lines, encoding, size):
    data = "".join(f"{line}\r\n" for line in lines).encode(encoding)
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    assert list(split_lines(decode(chunks, "a"))) == lines
