"""Reads and writes gettext's catalogues and templates. Each plural form is a segment.

The parser is ours because polib and Babel do not tell where an entry stands in the file, and so
could write a translation only by laying the whole file out anew.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import NamedTuple

from onlinemt.errors import InputError
from onlinemt.formats.document import Document, Segment, State, Target, state_of_all
from onlinemt.formats.files import File, decode, extension, read_whole, with_line_feeds
from onlinemt.formats.languages import CODE, Wanted, choose, is_known_code
from onlinemt.formats.pairs import Entry, Pair, Reader, Skip
from onlinemt.formats.po_rules import (
    OFTEN,
    FormatRules,
    HiddenDirectives,
    counts_of,
    plural_forms,
    same_arguments,
)
from onlinemt.text.edits import Edit, with_edges_of
from onlinemt.text.languages import agree, code_of_locale

QUOTED = r'"(?:[^"\\\n]++|\\.)*+"'
STRING = rf"\s*+{QUOTED}(?:\s*+{QUOTED})*+"
ENTRY = re.compile(
    rf"""(?P<keywords>(?:msgctxt(?P<context>{STRING})\s*+)?
        msgid(?P<msgid>{STRING})\s*+(?:msgid_plural(?P<plural>{STRING})\s*+)?)
        (?P<translations>(?:\s*+msgstr(?:\s*+\[\d+\])?{STRING})++)""",
    re.VERBOSE,
)
MSGSTR = re.compile(rf"msgstr(?:\s*+\[(?P<form>\d+)\])?(?P<text>{STRING})")
ONE_STRING = re.compile(QUOTED)
BEFORE_MSGSTR = re.compile(rf"(?:msg(?:ctxt|id|id_plural){STRING}\s*+)*+")
# The comments of the next entry start after the last obsolete line.
COMMENTS = re.compile(r"\ufeff?(?:(?:\s*+#(?!~).*)*+\s*+#~.*)*+(?P<own>(?:\s*+#.*)*+)\s*+")
FLAGS = re.compile(r"^[ \t\r\ufeff]*#,(?P<flags>[^\r\n]*)\r?\n", re.MULTILINE)
NOTE = re.compile(r"^#[. ]\s*?(\S[^\r\n]*)", re.MULTILINE)
PREVIOUS = re.compile(r"^#\|", re.MULTILINE)
LINE = re.compile(r"[^\n]*\n|[^\n]+")
OBSOLETE = re.compile(r'^#~\s*msgid\s*"', re.MULTILINE)
CHARSET = re.compile(
    rb'(?:[\r\n]|msgstr)\s?"(?:[^"\r\n]*?\\n)?Content-Type:[^"\r\n]{0,99}?charset=([\w.:-]+)'
)
ESCAPE = re.compile(r"((?:\\[0-3]?[0-7]{1,2}|\\x[0-9A-Fa-f]{1,2})+)|\\(.)")
ESCAPED = dict(zip('abtnvfr"\\', '\a\b\t\n\v\f\r"\\', strict=True))
# Control characters, such as the one that starts a terminal's colour, are written in octal.
ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | {
    ord(character): f"\\{letter}" for letter, character in ESCAPED.items()
}
# Lingui marks the msgids that are keys, or in a catalogue that mostly has keys, the others.
LINGUI_KEY, LINGUI_TEXT = "js-lingui-explicit-id", "js-lingui-generated-id"
DEFAULT_TEXT = re.compile(r'^#\. Default: "(.+)"\r?$', re.MULTILINE)  # For a key of Zope or Plone.
MAX_MEGABYTES = 100  # Reading a catalogue takes about 15 times its size in memory.
# Where GNOME's and KDE's translators write their own names.
CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


class PoEntry:
    """An entry that is not obsolete, with its place in the catalogue's text."""

    def __init__(self, found: re.Match[str], comments_start: int) -> None:
        self._found, self._comments = found, (found.string, comments_start, found.start())
        self.context, self.msgid = _unquoted(found["context"]), _unquoted(found["msgid"])
        self.msgid_plural = found["plural"] and _unquoted(found["plural"])
        forms = MSGSTR.findall(found["translations"])
        self.translations = {int(form or 0): _unquoted(text) for form, text in forms}
        self.flags = [flag for line in FLAGS.finditer(*self._comments) for flag in _flags(line)]
        self.is_fuzzy = "fuzzy" in self.flags

    @property
    def notes(self) -> list[str]:
        return NOTE.findall(*self._comments)

    @property
    def default_text(self) -> str | None:
        found = DEFAULT_TEXT.search(*self._comments)
        return found and found[1]

    @property
    def is_credits(self) -> bool:
        """Whether this asks for the translators' names. KDE marks that only by the context."""
        is_marked = self.msgid.startswith("translator") or "TRANSLATORS" in self.context
        return is_marked and self.msgid in CREDITS

    def with_translations(self, translations: dict[int, str]) -> Edit:
        """Return the edit that replaces all the entry's translations, given by plural form."""
        keyword = "msgstr" if self.msgid_plural is None else "msgstr[{}]"
        rows = (f"{keyword.format(n)} {_quoted(text)}" for n, text in sorted(translations.items()))
        return Edit(*self._found.span("translations"), "\n".join(rows))

    def with_fuzzy_flag(self, fuzzy: bool) -> Iterator[Edit]:
        """Yield the edits that set or clear the entry's `fuzzy` flag."""
        if fuzzy == self.is_fuzzy:
            return
        rows = list(FLAGS.finditer(*self._comments))
        if not rows:
            place = (PREVIOUS.search(*self._comments) or self._found).start()
            yield Edit(place, place, "#, fuzzy\n")
        for row in rows[-1:] if fuzzy else rows:
            flags = ["fuzzy"] * fuzzy + [flag for flag in _flags(row) if flag != "fuzzy"]
            yield Edit(*row.span(), f"#, {', '.join(flags)}\n" if flags else "")


