"""Files from Trados, memoQ, OmegaT, Poedit and others give the counts that their README states."""

import re

from onlinemt.corpora import Corpus

ROW = re.compile(r"^\| `(.+?)` \| .+? \| (\S+) \| (\S+|none declared) \| (\d+) \|", re.MULTILINE)
UNFINISHED = {  # The README counts these too.
    "xliff/trados-five-segments.sdlxliff": 1,  # A draft.
    "xliff/trados-partly-translated.sdlxliff": 4,  # A draft, two rejected, and one with no state.
    "xliff/memoq-long-header.xliff": 1,  # Partially edited.
}
THIRD_FORMS = {"po/ukrainian-three-plural-forms.po": 20}  # The README counts two of each plural.


def test_every_file_gives_its_count(shared):
    folder = shared / "formats"
    rows = ROW.findall((folder / "README.md").read_text(encoding="utf-8"))
    assert {folder / row[0] for row in rows} == set(folder.glob("*/*"))
    counts = {
        name: len(list(Corpus(folder / name, source, None if " " in target else target)))
        for name, source, target, _ in rows
    }
    assert counts == {
        name: int(count) - UNFINISHED.get(name, 0) + THIRD_FORMS.get(name, 0)
        for name, _, _, count in rows
    }


def test_native_code_is_not_taken_for_words(shared):
    first = next(iter(Corpus(shared / "formats/tmx/okapi-aligned-paragraphs.tmx")))
    assert first.source == (
        "1. Confirm that the AC line is in the AC fluid detector.\n\n2. Touch Retry."
    )


def test_angulars_variables_keep_their_places(shared):
    pairs = dict(pair[:2] for pair in Corpus(shared / "formats/xliff/angular-2.0.xlf"))
    assert pairs["Eintrag {{number()}} von {{total()}} hinzugefügt."] == (
        "Entry {{number()}} of total {{total()}} added."
    )


def test_documents_come_in_order(shared):
    documents = [pair.document for pair in Corpus(shared / "corpora/domains-en-es/legal")]
    assert len(documents) == 1934
    assert len(set(documents)) == 17
    assert documents == sorted(documents, key=documents.index)
