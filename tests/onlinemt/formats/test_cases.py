"""The small glossaries and memories of `../shared/cases/files` give their stated pairs."""

from collections import defaultdict

from onlinemt.corpora import Corpus


def test_every_file_gives_its_expected_pairs(shared):
    folder, expected = shared / "cases/files", defaultdict(list)
    for line in (folder / "expected.tsv").read_text("utf-8").splitlines()[1:]:
        name, src, tgt, source, target = line.replace("\\n", "\n").split("\t")
        expected[name, src, tgt].append((source, target))
    corpora = {key: Corpus(folder / key[0], *key[1:]) for key in expected}
    # The cases allow Arabic's four other plural forms, and do not list them.
    others = [f"[form {n}]" for n in (0, 2, 4, 5)]
    arabic = corpora["plural-ar.po", "en", "ar"]
    assert [pair.context for pair in arabic if pair.context] == others
    found = {key: [x[:2] for x in each if x.context not in others] for key, each in corpora.items()}
    assert len(found) >= 19
    assert found == expected


def test_only_finished_units_count_and_their_codes_keep_their_places(shared):
    assert [pair[:2] for pair in Corpus(shared / "cases/files/states.xlf")] == [
        ("Hello {NAME}, you have {N} files.", "Hola {NAME}, tiene {N} archivos."),
        ("First line\nSecond line", "Primera línea\nSegunda línea"),
    ]


def test_one_source_in_two_contexts(shared):
    menu, status, *_ = Corpus(shared / "cases/files/context-whitespace.po")
    assert (menu.context, menu.target) == ("menu", "Abrir")
    assert (status.context, status.target) == ("status", "Abierto")
