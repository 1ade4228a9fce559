import openpyxl
import pytest

from onlinemt.errors import InputError
from onlinemt.formats.corpus import Corpus
from onlinemt.formats.table_files import MAX_CELLS

TERMS = [("fuse", "fusible"), ("plug", "enchufe")]


@pytest.fixture
def workbook(tmp_path):
    def workbook(hidden=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "terms.xlsx")
        return tmp_path / "terms.xlsx"

    return workbook


def pairs(corpus):
    return [pair[:2] for pair in corpus]


@pytest.mark.parametrize(
    "rows",
    [
        TERMS,
        [("English", "Spanish"), *TERMS],
        [("Our terms",), (), (None, "Note", "es-ES", "en-GB")]
        + [(None, "checked", target, source) for source, target in TERMS],
    ],
)
def test_sheets_as_people_lay_them_out(workbook, rows):
    assert pairs(Corpus(workbook(Terms=rows), "en", "es")) == TERMS


def test_numbers_and_ticks(workbook):
    rows = [("source", "target", "forbidden"), (112, 112, False), ("plug", "clavija", True)]
    corpus = Corpus(workbook(Terms=rows))
    assert (pairs(corpus), corpus.bans) == ([("112", "112")], [("plug", "clavija")])


def test_each_visible_sheet_of_the_languages_is_read(workbook):
    path = workbook(
        About=[("Version", 3)],
        Parts=[("en", "es"), TERMS[0]],
        French=[("en", "fr"), ("plug", "fiche")],
        Old=[("en", "es"), ("plug", "clavija")],
        More=[("es", "en"), TERMS[1][::-1]],
        hidden=["Old"],
    )
    corpus = Corpus(path, "en", "es")
    assert pairs(corpus) == TERMS
    assert corpus.notes() == [
        f"Left out: {path}, sheet About has no header",
        f"Left out: {path}, sheet French has no es; its languages are en, fr",
    ]


def test_what_is_no_workbook(write, workbook):
    with pytest.raises(InputError, match=r"a\.xlsx is damaged"):
        Corpus(write("a.xlsx", "fuse,fusible"))
    with pytest.raises(InputError, match="add a header row"):
        Corpus(workbook(Terms=[("a", "b", "c")]))


def test_far_cells_count_towards_the_limit(workbook):
    rows = [{"A": "fuse", "XFD": "fusible"}] * (MAX_CELLS // 16_384 + 1)
    with pytest.raises(InputError, match=f"over the limit of {MAX_CELLS:,} cells"):
        Corpus(workbook(Terms=rows))
