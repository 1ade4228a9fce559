"""Files from Trados, memoQ, OmegaT, Poedit and others give the counts that their README states."""

import re

from onlinemt.corpora import Corpus

ROW = re.compile(r"^\| `(.+?)` \| .+? \| (\S+) \| (\S+|none declared) \| (\d+) \|", re.MULTILINE)


def test_every_file_gives_its_count(shared):
    folder = shared / "formats"
    rows = ROW.findall((folder / "README.md").read_text(encoding="utf-8"))
    assert {folder / row[0] for row in rows} == set(folder.glob("*/*"))
    counts = {
        name: len(list(Corpus(folder / name, source, None if " " in target else target)))
        for name, source, target, _ in rows
    }
    assert counts == {name: int(count) for name, _, _, count in rows}


def test_native_code_is_not_taken_for_words(shared):
    first = next(iter(Corpus(shared / "formats/tmx/okapi-aligned-paragraphs.tmx")))
    assert (
        first.source == "1. Confirm that the AC line is in the AC fluid detector. 2. Touch Retry."
    )
    (only,) = Corpus(shared / "formats/xliff/memoq-long-header.xliff")
    assert only == (
        "UNCITRAL Yearbook, vol. XXVII:",
        "《贸易法委员会年鉴》，第二十七卷：",
        "tag_issue",
    )


def test_documents_come_in_order(shared):
    documents = [pair.document for pair in Corpus(shared / "corpora/domains-en-es/legal")]
    assert len(documents) == 1934
    assert len(set(documents)) == 17
    assert documents == sorted(documents, key=documents.index)
