"""A costly or garbled file is read, or refused with its cause. `benchmarks/` has the timings."""

import random

import pytest

from agents.gateway.editor import Upload, read_segments
from benchmarks import fuzzing, limits
from onlinemt import InputError
from onlinemt.formats.opening import open_document

TOO_MANY_CODES = "0 segments; Left unchanged for being over the limit of 400 inline codes: 1"


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("backticks.md", "1 segments"),
        ("tables.md", "too many table cells or nested lines: the limit for its size is 212,192"),
        ("quotations.md", "too many table cells or nested lines"),
        ("lists.md", "over the limit of 100 deep"),
        ("nested.xlf", TOO_MANY_CODES),
        ("unpaired.xlf", TOO_MANY_CODES),
        ("line.tsv.gz", "line 1: the line is over the limit of 10,000,000 characters"),
        ("line.po.gz", "over the limit of 100 times its size"),
        ("codes.tmx.gz", "2,000,000 tags and attributes"),
        ("shared.xlsx", "over the limit of 100,000,000 characters"),
    ],
)
def test_a_costly_file_meets_a_limit_that_is_named(tmp_path, name, outcome):
    (path := tmp_path / name).write_bytes(limits.FILES[name]())
    assert outcome in limits.outcome(path)


def test_the_editor_names_the_limit_too():
    with pytest.raises(InputError, match="over the limit of 400 inline codes: 1"):
        read_segments(Upload("a.xlf", limits.FILES["nested.xlf"](), ("en", "es")))


def test_codes_may_nest_up_to_the_limit():
    data = limits.xliff('<g id="1">a' * 400 + "</g>" * 400)
    (segment,) = open_document("a.xlf", data, "en", "es").segments
    segment.check(segment.source)
    assert "<400>a</400>" in segment.source


def test_a_unit_with_too_many_codes_does_not_spoil_a_memory(read):
    unit = '<tu><tuv xml:lang="en"><seg>a{}</seg></tuv><tuv xml:lang="es"><seg>b</seg></tuv></tu>'
    assert read("a.tmx", f"<tmx>{unit.format('<ph/>' * 401)}{unit.format('')}</tmx>") == [
        ("a", "b")
    ]


def test_a_long_paragraph_is_cut_only_between_its_sentences():
    sentences = [f"The {'very ' * (n % 9)}long law is new." for n in range(300)]
    sentences[150] = f"The {'very ' * 2_000}long law is new."
    document = open_document("a.txt", " ".join(sentences).encode(), "en", "es")
    assert [each.source for each in document.segments] == sentences


@pytest.mark.parametrize("name", fuzzing.SAMPLES)
def test_shuffled_syntax_never_crashes(tmp_path, name):
    chance, sample = random.Random(name), fuzzing.SAMPLES[name]
    for _ in range(150):
        text = "".join(chance.choices(sample.pieces, k=chance.randint(1, 14)))
        (path := tmp_path / name).write_bytes(sample.filled(text))
        fuzzing.read_and_write(path)
