"""Seeded sources that mix ordinary words with everything that must come through."""

import random
import re
from typing import NamedTuple

from onlinemt.protection.contents import lost_numbers
from tests import toy

WORDS = [
    *("%s", "%1$d", "%(name)s", "{0}", "{ $user }", "{total, number}", "{{ row.id }}", "${HOME}"),
    "[X12X]",
    *("$Account", "%PATH%", ":order", "%Y-%m-%d", "--dry-run", "report.txt", "shop.example.net/a"),
    *("/usr/share/law", r"C:\Users\new\file.doc", "get_file()", "openReport", "`the law`", "😀"),
    *("<code>make new</code>", '<span translate="no">Old House</span>', "ana@example.org"),
    *("https://example.org/a_b?c=1&d=2", "&amp;", "Ctrl+O", "<br/>"),
]
NUMBERS = [
    *("7", "71", "-300", "2.5", "1,200.50", "150 000", "2016/679", "12/31/2025", "−0.25", "<5%"),
    *("$40 billion", "3 million", "30 miles", "-20 °C", "12 mg", "7:15 p.m.", "€9.99", "1999"),
]
MARKS = [("<b>", "</b>"), ("**", "**"), ("_", "_"), ("[", "](docs/law.md)"), ('<a id="x">', "</a>")]
BREAKS = ["\n", "\r\n", "\t", "\n\n  - ", "   ", "\\n", "\u2028"]
EDGES = ["", "", " ", "\n", "\t ", "\u00a0"]


class Source(NamedTuple):
    text: str
    protected: list[str]
    marks: list[str]
    numbers: list[str]
    breaks: list[str]


def source(seed):
    rng, protected, marks, numbers, lines = random.Random(seed), [], [], [], []
    for _ in range(rng.randint(1, 3)):
        words = toy.pair(rng)[0].removesuffix(".").split()
        if rng.random() < 0.5:
            (opening, closing), k = rng.choice(MARKS), rng.randrange(len(words) - 1)
            words[k : k + 2] = [f"{opening}{words[k]} {words[k + 1]}{closing}"]
            marks += [opening, closing]
        for k in sorted(rng.sample(range(1, len(words)), 2), reverse=True):
            kind, chosen = rng.choice([(WORDS, protected), (NUMBERS, numbers)])
            chosen.append(rng.choice(kind))
            words.insert(k, chosen[-1])
        lines += [" ".join(words) + ".", rng.choice(BREAKS)]
    if len(lines) == 4 and rng.random() < 0.5:
        syntax = ["{n, plural, one {", "} other {", "}}"]
        lines, protected = (
            [syntax[0], lines[0], syntax[1], lines[2], syntax[2], ""],
            protected + syntax[:2],
        )
    text = rng.choice(EDGES) + "".join(lines[:-1]) + rng.choice(EDGES)
    return Source(text, protected, marks, numbers, [each for each in lines[:-1] if each in BREAKS])


def assert_kept(given, translation, language="es"):
    for piece in given.protected + given.marks:
        assert translation.count(piece) == given.text.count(piece), piece
    assert translation.startswith(given.text[: -len(given.text.lstrip())])
    assert translation.endswith(given.text[len(given.text.rstrip()) :])
    assert re.search(".*".join(map(re.escape, given.breaks)), translation, re.DOTALL)
    assert translation.count("\n") == given.text.count("\n")
    assert lost_numbers(given.text, translation, "en", language) == []
    # Apart from the product's own reading of numbers: the digits and signs are simply there.
    for number in given.numbers:
        assert figures(number).removeprefix("7" * ("p.m." in number)) in figures(translation)


def figures(text):
    return re.sub(r"[^\d\-−<]", "", text)
