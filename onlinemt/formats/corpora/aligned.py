"""Line-aligned text: PREFIX.en, PREFIX.es and perhaps PREFIX.docs, each perhaps compressed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from onlinemt.errors import InputError
from onlinemt.formats.corpora.choice import CODE, Wanted, choose
from onlinemt.formats.corpora.files import File, lines
from onlinemt.formats.corpora.header import is_known_code
from onlinemt.formats.corpora.pair import Pair
from onlinemt.formats.corpora.reader import Reader
from onlinemt.text.languages import agree

# Extensions that look like language codes.
NOT_LANGUAGES = re.compile("bak|csv|gz|ids|log|md|po|tab|tbx|tmx|tsv|txt|xlf|xml|zip")

Group = dict[str, File]  # The files PREFIX.NAME and PREFIX.NAME.gz, by NAME.


class AlignedReader(Reader):
    def __init__(self, prefix: str, files: Group, wanted: Wanted) -> None:
        codes = list(filter(is_language, files))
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
    return bool(CODE.fullmatch(suffix)) and not NOT_LANGUAGES.fullmatch(suffix)


def split_name(path: File) -> tuple[str, str]:
    """`data/test` and `en` for `data/test.en` and for `data/test.en.gz`."""
    prefix, _, suffix = str(path).removesuffix(".gz").rpartition(".")
    return prefix, suffix


def by_prefix(paths: Iterable[File]) -> defaultdict[str, Group]:
    """Where a file is there compressed and not, the uncompressed one is taken."""
    groups: defaultdict[str, Group] = defaultdict(dict)
    for path in sorted(paths, key=str):
        prefix, suffix = split_name(path)
        groups[prefix].setdefault(suffix, path)
    return groups


def beside(prefix: Path) -> Group:
    paths = prefix.parent.iterdir() if prefix.parent.is_dir() else []
    return by_prefix(x for x in paths if x.name.startswith(prefix.name) and x.is_file())[
        str(prefix)
    ]


def is_parallel(files: Group) -> bool:
    """Whether two or more end in a known language's code, as `data.tar` and `data.pdf` do not."""
    return sum(is_language(suffix) and is_known_code(suffix) for suffix in files) > 1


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
