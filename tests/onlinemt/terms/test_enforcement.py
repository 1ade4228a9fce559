import pytest

from onlinemt.memory.history import Correction, HistoryEntry, TermAction
from onlinemt.terms.enforcement import translate_with_terms
from onlinemt.terms.termbase import Termbase
from onlinemt.text.tokens import tokenize

FILE = HistoryEntry("file", "pièce")


def translate(source, search, entries=(FILE,)):
    matches = Termbase.of(entries, "en", "fr").look_up(tokenize(source))
    return translate_with_terms(source, matches, search)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"the file": ["le dossier", "la Pièce"]}, "la Pièce"),
        ({"the file": ["le dossier"], "the pièce": ["la pièce"]}, "la pièce"),
        (
            {"the file": ["le dossier"], "the pièce": ["la salle"], "the {term0}": ["le {term0}"]},
            "le pièce",
        ),
        ({"the file": ["le dossier"], "the pièce": [], "the {term0}": ["rien"]}, "le dossier"),
        ({"the files": ["la pièce"], "the pièces": ["les pièces"]}, "les pièces"),
        ({"file, file": ["pièce, dossier"], "pièce, pièce": ["pièce, pièce"]}, "pièce, pièce"),
    ],
)
def test_a_term_gets_in_by_the_gentlest_means(answers, expected):
    assert translate(next(iter(answers)), answers.__getitem__) == expected


def test_a_term_is_not_replaced_inside_a_word_or_protected_text():
    source = "File {term0} <file> profile https://a.org/file"
    text = translate(source, lambda text: [text.replace("pièce", "")])
    assert text == "Pièce {term0} <file> profile https://a.org/file"


def test_a_target_gets_its_capitals():
    entries = [HistoryEntry("board", "Conseil Central")]
    text = translate("the boards", lambda _: ["les conseils centraux"], entries)
    assert text == "les Conseils Centraux"


def test_a_forbidden_wording_is_passed_over():
    entries = [HistoryEntry("file", "dossier", action=TermAction.FORBID)]
    assert translate("files", lambda _: ["dossiers", "fichiers"], entries) == "fichiers"


@pytest.mark.parametrize(("is_free", "searches"), [(False, 1), (True, 3)])
def test_an_inferred_term_costs_no_second_call_of_someone_elses_engine(is_free, searches):
    entry = HistoryEntry("file", "pièce", suggestion="", corrections=(Correction("file", "pièce"),))
    matches, asked = Termbase.of([entry], "en", "fr").look_up(tokenize("the file")), []
    translate_with_terms("the file", matches, lambda text: asked.append(text) or ["rien"], is_free)
    assert len(asked) == searches
