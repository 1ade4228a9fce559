"""Variant apostrophes, entities and soft hyphens, read as their plain forms."""

import html
import unicodedata
from functools import lru_cache

import regex

from onlinemt.protection.spans import TEXTS_CACHED, SpanKind, protected_spans

_APOSTROPHE = r"(?:[’ʼ‘´′＇]|&(?:apos|rsquo|\#0*39|\#8217|\#[xX](?:0*27|2019));)"
VARIANT = regex.compile(
    rf"""(?P<apostrophe>(?<=\p{{L}})(?:{_APOSTROPHE}|')(?=\p{{L}}) | (?<=\p{{L}})`(?=[st]\b(?!`))
          | (?<=s)(?=&){_APOSTROPHE}(?=\ ))
      | (?P<invisible>(?<=\p{{L}})(?:[\u00ad\u200b\u2060\ufeff]|&shy;|&\#173;)++(?=[\p{{L}}&]))
      | &\#?\w{{2,8}};""",
    regex.VERBOSE,
)
SUSPECT = regex.compile(r"[’ʼ‘´′＇&\u00ad\u200b\u2060\ufeff]|`[st]\b")


@lru_cache(TEXTS_CACHED)
def plain_forms(text: str, apostrophe: str = "'") -> str:
    """Protected text stays as it is.

    >>> plain_forms("It&#39;s a caf&eacute;, isn’t it? See `it’s` &amp; more.")
    "It's a café, isn't it? See `it’s` &amp; more."
    """
    text = unicodedata.normalize("NFC", text)
    if not (SUSPECT.search(text) or (apostrophe != "'" and "'" in text)):
        return text
    kept = {
        place
        for start, end, kind in protected_spans(text)
        if kind is not SpanKind.BREAK and not regex.fullmatch(r"(?:&#?\w+;)+", text[start:end])
        for place in range(start, end)
    }

    def plain(found: regex.Match[str]) -> str:
        if found.start() in kept:
            return found[0]
        if found["apostrophe"] or found["invisible"]:
            return apostrophe if found["apostrophe"] else ""
        letter = html.unescape(found[0])
        return letter if letter.isalpha() else found[0]

    return VARIANT.sub(plain, text)
