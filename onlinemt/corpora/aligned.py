"""Line-aligned text: PREFIX.en, PREFIX.es and perhaps PREFIX.docs, each perhaps compressed."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import cast

from onlinemt.corpora.choice import CODE, Wanted, agree, choose
from onlinemt.corpora.files import File, lines
from onlinemt.corpora.pair import Pair
from onlinemt.corpora.reader import Reader
from onlinemt.errors import InputError

# Extensions that look like language codes.
NOT_LANGUAGES = {
    "bak",
    "csv",
    "gz",
    "ids",
    "log",
    "md",
    "po",
    "tab",
    "tbx",
    "tmx",
    "tsv",
    "txt",
    "xlf",
    "xml",
    "zip",
}


class AlignedReader(Reader):
    def __init__(self, prefix: File, wanted: Wanted) -> None:
        files = beside(prefix)
        codes = list(filter(is_language, files))
        if not codes:
            raise InputError(no_corpus(prefix, wanted))
        codes.sort(key=lambda code: (not agree(code, "en"), code))
        self.languages = choose(f"{prefix}.*", codes, wanted)
        if not any(wanted) and not agree(codes[0], "en"):
            raise InputError(f"{prefix}.* has {' and '.join(codes)}: name the source with --src")
        self._paths = [files[name] for name in (*self.languages, "docs") if name in files]
        check_lengths(self._paths)

    def __iter__(self) -> Iterator[Pair]:
        for row in zip(*map(lines, self._paths), strict=False):
            yield Pair(*row)


def is_language(suffix: str) -> bool:
    return bool(CODE.fullmatch(suffix)) and suffix not in NOT_LANGUAGES


def beside(prefix: File) -> dict[str, File]:
    """The files PREFIX.NAME and PREFIX.NAME.gz, by NAME. The uncompressed one wins."""
    start = f"{prefix.name}."
    folder = cast(File, prefix.parent)
    paths: Iterable[File] = folder.iterdir() if folder.is_dir() else []
    return {
        path.name.removeprefix(start).removesuffix(".gz"): path
        for path in sorted(paths, key=attrgetter("name"), reverse=True)
        if path.name.startswith(start) and path.is_file()
    }


def no_corpus(path: File, wanted: Wanted) -> str:
    if path.exists():
        return (
            f"{path} is not a TMX, XLIFF, PO, TBX, table or zip file, by its extension; "
            "for line-aligned files give their prefix (test for test.en and test.es)"
        )
    source, target = wanted
    return f"{path}: no such file, nor {path}.{source or 'SRC'} and {path}.{target or 'TGT'}"


def check_lengths(paths: list[File]) -> None:
    """Refuse files that differ in length by more than blank lines at the end."""
    totals, used = zip(*map(measure, paths), strict=True)
    if max(used) > min(totals):
        counts = (f"{path} has {total}" for path, total in zip(paths, totals, strict=True))
        raise InputError(f"line-aligned files need the same number of lines: {', '.join(counts)}")


def measure(path: File) -> tuple[int, int]:
    """The number of lines, and that of the last one that is not blank."""
    total = used = 0
    for total, line in enumerate(lines(path), 1):
        if line.strip():
            used = total
    return total, used
