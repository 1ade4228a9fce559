"""Several files, a folder, a zip or a package as one corpus."""

import zipfile

import pytest

from onlinemt.errors import InputError
from onlinemt.formats.corpus import Corpus
from onlinemt.formats.files import MAX_MEMBERS


def po(translation, language=""):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n\n'
    return f'{header}msgid "car"\nmsgstr "{translation}"\n'


def xliff(translation, language):
    target = f"<target>{translation}</target>" if translation else ""
    attribute = f'target-language="{language}"' if language else ""
    return (
        f'<xliff><file source-language="en-US" {attribute}><body><trans-unit>'
        f"<source>car</source>{target}</trans-unit></body></file></xliff>"
    )


def write_zip(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return path


@pytest.fixture(params=["folder", "zip"])
def pack(request, tmp_path):
    def write_folder(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        return tmp_path

    return write_folder if request.param == "folder" else lambda x: write_zip(tmp_path / "a.zip", x)


def targets(corpus):
    return [pair.target for pair in corpus]


def test_several_files_keep_their_order_and_are_documents(write):
    paths = [write("b.po", po("coche", "es_ES")), write("a.csv", "es,en\nauto,car")]
    corpus = Corpus([*paths, paths[0]], "en")
    assert list(corpus) == [("car", "coche", str(paths[0])), ("car", "auto", str(paths[1]))]
    assert (corpus.name, corpus.target_language) == ("b.po and 1 more", "es")


def test_a_named_file_must_have_the_languages(write):
    paths = [write("es.po", po("coche", "es")), write("fr.po", po("voiture", "fr"))]
    with pytest.raises(InputError, match=r"fr\.po has no es"):
        Corpus(paths, "en", "es")
    with pytest.raises(InputError, match="choose one with --tgt"):
        Corpus(paths)


def test_what_is_found_is_read_by_name_and_the_rest_is_reported(pack):
    files = {
        "c/deep/text.es": "tres\n",
        "c/deep/text.en": "three\n",
        "b.csv": "en,es\ntwo,dos",
        "a.xlf": xliff("uno", "es"),
        "fr.po": po("voiture", "fr"),
        "prices.csv": "part,price,stock\nfuse,3,80",
        "README.txt": "Our memories.\n",
        "logo.png": "",
        ".git/a.tmx": "",
        "__MACOSX/._a.xlf": "",
        "~$terms.xlsx": "",
    }
    corpus = Corpus(pack(files), "en", "es")
    assert targets(corpus) == ["uno", "dos", "tres"]
    readme, french, prices, formats = corpus.notes()
    assert "README.txt is not a table" in readme and "prices.csv is not a table" in prices
    assert french.endswith("fr.po has no es; its languages are en, fr")
    assert formats == "Files left out for their format (.png): 1"


def test_a_broken_file_is_never_passed_over(pack):
    with pytest.raises(InputError, match=r"b\.xlf, line 1: broken XML"):
        Corpus(pack({"a.xlf": xliff("uno", "es"), "b.xlf": "<xliff>"}))


def test_nothing_to_read(pack):
    with pytest.raises(InputError, match=r"holds no bilingual file.*fr\.po has no es"):
        Corpus(pack({"fr.po": po("voiture", "fr")}), "en", "es")


@pytest.mark.parametrize("pattern", ["po/{}.po", "locale/{}/LC_MESSAGES/app.po"])
def test_a_projects_catalogues(pack, pattern):
    words = {"es": "coche", "es_AR": "auto", "es_MX": "carro", "pt": "carro", "pt_BR": "automóvel"}
    files = {pattern.format(code): po(word, code) for code, word in words.items()}
    path = pack(files | {pattern.format("fr"): po("voiture")})  # This one has no header.
    for code, word in (words | {"fr": "voiture"}).items():
        assert targets(Corpus(path, "en", code)) == [word]


def test_a_region_beside_its_language_is_read_too(pack):
    path = pack({"app.xlf": xliff("coche", "es"), "help.xlf": xliff("auto", "es-AR")})
    assert targets(Corpus(path, "en", "es")) == ["coche", "auto"]


def test_a_trados_package(tmp_path):
    files = {
        "en-US\\parts.csv": "car,wheel",  # The document itself.
        "en-US\\parts.csv.sdlxliff": xliff("", ""),
        "es-ES\\parts.csv.sdlxliff": xliff("coche", "es-ES"),
        "es-MX\\parts.csv.sdlxliff": xliff("carro", "es-MX"),
        "Tm\\main.sdltm": "",
    }
    path = write_zip(tmp_path / "job.sdlrpx", files)
    corpus = Corpus(path, "en", "es-MX")
    assert targets(corpus) == ["carro"]
    assert corpus.notes()[-1] == "Files left out for their format (.sdltm, .csv): 2"
    for wanted in (), ("en", "es"):
        with pytest.raises(InputError, match="choose one of es-ES, es-MX"):
            Corpus(path, *wanted)


def test_a_zip_is_opened_in_a_folder_but_not_in_a_zip(tmp_path):
    inner = write_zip(tmp_path / "inner.zip", {"a.po": po("coche", "es")})
    assert targets(Corpus(tmp_path)) == ["coche"]
    with pytest.raises(InputError, match=r"inner\.zip is packed inside a zip"):
        Corpus(write_zip(tmp_path / "outer.zip", {"inner.zip": inner.read_bytes()}))


def test_a_folder_beside_its_backup_is_no_prefix(write, tmp_path):
    (tmp_path / "jobs").mkdir()
    write("jobs/a.po", po("coche", "es"))
    write("jobs.tar.gz", "")
    assert targets(Corpus(tmp_path / "jobs")) == ["coche"]


def test_a_link_back_up_is_not_followed(write, tmp_path):
    write("a.po", po("coche", "es"))
    (tmp_path / "again").symlink_to(tmp_path)
    assert targets(Corpus(tmp_path)) == ["coche"]


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "\n" * 6_000_000}, "100 times its size"),
        (dict.fromkeys(map(str, range(MAX_MEMBERS + 1)), ""), "holds 10,001 files"),
        ({"a/" * 51 + "a.csv": "a,b"}, "50 deep"),
    ],
)
def test_limits(tmp_path, name, files, message):
    with pytest.raises(InputError, match=message):
        Corpus(write_zip(tmp_path / name, files))


def test_the_declared_size_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("a.csv", "a,b")
        packed.infolist()[0].file_size = 2 * 10**9
    with pytest.raises(InputError, match="unpacks to 2,000 MB, over the limit of 1,000 MB"):
        Corpus(tmp_path / "a.zip")


def test_a_damaged_zip(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"a.csv": "car,coche"}, zipfile.ZIP_STORED)
    whole = path.read_bytes()
    for damaged in whole[:-30], whole.replace(b"coche", b"noche"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            Corpus(path)
