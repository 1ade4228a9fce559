"""Tells the syntax of an ICU message from the text of its branches.

PyICU has no wheels, and a parser would refuse a segment that holds only part of a message.
"""

from collections.abc import Iterator

import regex

_SELECTOR = r"\s*+(?:=?[\w.\-]{1,60}+)\s*+\{"
TOKEN = regex.compile(
    rf"""(?P<choice>\{{\s*+[\w.\-]{{1,100}}+\s*+,\s*+(?P<type>plural|selectordinal|select)\s*+,
            (?:\s*+offset:\s*+\d++)?{_SELECTOR})
       | (?P<quoted>'[{{}}\#][^']{{0,200}}+')
       | (?P<opening>\{{) | (?P<closing>\}}) | \#""",
    regex.VERBOSE,
)
AFTER_BRANCH = regex.compile(rf"\}}(?:(?P<next>{_SELECTOR})|\s*+\}})?")
PLURAL, SELECT, ARGUMENT = range(3)  # What an open brace belongs to.


def icu_syntax(text: str) -> Iterator[tuple[int, int]]:
    """The spans around the branches, and each `#` that stands for a count.

    >>> text = "{n, plural, one {# file} other {# files of {owner}}}"
    >>> [text[start:end] for start, end in icu_syntax(text)]
    ['{n, plural, one {', '#', '} other {', '#', '}}']
    """
    if "{" not in text:
        return
    braces: list[int] = []
    position = plurals = 0
    while found := TOKEN.search(text, position):
        position = found.end()
        if found["choice"]:
            braces.append(SELECT if found["type"] == "select" else PLURAL)
            plurals += braces[-1] == PLURAL
            yield found.span()
        elif found["opening"]:
            braces.append(ARGUMENT)
        elif found["closing"] and braces and braces[-1] == ARGUMENT:
            braces.pop()
        elif found["closing"] and braces and (after := AFTER_BRANCH.match(text, found.start())):
            position = after.end()
            if not after["next"]:
                plurals -= braces.pop() == PLURAL
            yield after.span()
        elif found[0] == "#" and plurals:
            yield found.span()
