import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinemt import InputError
from onlinemt.corpora import Corpus
from onlinemt.formats.document import Segment, State, Target
from onlinemt.formats.opening import open_document

VERSION_1 = (
    '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff"\n'
    ' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns:m="http://www.memsource.com/mxlf/2.0">'
    "<file source-language='en' target-language='es'><body><!-- <x> -->{}</body></file></xliff>"
)
VERSION_2 = (
    '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="es">'
    '<file id="f"><unit id="1">{}</unit></file></xliff>'
)
REVIEW = 'state="needs-review-translation"'


def opened(text, encoding="utf-8"):
    return open_document("a.xlf", text.encode(encoding), "en", "es")


def unit(content, attributes=""):
    return VERSION_1.format(f'<trans-unit id="1"{attributes}>{content}</trans-unit>')


def marks(first, second):
    return f'<g id="1"><mrk mtype="seg" mid="1"{first} <mrk mtype="seg" mid="2"{second}</g>'


SEGMENTED = f"<source>Yes No</source><seg-source>{marks('>Yes</mrk>', '>No</mrk>')}</seg-source>"
FIRST_FILLED = marks(">Sí</mrk>", "></mrk>")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            unit("\n  <source> Yes </source><note>n</note>"),
            unit(f"\n  <source> Yes </source>\n  <target {REVIEW}> Sí </target><note>n</note>"),
        ),
        (
            unit("<source>Yes</source><target  xml:lang='es' state='new'>Yes</target>"),
            unit(f"<source>Yes</source><target  xml:lang='es' {REVIEW}>Sí</target>"),
        ),
        (unit(SEGMENTED), unit(f"{SEGMENTED}<target {REVIEW}>{FIRST_FILLED}</target>")),
        (
            unit(
                f"{SEGMENTED}<target>{marks('/>', '/>')}</target>"
                '<sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="2"/></sdl:seg-defs>'
            ),
            unit(
                f"{SEGMENTED}<target>{marks('>Sí</mrk>', '/>')}</target><sdl:seg-defs>"
                '<sdl:seg id="1" conf="Draft" origin="mt" origin-system="catstream"/>'
                '<sdl:seg id="2"/></sdl:seg-defs>'
            ),
        ),
        (
            unit("<source>Yes</source><target/>", ' mq:status="NotStarted"'),
            unit("<source>Yes</source><target>Sí</target>", ' mq:status="MachineTranslated"'),
        ),
        (
            unit("<source>Yes</source><target/>", ' m:confirmed="0" m:locked="false"'),
            unit("<source>Yes</source><target>Sí</target>", ' m:confirmed="0" m:locked="false"'),
        ),
        (
            VERSION_2.format(
                '<segment><source xml:space="preserve">Yes</source></segment>'
            ).replace(' trgLang="es"', ""),
            VERSION_2.format(
                '<segment state="initial" subState="catstream:needs-review">'
                '<source xml:space="preserve">Yes</source>'
                '<target xml:space="preserve">Sí</target></segment>'
            ),
        ),
    ],
    ids=["no target", "new", "segmented", "Trados", "memoQ", "Phrase", "version 2"],
)
def test_a_translation_is_marked_as_its_tool_expects(before, after):
    assert opened(before).segments[0].state is State.UNTRANSLATED
    assert opened(before).write({0: Target("Sí")}).decode() == after
    assert opened(after).segments[0].state is State.FOR_REVIEW
    confirmed = {n: Target("Vale", True) for n in range(len(opened(after).segments))}
    reviewed = opened(opened(after).write(confirmed).decode())
    assert {(each.target, each.state) for each in reviewed.segments} == {("Vale", State.CONFIRMED)}


