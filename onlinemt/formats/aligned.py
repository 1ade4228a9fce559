"""Reads line-aligned text: PREFIX.en, PREFIX.es and perhaps PREFIX.docs, compressed or not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from onlinemt.errors import InputError
from onlinemt.formats.files import File, lines
from onlinemt.formats.languages import CODE, Wanted, choose, is_known_code
from onlinemt.formats.pairs import Pair, Reader
from onlinemt.text.languages import agree

# Extensions that look like language codes.
NOT_LANGUAGES = re.compile("bak|csv|gz|ids|log|md|po|tab|tbx|tmx|tsv|txt|xlf|xml|zip")
ONE_LANGUAGE = (
    "it has one language and no pairs: save its sentences and their translations line by line, "
    "as test.en and test.es, and give their prefix (test)"
)

Group = dict[str, File]  # The files PREFIX.NAME and PREFIX.NAME.gz, by NAME.


class AlignedReader(Reader):
    """Reads the lines with one number in each file as a pair."""

    def __init__(self, prefix: str, files: Group, wanted: Wanted) -> None:
        codes = list(filter(is_language, files))
        codes.sort(key=lambda code: (not agree(code, "en"), code))
        self.languages = choose(f"{prefix}.*", codes, wanted)
        if not any(wanted) and not agree(codes[0], "en"):
            raise InputError(f"{prefix}.* has {' and '.join(codes)}: name the source with --src")
        self._paths = [files[name] for name in (*self.languages, "docs") if name in files]
        _check_lengths(self._paths)

    def __iter__(self) -> Iterator[Pair]:
        for row in zip(*map(lines, self._paths), strict=False):
            yield Pair(*row)


def is_language(suffix: str) -> bool:
    return bool(CODE.fullmatch(suffix)) and not NOT_LANGUAGES.fullmatch(suffix)


def split_name(path: File) -> tuple[str, str]:
    """Return `data/test` and `en` for `data/test.en` and for `data/test.en.gz`."""
    prefix, _, suffix = str(path).removesuffix(".gz").rpartition(".")
    return prefix, suffix


def by_prefix(paths: Iterable[File]) -> defaultdict[str, Group]:
    """Group files by their prefixes. A file is preferred to its compressed copy."""
    groups: defaultdict[str, Group] = defaultdict(dict)
    for path in sorted(paths, key=str):
        prefix, suffix = split_name(path)
        groups[prefix].setdefault(suffix, path)
    return groups


def files_with_prefix(prefix: Path) -> Group:
    paths = prefix.parent.iterdir() if prefix.parent.is_dir() else []
    groups = by_prefix(x for x in paths if x.name.startswith(prefix.name) and x.is_file())
    return groups[str(prefix)]


def is_parallel(files: Group) -> bool:
    """Return whether two files end in languages' codes, as `a.tar` and `a.pdf` do not."""
    return sum(is_language(suffix) and is_known_code(suffix) for suffix in files) > 1


def _check_lengths(paths: list[File]) -> None:
    """Refuse files that differ in length by more than blank lines at the end."""
    totals, used = zip(*map(count_lines, paths), strict=True)
    if max(used) > min(totals):
        counts = (f"{path} has {total}" for path, total in zip(paths, totals, strict=True))
        raise InputError(f"line-aligned files need the same number of lines: {', '.join(counts)}")


def count_lines(path: File) -> tuple[int, int]:
    """Return the number of a file's lines, and the number of the last that is not blank."""
    total = used = 0
    for total, line in enumerate(lines(path), 1):
        if line.strip():
            used = total
    return total, used
