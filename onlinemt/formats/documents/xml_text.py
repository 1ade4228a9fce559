"""An XML file as both a tree to read and a text to edit. lxml would write all of it anew."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from lxml import etree

from onlinemt.errors import InputError
from onlinemt.formats.corpora.markup import Element, broken
from onlinemt.text.edits import Edit, edited

QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
MARKUP = re.compile(
    rf"""<!--.*?--> | <!\[CDATA\[.*?\]\]> | <\?.*?\?> | <!(?:[^"'<>]|{QUOTED})*+
       | <(?P<closes>/)?(?P<name>[^\s/>]++)(?:[^"'>]++|{QUOTED})*+>""",
    re.VERBOSE | re.DOTALL,
)
ATTRIBUTE = re.compile(rf"(?P<space>\s+)(?P<name>[^\s=]+)\s*=\s*{QUOTED}")

Attributes = Mapping[str, str | None]  # By their names as they are written. None removes one.


class Tags(NamedTuple):
    """Where an element's tags stand. An empty element has only one."""

    opening: re.Match[str]
    closing: re.Match[str]


class XmlText:
    def __init__(self, name: str, text: str) -> None:
        parser = etree.XMLParser(
            encoding="UTF-8",
            resolve_entities="internal",
            remove_comments=True,
            remove_pis=True,
            huge_tree=etree.LIBXML_VERSION >= (2, 11),  # As in `corpora.markup.elements`.
        )
        try:
            self.root: Element = etree.fromstring(text.encode(), parser)
        except etree.XMLSyntaxError as error:
            raise broken(name, error, parser.error_log) from None
        elements, tags = list(self.root.iter(etree.Element)), _tags(text)
        if len(elements) != len(tags):
            raise InputError(f"{name} has elements inside entities, which cannot be written back")
        self._text, self._tags = text, dict(zip(elements, tags, strict=True))

    def span(self, element: Element) -> tuple[int, int]:
        opening, closing = self._tags[element]
        return opening.start(), closing.end()

    def whole(self, element: Element) -> str:
        return self._text[slice(*self.span(element))]

    def content(self, element: Element, edits: Iterable[Edit] = ()) -> str:
        """What stands between its tags, after any edits inside it."""
        opening, closing = self._tags[element]
        start = opening.end()
        shifted = (Edit(a - start, b - start, text) for a, b, text in edits)
        return edited(self._text[start : closing.start()], shifted)

    def opening(self, element: Element) -> str:
        """The start tag, even of an empty element."""
        return re.sub(r"\s*/>\Z", ">", self._tags[element].opening[0])

    def closing(self, element: Element) -> str:
        return f"</{self._tags[element].opening['name']}>"

    def indentation(self, element: Element) -> str:
        """The white space before it."""
        start = end = self.span(element)[0]
        while start and self._text[start - 1].isspace():
            start -= 1
        return self._text[start:end]

    def holding(self, element: Element, content: str, attributes: Attributes) -> Edit:
        """The edit that replaces its content."""
        opening = with_attributes(self.opening(element), attributes)
        return Edit(*self.span(element), opening + content + self.closing(element))

    def setting(self, element: Element, attributes: Attributes) -> Iterator[Edit]:
        """The edit of its start tag that gives it these attributes, if it needs one."""
        tag = self._tags[element].opening
        if (changed := with_attributes(tag[0], attributes)) != tag[0]:
            yield Edit(*tag.span(), changed)


def with_attributes(tag: str, attributes: Attributes) -> str:
    """
    >>> with_attributes("<x state='new' a='1' b='2'/>", {"state": "final", "a": None, "c": "3"})
    '<x state="final" b=\\'2\\' c="3"/>'
    """
    missing = dict(attributes)

    def changed(found: re.Match[str]) -> str:
        if (name := found["name"]) not in missing:
            return found[0]
        value = missing.pop(name)
        return "" if value is None else f"{found['space']}{name}={quoteattr(value)}"

    tag = ATTRIBUTE.sub(changed, tag)
    added = (f" {name}={quoteattr(value)}" for name, value in missing.items() if value is not None)
    end = len(tag.removesuffix(">").removesuffix("/").rstrip())
    return tag[:end] + "".join(added) + tag[end:]


def _tags(text: str) -> list[Tags]:
    """Those of each element in a well-formed text, in the order of their starts."""
    tags: list[Tags] = []
    unclosed: list[int] = []
    for tag in MARKUP.finditer(text):
        if tag["closes"]:
            place = unclosed.pop()
            tags[place] = Tags(tags[place].opening, tag)
        elif tag["name"]:
            if not tag[0].endswith("/>"):
                unclosed.append(len(tags))
            tags.append(Tags(tag, tag))
    return tags