@pytest.mark.parametrize("attribute", ['translate="no"', 'mq:locked="locked"', 'm:locked="true"'])
def test_a_locked_segment_is_not_written(attribute):
    document = opened(unit("<source>Yes</source><target/>", f" {attribute}"))
    with pytest.raises(InputError, match="locked"):
        document.write({0: Target("Sí")})


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ('A <g id="1">b <g id="2">c</g></g> &amp; d', "A <1>b <2>c</2></1> & d"),
        (
            '<bpt id="1">&lt;b></bpt>A<ept id="1">&lt;/b></ept><x id="2" ctype="lb"/>',
            "<1>A</1><2/>",
        ),
        ('<bx id="1"/><g id="2">A<ex id="1"/></g>', "<1/><2>A<3/></2>"),
        ('<x id="START_LINK"/>A<x id="CLOSE_LINK"/>', "<1>A</1>"),
        ('<ph id="1">%s</ph> of <ph id="2">%s</ph>', "%s of %s"),
        ('%s of <ph id="1">%s</ph> &lt;1&gt;', "%s of <2/> <1>"),
        ('Use <mrk mtype="protected">make all</mrk>', "Use <1/>"),
    ],
)
def test_inline_codes_come_back_as_they_were(xml, text):
    document = opened(unit(f"<source>{xml}</source>"))
    assert document.segments[0].source == text
    written = document.write({0: Target(text)}).decode()
    assert f"<target {REVIEW}>{xml}</target>" in written
    assert opened(written).segments[0].target == text


@pytest.mark.parametrize("text", ["<1>a", "</1>a<1>", "<1>a</1><1>b</1>", "<7/>", "{n} {n}"])
def test_codes_that_would_break_the_file_are_refused(text):
    document = opened(unit('<source><g id="1">A</g> <ph id="2">{n}</ph></source>'))
    with pytest.raises(InputError, match="segment 1"):
        document.write({0: Target(text)})


@pytest.mark.parametrize(("encoding", "euro"), [("UTF-16", "€"), ("ISO-8859-1", "&#8364;")])
def test_the_encoding_stays(encoding, euro):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + unit("<source>é</source>")
    assert f">ñ{euro}<" in opened(text, encoding).write({0: Target("ñ€")}).decode(encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<xliff>\n<file>", "line 2: broken XML"),
        ("<tmx/>", "is not XLIFF"),
        (unit("<source>a</source>").replace("'es'", "'fr'"), "is for en to fr"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        opened(text)


@given(st.text("ab ñ<>&\"'\n]😀").filter(str.strip))
def test_any_translation_reads_back(text):
    document = opened(unit("<source>a</source>", ' xml:space="preserve"'))
    assert opened(document.write({0: Target(text)}).decode()).segments[0].target == text.strip()


UNSTARTED = {
    "Weblate": unit('<source>Yes</source><target state="needs-translation">{}</target>'),
    "new": unit('<source>Yes</source><target state="new">{}</target>'),
    "memoQ": unit("<source>Yes</source><target>{}</target>", ' mq:status="NotStarted"'),
    "Trados": unit(
        '<source>Yes</source><target>{}</target><sdl:seg-defs><sdl:seg id="1"/></sdl:seg-defs>'
    ),
    "version 2": VERSION_2.format(
        '<segment state="initial"><source>Yes</source><target>{}</target></segment>'
    ),
}


@pytest.mark.parametrize("tool", UNSTARTED)
def test_text_in_an_unstarted_target_is_a_draft_unless_it_copies_the_source(tool):
    (draft,) = opened(UNSTARTED[tool].format("Pues sí")).segments
    assert (draft.target, draft.state) == ("Pues sí", State.FOR_REVIEW)
    for nobodys in "", " Yes ", '<x id="1"/>':
        assert opened(UNSTARTED[tool].format(nobodys)).segments[0].state is State.UNTRANSLATED


@pytest.mark.parametrize("rest", ["Nunca", '<mrk mtype="seg" mid="2a">Nunca</mrk>'])
def test_a_target_that_is_cut_unlike_its_source_is_one_segment(rest):
    text = unit(f'{SEGMENTED}<target><mrk mtype="seg" mid="1">Sí</mrk> {rest}</target>')
    (segment,) = opened(text).segments
    assert "Nunca" in segment.target and segment.state is State.CONFIRMED


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ('<sc id="1"/>One', "Uno", "<1/> is missing"),
        ('One<ec startRef="1"/>', "Uno", "<1/> is missing"),
        ('One <ph id="1" canDelete="no" disp="%s"/>', "Uno", "%s is missing"),
        (
            '<sc id="1"/>A <pc id="2">b<ec startRef="1"/></pc>',
            "<3/>A <2>b<1/></2>",
            "<1/> <3/> must stay in this order",
        ),
    ],
)
def test_a_code_that_the_file_needs_cannot_be_dropped(source, text, message):
    (segment,) = opened(VERSION_2.format(f"<segment><source>{source}</source></segment>")).segments
    sent = msgspec.json.decode(msgspec.json.encode(segment), type=Segment)
    sent.check(segment.source)
    sent.check("")
    with pytest.raises(InputError, match=message):
        sent.check(text)


