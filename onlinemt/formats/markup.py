"""XML for TMX, TBX and XLIFF: read as a stream, or held as a text that can be edited in place."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from lxml import etree
from lxml.etree import _Element as Element

from onlinemt.errors import InputError
from onlinemt.formats.files import File, chunks_of
from onlinemt.text.edits import Edit, edited

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
EARLIER_ROOTS = {"tbx": "martif"}
PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": "internal",
    "remove_comments": True,
    "remove_pis": True,
    # Trados embeds whole documents. From 2.11 libxml2 bounds entities even in huge trees.
    "huge_tree": etree.LIBXML_VERSION >= (2, 11),
}
# What a stream may hold at once: a unit, or a header with Trados's copy of the whole document.
MAX_HELD_MEGABYTES = 200
MAX_HELD_NODES = 2_000_000  # Tags and attributes, each of which takes up to 300 bytes in a tree.

FORBIDDEN_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
MARKUP = re.compile(
    rf"""<!--.*?--> | <!\[CDATA\[.*?\]\]> | <\?.*?\?> | <!(?:[^"'<>]|{QUOTED})*+
       | <(?P<closes>/)?(?P<name>[^\s/>]++)(?:[^"'>]++|{QUOTED})*+>""",
    re.VERBOSE | re.DOTALL,
)
ATTRIBUTE = re.compile(rf"(?<!\s)(?P<space>\s++)(?P<name>[^\s=]++)\s*=\s*{QUOTED}")

Attributes = Mapping[str, str | None]  # By their names as they are written. None removes one.


def elements(path: File, root: str, *names: str) -> Iterator[Element]:
    """Yield the elements with these names, each when complete, and free each after its turn."""
    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(tag=tags, **PARSER_OPTIONS)
    size = nodes = line = 0  # Since the latest element.
    try:
        for chunk in chain(chunks_of(path), [b""]):
            size, nodes = size + len(chunk), nodes + chunk.count(b"<") + chunk.count(b"=")
            if size > MAX_HELD_MEGABYTES * 1e6 or nodes > MAX_HELD_NODES:
                raise InputError(
                    f"{path}, after line {line or 1}: a unit or header is over the limit of "
                    f"{MAX_HELD_MEGABYTES} MB, or of {MAX_HELD_NODES:,} tags and attributes"
                )
            found = parser.feed(chunk) if chunk else parser.close()
            for _, element in parser.read_events():
                size, nodes, line = 0, 0, element.sourceline
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise _syntax_error(path, error, parser.feed_error_log) from None
    _check_root(path, found, root)


def _check_root(name: object, root: Element, expected: str) -> None:
    if local_name(root) not in (expected, EARLIER_ROOTS.get(expected)):
        raise InputError(f"{name} is not {expected.upper()}: its root is <{local_name(root)}>")


def _syntax_error(
    path: object, error: etree.XMLSyntaxError, log: etree._ListErrorLog
) -> InputError:
    """Describe the parser's first complaint, since later ones follow from it."""
    errors = log.filter_from_errors()
    line, cause = (errors[0].line, errors[0].message) if errors else (error.lineno, error.msg)
    return InputError(f"{path}, line {line or 1}: broken XML: {cause.strip()}")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def inherited(element: Element, attribute: str) -> str | None:
    """Return an attribute of the element, or else of its nearest ancestor that has it."""
    values = (each.get(attribute) for each in chain([element], element.iterancestors()))
    return next(filter(None, values), None)


def language_of(element: Element) -> str:
    return element.get(XML_LANG) or element.get("lang", "")  # TMX 1.1 has no `xml:lang`.


def as_xml(text: str) -> str:
    """Escape a text. Characters that XML forbids become spaces."""
    return escape(FORBIDDEN_IN_XML.sub(" ", text), {"\r": "&#13;"})


class Tags(NamedTuple):
    """Where an element's tags stand. An empty element has only one."""

    opening: re.Match[str]
    closing: re.Match[str]


class XmlText:
    """An XML file as both a tree to read and a text to edit. lxml would write all of it anew."""

    def __init__(self, name: str, text: str, root: str) -> None:
        parser = etree.XMLParser(encoding="UTF-8", **PARSER_OPTIONS)
        try:
            self.root: Element = etree.fromstring(text.encode(), parser)
        except etree.XMLSyntaxError as error:
            raise _syntax_error(name, error, parser.error_log) from None
        _check_root(name, self.root, root)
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
        """Return the text between an element's tags, after any edits inside it."""
        opening, closing = self._tags[element]
        start = opening.end()
        shifted = (Edit(a - start, b - start, text) for a, b, text in edits)
        return edited(self._text[start : closing.start()], shifted)

    def opening(self, element: Element) -> str:
        """Return an element's start tag, even if the file has the element as `<empty/>`."""
        return re.sub(r"(?<!\s)\s*/>\Z", ">", self._tags[element].opening[0])

    def closing(self, element: Element) -> str:
        return f"</{self._tags[element].opening['name']}>"

    def indentation(self, element: Element) -> str:
        """Return the white space before an element."""
        start = end = self.span(element)[0]
        while start and self._text[start - 1].isspace():
            start -= 1
        return self._text[start:end]

    def with_content(self, element: Element, content: str, attributes: Attributes) -> Edit:
        """Return the edit that gives an element this content and these attributes."""
        opening = with_attributes(self.opening(element), attributes)
        return Edit(*self.span(element), opening + content + self.closing(element))

    def with_start_tag(self, element: Element, attributes: Attributes) -> Iterator[Edit]:
        """Yield the edit that gives an element these attributes, unless it has them."""
        tag = self._tags[element].opening
        if (changed := with_attributes(tag[0], attributes)) != tag[0]:
            yield Edit(*tag.span(), changed)


def with_attributes(tag: str, attributes: Attributes) -> str:
    """Change a start tag's attributes, and leave the others as they are written.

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
    """Find the tags of each element in well-formed XML, in the order of their starts."""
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