class Msgstr(NamedTuple):
    """One translation in a catalogue: an entry's only one, or one of its plural forms."""

    entry: PoEntry
    form: int
    source: str
    context: str
    note: str = ""
    is_rare: bool = False  # The form serves so few counts that it may spell them out.
    is_key: bool = False  # The source names a message, and is not its text.

    @property
    def target(self) -> str:
        return self.entry.translations.get(self.form, "")

    @property
    def hidden(self) -> HiddenDirectives:
        return HiddenDirectives(self.entry.flags, self.source)

    @property
    def rules(self) -> FormatRules | None:
        flags = tuple(flag for flag in self.entry.flags if flag.endswith("-format"))
        model = self.entry.msgid_plural or self.entry.msgid
        return FormatRules(flags, self.source, model, self.is_rare) if flags else None

    def why_unfinished(self) -> Skip | None:
        if self.entry.is_credits:
            return Skip.CREDITS
        if self.is_key:
            return Skip.KEY
        return Skip.FUZZY if self.entry.is_fuzzy else None


class Catalogue:
    """A parsed PO file. `language` gives the plural rule if the header has no language."""

    def __init__(self, name: str, text: str, language: str) -> None:
        entries = list(_parse(name, text))
        self._has_keys, self._marks_texts = LINGUI_KEY in text, LINGUI_TEXT in text
        self.header = next((each for each in entries if not (each.msgid or each.context)), None)
        self.header_text = self.header.translations.get(0, "") if self.header else ""
        self.languages = self._language("X-Source-Language"), self._language("Language")
        self.plurals = plural_forms(self.field("Plural-Forms") or "", self.languages[1] or language)
        self.msgstrs = [x for each in entries if each.msgid.strip() for x in self.msgstrs_of(each)]
        self.obsolete = len(OBSOLETE.findall(text))

    def field(self, name: str) -> str | None:
        found = re.search(rf"(?im)^{name}:(.*)", self.header_text)
        return found[1].strip() if found else None

    def msgstrs_of(self, entry: PoEntry) -> list[Msgstr]:
        """List an entry's translations, one for each plural form that the rule has.

        Forms with one source differ in their contexts, so that a memory keeps each.
        """
        is_key = self._is_key(entry)
        if entry.msgid_plural is None:
            if default := entry.default_text:
                return [Msgstr(entry, 0, default, entry.context or entry.msgid)]
            return [Msgstr(entry, 0, entry.msgid, entry.context, is_key=is_key)]
        rule, singular, plural = self.plurals, entry.msgid, entry.msgid_plural or entry.msgid
        msgstrs = []
        for form in range(rule.total):
            counts = counts_of(rule, form)
            is_rare, source = len(counts) < OFTEN, plural
            # "One file" will not do for a form that also serves 21 and 31.
            is_singular = form == rule.singular != rule.plural
            if is_singular and (is_rare or same_arguments(entry.flags, singular, plural)):
                source = singular
            is_usual = form == rule.plural or source != plural
            context = entry.context if is_usual else f"{entry.context} [form {form}]".lstrip()
            shown = ", ".join(map(str, counts[: OFTEN - 1])) + ("" if is_rare else "…")
            note = f"Plural form {form + 1} of {rule.total}, for {shown or 'fractions'}"
            msgstrs.append(Msgstr(entry, form, source, context, note, is_rare, is_key))
        return msgstrs

    def _is_key(self, entry: PoEntry) -> bool:
        """Return whether Lingui calls the msgid an id. One with spaces is the text all the same."""
        if " " in entry.msgid or not (self._has_keys or self._marks_texts):
            return False
        return LINGUI_TEXT not in entry.notes if self._marks_texts else LINGUI_KEY in entry.notes

    def _language(self, field: str) -> str:
        found = CODE.fullmatch(code_of_locale(self.field(field) or ""))
        return found[0] if found else ""


