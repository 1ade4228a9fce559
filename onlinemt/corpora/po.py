"""gettext catalogues."""

import re
from collections.abc import Iterator
from pathlib import Path

import polib

from onlinemt.corpora.choice import CODE, Wanted, agree, choose
from onlinemt.corpora.pair import Pair
from onlinemt.errors import InputError


class PoReader:
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._catalogue = load(path)
        original = self._header("X-Source-Language")
        translated = self._header("Language")
        self.languages: Wanted = (original or "en", None)
        self._reversed = False
        if translated:
            original = original or unstated_original(translated, wanted)
            self.languages = choose(path, [original, translated], wanted)
            self._reversed = self.languages[0] == translated

    def __iter__(self) -> Iterator[Pair]:
        for entry in self._catalogue:
            if entry.msgid and not entry.obsolete and not entry.fuzzy:
                for original, translated in forms(entry):
                    yield (
                        Pair(translated, original) if self._reversed else Pair(original, translated)
                    )

    def _header(self, name: str) -> str | None:
        found = CODE.fullmatch(re.split("[@.]", self._catalogue.metadata.get(name, ""))[0])
        return found[0] if found else None


def load(path: Path) -> polib.POFile:
    if path.suffix.lower() == ".gz":
        raise InputError(f"{path}: unpack a PO file before reading it")
    try:
        return polib.pofile(str(path))
    except UnicodeError:
        charset = polib.detect_encoding(str(path))
        raise InputError(f"{path}: not {charset} text; save the file as {charset}") from None
    except OSError as error:
        if line := re.search(r"\(line (\d+)\)(.*)", str(error)):
            raise InputError(f"{path}, line {line[1]}: not valid PO{line[2]}") from None
        raise


def unstated_original(translated: str, wanted: Wanted) -> str:
    """The language of the msgids: what the user says, or by gettext's custom English."""
    source, target = wanted
    if source and agree(source, translated) and not (target and agree(target, translated)):
        return target or "en"
    return source or "en"


def forms(entry: polib.POEntry) -> list[tuple[str, str]]:
    if not entry.msgid_plural:
        return [(entry.msgid, entry.msgstr)]
    plural = entry.msgstr_plural
    return [(entry.msgid, plural.get(0, "")), (entry.msgid_plural, plural.get(1, ""))]
