"""Downloads a corpus from OPUS, the open collection of parallel text, as line-aligned files."""

import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen
from zipfile import BadZipFile, ZipFile

import msgspec

from onlinemt.errors import CatstreamError, InputError
from onlinemt.formats.aligned import count_lines
from onlinemt.formats.corpus import Corpus
from onlinemt.formats.files import lines

API = "https://opus.nlpl.eu/opusapi/"
TIMEOUT = 60  # Seconds of silence from the server.
CHUNK = 1 << 18
PARTS = ("train", "dev", "test")

Progress = Callable[[int, int | None], None]  # Bytes so far, and in all if known.


class Release(msgspec.Struct, frozen=True):
    corpus: str
    version: str
    url: str


class Listing(msgspec.Struct):
    corpora: list[Release]


def find(name: str, source: str, target: str, version: str, api: str) -> Release:
    """Look up the release of a corpus in two languages that is a zip of line-aligned files."""
    first, second = sorted((source, target))
    query = {"source": first, "target": second, "preprocessing": "moses", "version": version}
    with _response(f"{api}?{urlencode(query)}") as response:
        try:
            listing = msgspec.json.decode(response.read(), type=Listing)
        except msgspec.DecodeError as error:
            raise CatstreamError(f"{api} did not answer with a list of corpora: {error}") from None
    releases = {item.corpus.lower(): item for item in listing.corpora if item.url.endswith(".zip")}
    if name.lower() not in releases:
        others = ", ".join(sorted(item.corpus for item in releases.values())) or "nothing"
        raise InputError(f"OPUS has no {name} ({version}) for {source}-{target}; it has {others}")
    return releases[name.lower()]


def download(
    release: Release,
    languages: tuple[str, str],
    out: Path,
    sizes: Sequence[int],
    progress: Progress,
) -> dict[str, int]:
    """Write `all` into `out`, and PARTS of these sizes. Return the number of pairs in each."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already exists: choose a new or empty folder with --out")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as scratch:
        archive, folder = Path(scratch, "release.zip"), Path(scratch, "corpus")
        folder.mkdir()
        _fetch(release.url, archive, progress)
        try:
            _unpack(archive, languages, folder)
        except (BadZipFile, zlib.error) as error:
            raise CatstreamError(f"{release.url} is damaged: {error}") from None
        counts = _split(Corpus(folder / "all", *languages), sizes)
        out.mkdir(exist_ok=True)
        for path in folder.iterdir():
            path.rename(out / path.name)
    return counts


def _fetch(url: str, path: Path, progress: Progress) -> None:
    with _response(url) as response, path.open("wb") as file:
        total = response.length
        while chunk := response.read(CHUNK):
            file.write(chunk)
            progress(file.tell(), total)
        if total is not None and file.tell() < total:
            raise CatstreamError(f"{url} broke off after {file.tell():,} of {total:,} bytes")


@contextmanager
def _response(url: str) -> Iterator[HTTPResponse]:
    if urlsplit(url).scheme not in ("http", "https"):
        raise InputError(f"{url} is not an http or https address")
    try:
        with urlopen(url, timeout=TIMEOUT) as response:
            yield response
    except (OSError, HTTPException) as error:
        raise CatstreamError(f"cannot fetch {url}: {getattr(error, 'reason', error)}") from None


def _unpack(archive: Path, languages: tuple[str, str], folder: Path) -> None:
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
    _write_document_names(folder / "all.ids", folder / names[languages[0]])


def _write_document_names(ids: Path, text: Path) -> None:
    """Write `all.docs`, if the release lists the document that each pair comes from."""
    if ids.exists() and count_lines(ids)[0] == count_lines(text)[0]:
        with ids.with_suffix(".docs").open("w", encoding="utf-8") as file:
            file.writelines(line.partition("\t")[0] + "\n" for line in lines(ids))
    ids.unlink(missing_ok=True)


def _split(corpus: Corpus, sizes: Sequence[int]) -> dict[str, int]:
    """Cut adjacent parts from the start. The last ones come out short if the corpus does."""
    pairs, counts = iter(corpus), {}
    for part, size in zip(PARTS, sizes, strict=False):
        rows = list(islice(pairs, size))
        counts[part] = len(rows)
        for column, suffix in enumerate((corpus.source_language, corpus.target_language, "docs")):
            if any(row[column] for row in rows):
                path = corpus.path.with_name(f"{part}.{suffix}")
                with path.open("w", encoding="utf-8", newline="\n") as file:
                    file.writelines(f"{row[column]}\n" for row in rows)
    return {"all": sum(counts.values()) + sum(1 for _ in pairs), **counts}
