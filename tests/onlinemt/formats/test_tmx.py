import gzip
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt.corpora import Corpus, Pair, write_tmx
from onlinemt.errors import InputError
from onlinemt.formats.markup import elements
from onlinemt.formats.tmx import TranslationUnit

SESSION = {"en": "The sitting is closed.", "es": "Se levanta la sesión."}
PAIRS = [tuple(SESSION.values())]


def tmx(*units, prologue="", srclang="en"):
    body = "".join(
        "<tu>"
        + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        + "</tu>\n"
        for unit in units
    )
    return f'{prologue}<tmx version="1.4"><header srclang="{srclang}"/><body>\n{body}</body></tmx>'


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [("utf-8", "UTF-8"), ("utf-8-sig", "UTF-8"), ("utf-16", "UTF-16"), ("cp1252", "windows-1252")],
)
def test_encodings(read, encoding, declared):
    text = tmx(SESSION, prologue=f'<?xml version="1.0" encoding="{declared}"?>\n')
    assert read("a.tmx", text, encoding=encoding) == PAIRS


def test_crlf_and_decomposed_accents(read):
    assert read("A.TMX", unicodedata.normalize("NFD", tmx(SESSION)).replace("\n", "\r\n")) == PAIRS


def test_compressed(tmp_path):
    (tmp_path / "a.tmx.gz").write_bytes(gzip.compress(tmx(SESSION).encode()))
    assert [pair[:2] for pair in Corpus(tmp_path / "a.tmx.gz")] == PAIRS


def test_three_languages_in_any_order(read):
    text = tmx({"fr": "un", "es": "uno", "en": "one"}, {"en": "two", "fr": "deux", "es": "dos"})
    assert read("a.tmx", text, "en", "es") == [("one", "uno"), ("two", "dos")]
    assert read("a.tmx", text, "es", "fr") == [("uno", "un"), ("dos", "deux")]
    with pytest.raises(InputError, match="has en, fr, es: choose two"):
        read("a.tmx", text)


def test_the_header_gives_the_direction(write):
    corpus = Corpus(write("a.tmx", tmx(SESSION, srclang="ES")))
    assert (corpus.source_language, corpus.target_language) == ("es", "en")


def test_one_language_implies_the_other(read):
    assert read("a.tmx", tmx(SESSION), None, "en") == [PAIRS[0][::-1]]


@pytest.mark.parametrize("codes", [("EN-gb", "es_ES"), ("en-US", "ES")])
def test_codes_match_in_any_spelling(read, codes):
    assert read("a.tmx", tmx(dict(zip(codes, PAIRS[0], strict=True))), "en", "es") == PAIRS


def test_competing_regions_are_listed_however_late_the_second_comes(read):
    text = tmx(*[{"en": "car", "es-ES": "coche"}] * 5000, {"en": "car", "es-MX": "carro"})
    with pytest.raises(InputError, match="choose one of es-ES, es-MX"):
        read("a.tmx", text, "en", "es")
    assert read("a.tmx", text, "en", "es_mx") == [("car", "carro")]


def test_a_missing_language_lists_those_there_are(read):
    with pytest.raises(InputError, match="has no de; its languages are en, es"):
        read("a.tmx", tmx(SESSION), "en", "de")


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('A <bpt i="1">{\\b </bpt>bold<ept i="1">}</ept> move', "A bold move"),
        ("un<bpt>&lt;i></bpt>believ<ept>&lt;/i></ept>able", "unbelievable"),
        ("One<ph>&lt;br/></ph>two", "One\ntwo"),
        ("See <ph>&lt;img/></ph> <ph>x</ph> here<ph>1</ph>.", "See {1} here."),
        ("A <hi>marked <ut>code</ut>word</hi>", "A marked word"),
        ('Look<ph>&lt;img alt="<sub>a cat</sub>"></ph>now', "Look a cat now"),
        ("文書<ph>&lt;img/></ph>です", "文書です"),
        ("Half<!-- note -->way <?tool x?><![CDATA[<b>]]>", "Halfway <b>"),
        ("\n    Laid out\n    neatly\n  ", "Laid out neatly"),
    ],
)
def test_inline_elements(read, segment, text):
    assert read("a.tmx", tmx({"en": segment, "es": "x"})) == [(text, "x")]


def test_an_empty_side_is_skipped_and_counted(write):
    units = [{"en": "a", "es": " "}, {"en": "b"}, {"en": "<ph>c</ph>", "es": "c"}, SESSION]
    corpus = Corpus(write("a.tmx", tmx(*units)))
    assert [len(list(corpus)), len(list(corpus)), corpus.skipped] == [1, 1, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tmx(SESSION, {"en": "R & D", "es": "I+D"}), r"a\.tmx, line 3: broken XML: .*[Ee]ntity"),
        (tmx(SESSION, {"en": "a&nbsp;b", "es": "x"}), "line 3: broken XML: Entity 'nbsp'"),
        (tmx(SESSION)[:-10], r"a\.tmx, line 3: broken XML"),
        ("", "line 1: broken XML"),
        ("<html><body/></html>", "not TMX: its root is <html>"),
        (tmx(), "needs two languages; it has none"),
    ],
)
def test_a_broken_file_is_refused_before_any_pair_is_read(write, text, message):
    with pytest.raises(InputError, match=message):
        Corpus(write("a.tmx", text))


