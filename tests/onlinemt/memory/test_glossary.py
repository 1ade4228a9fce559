import pytest

from onlinemt.history import HistoryEntry
from onlinemt.memory.glossary import Glossary
from onlinemt.text.tokens import tokenize

ENTRIES = [
    HistoryEntry("flux", "flujo"),
    HistoryEntry("Flux capacitor", "condensador"),
    HistoryEntry("flux", "fluzo"),
    HistoryEntry("ISO 9001", "norma de calidad"),
    HistoryEntry("law", "ley", suggestion="derecho"),
    HistoryEntry("the law is very old", "la ley es muy vieja"),
]


@pytest.mark.parametrize(
    ("source", "targets"),
    [
        ("The (FLUX) and a flux capacitor, a flux.", ["fluzo", "condensador"]),
        ("ISO 9001 and ISO 9002", ["norma de calidad"]),
        ("The law is very old, like influx.", []),
        ("", []),
    ],
)
def test_the_longest_and_latest_terms_are_found(source, targets):
    glossary = Glossary()
    for entry in ENTRIES:
        glossary.add(entry, tokenize(entry.source))
    assert [term.target for term in glossary.look_up(tokenize(source))] == targets
