import pytest

from onlinemt.text.morphology import morphology_of, words_of


@pytest.mark.parametrize(
    ("language", "text", "phrases"),
    [
        ("en", "The gasket leaks.", ["gasket"]),
        ("en", "The safety rules are new", ["safety rules"]),
        ("en", "The power supply failed again.", ["power supply"]),
        ("en", "Tighten the pop-up flange slowly.", ["pop - up flange"]),
        ("en", "Sprinkle paprika over the eggs.", ["paprika", "eggs"]),
        ("en", "We need fresh bread.", ["fresh bread"]),
        ("en", "Prices rose in the market.", ["prices", "market"]),
        ("en", "Printer settings", ["printer settings"]),
        ("es", "La junta gotea.", ["junta"]),
        ("ja", "ファイルを開く", []),
    ],
)
def test_noun_phrases(language, text, phrases):
    words = words_of(text)
    found = morphology_of(language).noun_phrases(words)
    assert [" ".join(words[each.start : each.stop]) for each in found] == phrases
