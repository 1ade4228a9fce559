"""Unfinished XLIFF is not learned, whichever tool says that it is unfinished."""

import pytest

from onlinemt.corpora import Corpus
from onlinemt.formats.pairs import Skip

NAMESPACES = (
    'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns:mq="MQXliff" '
    'xmlns:m="http://www.memsource.com/mxlf/2.0" xmlns:gs4tr="http://www.gs4tr.org/schema/xliff-ext"'
)


def version_1(unit="", target="", group="", after=""):
    return (
        f'<xliff {NAMESPACES}><file source-language="en" target-language="es"><body>'
        f"<group {group}><trans-unit {unit}><source>one</source><target {target}>uno</target>"
        f"{after}</trans-unit></group></body></file></xliff>"
    )


def version_2(unit="", segment=""):
    return (
        f'<xliff srcLang="en" trgLang="es"><file><unit {unit}><segment {segment}>'
        "<source>one</source><target>uno</target></segment></unit></file></xliff>"
    )


def trados(state):
    return version_1(after=f'<sdl:seg-defs><sdl:seg id="1" conf="{state}"/></sdl:seg-defs>')


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (version_1(), None),
        (version_1(target='state="signed-off"'), None),
        (version_1(target='state="new"'), Skip.UNTRANSLATED),
        (version_1('approved="yes"', 'state="needs-translation"'), Skip.UNTRANSLATED),
        (version_1(target='state="needs-review-translation"'), Skip.UNCONFIRMED),
        (version_1('approved="yes"', 'state="needs-review-translation"'), None),
        (version_1(target='state-qualifier="mt-suggestion"'), Skip.UNCONFIRMED),
        (version_1(target='state="final" state-qualifier="mt-suggestion"'), None),
        (version_1(target='state="translated" state-qualifier="rejected-grammar"'), Skip.REJECTED),
        (version_1(target='state="x-rejected"'), Skip.REJECTED),
        (version_1('approved="no"'), Skip.UNCONFIRMED),
        (version_1('approved="no"', 'state="translated"'), Skip.UNCONFIRMED),
        (version_1('approved="no"', 'state="final"'), None),
        (version_1('gs4tr:editStatus="modified"', 'state-qualifier="fuzzy-match"'), None),
        (version_1(target='gs4tr:editStatus="modified" state-qualifier="leveraged-mt"'), None),
        (
            version_1('gs4tr:editStatus="leveraged"', 'state-qualifier="fuzzy-match"'),
            Skip.UNCONFIRMED,
        ),
        (version_1('translate="no"'), Skip.NOT_TRANSLATABLE),
        (version_1(group='translate="no"'), Skip.NOT_TRANSLATABLE),
        (version_1('translate="yes"', group='translate="no"'), None),
        (version_2(), None),
        (version_2(segment='state="reviewed"'), None),
        (version_2(segment='state="initial"'), Skip.UNCONFIRMED),
        (version_2(segment='state="translated" subState="x:rejected"'), Skip.REJECTED),
        (version_2('translate="no"'), Skip.NOT_TRANSLATABLE),
        (trados("ApprovedSignOff"), None),
        (trados("Draft"), Skip.UNCONFIRMED),
        (trados("RejectedTranslation"), Skip.REJECTED),
        (version_1('mq:status="ManuallyConfirmed"'), None),
        (version_1('mq:status="MachineTranslated"'), Skip.UNCONFIRMED),
        (version_1('m:confirmed="1"'), None),
        (version_1('m:confirmed="0"'), Skip.UNCONFIRMED),
    ],
)
def test_states(write, text, reason):
    corpus = Corpus(write("a.xlf", text))
    assert [pair[:2] for pair in corpus] == ([] if reason else [("one", "uno")])
    assert corpus.notes() == ([f"Skipped {reason}: 1"] if reason else [])


def test_wordfast(read):
    earlier = "<alt-trans><source>one</source><target>un</target></alt-trans>"
    text = version_1(target='state="translated" gs4tr:seginfo="&lt;root/>"', after=earlier)
    assert read("manual.docx.txlf", text) == [("one", "uno")]


def test_a_catalogues_header_is_no_pair(read):
    header = '<trans-unit restype="x-gettext-domain-header"><source>Language: es</source>'
    text = version_1().replace("<body>", f"<body>{header}<target>es</target></trans-unit>")
    assert read("a.xlf", text) == [("one", "uno")]
