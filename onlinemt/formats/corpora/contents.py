"""The bilingual files that paths stand for, also in folders and zips, each with its reader."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from onlinemt.errors import InputError
from onlinemt.formats.corpora import aligned
from onlinemt.formats.corpora.choice import NotBilingualError, Wanted, distinct, match
from onlinemt.formats.corpora.files import extension
from onlinemt.formats.corpora.formats import format_of, has_corpus_extension
from onlinemt.formats.corpora.listing import files_in, is_packed_twice, is_zip
from onlinemt.formats.corpora.po import language_in_path
from onlinemt.formats.corpora.reader import Reader
from onlinemt.text.languages import agree, matches, normal, primary


class Contents:
    """A file that is named must be read. One that is only found may be left out, with a cause."""

    def __init__(self, paths: Iterable[Path], wanted: Wanted) -> None:
        self.readers: dict[str, Reader] = {}  # By path, in the order of reading.
        self.left_out: list[str] = []
        self.other_formats: Counter[str] = Counter()  # By extension.
        self._wanted = wanted
        for path in paths:
            self.readers |= self._read_named(path)
        self.left_out += [cause for each in self.readers.values() for cause in each.left_out]

    def _read_named(self, path: Path) -> dict[str, Reader]:
        if path.is_file() and (read := format_of(path)):
            return {str(path): read(path, self._wanted)}
        group = aligned.beside(path)
        if is_zip(path) or (path.is_dir() and not aligned.is_parallel(group)):
            return self._read_folder(path)
        if any(map(aligned.is_language, group)):
            return {str(path): aligned.AlignedReader(str(path), group, self._wanted)}
        raise InputError(no_corpus(path, self._wanted))

    def _read_folder(self, folder: Path) -> dict[str, Reader]:
        known, found = len(self.left_out), {}
        for name, read in self._corpora(folder):
            try:
                found[name] = self._check_found(name, read(self._wanted))
            except InputError as error:
                # Most files named .txt are prose, and were never meant as glossaries.
                if not (isinstance(error, NotBilingualError) or name.lower().endswith(".txt")):
                    raise
                self.left_out.append(str(error))
        if not found:
            causes = "".join(f"; {cause}" for cause in self.left_out[known:][:3])
            raise InputError(f"{folder} holds no bilingual file that can be read{causes}")
        return self._of_one_region(folder, found)

    def _corpora(self, folder: Path) -> Iterator[tuple[str, Callable[[Wanted], Reader]]]:
        """The files of known formats and the prefixes of line-aligned ones."""
        paths = list(files_in(folder))
        self.left_out += [
            f"{x} is packed inside a zip: unpack it first" for x in paths if is_packed_twice(x)
        ]
        paths = [path for path in paths if not is_packed_twice(path)]
        groups, started = aligned.by_prefix(paths), set()
        for path in paths:
            if read := format_of(path):
                yield str(path), partial(read, path)
            elif not aligned.is_parallel(groups[prefix := aligned.split_name(path)[0]]):
                self.other_formats[extension(path) or path.name] += 1
            elif prefix not in started:
                started.add(prefix)
                yield prefix, partial(aligned.AlignedReader, prefix, groups[prefix])

    def _check_found(self, name: str, reader: Reader) -> Reader:
        if reader.is_monolingual:
            raise NotBilingualError(f"{name} has no translations into the target language")
        target = self._wanted[1]
        implied = None if reader.languages[1] else language_in_path(name)
        if implied and target and not agree(implied, target):
            raise NotBilingualError(f"{name} is in {implied}, by its path")
        return reader

    def _of_one_region(self, folder: Path, found: dict[str, Reader]) -> dict[str, Reader]:
        """A project that has `pt` and `pt_BR`, or `es-ES` and `es-MX`, is read in one of them."""
        targets = {name: code for name, reader in found.items() if (code := reader.languages[1])}
        if not are_alternatives(targets):
            return found
        kinds = distinct(targets.values())
        chosen = match(folder, kinds, self._wanted[1] or primary(kinds[0]))
        others = {name: code for name, code in targets.items() if normal(code) != normal(chosen)}
        self.left_out += [f"{name} is in {code}, not {chosen}" for name, code in others.items()]
        return {name: reader for name, reader in found.items() if name not in others}


def are_alternatives(targets: dict[str, str]) -> bool:
    """Whether files in one language are for competing regions, or are named alike but for that."""
    kinds = distinct(targets.values())
    if len(kinds) < 2 or len(set(map(primary, kinds))) > 1:
        return False
    names = {without_code(name, code) for name, code in targets.items()}
    are_alike = all(agree(x, y) and matches(x, y) for x in kinds for y in kinds)
    return len(names) < len(targets) or not are_alike


def without_code(name: str, code: str) -> str:
    spellings = re.sub(r"[\W_]", "[-_]", code)
    return re.sub(rf"(?i)(?<![a-z]){spellings}(?![a-z])", "", name)


def no_corpus(path: Path, wanted: Wanted) -> str:
    if path.exists():
        return (
            f"{path} is not a TMX, XLIFF, PO, TBX, table or zip file, by its extension: export it "
            "as one, or for line-aligned files give their prefix (test for test.en and test.es)"
        )
    if has_corpus_extension(path):
        return f"{path}: no such file"
    source, target = wanted
    return f"{path}: no such file, nor {path}.{source or 'SRC'} and {path}.{target or 'TGT'}"
