"""The text of a TMX, TBX or XLIFF segment, with its inline codes as numbered tags or without."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from html import unescape
from itertools import count, islice
from typing import NamedTuple

import msgspec
from lxml.etree import _Element as Element

from onlinemt.errors import InputError
from onlinemt.formats.markup import XML_SPACE, XmlText, as_xml, inherited, local_name
from onlinemt.formats.pairs import MAX_CODES, Pair, Skip
from onlinemt.protection.spans import protected_spans
from onlinemt.text.numbered_tags import NUMBERED_TAG, check_tags, unused_numbers

CONTAINERS = {"g", "pc", "mrk", "hi"}  # Their content is text.
NATIVE = {"bpt", "ept", "it", "ph", "ut", "x"}  # Their content is the original file's code.
STANDALONE = {"ph", "x"}  # A variable, a line break, an image: no word runs across one.
IDENTIFIERS = "startRef", "rid", "x", "i", "id", "mid"  # The first that a code has is its key.
OPENING, CLOSING, ALONE = "<{}>", "</{}>", "<{}/>"  # A code's role, as the form of its tag.
HALVES = {
    **dict.fromkeys(["bpt", "bx", "sc", "sm", "START"], OPENING),
    **dict.fromkeys(["ept", "ex", "ec", "em", "CLOSE"], CLOSING),
}
DELETED = "x-sdl-deleted"  # The `mtype` of text struck out under Trados's tracked changes.
KEPT_WHOLE = {"protected", DELETED}
# XLIFF 2 spells out the control characters that XML forbids. These ones part words.
SPACING_CODE_POINTS = {"B", "C", "1C", "1D", "1E", "1F"}

GAP = "\0"  # Stands for a code that is dropped; XML cannot hold it.
GAP_BETWEEN_WORDS = re.compile(r"(?<=[\w.,:;!?)])\0+(?=[^\W\u2e80-\u9fff])")
GAP_BETWEEN_SPACES = re.compile(r"(?<= )(\0+ +)+")
CODED_BREAK = "\1"  # Stands for a line break that is a code, and so is not the XML's own layout.
CODED_BREAK_WITH_SPACES = re.compile(r"(?:(?<! ) +)?\x01 *")
INDENTATION = re.compile(r"(?<![ \t\n])[ \t]*\n+[ \t][ \t\n]*")

LINE_BREAK = re.compile(r"(\\r)?\\n|\r?\n|<br\s*/?>", re.IGNORECASE)
FORMATTING = re.compile(r"[<&\\\s]|\{\\")  # How HTML, RTF, an entity or an escape begins.
EMPTY_ELEMENT = re.compile(r"<(?!img|hr)\w[^<>]*/>")  # Such as DITA's <keyword keyref="product"/>.
FORMATTING_TYPES = {"image", "pb", "cb", "fnote", "enote", "index", "fmt", "x-fmt", "link"}
FORMATTING_NAME = re.compile(r"(START|CLOSE|TAG)_")  # Angular's names for HTML tags.
VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,60}|[A-Za-z_]{2,60}")  # NAME_1 or name, but not ph1.
# What may touch a word on each side: nothing, a space, a mark, or a script that has no spaces.
BEFORE_WORD = re.compile(r"""|[\s(\[«“‘"'¿¡:=/#$\-\u2e80-\u9fff\uff00-\uff60]""")
AFTER_WORD = re.compile(r"""|[\s)\]»”’"'.,;:!?…%/\-\u2e80-\u9fff\uff00-\uff60]""")
MEMOQ_VALUE = re.compile(r'<mq:\w+ [^>]*?\bval="([^"]*)"')


class InlineCode(NamedTuple):
    """An inline element, or the start or the end of one that holds text."""

    element: Element
    role: str
    key: str  # What a code shares with its other half, and with its counterpart in the target.
    is_container: bool = False


Pieces = list[str | InlineCode]


class CodeRules(msgspec.Struct, frozen=True, tag="codes", omit_defaults=True):
    """Which inline codes a segment's translation may have, and which it must have."""

    names: tuple[str, ...] = ()  # Each as often as it may be used.
    needed: tuple[str, ...] = ()
    halves: tuple[str, ...] = ()  # Codes that open or close something, but are not tagged as pairs.
    own_tags: str = ""  # What looks like a numbered tag, but is the segment's own text.

    def check(self, translation: str) -> None:
        """Refuse a translation that invents, repeats or crosses codes, or lacks a needed one."""
        check_tags(translation, dict.fromkeys(self.names), self.own_tags)
        used = split_at_names(translation, self.names)[1::2]
        for name in Counter(used) - Counter(self.names):
            raise InputError(f"{name} is there more often than in the source")
        for name in Counter(self.needed + self.halves) - Counter(used):
            raise InputError(f"{name} is missing, and the file needs it")
        if tuple(name for name in used if name in self.halves) != self.halves:
            raise InputError(f"{' '.join(self.halves)} must stay in this order")


def split_at_names(translation: str, names: Iterable[str]) -> list[str]:
    """Cut a translation into texts and codes' names, which alternate."""
    pattern = "|".join(map(re.escape, sorted(set(names), key=lambda name: (-len(name), name))))
    return re.split(f"({pattern})", translation) if pattern else [translation]


class TaggedTexts:
    """A segment's source and target, in which every inline code has a name.

    A variable is named as it is spelled, such as `%s` or `{name}`. Every other code is a numbered
    tag, so that a sentence reads the same whichever tool wrote it. The plain texts are the same
    without the numbered tags, of which only line breaks and protected words remain.

    >>> from lxml.etree import XML
    >>> source = XML('<source><g id="a">Red</g> <ph id="b">%s</ph></source>')
    >>> target = XML('<target><ph id="b"/> <g id="a">rojo</g></target>')
    >>> texts = TaggedTexts(source, target)
    >>> (texts.source, texts.target), texts.plain()
    (('<1>Red</1> %s', '%s <1>rojo</1>'), ('Red %s', '%s rojo'))
    """

    def __init__(self, source: Element | None, target: Element | None) -> None:
        self._sides = source, target
        self._pieces = in_source, in_target = _walk(source), _walk(target)
        self.words = "".join(each for each in in_source + in_target if isinstance(each, str))
        self.codes: defaultdict[str, list[InlineCode]] = defaultdict(list)  # By their names.
        self._numbers = unused_numbers(self.words)
        self._spellings = _spell_standalone_codes(in_source)
        self._names = self._name(_codes(in_source), self._spellings)
        counterparts = _counterparts(_codes(in_target), _codes(in_source))
        self._names |= {code: self._names[original] for code, original in counterparts.items()}
        # A target's code that does not say what it is reads as its counterpart does.
        taken = {x.element: self._spellings.get(y.element) for x, y in counterparts.items()}
        for code in (each for each in _unwrapped(in_target) if not isinstance(each, str)):
            stated = _stated_spelling(code)
            self._spellings[code] = taken.get(code) if stated is None else stated
        self._own_names = self._name([x for x in _codes(in_target) if x not in counterparts], {})

    @property
    def source(self) -> str:
        return self._text(0, self._names)

    @property
    def target(self) -> str:
        return self._text(1, self._names | self._own_names)

    def plain(self) -> tuple[str, str]:
        """Return both sides without numbered tags. A side that has only codes is empty."""
        source, target = (self._text(n, {}) if _has_text(self._pieces[n]) else "" for n in (0, 1))
        return source, target

    def pair(self, document: str, context: str, time: float | None) -> Pair:
        """Return the pair to learn. Its tagged target has only tags that any file could fill."""
        plain, source = self.plain(), self.source
        tagged = None if source == plain[0] else (source, self._text(1, self._names))
        return Pair(*plain, document, context=context, time=time, tagged=tagged)

    @property
    def rules(self) -> CodeRules:
        """The rules for a translation. Without half of a pair, the other would be left alone."""
        in_source = [(self._names[code], code) for code in _codes(self._pieces[0])]
        halves = tuple(x for x, code in in_source if code.role != ALONE and x.endswith("/>"))
        kept = (x for x, code in in_source if code.element.get("canDelete") == "no")
        return CodeRules(
            names=tuple(name for name, codes in self.codes.items() for _ in codes),
            needed=tuple(name for name in kept if name not in halves),
            halves=halves,
            own_tags="".join(NUMBERED_TAG.findall(self.words)),
        )

    def to_xml(self, translation: str, xml: XmlText) -> str:
        """Escape a translation, and turn the names in it back into the file's own XML."""
        unused = {name: iter(each) for name, each in self.codes.items()}

        def written(code: InlineCode) -> str:
            if not code.is_container:
                return xml.whole(code.element)
            return (xml.opening if code.role == OPENING else xml.closing)(code.element)

        parts = enumerate(split_at_names(translation, self.codes))
        return "".join(written(next(unused[x])) if n % 2 else as_xml(x) for n, x in parts)

    def _name(
        self, codes: list[InlineCode], spellings: Mapping[Element, str | None]
    ) -> dict[InlineCode, str]:
        names, closings = {}, _closings(codes)
        for code in codes:
            variable = (spellings.get(code.element) or "").strip()
            if code in closings:
                number = next(self._numbers)
                names[code], names[closings[code]] = OPENING.format(number), CLOSING.format(number)
            elif variable and variable not in self.words:
                names[code] = variable
            elif code not in names:
                names[code] = ALONE.format(next(self._numbers))
            self.codes[names[code]].append(code)
        return names

    def _text(self, side: int, names: dict[InlineCode, str]) -> str:
        """Join a side's pieces. A code that is not in `names` reads as it does in plain text."""
        named = (x if isinstance(x, str) else names.get(x, x) for x in self._pieces[side])
        text = "".join(
            x if isinstance(x, str) else (self._spellings[x] or GAP).replace("\n", CODED_BREAK)
            for x in _unwrapped(named)
        )
        text = _without_indentation(text, *self._sides[: side + 1])
        if GAP in text:
            text = GAP_BETWEEN_WORDS.sub(" ", GAP_BETWEEN_SPACES.sub("", text)).replace(GAP, "")
        return CODED_BREAK_WITH_SPACES.sub("\n", text) if CODED_BREAK in text else text


def pair_of(
    source: Element | None,
    target: Element | None,
    document: str = "",
    context: str = "",
    time: float | None = None,
) -> Pair | Skip:
    """Read two elements as a pair. Most have no codes, and are read much faster for it."""
    if (source is not None and len(source)) or (target is not None and len(target)):
        if has_too_many_codes(source, target):
            return Skip.TOO_MANY_CODES
        return TaggedTexts(source, target).pair(document, context, time)
    first = "" if source is None else _without_indentation(source.text or "", source)
    second = "" if target is None else _without_indentation(target.text or "", source, target)
    return Pair(first, second, document, context=context, time=time)


def has_too_many_codes(*sides: Element | None) -> bool:
    extra = (islice(each.iterdescendants(), MAX_CODES, None) for each in sides if each is not None)
    return any(next(each, None) is not None for each in extra)


def text_of(element: Element | None) -> str:
    """Return an element's plain text, which includes native code if it has too many codes."""
    if element is None:
        return ""
    pair = pair_of(element, None)
    return pair.source if isinstance(pair, Pair) else "".join(element.itertext())


def _without_indentation(text: str, *holders: Element | None) -> str:
    """Make a space of each indented line break, unless `xml:space` says that it is text."""
    if "\n" not in text:
        return text
    spaces = (inherited(each, XML_SPACE) for each in holders if each is not None)
    return text if "preserve" in spaces else INDENTATION.sub(" ", text)


def _walk(parent: Element | None) -> Pieces:
    """List the texts and the codes in an element, in their order."""
    if parent is None:
        return []
    pieces: Pieces = [parent.text or ""]
    keys: dict[str | None, str] = {}  # A TMX <ept> has the key of the <bpt> with the same `i`.
    for child in parent:
        kind, key = local_name(child), next(filter(None, map(child.get, IDENTIFIERS)), "")
        if kind == "bpt" and child.get("i"):
            keys[child.get("i")] = key
        elif kind == "ept":
            key = keys.get(child.get("i"), key)
        is_kept_whole = child.get("translate") == "no" or child.get("mtype") in KEPT_WHOLE
        if kind in CONTAINERS and (child.text or len(child)) and not is_kept_whole:
            start, end = (InlineCode(child, role, kind + key, True) for role in (OPENING, CLOSING))
            pieces += [start, *_walk(child), end]
        else:
            # Angular names the halves of an HTML element START_X and CLOSE_X.
            half, _, name = (child.get("equiv") or key).partition("_")
            kind, key = (half, name) if half in ("START", "CLOSE") else (kind, key)
            pieces.append(InlineCode(child, HALVES.get(kind, ALONE), key or child.text or ""))
        pieces.append(child.tail or "")
    return pieces


def _unwrapped(pieces: Iterable[str | InlineCode]) -> Iterator[str | Element]:
    """Yield what plain text keeps: the words, also those inside codes, and standalone codes."""
    for piece in pieces:
        if isinstance(piece, str):
            yield piece
        elif not piece.is_container:
            code, kind = piece.element, local_name(piece.element)
            if kind in STANDALONE:
                yield code
            if kind in NATIVE:
                for sub in code.iterchildren("{*}sub"):  # Such as an image's alternative text.
                    yield from (GAP, *_unwrapped(_walk(sub)), GAP)
            elif kind == "cp":
                yield " " * (code.get("hex", "").upper().lstrip("0") in SPACING_CODE_POINTS)
            elif code.get("mtype") != DELETED:
                yield from _unwrapped(_walk(code))


def _has_text(pieces: Pieces) -> bool:
    return any(isinstance(x, str) and x.strip(f"{GAP} \t\n") for x in _unwrapped(pieces))


def _codes(pieces: Pieces) -> list[InlineCode]:
    return [each for each in pieces if isinstance(each, InlineCode)]


def _closings(codes: list[InlineCode]) -> dict[InlineCode, InlineCode]:
    """Match openings with closings, where both are in the segment and cross no other pair."""
    closings, unclosed = {}, list[InlineCode]()
    keys: Counter[str] = Counter()  # Of the unclosed codes.
    for code in codes:
        if code.role == OPENING:
            unclosed.append(code)
            keys[code.key] += 1
        elif code.role == CLOSING and keys[code.key]:
            nearest = next(x for x in reversed(unclosed) if x.key == code.key or x.is_container)
            if nearest.key == code.key:
                closings[nearest] = code
                while (dropped := unclosed.pop()) is not nearest:
                    keys[dropped.key] -= 1
                keys[code.key] -= 1
    return closings


def _counterparts(
    in_target: list[InlineCode], in_source: list[InlineCode]
) -> dict[InlineCode, InlineCode]:
    """Match each of a target's codes with the source's code that it repeats, if there is one."""
    free = defaultdict(list)
    for code in in_source:
        free[code.role, code.key].append(code)
    return {x: free[x.role, x.key].pop(0) for x in in_target if free[x.role, x.key]}


def _spell_standalone_codes(source: Pieces) -> dict[Element, str | None]:
    """Find what each standalone code reads as in plain text, which is nothing for formatting.

    A code that the file does not explain is a variable if it stands where a word could.
    """
    parts = ["", *filter(lambda part: part != "", _unwrapped(source)), ""]
    spellings, numbers = {}, count(1)
    for before, code, after in zip(parts, parts[1:], parts[2:], strict=False):
        if not isinstance(code, str):
            spellings[code] = _stated_spelling(code)
            if spellings[code] is None and _has_room_for_word(before, after):
                spellings[code] = f"{{{next(numbers)}}}"
    return spellings


def _stated_spelling(code: Element) -> str | None:
    """Spell a code by its type, its native text or its name. Return None if none of them tells."""
    kind, native = code.get("ctype") or code.get("type"), _native_text(code)
    name = code.get("equiv") or code.get("id", "")
    if kind == "lb" or code.get("subType") == "xlf:lb" or LINE_BREAK.fullmatch(native):
        return "\n"
    is_markup = FORMATTING.match(native) and not EMPTY_ELEMENT.fullmatch(native)
    if is_markup or kind in FORMATTING_TYPES or FORMATTING_NAME.match(name):
        return ""
    for text in native, name:
        if _is_placeholder(text):
            return text
    return f"{{{name}}}" if VARIABLE_NAME.fullmatch(name) else None


def _native_text(code: Element) -> str:
    """Return what the original file has in a code's place, if that is known."""
    text = code.get("equiv-text") or code.get("disp") or code.text or ""
    if not text and (unit := next(code.iterancestors("{*}unit"), None)) is not None:
        text = _original_data(unit).get(code.get("dataRef"), "")
    return unescape(wrapped[1]) if (wrapped := MEMOQ_VALUE.match(text)) else text


@lru_cache(1)  # A unit's codes are read one after another.
def _original_data(unit: Element) -> dict[str | None, str]:
    """Return the native texts in the list that starts a unit of XLIFF 2, by their ids."""
    return {data.get("id"): data.text or "" for data in unit.iterfind("{*}originalData/{*}data")}


def _is_placeholder(text: str) -> bool:
    """Return whether translation keeps this as one variable, like `%s` or `{{ total }}`."""
    spans = protected_spans(text) if text.startswith(("%", "{", "$")) else ()
    return [span[:2] for span in spans] == [(0, len(text))]


def _has_room_for_word(before: str | Element, after: str | Element) -> bool:
    """Return whether a word could stand between these, as a footnote's mark could not."""
    left = before[-1:] if isinstance(before, str) else ""
    right = after[:1] if isinstance(after, str) else ""
    return bool(BEFORE_WORD.fullmatch(left) and AFTER_WORD.fullmatch(right))
