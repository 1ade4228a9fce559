"""gettext catalogues and their templates. Each plural form is a segment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import polib

from onlinemt.formats.corpora.choice import CODE
from onlinemt.formats.corpora.plurals import PluralForms, plural_forms
from onlinemt.formats.corpora.po import is_credits
from onlinemt.formats.documents.document import Document, Segment, State, Target, state_of_all
from onlinemt.formats.documents.po_formats import HiddenDirectives, check_format
from onlinemt.formats.documents.po_plurals import Form, plural_forms_of
from onlinemt.formats.documents.po_syntax import Entry, entries, quoted
from onlinemt.text.edits import Edit, with_edges_of
from onlinemt.text.languages import code_of_locale

CHARSET = re.compile(rb'^(?:msgstr\s*)?"Content-Type:[^"\n]*?charset=([\w.:-]+)', re.MULTILINE)
UTF8 = "text/plain; charset=UTF-8"


class PoDocument(Document):
    """A fuzzy entry is for review. Its header changes only where the translations need that."""

    def check(self, index: int, text: str) -> None:
        super().check(index, text)
        entry, form, hidden = self._places[index]
        if text.strip():
            source = entry.msgid_plural or entry.msgid
            check_format(entry.flags, source, hidden.show(text), form.is_rare)

    def _declared_encoding(self, data: bytes) -> str | None:
        found = CHARSET.search(data)
        return found[1].decode() if found and found[1] != b"CHARSET" else None

    def _read(self) -> Iterator[Segment]:
        found = list(entries(self.name, self._text))
        self._header = next((each for each in found if not (each.msgid or each.context)), None)
        self.stated = self._language("X-Source-Language"), self._language("Language")
        if not self._is_in_languages(self.stated):
            raise self._wrong_languages()
        self._places: list[tuple[Entry, Form, HiddenDirectives]] = []
        for entry in (each for each in found if each.msgid.strip()):
            is_locked = is_credits(polib.POEntry(msgid=entry.msgid, msgctxt=entry.context))
            for form in self._forms(entry):
                hidden = HiddenDirectives(entry.flags, form.source)
                self._places.append((entry, form, hidden))
                texts = form.source, entry.translations.get(form.number, "")
                source, target = (hidden.hide(text).strip() for text in texts)
                state = State.LOCKED if is_locked else Target(target, not entry.is_fuzzy).state
                if texts[1] and state is State.UNTRANSLATED:  # A space blanks a message on purpose.
                    state = State.FOR_REVIEW
                note = "\n".join(filter(None, [form.note, *entry.notes]))
                yield Segment(source, target, state, form.context, note=note)

    def _forms(self, entry: Entry) -> list[Form]:
        if entry.msgid_plural is None:
            return [Form(0, entry.msgid, entry.context)]
        return plural_forms_of(entry, self._plurals)

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        changed: defaultdict[Entry, dict[int, Target]] = defaultdict(dict)
        for index, (text, confirmed) in targets.items():
            entry, form, hidden = self._places[index]
            written = with_edges_of(form.source, hidden.show(text))
            changed[entry][form.number] = Target(written, confirmed)
        for entry, new in changed.items():
            forms = {form.number: Target("") for form in self._forms(entry)}
            old = ((n, text) for n, text in entry.translations.items() if text)
            forms |= {n: Target(text, not entry.is_fuzzy) for n, text in old} | new
            state = state_of_all({target.state for target in forms.values()})
            yield from entry.marking(state is State.FOR_REVIEW, self._newline)
            yield entry.translating({n: each.text for n, each in forms.items()}, self._newline)
        has_plural = any(entry.msgid_plural is not None for entry in changed)
        yield from self._header_edits(has_plural, "".join(each.text for each in targets.values()))

    def _header_edits(self, has_plural: bool, added: str) -> Iterator[Edit]:
        """A template gets its language and plural rule, and a charset that is too small UTF-8."""
        fields = {}
        if self._field("Language") == "" or not self._header:
            fields["Language"] = self.languages[1].replace("-", "_")
        if has_plural and not re.search(r"nplurals\s*=\s*\d", self._field("Plural-Forms") or ""):
            fields["Plural-Forms"] = self._plurals.header
        if not (self._declared_encoding(self._text.encode()) and self._can_encode(added)):
            fields["Content-Type"] = UTF8
        if not fields:
            return
        header = self._header.translations[0] if self._header else ""
        for name, value in fields.items():
            line = f"{name}: {value}\n"
            header, count = re.subn(rf"(?im)^{name}:.*\n?", line, header)
            header += "" if count else line
        if self._header:
            yield self._header.translating({0: header}, self._newline)
        else:
            start, text = self._text.startswith("\ufeff"), f'msgid ""\nmsgstr {quoted(header)}\n\n'
            yield Edit(start, start, text.replace("\n", self._newline))

    def _encode(self, text: str) -> bytes:
        """gettext reads no byte-order mark, and only the charset that the header names."""
        text = text.removeprefix("\ufeff")
        return text.encode(self._declared_encoding(text.encode()) or "UTF-8")

    def _can_encode(self, text: str) -> bool:
        encoding = self._declared_encoding(self._text.encode()) or "UTF-8"
        return text.encode(encoding, "replace").decode(encoding) == text

    @cached_property
    def _plurals(self) -> PluralForms:
        language = self._language("Language") or self.languages[1]
        return plural_forms(self._field("Plural-Forms") or "", language)

    def _field(self, name: str) -> str | None:
        header = self._header.translations[0] if self._header else ""
        found = re.search(rf"(?im)^{name}:(.*)", header)
        return found[1].strip() if found else None

    def _language(self, field: str) -> str:
        found = CODE.fullmatch(code_of_locale(self._field(field) or ""))
        return found[0] if found else ""
