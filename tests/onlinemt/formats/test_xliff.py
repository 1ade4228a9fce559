import pytest

from onlinemt.corpora import Corpus
from onlinemt.errors import InputError

ONE = "<source>one</source><target>uno</target>"


def file(unit, languages='source-language="en" target-language="es"', name="a.html"):
    return (
        f'<file original="{name}" {languages}><body><trans-unit>{unit}</trans-unit></body></file>'
    )


def xliff(*files):
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">{"".join(files)}</xliff>'


def xliff2(unit):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="es">'
        f'<file id="f"><group id="g"><unit id="1">{unit}</unit></group></file></xliff>'
    )


def mark(mid, text):
    return f'<mrk mtype="seg" mid="{mid}">{text}</mrk>'


def test_inline_elements(read):
    source = 'Press <g id="1">Save</g><x id="2"/>then <bpt>&lt;b></bpt>go<ept>&lt;/b></ept><ex/>.'
    text = xliff(file(f"<source>{source}</source><target>x</target>"))
    assert read("a.xlf", text) == [("Press Save then go.", "x")]


def test_segments_pair_by_their_ids(read):
    unit = (
        f"<source>A. B. C.</source><seg-source><g>{mark(1, 'A.')} {mark(2, 'B.')}</g>"
        f"{mark(3, 'C.')}</seg-source><target>{mark(2, 'b.')} {mark(1, 'a.')}</target>"
    )
    assert read("a.sdlxliff", xliff(file(unit))) == [("A.", "a."), ("B.", "b.")]


def test_an_unsegmented_target_pairs_with_the_whole_source(read):
    unit = f"<source>A. B.</source><seg-source>{mark(1, 'A.')} {mark(2, 'B.')}</seg-source>"
    assert read("a.xlf", xliff(file(f"{unit}<target>a, b.</target>"))) == [("A. B.", "a, b.")]


def test_tracked_changes_count_as_accepted(read):
    target = 'el <mrk mtype="x-sdl-deleted">carro</mrk><mrk mtype="x-sdl-added">coche</mrk> rojo'
    text = xliff(file(f"<source>the red car</source><target>{target}</target>"))
    assert read("a.sdlxliff", text) == [("the red car", "el coche rojo")]


def test_a_large_embedded_document_is_passed_over(read):
    embedded = f"<header><internal-file>{'A' * 11_000_000}</internal-file></header><body>"
    assert read("a.sdlxliff", xliff(file(ONE)).replace("<body>", embedded)) == [("one", "uno")]


def test_version_2(write):
    unit = (
        '<originalData><data id="d">&lt;br/></data></originalData>'
        f"<segment>{ONE}</segment><ignorable><source>-</source><target>-</target></ignorable>"
        '<segment><source><pc>a</pc><ph dataRef="d"/>b<cp hex="000B"/>c</source>'
        "<target>x</target></segment><segment><source>untranslated</source></segment>"
    )
    corpus = Corpus(write("a.xliff", xliff2(unit)))
    assert (list(corpus), corpus.skipped) == ([("one", "uno", "f"), ("a\nb c", "x", "f")], 1)


def test_each_file_has_its_own_name_and_languages(write):
    french = file(ONE.replace("uno", "un"), 'source-language="en" target-language="fr"')
    path = write("a.xlf", xliff(file(ONE), french, file(ONE, name="b.html")))
    assert list(Corpus(path, "en", "es")) == [("one", "uno", "a.html"), ("one", "uno", "b.html")]
    assert list(Corpus(path, "fr", "en")) == [("un", "one", "a.html")]
    with pytest.raises(InputError, match="has no de; its languages are en, es, fr"):
        Corpus(path, "en", "de")


def test_a_target_language_that_the_file_leaves_out(write):
    path = write("a.xlf", xliff(file(ONE, 'source-language="en"')))
    assert list(Corpus(path)) == list(Corpus(path, "en", "es")) == [("one", "uno", "a.html")]
    with pytest.raises(InputError, match="give it with --tgt"):
        _ = Corpus(path).target_language


def test_broken_xml(read):
    with pytest.raises(InputError, match=r"a\.xlf, line 2: broken XML: .*mismatch"):
        read("a.xlf", xliff(file("\n<source>one</target>")))


@pytest.mark.parametrize(
    ("code", "spelling"),
    [
        ('<x id="INTERPOLATION" equiv-text="{{ total }}"/>', "{{ total }}"),
        ('<ph id="1">%(count)d</ph>', "%(count)d"),
        ('<x id="COUNT"/>', "{COUNT}"),
        ('<x id="27"/>', "{1}"),
        ('<ph id="1">&lt;keyword keyref="count"/></ph>', "{1}"),
    ],
)
def test_a_variable_keeps_its_place(read, code, spelling):
    unit = f"<source>Copy {code} files</source><target>Archivos: {code}</target>"
    expected = f"Copy {spelling} files", f"Archivos: {spelling}"
    assert read("a.xlf", xliff(file(unit))) == [expected]


def test_variables_that_change_places_keep_their_numbers(read):
    first, second = '<x id="8"/>', '<x id="9"/>'
    unit = f"<source>{first} of {second}</source><target>De {second}, {first}</target>"
    assert read("a.xlf", xliff(file(unit))) == [("{1} of {2}", "De {2}, {1}")]


def test_indentation_is_text_only_under_xml_space(read):
    text = xliff(file("<source>a:\n  b</source><target>c:\n  d</target>"))
    assert read("a.xlf", text) == [("a: b", "c: d")]
    preserved = text.replace("<file ", '<file xml:space="preserve" ')
    assert read("a.xlf", preserved) == [("a:\n  b", "c:\n  d")]


def test_a_units_context(write):
    meaning = xliff(file(f'{ONE}<note from="meaning">digit</note>'))
    named = xliff(file(ONE)).replace("<trans-unit>", '<trans-unit resname="digit">')
    for text in meaning, named:
        assert [pair.context for pair in Corpus(write("a.xlf", text))] == ["digit"]
