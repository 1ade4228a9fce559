"""Finding and fetching a corpus from OPUS, the open collection of parallel text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import msgspec

from onlinemt.errors import CatstreamError, InputError

API = "https://opus.nlpl.eu/opusapi/"
TIMEOUT = 60  # Seconds of silence from the server.
CHUNK = 1 << 18

Progress = Callable[[int, int | None], None]  # Bytes so far, and in all if known.


class Release(msgspec.Struct, frozen=True):
    corpus: str
    version: str
    url: str


class Listing(msgspec.Struct):
    corpora: list[Release]


def find(name: str, source: str, target: str, version: str = "latest", api: str = API) -> Release:
    """The release of a corpus in two languages, as a zip of line-aligned files."""
    first, second = sorted((source, target))
    query = {"source": first, "target": second, "preprocessing": "moses", "version": version}
    with answer(f"{api}?{urlencode(query)}") as response:
        try:
            listing = msgspec.json.decode(response.read(), type=Listing)
        except msgspec.DecodeError as error:
            raise CatstreamError(f"{api} did not answer with a list of corpora: {error}") from None
    releases = {item.corpus.lower(): item for item in listing.corpora if item.url.endswith(".zip")}
    if name.lower() not in releases:
        others = ", ".join(sorted(item.corpus for item in releases.values())) or "nothing"
        raise InputError(f"OPUS has no {name} ({version}) for {source}-{target}; it has {others}")
    return releases[name.lower()]


def fetch(url: str, path: Path, progress: Progress) -> None:
    with answer(url) as response, path.open("wb") as file:
        total = response.length
        while chunk := response.read(CHUNK):
            file.write(chunk)
            progress(file.tell(), total)
        if total is not None and file.tell() < total:
            raise CatstreamError(f"{url} broke off after {file.tell():,} of {total:,} bytes")


@contextmanager
def answer(url: str) -> Iterator[HTTPResponse]:
    if urlsplit(url).scheme not in ("http", "https"):
        raise InputError(f"{url} is not an http or https address")
    try:
        with urlopen(url, timeout=TIMEOUT) as response:
            yield response
    except (OSError, HTTPException) as error:
        raise CatstreamError(f"cannot fetch {url}: {getattr(error, 'reason', error)}") from None
