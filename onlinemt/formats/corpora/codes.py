"""A TMX or XLIFF segment as text in which every inline code has a name."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from onlinemt.formats.corpora.inline import INDENTATION, is_deleted, spell_codes
from onlinemt.formats.corpora.markup import XML_SPACE, Element, inherited, local_name
from onlinemt.text.numbered_tags import unused_numbers


class CodeRole(Enum):
    """What a code does, and the form of its numbered tag."""

    OPENING = "<{}>"
    CLOSING = "</{}>"
    ALONE = "<{}/>"


CONTAINERS = {"g", "pc", "mrk", "hi"}
HALVES = {
    **dict.fromkeys(["bpt", "bx", "sc", "sm", "START"], CodeRole.OPENING),
    **dict.fromkeys(["ept", "ex", "ec", "em", "CLOSE"], CodeRole.CLOSING),
}
IDENTIFIERS = "startRef", "rid", "x", "i", "id", "mid"  # The first that a code has is its key.


class InlineCode(NamedTuple):
    element: Element
    role: CodeRole
    key: str  # What it shares with its other half, and with its counterpart in the target.
    is_container: bool = False  # Then it is only the element's start tag, or its end tag.


class NamedCodes:
    """The codes of one segment.

    A variable is named as in a pair's plain text, such as `%s` or `{name}`. Every other code is a
    numbered tag, so that a sentence reads the same whichever tool wrote it.
    """

    def __init__(self, source: Element, target: Element | None) -> None:
        self.by_name: defaultdict[str, list[InlineCode]] = defaultdict(list)
        in_source, in_target = list(_pieces(source)), [] if target is None else [*_pieces(target)]
        self.words = "".join(each for each in in_source + in_target if isinstance(each, str))
        self._numbers = unused_numbers(self.words)
        names = self._name(_codes(in_source), spell_codes(source))
        self.source = _text(source, in_source, names)
        shared = _counterparts(_codes(in_target), names)
        own = self._name([code for code in _codes(in_target) if code not in shared], {})
        self.target = _text(source, in_target, shared | own)
        self.portable_target = _text(source, in_target, shared)  # Without codes of its own.

    def _name(
        self, codes: list[InlineCode], variables: dict[Element, str]
    ) -> dict[InlineCode, str]:
        names, closings = {}, _closings(codes)
        for code in codes:
            variable = variables.get(code.element, "").strip()
            if code in closings:
                number = next(self._numbers)
                names[code] = CodeRole.OPENING.value.format(number)
                names[closings[code]] = CodeRole.CLOSING.value.format(number)
            elif variable and variable not in self.words:
                names[code] = variable
            elif code not in names:
                names[code] = CodeRole.ALONE.value.format(next(self._numbers))
            self.by_name[names[code]].append(code)
        return names


def tagged_texts(source: Element | None, target: Element | None) -> tuple[str, str] | None:
    """Both sides with their codes, if the source has any."""
    if source is None or len(source) == 0:
        return None
    codes = NamedCodes(source, target)
    return codes.source, codes.portable_target


def _pieces(parent: Element) -> Iterator[str | InlineCode]:
    yield parent.text or ""
    for child in parent:
        kind, key = local_name(child), _key(child)
        is_closed = child.get("mtype") == "protected" or child.get("translate") == "no"
        if (
            kind in CONTAINERS
            and (child.text or len(child))
            and not (is_closed or is_deleted(child))
        ):
            yield InlineCode(child, CodeRole.OPENING, kind + key, is_container=True)
            yield from _pieces(child)
            yield InlineCode(child, CodeRole.CLOSING, kind + key, is_container=True)
        else:
            # Angular names the halves of an HTML element START_X and CLOSE_X.
            half, _, name = (child.get("equiv") or key).partition("_")
            kind, key = (half, name) if half in ("START", "CLOSE") else (kind, key)
            yield InlineCode(child, HALVES.get(kind, CodeRole.ALONE), key or child.text or "")
        yield child.tail or ""


def _key(code: Element) -> str:
    """TMX ties an <ept> to its <bpt> by `i`, and only that to its counterpart by `x`."""
    if local_name(code) == "ept" and (pair := code.get("i")):
        earlier = code.itersiblings("{*}bpt", preceding=True)
        code = next((each for each in earlier if each.get("i") == pair), code)
    return next(filter(None, map(code.get, IDENTIFIERS)), "")


def _codes(pieces: list[str | InlineCode]) -> list[InlineCode]:
    return [each for each in pieces if isinstance(each, InlineCode)]


def _closings(codes: list[InlineCode]) -> dict[InlineCode, InlineCode]:
    """The closing of each opening, if it is in the segment and the two cross no other pair."""
    closings, unclosed = {}, list[InlineCode]()
    for code in codes:
        if code.role is CodeRole.OPENING:
            unclosed.append(code)
        elif code.role is CodeRole.CLOSING:
            for depth, opening in reversed(list(enumerate(unclosed))):
                is_crossed = any(each.is_container for each in unclosed[depth + 1 :])
                if opening.key == code.key and not is_crossed:
                    closings[opening] = code
                    del unclosed[depth:]
                    break
    return closings


def _counterparts(codes: list[InlineCode], named: dict[InlineCode, str]) -> dict[InlineCode, str]:
    """The names that a target's codes take from the source's."""
    free = defaultdict(list)
    for code, name in named.items():
        free[code.role, code.key].append(name)
    return {code: free[code.role, code.key].pop(0) for code in codes if free[code.role, code.key]}


def _text(source: Element, pieces: list[str | InlineCode], names: dict[InlineCode, str]) -> str:
    text = "".join(each if isinstance(each, str) else names.get(each, "") for each in pieces)
    return text if inherited(source, XML_SPACE) == "preserve" else INDENTATION.sub(" ", text)
