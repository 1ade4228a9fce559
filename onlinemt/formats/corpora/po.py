"""gettext catalogues."""

import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

import polib

from onlinemt.errors import InputError
from onlinemt.formats.corpora.choice import CODE, Wanted, choose
from onlinemt.formats.corpora.files import File, opened
from onlinemt.formats.corpora.header import is_known_code
from onlinemt.formats.corpora.pair import Entry, Pair, Skip
from onlinemt.formats.corpora.plurals import plural_forms
from onlinemt.formats.corpora.reader import Reader
from onlinemt.text.languages import agree, code_of_locale

# Where GNOME's and KDE's translators write their own names.
CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


class PoReader(Reader):
    def __init__(self, path: File, wanted: Wanted) -> None:
        self.document = path
        self._catalogue = load(path)
        stated = self._language("X-Source-Language")
        translated = self._language("Language")
        self.languages = (stated or "en", None)
        self._reversed = False
        if translated:
            original = stated or unstated_original(translated, wanted)
            self.languages = choose(path, [original, translated], wanted)
            self._reversed = self.languages[0] == translated
            # A project's en_GB.po translates English, whatever language is asked for.
            self.is_monolingual = self._reversed and not stated and not agree(original, "en")
        header = self._catalogue.metadata.get("Plural-Forms", "")
        self._plurals = plural_forms(header, translated or wanted[1])

    def __iter__(self) -> Iterator[Entry]:
        for entry in self._catalogue:
            if entry.msgid:
                reason = why_unusable(entry)
                for sides in self._forms(entry):
                    source, target = sides[::-1] if self._reversed else sides
                    yield reason or Pair(source, target, context=entry.msgctxt or "")

    def _forms(self, entry: polib.POEntry) -> list[tuple[str, str]]:
        if not entry.msgid_plural:
            return [(entry.msgid, entry.msgstr)]
        forms = entry.msgstr_plural
        last = max(forms, default=0)  # An entry may have fewer forms than the rule.
        return [
            (entry.msgid, forms.get(min(self._plurals.singular, last), "")),
            (entry.msgid_plural, forms.get(min(self._plurals.plural, last), "")),
        ]

    def _language(self, header: str) -> str | None:
        found = CODE.fullmatch(code_of_locale(self._catalogue.metadata.get(header, "")))
        return found[0] if found else None


def load(path: File) -> polib.POFile:
    # polib reads only from disk: given text, it would end lines at U+2028 too.
    with opened(path) as file, TemporaryDirectory() as folder:
        copy = Path(folder, "catalogue.po")
        copy.write_bytes(file.read())
        try:
            return polib.pofile(str(copy))
        except UnicodeError:
            charset = polib.detect_encoding(str(copy))
            raise InputError(f"{path}: not {charset} text; save the file as {charset}") from None
        except OSError as error:
            if line := re.search(r"\(line (\d+)\)(.*)", str(error)):
                raise InputError(f"{path}, line {line[1]}: not valid PO{line[2]}") from None
            raise


def language_in_path(name: str) -> str | None:
    """By gettext's custom, a catalogue is `po/fr.po` or `fr/LC_MESSAGES/app.po`."""
    path = PureWindowsPath(name)  # It takes both kinds of slash.
    code = path.parent.parent.name if path.parent.name == "LC_MESSAGES" else path.stem
    return code if path.suffix == ".po" and is_known_code(code) else None


def unstated_original(translated: str, wanted: Wanted) -> str:
    """The language of the msgids: what the user says, or by gettext's custom English."""
    source, target = wanted
    if source and agree(source, translated) and not (target and agree(target, translated)):
        return target or "en"
    return source or "en"


def why_unusable(entry: polib.POEntry) -> Skip | None:
    if entry.obsolete:
        return Skip.OBSOLETE
    if entry.fuzzy:
        return Skip.FUZZY
    return Skip.CREDITS if is_credits(entry) else None


def is_credits(entry: polib.POEntry) -> bool:
    """KDE's msgids are ordinary words, which only their context marks."""
    is_marked = entry.msgid.startswith("translator") or "TRANSLATORS" in (entry.msgctxt or "")
    return is_marked and entry.msgid in CREDITS
