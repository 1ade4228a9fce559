"""An XLIFF segment's content as text in which its inline codes have names, and the way back."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from onlinemt.corpora.inline import INDENTATION, is_deleted, spell_codes
from onlinemt.corpora.markup import XML_SPACE, Element, inherited, local_name
from onlinemt.corpora.tmx import as_xml
from onlinemt.documents.tags import check_tags, unused_numbers
from onlinemt.documents.xml_text import XmlText
from onlinemt.errors import InputError


class Role(Enum):
    """What a code does, and the form of its numbered tag."""

    OPENING = "<{}>"
    CLOSING = "</{}>"
    ALONE = "<{}/>"


CONTAINERS = {"g", "pc", "mrk"}
HALVES = {
    **dict.fromkeys(["bpt", "bx", "sc", "sm", "START"], Role.OPENING),
    **dict.fromkeys(["ept", "ex", "ec", "em", "CLOSE"], Role.CLOSING),
}


class Code(NamedTuple):
    element: Element
    role: Role
    key: str  # What it shares with its other half, and with its counterpart in the target.
    xml: str


class InlineCodes:
    """The codes of one segment.

    A variable is named as in a corpus, such as `%s` or `{name}`, so that memories match it.
    Every other code is a numbered tag.
    """

    def __init__(self, xml: XmlText, source: Element, target: Element | None) -> None:
        self._xml_of: defaultdict[str, list[str]] = defaultdict(list)  # By name, in order.
        in_source = list(_pieces(xml, source))
        in_target = [] if target is None else list(_pieces(xml, target))
        self._words = "".join(each for each in in_source + in_target if isinstance(each, str))
        self._numbers = unused_numbers(self._words)
        names = self._name(_codes(in_source), spell_codes(source))
        self.source = _text(source, in_source, names)
        self.target = _text(source, in_target, self._name_like(_codes(in_target), names))

    def check(self, translation: str) -> None:
        check_tags(translation, self._xml_of, self._words)
        for name, count in Counter(self._split(translation)[1::2]).items():
            if count > len(self._xml_of[name]):
                raise InputError(f"{name} is there more often than in the source")

    def as_xml(self, translation: str) -> str:
        unused = {name: iter(each) for name, each in self._xml_of.items()}
        parts = enumerate(self._split(translation))
        return "".join(next(unused[part]) if n % 2 else as_xml(part) for n, part in parts)

    def _split(self, translation: str) -> list[str]:
        """Text and names by turns."""
        names = "|".join(map(re.escape, sorted(self._xml_of, key=len, reverse=True)))
        return re.split(f"({names})", translation) if names else [translation]

    def _name(self, codes: list[Code], variables: dict[Element, str]) -> dict[Code, str]:
        names, closings = {}, _closings(codes)
        for code in codes:
            variable = variables.get(code.element, "").strip()
            if code in closings:
                number = next(self._numbers)
                names[code] = Role.OPENING.value.format(number)
                names[closings[code]] = Role.CLOSING.value.format(number)
            elif code not in names:
                is_clear = variable and variable not in self._words
                names[code] = variable if is_clear else Role.ALONE.value.format(next(self._numbers))
            self._xml_of[names[code]].append(code.xml)
        return names

    def _name_like(self, codes: list[Code], in_source: dict[Code, str]) -> dict[Code, str]:
        """A target's code takes its counterpart's name, or a new one if it has none."""
        free = defaultdict(list)
        for code, name in in_source.items():
            free[code.role, code.key].append(name)
        names = {c: free[c.role, c.key].pop(0) for c in codes if free[c.role, c.key]}
        return names | self._name([code for code in codes if code not in names], {})


def _pieces(xml: XmlText, parent: Element) -> Iterator[str | Code]:
    yield parent.text or ""
    for child in parent:
        kind = local_name(child)
        key = next(filter(None, map(child.get, ("startRef", "rid", "id", "mid"))), "")
        is_closed = child.get("mtype") == "protected" or child.get("translate") == "no"
        if kind in CONTAINERS and xml.content(child) and not (is_closed or is_deleted(child)):
            yield Code(child, Role.OPENING, kind + key, xml.opening(child))
            yield from _pieces(xml, child)
            yield Code(child, Role.CLOSING, kind + key, xml.closing(child))
        else:
            # Angular names the halves of an HTML element START_X and CLOSE_X.
            half, _, name = (child.get("equiv") or key).partition("_")
            kind, key = (half, name) if half in ("START", "CLOSE") else (kind, key)
            yield Code(child, HALVES.get(kind, Role.ALONE), key, xml.whole(child))
        yield child.tail or ""


def _codes(pieces: list[str | Code]) -> list[Code]:
    return [each for each in pieces if isinstance(each, Code)]


def _closings(codes: list[Code]) -> dict[Code, Code]:
    """The closing of each opening, if it is in the segment and the two cross no other pair."""
    closings, unclosed = {}, list[Code]()
    for code in codes:
        if code.role is Role.OPENING:
            unclosed.append(code)
        elif code.role is Role.CLOSING:
            for depth, opening in reversed(list(enumerate(unclosed))):
                is_crossed = any(map(_is_container, unclosed[depth + 1 :]))
                if opening.key == code.key and not is_crossed:
                    closings[opening] = code
                    del unclosed[depth:]
                    break
    return closings


def _is_container(code: Code) -> bool:
    return local_name(code.element) in CONTAINERS


def _text(source: Element, pieces: list[str | Code], names: dict[Code, str]) -> str:
    text = "".join(each if isinstance(each, str) else names[each] for each in pieces)
    return text if inherited(source, XML_SPACE) == "preserve" else INDENTATION.sub(" ", text)
