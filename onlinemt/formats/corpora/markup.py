"""What TMX, XLIFF and TBX share: reading XML as a stream."""

from collections.abc import Iterator
from itertools import chain

from lxml import etree
from lxml.etree import _Element as Element

from onlinemt.errors import InputError
from onlinemt.formats.corpora.files import File, opened

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
EARLIER_ROOTS = {"tbx": "martif"}


def elements(path: File, root: str, *names: str) -> Iterator[Element]:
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
    if local_name(parser.root) not in (root, EARLIER_ROOTS.get(root)):
        raise InputError(f"{path} is not {root.upper()}: its root is <{local_name(parser.root)}>")


def free(element: Element) -> None:
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def broken(path: File | str, error: etree.XMLSyntaxError, log: etree._ListErrorLog) -> InputError:
    """The parser's first complaint, since later ones follow from it."""
    errors = log.filter_from_errors()
    line, cause = (errors[0].line, errors[0].message) if errors else (error.lineno, error.msg)
    return InputError(f"{path}, line {line or 1}: broken XML: {cause.strip()}")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def inherited(element: Element, attribute: str) -> str | None:
    """The attribute's value on the element, or else on its nearest ancestor that has it."""
    values = (each.get(attribute) for each in chain([element], element.iterancestors()))
    return next(filter(None, values), None)
