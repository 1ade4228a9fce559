"""What TMX and XLIFF share: reading XML as a stream, and the text of a segment."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from onlinemt.corpora.files import opened
from onlinemt.errors import InputError

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

NATIVE = {"bpt", "ept", "it", "ph", "ut"}  # Their content is the original file's code.
APART = {"ph", "x", "sub"}  # A line break, an image, a footnote: no word runs across one.

GAP = "\0"  # Stands for an element in APART; XML cannot hold it.
GAP_BETWEEN_WORDS = re.compile(r"(?<=[\w.,:;!?)])\0+(?=[^\W\u2e80-\u9fff])")
GAP_BETWEEN_SPACES = re.compile(r"(?<= )(\0+ +)+")
INDENTATION = re.compile(r"(?<![ \t\n])[ \t]*\n+[ \t][ \t\n]*")


def elements(path: Path, root: str, *names: str) -> Iterator[Element]:
    """The elements with these names, each when complete. Each is freed once the next is read."""
    with opened(path) as file:
        parser = etree.iterparse(
            file,
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities="internal",
            remove_comments=True,
            remove_pis=True,
            # Trados embeds whole documents. From 2.11 libxml2 bounds entities even in huge trees.
            huge_tree=etree.LIBXML_VERSION >= (2, 11),
        )
        try:
            for _, element in parser:
                yield element
                free(element)
        except etree.XMLSyntaxError as error:
            raise broken(path, error, parser.error_log) from None
    if local_name(parser.root) != root:
        raise InputError(f"{path} is not {root.upper()}: its root is <{local_name(parser.root)}>")


def free(element: Element) -> None:
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def broken(path: Path, error: etree.XMLSyntaxError, log: etree._ListErrorLog) -> InputError:
    """The parser's first complaint, since later ones follow from it."""
    errors = log.filter_from_errors()
    line, cause = (errors[0].line, errors[0].message) if errors else (error.lineno, error.msg)
    return InputError(f"{path}, line {line or 1}: broken XML: {cause.strip()}")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def text_of(segment: Element | None) -> str:
    """A segment's words, without inline codes or the indentation of the XML around them."""
    if segment is None:
        return ""
    if len(segment) == 0:
        return unindent(segment.text or "")
    text = GAP_BETWEEN_SPACES.sub("", unindent("".join(pieces(segment))))
    return GAP_BETWEEN_WORDS.sub(" ", text).replace(GAP, "")


def unindent(text: str) -> str:
    return INDENTATION.sub(" ", text) if "\n" in text else text


def pieces(segment: Element) -> Iterator[str]:
    walk = etree.iterwalk(segment, events=("start", "end"))
    for event, element in walk:
        name = local_name(element)
        if name in APART:
            yield GAP
        if event == "end":
            if element is not segment and local_name(element.getparent()) not in NATIVE:
                yield element.tail or ""
        elif is_deleted(element):
            walk.skip_subtree()
        elif name == "cp":
            yield code_point(element.get("hex", ""))
        elif name not in NATIVE:
            yield element.text or ""


def is_deleted(element: Element) -> bool:
    """Whether this is text struck out under Trados's tracked changes."""
    return element.get("mtype") == "x-sdl-deleted"


def code_point(digits: str) -> str:
    """XLIFF 2 spells out what XML forbids: control characters, of which spaces part words."""
    return " " if digits.upper().lstrip("0") in ("B", "C", "1C", "1D", "1E", "1F") else ""
