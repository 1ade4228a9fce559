import pytest

from onlinemt.engines.interface import Candidate
from onlinemt.memory.glossary import Term
from onlinemt.neural.learning.corrections import mark_corrections
from onlinemt.neural.learning.terms import translate_with_terms
from onlinemt.neural.learning.updates import NO_TOKEN

FILE = Term("file", "pièce")


def search_by(answers):
    return lambda source: [Candidate(text, 0.0) for text in answers[source]]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"the file": ["le dossier", "la Pièce"]}, "la Pièce"),
        ({"the file": ["le dossier"], "the pièce": ["la pièce"]}, "la pièce"),
        (
            {"the file": ["le dossier"], "the pièce": ["la salle"], "the {term0}": ["le {term0}"]},
            "le pièce",
        ),
    ],
)
def test_a_term_gets_in_by_the_gentlest_means(answers, expected):
    assert translate_with_terms("the file", [FILE], search_by(answers)) == expected


def test_a_term_is_not_replaced_inside_a_word_or_protected_text():
    source = "File {term0} <file> profile https://a.org/file"
    text = translate_with_terms(source, [FILE], lambda s: [Candidate(s.replace("pièce", ""), 0.0)])
    assert text == "pièce {term0} <file> profile https://a.org/file"


def test_of_two_terms_that_start_together_the_longer_is_replaced():
    terms = [FILE, Term("file name", "titre")]
    text = translate_with_terms("file name, file", terms, lambda source: [Candidate(source, 0.0)])
    assert text == "titre, pièce"


class Letters:
    def encode(self, text):
        return list(map(ord, text))


@pytest.mark.parametrize(
    ("post_edit", "marked"),
    [
        ("Ouvrez vite le document.", "document"),
        ("Ouvrez vite la boîte noire.", "boîte noire"),
        ("Ouvrez vite le fichier.", ""),
        ("Ouvrez vite les fichiers.", ""),  # Grammar.
        ("Lisez vite le document.", ""),  # More than one edit.
        ("Ouvrez vite.", ""),
        ("Ouvrez vite le sous-fichier.", ""),  # The old word stays.
        ("Ouvrez tout maintenant", ""),  # Too little is left of the suggestion.
    ],
)
def test_only_a_term_that_was_corrected_alone_is_marked(post_edit, marked):
    replaced, _ = mark_corrections("Ouvrez vite le fichier.", post_edit, len(post_edit), Letters())
    assert "".join(c for c, r in zip(post_edit, replaced, strict=True) if r != NO_TOKEN) == marked
