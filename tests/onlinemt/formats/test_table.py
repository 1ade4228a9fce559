import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.corpora import Corpus
from onlinemt.errors import InputError

PAIRS = [("Yes, please", "Sí; gracias"), ("cat", "gato")]
ROWS = '"Yes, please",Sí; gracias\ncat,gato\n'


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        f"en,es\n{ROWS}",
        f"\ufeffEN-gb, es_ES\r\n{ROWS}",
        f"SOURCE,Target\n{ROWS}",
        f"Source text (en),Target text (es)\n{ROWS}",
        f"English (United States),Español\n{ROWS}",
        f"Our glossary\n\n,\nen,es\n\n{ROWS},\n",
        f"Exported,2026\nen,es\n{ROWS}",
        'sep=;\nen;es\nYes, please;"Sí; gracias"\ncat;gato',
        'Yes, please;"Sí; gracias"\ncat;gato',
        'id,en,notes,es\n1,"Yes, please","a\nb",Sí; gracias\n2,cat,,gato\n',
        'en,es,\n"Yes, please",Sí; gracias,\nen,es,\ncat,gato,\n',
        "en\tes\nYes, please\tSí; gracias\ncat\tgato\n",
    ],
)
@pytest.mark.parametrize("languages", [(), ("en", "es")])
def test_tables_as_people_save_them(read, text, languages):
    assert read("a.csv", text, *languages) == PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Spanish,document\ngato,a\n", "line 1: the header has only one column of text"),
        ("doc;target\na;gato\n", "line 1: the header has only one column of text"),
        ("TargetTerm,SourceLang,TargetLang\ngato,eng,spa\nperro,eng,spa\n", "only one column of"),
        ("a,b;c\nd,e;f\n", "could be split at commas or semicolons"),
        ("1,cat,gato\n2,dog,perro\n", "not a table of two columns: add a header"),
        ("en,es\ncat,gato\nYes, please,Sí\n", "line 3: 3 columns where 2 are expected"),
        ('en,es\n"cat,gato\ndog,perro\n', "line 2: a quotation mark"),
        ("en,fr\ncat,chat\n", "has no es; its languages are en, fr"),
        ("en,es-ES,es-MX\ncar,coche,carro\n", "(?i)choose one of es-ES, es-MX"),
        ("en,es,es\ncar,coche,carro\n", "2 columns for es"),
        ("", "not a table"),
    ],
)
def test_ambiguity_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", text, "en", "es")


def test_a_tsv_of_one_column_is_not_split_at_its_commas(read):
    with pytest.raises(InputError, match="not a table of two columns"):
        read("a.tsv", "Sí, señor\nEl niño\n")


def test_words_that_look_like_codes_are_pairs(read):
    pairs = [("sun", "sol"), ("my", "mi"), ("English", "inglés")]
    assert read("a.csv", "\n".join(map(",".join, pairs))) == pairs


def test_documents_and_empty_sides(write):
    corpus = Corpus(write("a.tsv", "document\ten\tes\n1\ta\tx\n1\tb\n2\tc\tz\n"))
    assert (list(corpus), corpus.skipped) == ([("a", "x", "1"), ("c", "z", "2")], 1)
    assert corpus.target_language == "es"


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Stop," he said', "«Alto», dijo"), ("b", "y")],
        [('"It begins', "Empieza"), ("goes on", "sigue"), ('and ends."', "y acaba.")],
        [('"Title"', "Título"), ("a\rb\u2028c", "y")],
    ],
)
def test_quotation_marks_are_text_in_plain_tsv(read, pairs):
    assert read("a.tsv", "\n".join(map("\t".join, pairs))) == pairs


cells = st.text('ab",;\n é=', min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_writes_reads_back(tmp_path_factory, pairs, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("en", "es"), *pairs])
    path = tmp_path_factory.getbasetemp() / ("sheet.tsv" if delimiter == "\t" else "sheet.csv")
    path.write_bytes(text.getvalue().encode())
    assert [pair[:2] for pair in Corpus(path)] == pairs
