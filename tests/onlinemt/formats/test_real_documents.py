"""The tools' own files, with every segment written anew."""

import re

import pytest
from lxml import etree

from onlinemt.corpora import Corpus
from onlinemt.formats.document import State, Target
from onlinemt.formats.opening import open_document
from tests.programs import output_of


@pytest.fixture(scope="module")
def files(shared):
    def opened(path):
        source, target = Corpus(path)._languages
        return open_document(path.name, path.read_bytes(), source or "en", target or "fr")

    return {path: opened(path) for path in shared.glob("formats/[px]*/*")}


def rewritten(document, confirmed=False):
    found = enumerate(document.segments)
    targets = {n: Target(s.source, confirmed) for n, s in found if s.state is not State.LOCKED}
    return targets, document.write(targets)


@pytest.mark.parametrize("confirmed", [False, True])
def test_what_is_written_is_read_back(files, confirmed):
    assert len(files) == 18
    for path, document in files.items():
        targets, data = rewritten(document, confirmed)
        again = open_document(path.name, data, *document.languages).segments
        assert [each.source for each in again] == [each.source for each in document.segments]
        for n, target in targets.items():
            assert (again[n].target, again[n].state) == (target.text, target.state), path


def test_msgfmt_accepts_the_catalogues(files, tmp_path):
    for path in (path for path in files if path.suffix == ".po"):
        (copy := tmp_path / path.name).write_bytes(rewritten(files[path])[1])
        output_of("msgfmt", "--check-format", "--use-fuzzy", "-o", tmp_path / "out.mo", copy)


def test_xliff_keeps_every_element_but_its_targets(files):
    def others(data):
        root = etree.fromstring(data)
        etree.strip_elements(root, "{*}target")
        return [(each.tag, each.get("id"), each.text) for each in root.iter(etree.Element)]

    for path in (path for path in files if path.suffix != ".po"):
        assert others(rewritten(files[path])[1]) == others(path.read_bytes())


def test_a_corpus_is_a_documents_finished_segments(files):
    for path, document in files.items():
        pairs = Corpus(path, *document.languages)
        learned = {((pair.tagged or pair)[0], pair.context) for pair in pairs}
        found = {state: set() for state in State}
        for each in document.segments:
            if any(map(str.isalpha, re.sub(r"\{.*\}", "", each.source))):
                found[each.state].add((each.source, each.context))
        assert found[State.CONFIRMED] <= learned, path
        assert not learned & (found[State.FOR_REVIEW] - found[State.CONFIRMED]), path
        assert document.write({}) == path.read_bytes()
