import gzip

import pytest

from onlinemt.corpora import Corpus
from onlinemt.errors import InputError


@pytest.fixture
def aligned(write, tmp_path):
    def aligned(**texts):
        for suffix, text in texts.items():
            write(f"test.v1.{suffix}", text)
        return tmp_path / "test.v1"

    return aligned


@pytest.mark.parametrize(
    "spanish",
    ["sí\nno\n", "sí\r\nno\r\n", "sí\nno", "si\u0301\nno\n", "\ufeffsí\nno\n", "sí \nno\n\n\n"],
)
def test_files_as_people_save_them(aligned, spanish):
    assert list(Corpus(aligned(en="yes\nno\n", es=spanish))) == [
        ("yes", "sí", ""),
        ("no", "no", ""),
    ]


@pytest.mark.parametrize("odd", ["\r", "\u2028", "\x85", "\f", " ||| ", " [] ((( <s> &amp; "])
def test_only_a_line_feed_ends_a_segment(aligned, odd):
    corpus = Corpus(aligned(en=f"a{odd}b\nc\n", es="x\ny\n"))
    assert [pair[:2] for pair in corpus] == [(f"a{odd}b", "x"), ("c", "y")]


def test_whole_files_are_not_taken_for_one_segment(aligned):
    corpus = Corpus(aligned(en="a\rb\rc\r", es="x\ry\rz\r"))
    assert [pair[:2] for pair in corpus] == [("a", "x"), ("b", "y"), ("c", "z")]


def test_documents_stay_aligned_past_an_empty_side(aligned):
    corpus = Corpus(aligned(en="a\n\nc\nd\n", es="w\nx\n \nz\n", docs="1\n1\n2\n3\n"))
    assert (list(corpus), corpus.skipped) == ([("a", "w", "1"), ("d", "z", "3")], 2)


def test_different_lengths(aligned):
    with pytest.raises(InputError, match=r"test\.v1\.en has 3, .*test\.v1\.es has 2"):
        Corpus(aligned(en="a\nb\nc\n", es="x\ny\n"))
    with pytest.raises(InputError, match=r"test\.v1\.docs has 1"):
        Corpus(aligned(en="a\nb\n", docs="1\n"))


def test_compressed_files(aligned, tmp_path):
    packed = gzip.compress("sí\n".encode())
    (tmp_path / "test.v1.es.gz").write_bytes(packed)
    assert list(Corpus(aligned(en="yes\n"))) == [("yes", "sí", "")]
    (tmp_path / "test.v1.es.gz").write_bytes(packed[:-6])
    with pytest.raises(InputError, match=r"es\.gz is damaged"):
        Corpus(aligned())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encodings_are_named(aligned, write, encoding):
    write("test.v1.es", "sí\n", encoding)
    with pytest.raises(InputError, match=r"es, line 1: not UTF-8"):
        Corpus(aligned(en="yes\n"))


def test_languages(aligned):
    prefix = aligned(de="ja\n", fr="oui\n", txt="notes\n")
    assert list(Corpus(prefix, "FR")) == [("oui", "ja", "")]
    with pytest.raises(InputError, match="name the source with --src"):
        Corpus(prefix)
    with pytest.raises(InputError, match="has no es; its languages are de, fr"):
        Corpus(prefix, "de", "es")
    with pytest.raises(InputError, match="both de"):
        Corpus(prefix, "de", "DE")
    with pytest.raises(InputError, match="not a language code"):
        Corpus(prefix, "German", "fr")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", r"no such file, nor .*absent\.en and .*absent\.es"),
        ("absent.tmx", "no such file"),
        ("test.v1.en", "give their prefix"),
    ],
)
def test_paths_that_are_no_corpus(aligned, name, message):
    with pytest.raises(InputError, match=message):
        Corpus(aligned(en="a", es="b").parent / name, "en", "es")
