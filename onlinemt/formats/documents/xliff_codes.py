"""Turns the names of inline codes in a translation back into the source's own XML."""

import re
from collections import Counter

from onlinemt.errors import InputError
from onlinemt.formats.corpora.codes import CodeRole, InlineCode, NamedCodes
from onlinemt.formats.corpora.tmx import as_xml
from onlinemt.formats.documents.xml_text import XmlText
from onlinemt.text.numbered_tags import check_tags


def check_codes(translation: str, codes: NamedCodes) -> None:
    check_tags(translation, codes.by_name, codes.words)
    for name, count in Counter(_split(translation, codes)[1::2]).items():
        if count > len(codes.by_name[name]):
            raise InputError(f"{name} is there more often than in the source")


def with_codes(translation: str, codes: NamedCodes, xml: XmlText) -> str:
    unused = {name: iter(each) for name, each in codes.by_name.items()}
    parts = enumerate(_split(translation, codes))
    return "".join(
        _written(next(unused[part]), xml) if n % 2 else as_xml(part) for n, part in parts
    )


def _split(translation: str, codes: NamedCodes) -> list[str]:
    """Text and names by turns."""
    names = "|".join(map(re.escape, sorted(codes.by_name, key=len, reverse=True)))
    return re.split(f"({names})", translation) if names else [translation]


def _written(code: InlineCode, xml: XmlText) -> str:
    if not code.is_container:
        return xml.whole(code.element)
    return (xml.opening if code.role is CodeRole.OPENING else xml.closing)(code.element)
