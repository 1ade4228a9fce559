from onlinemt.corpora import Corpus
from onlinemt.formats.documents import Target, open_document
from onlinemt.formats.documents.spellings import with_other_spellings

TMX = """<tmx><body><tu>
<tuv xml:lang="en"><seg>A <bpt i="1" x="1">&lt;b></bpt>red<ept i="1">&lt;/b></ept>
 <bpt i="2" x="2">&lt;i></bpt>car<ept i="2">&lt;/i></ept></seg></tuv>
<tuv xml:lang="es"><seg>Un <bpt i="1" x="2">&lt;i></bpt>coche<ept i="1">&lt;/i></ept>
 <bpt i="2" x="1">&lt;b></bpt>rojo<ept i="2">&lt;/b></ept><ph x="9">&lt;img></ph></seg></tuv>
</tu></body></tmx>"""
XLIFF = b"""<xliff version="2.0" srcLang="en" trgLang="es"><file><unit><segment>
<source>A <pc id="b">red</pc> <pc id="i">car</pc></source></segment></unit></file></xliff>"""


def test_a_memorys_codes_fit_a_document_of_another_format(tmp_path):
    (tmp_path / "a.tmx").write_text(TMX)
    found = {pair.source: pair.target for pair, _ in with_other_spellings(Corpus(tmp_path))}
    assert found["A red car"] == "Un coche rojo"
    document = open_document("a.xlf", XLIFF, "en", "es")
    written = document.write({0: Target(found[document.segments[0].source])})
    assert b'<target>Un <pc id="i">coche</pc> <pc id="b">rojo</pc></target>' in written


def test_a_catalogue_adds_only_the_forms_that_a_corpus_leaves_out(shared):
    corpus = Corpus(shared / "formats/po/ukrainian-three-plural-forms.po")
    others = [pair for pair, is_own in with_other_spellings(corpus) if not is_own]
    assert others
    assert all(pair.context.endswith(("[form 0]", "[form 1]")) for pair in others)