class PoReader(Reader):
    """Reads a catalogue's finished translations as pairs, in either direction."""

    is_document = True

    def __init__(self, path: File, wanted: Wanted) -> None:
        data = read_whole(path, MAX_MEGABYTES)
        text = with_line_feeds("".join(decode([data], path, _charset(data))))
        self._catalogue = Catalogue(str(path), text, wanted[1] or "")
        stated, translated = self._catalogue.languages
        self.languages, self._is_reversed = (stated or "en", None), False
        if translated:
            original = stated or _language_of_msgids(translated, wanted)
            self.languages = choose(path, [original, translated], wanted)
            self._is_reversed = self.languages[0] == translated
            # A project's en_GB.po translates English, whatever language is asked for.
            self.is_monolingual = self._is_reversed and not stated and not agree(original, "en")
        if extension(path) == ".pot":
            self.is_monolingual = not any(each.target for each in self._catalogue.msgstrs)

    def __iter__(self) -> Iterator[Entry]:
        rule = self._catalogue.plurals
        for msgstr in self._catalogue.msgstrs:
            entry = msgstr.entry
            # Where one form serves every count, as in Japanese, it translates the singular too.
            is_only_form = msgstr.form == rule.singular == rule.plural
            serves_both = is_only_form and msgstr.source != entry.msgid
            if serves_both and same_arguments(entry.flags, entry.msgid, msgstr.source):
                yield self._entry(msgstr._replace(source=entry.msgid))
            yield self._entry(msgstr)
        yield from [Skip.OBSOLETE] * self._catalogue.obsolete

    def _entry(self, msgstr: Msgstr) -> Entry:
        source, target, tagged = msgstr.source, msgstr.target, None
        if reason := msgstr.why_unfinished():
            return reason
        if self._is_reversed:
            source, target = target, source
        elif target and msgstr.entry.flags and (hidden := msgstr.hidden).tags:
            tagged = hidden.hide(source), hidden.hide(target)
        return Pair(source, target, context=msgstr.context, tagged=tagged)


class PoDocument(Document):
    """A catalogue in which a fuzzy entry is for review. Its header changes only where it must."""

    def _declared_encoding(self, data: bytes) -> str | None:
        return _charset(data)

    def _encode(self, text: str) -> bytes:
        """Use the header's charset and no byte-order mark, since gettext reads nothing else."""
        text = text.removeprefix("\ufeff")
        return text.encode(_charset(text.encode()) or "UTF-8")

    def _read(self) -> Iterator[Segment]:
        self._catalogue = Catalogue(self.name, self._text, self.languages[1])
        self.stated = self._catalogue.languages
        for msgstr in self._catalogue.msgstrs:
            hidden, reason = msgstr.hidden, msgstr.why_unfinished()
            source, target = (hidden.hide(text).strip() for text in (msgstr.source, msgstr.target))
            lock = reason if reason in (Skip.CREDITS, Skip.KEY) else None
            state = State.LOCKED if lock else Target(target, not reason).state
            if msgstr.target and state is State.UNTRANSLATED:
                state = State.FOR_REVIEW  # A space blanks a message on purpose.
            note = "\n".join(filter(None, [msgstr.note, *msgstr.entry.notes]))
            yield Segment(
                source,
                target,
                state,
                msgstr.context,
                note=note,
                rules=msgstr.rules,
                why_locked=lock,
            )

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        changed: defaultdict[PoEntry, dict[int, Target]] = defaultdict(dict)
        for index, (text, confirmed, _) in targets.items():
            msgstr = self._catalogue.msgstrs[index]
            written = with_edges_of(msgstr.source, msgstr.hidden.show(text))
            changed[msgstr.entry][msgstr.form] = Target(written, confirmed)
        # A new header must come before a first entry's new flag, which has the same place.
        has_plural = any(entry.msgid_plural is not None for entry in changed)
        yield from self._header_edits(has_plural, "".join(each.text for each in targets.values()))
        for entry, new in changed.items():
            forms = {each.form: Target("") for each in self._catalogue.msgstrs_of(entry)}
            old = ((n, text) for n, text in entry.translations.items() if text)
            forms |= {n: Target(text, not entry.is_fuzzy) for n, text in old} | new
            state = state_of_all({target.state for target in forms.values()})
            yield from entry.with_fuzzy_flag(state is State.FOR_REVIEW)
            yield entry.with_translations({n: each.text for n, each in forms.items()})

    def _header_edits(self, has_plural: bool, added: str) -> Iterator[Edit]:
        """Give a template its language and plural rule, and a charset that is too small UTF-8."""
        catalogue, charset, fields = self._catalogue, _charset(self._text.encode()), {}
        if catalogue.field("Language") == "" or not catalogue.header:
            fields["Language"] = self.languages[1].replace("-", "_")
        has_rule = re.search(r"nplurals\s*=\s*\d", catalogue.field("Plural-Forms") or "")
        if has_plural and not has_rule:
            fields["Plural-Forms"] = catalogue.plurals.header
        if not _can_encode(self._text.removeprefix("\ufeff") + added, charset):
            fields["Content-Type"] = "text/plain; charset=UTF-8"
        if not fields:
            return
        header = catalogue.header_text
        for name, value in fields.items():
            line = f"{name}: {value}\n"
            header, replaced = re.subn(rf"(?im)^{name}:.*\n?", line, header)
            header += "" if replaced else line
        if catalogue.header:
            yield catalogue.header.with_translations({0: header})
        else:
            start = self._text.startswith("\ufeff")
            yield Edit(start, start, f'msgid ""\nmsgstr {_quoted(header)}\n\n')