@pytest.mark.parametrize(
    ("tool", "mark"),
    [("Trados", 'conf="Draft" origin="interactive"/>'), ("memoQ", '"PartiallyEdited"')],
)
def test_a_persons_draft_is_not_marked_as_a_machines(tool, mark):
    by_machine = opened(UNSTARTED[tool].format("")).write({0: Target("Sí")}).decode()
    typed = opened(by_machine).write({0: Target("Vale", typed=True)}).decode()
    assert mark in typed and mark not in by_machine
    assert opened(typed).segments[0].state is State.FOR_REVIEW


def pairs(*texts, language="es"):
    units = (f"<trans-unit><source>{a}</source><target>{b}</target></trans-unit>" for a, b in texts)
    return VERSION_1.format("".join(units)).replace("'es'", f"'{language}'")


DONE, SHORT, LONG = ("Save it", "Guárdelo"), ("OK", "OK"), ("We like the law.",) * 2


@pytest.mark.parametrize(
    ("texts", "language", "finished"),
    [
        ([SHORT, ("Title", "Title")], "es", []),
        ([DONE, SHORT, LONG], "es", [DONE]),
        ([DONE, SHORT], "es", [DONE, SHORT]),
        ([*[DONE] * 20, SHORT, LONG], "es", [*[DONE] * 20, SHORT]),
        ([("color", "colour"), LONG], "en-GB", [("color", "colour"), LONG]),
    ],
    ids=["new from Okapi", "partly done", "finished", "all but one", "one language"],
)
def test_a_copy_with_no_state_is_judged_by_its_file(read, texts, language, finished):
    text = pairs(*texts, language=language)
    assert read("a.xlf", text) == finished
    segments = open_document("a.xlf", text.encode(), "en", language).segments
    assert [(x.source, x.target) for x in segments if x.state is not State.UNTRANSLATED] == finished


@pytest.mark.parametrize(
    ("key", "tool", "context"),
    [
        ("door.open", "", "door.open"),
        ("Open", "", ""),
        ("tu12", "", ""),
        ("x7P-2b.title", "com.apple.dt.xcode", "x7P-2b.title"),
        ("/left:dict/n:dict/few:dict/:string", "", "[form few]"),
        ("left|==|plural.one", "com.apple.dt.xcode", "[form one]"),
        ("left|==|plural.other", "com.apple.dt.xcode", ""),
        ("12[2]", "", "[form 2]"),
    ],
)
def test_a_key_or_a_plural_form_is_the_context(write, key, tool, context):
    text = pairs(("Open", "Abrir")).replace("<trans-unit", f'<trans-unit id="{key}"')
    text = text.replace("<body>", f'<header><tool tool-id="{tool}"/></header><body>')
    assert [each.context for each in opened(text).segments] == [context]
    assert [each.context for each in Corpus(write("a.xlf", text))] == [context]
