"""Turning a release from OPUS into a folder of line-aligned files."""

import shutil
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from onlinemt.errors import CatstreamError, InputError
from onlinemt.formats.corpora.aligned import measure
from onlinemt.formats.corpora.corpus import Corpus
from onlinemt.formats.corpora.files import lines
from onlinemt.formats.corpora.opus import Progress, Release, fetch
from onlinemt.formats.corpora.pair import Pair

PARTS = ("train", "dev", "test")


def download(
    release: Release,
    languages: tuple[str, str],
    out: Path,
    sizes: Sequence[int],
    progress: Progress,
) -> dict[str, int]:
    """Write `all` into `out`, and PARTS of these sizes. Returns the number of pairs in each."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already exists: choose a new or empty folder with --out")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as scratch:
        archive, folder = Path(scratch, "release.zip"), Path(scratch, "corpus")
        folder.mkdir()
        fetch(release.url, archive, progress)
        try:
            unpack(archive, languages, folder)
        except (BadZipFile, zlib.error) as error:
            raise CatstreamError(f"{release.url} is damaged: {error}") from None
        counts = split(Corpus(folder / "all", *languages), sizes)
        out.mkdir(exist_ok=True)
        for path in folder.iterdir():
            path.rename(out / path.name)
    return counts


def unpack(archive: Path, languages: tuple[str, str], folder: Path) -> None:
    """Take the members we know under names of our own, so that the archive chooses no path."""
    names = {"README": "README", "LICENSE": "LICENSE", "ids": "all.ids"}
    names |= {language: f"all.{language}" for language in languages}
    with ZipFile(archive) as members:
        for member in members.namelist():
            if name := names.get(Path(member).name.rpartition(".")[2]):
                with members.open(member) as packed, (folder / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    for language in languages:
        if not (folder / names[language]).exists():
            raise CatstreamError(f"the archive from OPUS has no text in {language}")
    name_documents(folder / "all.ids", folder / names[languages[0]])


def name_documents(ids: Path, text: Path) -> None:
    """Some releases list where each pair comes from, starting with its document."""
    if ids.exists() and measure(ids)[0] == measure(text)[0]:
        with ids.with_suffix(".docs").open("w", encoding="utf-8") as file:
            file.writelines(line.partition("\t")[0] + "\n" for line in lines(ids))
    ids.unlink(missing_ok=True)


def split(corpus: Corpus, sizes: Sequence[int]) -> dict[str, int]:
    """Cut adjacent parts from the start. The last ones come out short if the corpus does."""
    pairs = iter(corpus)
    counts = {
        part: write_aligned(islice(pairs, size), corpus, part)
        for part, size in zip(PARTS, sizes, strict=False)
    }
    return {"all": sum(counts.values()) + sum(1 for _ in pairs), **counts}


def write_aligned(pairs: Iterable[Pair], corpus: Corpus, part: str) -> int:
    rows = list(pairs)
    for column, suffix in enumerate((corpus.source_language, corpus.target_language, "docs")):
        if any(row[column] for row in rows):
            path = corpus.path.with_name(f"{part}.{suffix}")
            with path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(f"{row[column]}\n" for row in rows)
    return len(rows)
