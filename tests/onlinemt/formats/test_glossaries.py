"""Tables as terminology and localisation tools write them."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt.corpora import Corpus
from onlinemt.errors import InputError

TERMS = [("fuse", "fusible"), ("plug", "enchufe")]
ROWS = "fuse,fusible\nplug,enchufe\n"


@pytest.mark.parametrize(
    "header",
    [
        "SourceTerm,TargetTerm",
        "source_text,Target Text",
        "eng,spa",
        "En Us,Es Es",
        "eng_Latn,spa_Latn",
        "Term (EN),Term (ES)",
        "term_en,term_es",
        "text_en,text_es",
        "English term,Spanish term",
    ],
)
def test_headers(read, header):
    assert read("a.csv", f"{header}\n{ROWS}", "en", "es") == TERMS


def test_a_column_of_numbers_is_no_language(read):
    assert read("a.csv", "term_id,source,target\n1,fuse,fusible") == TERMS[:1]


def test_short_names_beside_the_full_ones_are_languages(read):
    text = "src,tgt,source,target\nen,de,plug,Stecker\nen,es,fuse,fusible"
    assert read("a.csv", text, "en", "es") == TERMS[:1]


def test_a_column_of_notes_is_no_translation(read):
    with pytest.raises(InputError, match="only one column of text"):
        read("a.csv", "Spanish,Notes\nfusible,checked")


@pytest.mark.parametrize("name", ["glossary.txt", "glossary.tab", "glossary.utf8"])
def test_omegats_glossary(read, name):
    text = '# Our terms\nfuse\tfusible\t5" ones too\tparts\n\n#old\tviejo\nplug\tenchufe\n'
    assert read(name, text) == TERMS


def test_prose_is_no_glossary(read):
    with pytest.raises(InputError, match="not a table of two columns"):
        read("notes.txt", "Dear all,\nthe terms follow.\n\tAna\n")


def test_rows_that_state_their_languages(write):
    text = (
        "SourceTerm,TargetTerm,SourceLanguage,TargetLanguage\nfuse,fusible,eng,spa\n"
        "fuse,Sicherung,eng,deu\nenchufe,plug,Spanish,English\n"
    )
    corpus = Corpus(write("a.csv", text), "en", "es")
    assert [pair[:2] for pair in corpus] == TERMS
    assert corpus.notes() == ["Skipped as being in other languages: 1"]


def test_unfinished_rows_are_not_learned(write):
    text = (
        "source,target,fuzzy,status,context\nfuse,fusible,False,approved,part\na,b,True,,\n"
        "c,d,VERDADERO,,\ne,f,,Needs editing,\ng,h,,rejected,\n"
    )
    corpus = Corpus(write("a.csv", text))
    assert [(pair.target, pair.context) for pair in corpus] == [("fusible", "part")]
    assert corpus.notes() == [
        "Skipped as drafts or awaiting review: 1",
        "Skipped as rejected: 1",
        "Skipped as fuzzy: 2",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "en,es,Forbidden\nplug,enchufe,no\nplug,clavija,yes\nplug,toma,x",
        "en,es,Status\nplug,enchufe,preferred\nplug,clavija,deprecated\nplug,toma,Do not use",
        "en,es,Do not use\nplug,enchufe,clavija; toma",
    ],
)
def test_forbidden_wordings(write, text):
    corpus = Corpus(write("a.csv", text))
    assert [pair[:2] for pair in corpus] == TERMS[1:]
    assert corpus.bans == [("plug", "clavija"), ("plug", "toma")]


CELLS = st.text('añ猫😀 ,;"\t\n', min_size=1, max_size=8).map("x{}x".format)


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4),
    st.sampled_from(",;"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("utf-8", ""), *((f"utf-{x}", "\ufeff") for x in ("8", "16-le", "16-be"))]),
)
def test_every_way_to_save_a_table_gives_its_rows(tmp_path_factory, rows, delimiter, end, saved):
    encoding, mark = saved
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows([("en", "es"), *rows])
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes((mark + text.getvalue().replace("\r\n", end)).encode(encoding))
    assert [pair[:2] for pair in Corpus(path)] == rows


def test_other_encodings_are_named(read):
    for encoding in "cp1252", "utf-16-le":
        with pytest.raises(InputError, match="line 1: not UTF-8"):
            read("a.tsv", "year\taño\n", encoding=encoding)
