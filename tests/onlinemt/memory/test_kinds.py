import pytest

from onlinemt import Profile
from onlinemt.corpora import Corpus
from onlinemt.memory.history import PairKind
from onlinemt.profile.seeding import PairKinds
from tests import toy

SENTENCES = "".join(f"{source}\t{target}\n" for source, target in toy.pairs(30))


def test_each_file_of_a_folder_has_its_own_kind(tmp_path):
    (tmp_path / "memory.tsv").write_text(f"Open\tAbrir\n{SENTENCES}")
    (tmp_path / "es.po").write_text('msgid "Save"\nmsgstr "Guardar"\n')
    (tmp_path / "terms.tsv").write_text("zorblat\tquimera\n")
    kinds = PairKinds(Corpus(tmp_path, "en", "es"))
    assert kinds.of("Open", "Abrir") is kinds.of("Save", "Guardar") is PairKind.MEMORY
    assert kinds.of("zorblat", "quimera") is None


def test_a_large_glossary_may_have_a_few_sentences(tmp_path):
    terms = "".join(f"part {n}\tpieza {n}\n" for n in range(2_000))
    (tmp_path / "terms.tsv").write_text(SENTENCES + terms)
    assert PairKinds(Corpus(tmp_path / "terms.tsv")).of("part 1", "pieza 1") is None


@pytest.mark.parametrize(("kind", "terms"), [("memory", 0), (None, 1), ("glossary", 2)])
def test_the_kind_decides_what_is_a_term_and_all_come_back_exactly(toy_model, kind, terms):
    pairs, profile = {"law": "Derecho", "The law is the law.": "Dura lex."}, Profile(toy_model)
    for pair in pairs.items():
        profile.apply(profile.study_pair(*pair, kind=kind))
    profile = Profile.from_bytes(toy_model, profile.to_bytes())
    assert len(profile.terms()) == terms
    assert {source: profile.translate(source).text for source in pairs} == pairs