def test_entities_are_not_fetched(write, read):
    private = write("private.txt", "private words").as_uri()
    rules = write("rules.dtd", '<!ENTITY e "private words">').as_uri()
    for doctype in (
        f'[<!ENTITY e SYSTEM "{private}">]',
        f'SYSTEM "{rules}"',
        f'[<!ENTITY % rules SYSTEM "{rules}"> %rules;]',
    ):
        with pytest.raises(InputError, match="broken XML"):
            read("a.tmx", tmx({"en": "a &e;", "es": "x"}, prologue=f"<!DOCTYPE tmx {doctype}>"))


def test_entities_are_expanded_within_bounds_only(read):
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(8))
    prologue = f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{nested}]>'
    assert read("a.tmx", tmx({"en": "&e1;", "es": "x"}, prologue=prologue)) == [("ha" * 10, "x")]
    with pytest.raises(InputError, match="amplification"):
        read("a.tmx", tmx({"en": "&e8;", "es": "x"}, prologue=prologue))


def test_units_that_were_read_are_freed(write):
    path = write("a.tmx", tmx(*[SESSION] * 20_000))
    assert max(len(unit.getparent()) for unit in elements(path, "tmx", "tu")) < 2000


AWKWARD = ["|||", "[]", "(((", "<s>", "&amp;", "]]>", '"', "=cmd()", "a\rb", "a\nb", "\u2028é\x85a"]
words = st.sampled_from(AWKWARD) | st.text(st.characters(categories="LNPS"), min_size=1, max_size=5)
texts = st.lists(words, min_size=1, max_size=5).map(
    lambda parts: unicodedata.normalize("NFC", " ".join(parts)).strip()
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.builds(Pair, texts, texts, st.just("") | texts), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, pairs):
    path = tmp_path_factory.getbasetemp() / "written.tmx"
    path.write_bytes("".join(write_tmx(pairs, "en", "pt_BR")).encode())
    corpus = Corpus(path)
    assert (list(corpus), corpus.target_language) == (pairs, "pt-BR")


def test_control_characters_do_not_break_what_is_written(read):
    text = "".join(write_tmx([Pair("page\fbreak", "a\0b")], "en", "es"))
    assert read("a.tmx", text) == [("page break", "a b")]


def test_three_letter_codes(read):
    assert read("a.tmx", tmx({"ger": "eins", "spa-MX": "uno"}), "es", "deu") == [("uno", "eins")]


def test_a_units_srclang_outranks_the_headers(read):
    for declared in "*all*", "en":
        text = tmx(SESSION, srclang=declared).replace("<tu>", '<tu srclang="es">')
        assert read("a.tmx", text) == [PAIRS[0][::-1]]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xyz")), max_size=8), st.data())
def test_the_newest_translation_comes_last_across_files(tmp_path_factory, texts, data):
    days = data.draw(st.permutations(range(1, len(texts) + 1)))
    pairs = [Pair(*text, "d", time=day * 86_400.0) for text, day in zip(texts, days, strict=True)]
    paths = [tmp_path_factory.getbasetemp() / name for name in ("one.tmx", "two.tmx")]
    for path, part in zip(paths, (pairs[:3], pairs[3:]), strict=True):
        path.write_text("".join(write_tmx([*part, Pair("c", "w", "d")], "en", "es")), "utf-8")
    found = [pair for pair in Corpus(paths) if pair.source != "c"]
    assert sorted(found) == sorted(pairs)
    by_time = sorted(pairs, key=lambda pair: pair.time)
    assert dict(pair[:2] for pair in found) == dict(pair[:2] for pair in by_time)


def test_a_context_survives_export(write):
    text = "".join(write_tmx([Pair("Open", "Abrir", context="menu")], "en", "es"))
    assert [pair.context for pair in Corpus(write("a.tmx", text))] == ["menu"]


def exported(folder, source, target):
    """Export a profile's pair, and return the TMX and the pair that seeding would learn from it."""
    text = "".join(write_tmx([TranslationUnit(source, target)], "en", "es"))
    (folder / "exported.tmx").write_text(text, "utf-8")
    (pair,) = Corpus(folder / "exported.tmx")
    return text, pair.tagged or pair[:2]


def test_numbered_tags_are_exported_as_inline_codes(tmp_path):
    pair = "A <1>red</1> <2/> car & <b>", "Un <2/> coche <1>rojo</1> y <3/>"
    text, read_back = exported(tmp_path, *pair)
    red, alone = '<bpt i="1" x="1"/>{}<ept i="1"/>', '<ph x="2" type="x-fmt"/>'
    assert f"<seg>A {red.format('red')} {alone} car &amp; &lt;b&gt;</seg>" in text
    assert f"<seg>Un {alone} coche {red.format('rojo')} y &lt;3/&gt;</seg>" in text
    assert read_back == pair


@pytest.mark.parametrize(
    "pair",
    [
        ("Press <1>", "Pulse <1>"),
        ("<1>a</1>", "<1>b"),
        ("a <2/>", "b <2/>"),
        ("a <1/> <1/>", "b <1/> <1/>"),
        ("<1/>", "<1/>"),
    ],
)
def test_tags_that_would_be_read_back_otherwise_stay_text(tmp_path, pair):
    text, read_back = exported(tmp_path, *pair)
    assert (read_back, "<bpt" in text or "<ph" in text) == (pair, False)


PIECES = [
    "a",
    "b c",
    " ",
    "\n  ",
    "<",
    "<1/>",
    "<2/>",
    "<3/>",
    "<1>",
    "</1>",
    "<1>a</1>",
    "<2></2>",
]
tagged = st.lists(st.sampled_from(PIECES), max_size=6).map("".join).map(str.strip).filter(bool)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(tagged, tagged)
def test_any_exported_pair_reads_back_with_its_tags(tmp_path_factory, source, target):
    assert exported(tmp_path_factory.getbasetemp(), source, target)[1] == (source, target)
