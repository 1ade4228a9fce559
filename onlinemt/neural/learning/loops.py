"""Recognises a translation that has got stuck, repeating the same few words."""

import re

# Up to eight words, four times in a row: more than prose does.
LOOP = re.compile(r"(?<!\S)((?:\S+ ){1,8}?)\1{3}")


def has_loop(text: str) -> bool:
    """
    >>> has_loop("Il a été a été a été a été lu."), has_loop("Non, non, non, il a été lu.")
    (True, False)
    """
    return bool(LOOP.search(f"{text} "))