def _parse(name: str, text: str) -> Iterator[PoEntry]:
    place = 0
    while (comments := COMMENTS.match(text, place)) and comments.end() < len(text):
        if not (found := ENTRY.match(text, comments.end())):
            valid = BEFORE_MSGSTR.match(text, comments.end()) or comments
            line = text.count("\n", 0, valid.end()) + 1
            raise InputError(f"{name}, line {line}: not a valid PO entry")
        # A byte-order mark counts as part of the comments, so that `^` matches before a first flag.
        yield PoEntry(found, comments.start("own") - text.startswith("\ufeff", place))
        place = found.end()


def _charset(data: bytes) -> str | None:
    """Return the charset that a catalogue's header declares. A template's says CHARSET."""
    found = CHARSET.search(data)
    return found[1].decode() if found and found[1] != b"CHARSET" else None


def _can_encode(text: str, charset: str | None) -> bool:
    try:
        return bool(charset and text.encode(charset))
    except (UnicodeError, LookupError):
        return False


def _quoted(text: str) -> str:
    """Write a PO string. One of several lines starts with an empty string, as gettext's do."""
    lines = LINE.findall(text)
    return "\n".join(f'"{line.translate(ESCAPES)}"' for line in [""] * (len(lines) != 1) + lines)


def _unquoted(strings: str | None) -> str:
    text = "".join([each[1:-1] for each in ONE_STRING.findall(strings or "")])
    return ESCAPE.sub(_unescaped, text) if "\\" in text else text


def _unescaped(found: re.Match[str]) -> str:
    r"""Return what an escape of C stands for. Numbers are bytes, which are taken for UTF-8.

    >>> _unquoted(r'"\033[1m\303\251\x41\\n"')
    '\x1b[1méA\\n'
    """
    if found[2]:
        return ESCAPED.get(found[2], found[0])
    numbers = found[1].split("\\")[1:]
    data = bytes(int(each[1:], 16) if each[0] == "x" else int(each, 8) for each in numbers)
    return data.decode(errors="backslashreplace")


def _flags(line: re.Match[str]) -> list[str]:
    return [flag.strip() for flag in line["flags"].split(",") if flag.strip()]


def language_in_path(name: str) -> str | None:
    """Return the language of a catalogue that is `po/fr.po` or `fr/LC_MESSAGES/app.po`."""
    path = PureWindowsPath(name)  # It takes both kinds of slash.
    code = path.parent.parent.name if path.parent.name == "LC_MESSAGES" else path.stem
    return code if path.suffix == ".po" and is_known_code(code) else None


def _language_of_msgids(translated: str, wanted: Wanted) -> str:
    """Return the language that the user gives for the msgids, or by gettext's custom English."""
    source, target = wanted
    if source and agree(source, translated) and not (target and agree(target, translated)):
        return target or "en"
    return source or "en"
