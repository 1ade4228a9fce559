"""Numbered tags, which stand for a format's inline codes in a segment's text: `<1>bold</1><2/>`."""

import re
from collections.abc import Iterator, Mapping
from itertools import count

from onlinemt.errors import InputError

NUMBERED_TAG = re.compile(r"</\d{1,3}>|<\d{1,3}/?>")


def without_tags(text: str) -> str:
    """Return a text as it reads without its inline codes.

    >>> without_tags("A <1>red</1> <2/> car<3/>parks")
    'A red car parks'
    """
    if "<" not in text or not NUMBERED_TAG.search(text):
        return text
    spaced = re.sub(r"(?<=\w)<\d{1,3}/>(?=\w)", " ", text)
    return re.sub(" +", " ", NUMBERED_TAG.sub("", spaced)).strip()


def unused_numbers(text: str) -> Iterator[int]:
    """Yield numbers for new tags, avoiding any tags that are part of the text itself."""
    taken = {int(tag.strip("</>")) for tag in NUMBERED_TAG.findall(text)}
    return (number for number in count(1) if number not in taken)


def check_tags(translation: str, codes: Mapping[str, object], own_text: str) -> None:
    """Refuse a translation that invents, repeats or badly nests a tag. It may leave one out."""
    seen, unclosed = set(), list[str]()
    for tag in NUMBERED_TAG.findall(translation):
        if tag not in codes:
            if tag not in own_text:
                raise InputError(f"the source has no {tag}")
        elif tag in seen:
            raise InputError(f"{tag} is there twice")
        elif tag.startswith("</"):
            if not unclosed or unclosed.pop() != tag.replace("/", ""):
                raise InputError(f"{tag} does not close the latest open tag")
        elif not tag.endswith("/>"):
            unclosed.append(tag)
        seen.add(tag)
    if unclosed:
        raise InputError(f"{unclosed[-1]} is never closed")
