import pytest

from onlinemt.corpora import Corpus
from onlinemt.errors import InputError


def term(text, status=None):
    note = f'<termNote type="administrativeStatus">{status}</termNote>' if status else ""
    return f"<tig><term>{text}</term>{note}</tig>"


def concept(attributes="", **terms):
    sections = (f'<langSet xml:lang="{code}">{text}</langSet>' for code, text in terms.items())
    return f"<termEntry {attributes}>{''.join(sections)}</termEntry>"


def tbx(*concepts):
    return f'<martif xml:lang="en"><text><body>{"".join(concepts)}</body></text></martif>'


@pytest.fixture
def terms(write):
    def terms(text, *languages):
        corpus = Corpus(write("terms.tbx", text), *languages)
        return [pair[:2] for pair in corpus], corpus.bans

    return terms


PLUG = concept(
    es=term("clavija", "supersededTerm-admn-sts")
    + term("conector", "admittedTerm-admn-sts")
    + term("enchufe", "preferredTerm-admn-sts"),
    en=term("plug"),
)


def test_the_preferred_term_is_taught_and_the_deprecated_one_forbidden(terms):
    assert terms(tbx(PLUG)) == ([("plug", "enchufe")], [("plug", "clavija")])


def test_every_source_term_gets_the_translation(terms):
    pairs, bans = terms(tbx(PLUG), "es", "en")
    assert (pairs, bans) == ([(word, "plug") for word in ("clavija", "conector", "enchufe")], [])


@pytest.mark.parametrize(
    "entry",
    [
        concept(en=term("plug"), es=term("clavija", "notRecommended")),
        concept(en=term("plug"), es=term("clavija", "Forbidden")),
        concept('weblate-flags="read-only, forbidden"', en=term("plug"), es=term("clavija")),
        concept(
            en=term("plug"),
            es='<ntig><termGrp><term>clavija</term><termNote type="forbidden">true</termNote>'
            '<termNote type="preferred">false</termNote></termGrp></ntig>',
        ),
    ],
)
def test_each_tools_way_to_forbid(terms, entry):
    assert terms(tbx(entry)) == ([], [("plug", "clavija")])


def test_the_standard_of_2019(terms):
    text = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="urn:min" xml:lang="en"><text><body>
      <conceptEntry>
        <langSec xml:lang="es">
          <termSec><term>clavija</term>
            <min:administrativeStatus>deprecatedTerm-admn-sts</min:administrativeStatus></termSec>
          <termSec><term>enchufe</term></termSec>
        </langSec>
        <langSec xml:lang="en"><termSec><term>plug</term></termSec></langSec>
      </conceptEntry></body></text></tbx>"""
    assert terms(text) == ([("plug", "enchufe")], [("plug", "clavija")])


def test_a_wording_that_another_concept_needs_is_not_forbidden(terms):
    assert terms(tbx(PLUG, concept(en=term("plug"), es=term("clavija"))))[1] == []


def test_three_languages(write):
    path = write("terms.tbx", tbx(PLUG, concept(en=term("fuse"), de=term("Sicherung"))))
    corpus = Corpus(path, "en", "de")
    assert (list(corpus), corpus.skipped) == ([("fuse", "Sicherung", "")], 1)
    with pytest.raises(InputError, match="has en, es, de: choose two"):
        Corpus(path)


def test_a_concept_with_too_many_terms_is_refused(terms):
    def crowded(count):
        banned = "".join(term(f"mal{n}", "deprecatedTerm-admn-sts") for n in range(count))
        return tbx(concept(en=term("plug"), es=banned))

    assert len(terms(crowded(100))[1]) == 100
    with pytest.raises(InputError, match=r"terms.tbx, line 1: .* limit of 100 terms"):
        terms(crowded(101))
