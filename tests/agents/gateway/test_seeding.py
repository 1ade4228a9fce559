import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.gateway import bodies
from agents.gateway.client import batches
from agents.gateway.seeding import Counts, pairs_to_teach
from onlinemt.corpora import Corpus
from onlinemt.formats.document import Target
from onlinemt.formats.opening import open_document
from onlinemt.memory.history import PairKind

RUNS = st.tuples(
    st.sampled_from("añ猫😀\x01"), st.sampled_from([1, 900, 20_000]), st.integers(1, 250)
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(RUNS, max_size=3))
def test_batches_hold_every_pair_and_fit_a_call(runs):
    pairs = [
        pair
        for letter, size, count in runs
        for pair in [bodies.PairBody(*[letter * size] * 2)] * count
    ]
    parts = list(batches(pairs, bodies.MAX_SEED_PAIRS))
    assert [pair for part in parts for pair in part] == pairs
    for part in parts:
        assert 1 <= len(part) <= bodies.MAX_SEED_PAIRS
        assert len(msgspec.json.encode(bodies.SeedBody(part, "\x01" * 200))) < bodies.MAX_BODY_BYTES


TMX = """<tmx><body><tu>
<tuv xml:lang="en"><seg>A <bpt i="1" x="1">&lt;b></bpt>red<ept i="1">&lt;/b></ept>
 <bpt i="2" x="2">&lt;i></bpt>car<ept i="2">&lt;/i></ept></seg></tuv>
<tuv xml:lang="es"><seg>Un gran<ph x="9">&lt;img></ph>viejo
 <bpt i="1" x="2">&lt;i></bpt>coche<ept i="1">&lt;/i></ept>
 <bpt i="2" x="1">&lt;b></bpt>rojo<ept i="2">&lt;/b></ept></seg></tuv>
</tu></body></tmx>"""
XLIFF = b"""<xliff version="2.0" srcLang="en" trgLang="es"><file><unit><segment>
<source>A <pc id="b">red</pc> <pc id="i">car</pc></source></segment></unit></file></xliff>"""


@pytest.fixture
def memory(tmp_path):
    (tmp_path / "a.tmx").write_text(TMX)
    return Corpus(tmp_path)


def test_a_memorys_pair_is_taught_once_and_fits_a_document_of_another_format(memory):
    ((kind, pair),) = pairs_to_teach(memory, None, Counts())
    document = open_document("a.xlf", XLIFF, "en", "es")
    assert (kind, pair.source) == (PairKind.MEMORY, document.segments[0].source)
    expected = b'<target>Un gran viejo <pc id="i">coche</pc> <pc id="b">rojo</pc></target>'
    assert expected in document.write({0: Target(pair.target)})


def test_a_glossarys_pair_is_taught_without_its_codes(memory):
    ((_, pair),) = pairs_to_teach(memory, PairKind.GLOSSARY, Counts())
    assert (pair.source, pair.target) == ("A red car", "Un gran viejo coche rojo")
