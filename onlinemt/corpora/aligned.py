"""Line-aligned text: PREFIX.en, PREFIX.es and perhaps PREFIX.docs, each perhaps compressed."""

from collections.abc import Iterator
from pathlib import Path

from onlinemt.corpora.choice import CODE, Wanted, agree, choose
from onlinemt.corpora.files import lines
from onlinemt.corpora.pair import Pair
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
    "tmx",
    "tsv",
    "txt",
    "xlf",
    "xml",
    "zip",
}


class AlignedReader:
    def __init__(self, prefix: Path, wanted: Wanted) -> None:
        files = beside(prefix)
        codes = [code for code in files if CODE.fullmatch(code) and code not in NOT_LANGUAGES]
        if not codes:
            raise InputError(no_corpus(prefix, wanted))
        codes.sort(key=lambda code: (not agree(code, "en"), code))
        self.languages = choose(Path(f"{prefix}.*"), codes, wanted)
        if not any(wanted) and not agree(codes[0], "en"):
            raise InputError(f"{prefix}.* has {' and '.join(codes)}: name the source with --src")
        self._paths = [files[name] for name in (*self.languages, "docs") if name in files]
        check_lengths(self._paths)

    def __iter__(self) -> Iterator[Pair]:
        for row in zip(*map(lines, self._paths), strict=False):
            yield Pair(*row)


def beside(prefix: Path) -> dict[str, Path]:
    """The files PREFIX.NAME and PREFIX.NAME.gz, by NAME. The uncompressed one wins."""
    start = f"{prefix.name}."
    paths = sorted(prefix.parent.iterdir(), reverse=True) if prefix.parent.is_dir() else []
    return {
        path.name.removeprefix(start).removesuffix(".gz"): path
        for path in paths
        if path.name.startswith(start) and path.is_file()
    }


def no_corpus(path: Path, wanted: Wanted) -> str:
    if path.is_dir():
        return f"{path} is a folder: name a file in it, or the prefix of line-aligned files"
    if path.exists():
        return (
            f"{path} is not a TMX, XLIFF, PO, TSV or CSV file, by its extension; "
            "for line-aligned files give their prefix (test for test.en and test.es)"
        )
    source, target = wanted
    return f"{path}: no such file, nor {path}.{source or 'SRC'} and {path}.{target or 'TGT'}"


def check_lengths(paths: list[Path]) -> None:
    """Refuse files that differ in length by more than blank lines at the end."""
    totals, used = zip(*map(measure, paths), strict=True)
    if max(used) > min(totals):
        counts = (f"{path} has {total}" for path, total in zip(paths, totals, strict=True))
        raise InputError(f"line-aligned files need the same number of lines: {', '.join(counts)}")


def measure(path: Path) -> tuple[int, int]:
    """The number of lines, and that of the last one that is not blank."""
    total = used = 0
    for total, line in enumerate(lines(path), 1):
        if line.strip():
            used = total
    return total, used
