"""Searches for texts that are slow to protect, check or split, or that make these steps fail.

    python benchmarks/slow_texts.py [--texts 1000] [--seed 0]

Each text repeats a few random fragments of syntax. The slowest are timed again at the longest
segment's length, and at a quarter of it: a ratio near 4 shows time in proportion to the text.
"""

import argparse
import random
import time
from typing import NamedTuple

from onlinemt.checks import Checker
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.protection.numbers.formats import NumberFormats
from onlinemt.protection.source import ModelTraits, ProtectedSource
from onlinemt.text import sentences

FRAGMENTS = [
    *"aA1509 \n\t.,:;-_*&%$#@|=+{}<>/\\()[]'\"`?!~§\u00a0\ufffc\x1b",
    *"用户。，万億กี้ーİıд٣٫５한",
    *(
        "<b>",
        "</b>",
        "%s",
        "%a%",
        "{n, plural, one {",
        " p.m.",
        " billion",
        " km",
        "°C",
        "1/3/2020",
    ),
    *(
        "B<",
        "C<< ",
        "[b]",
        "[/b]",
        "[/]",
        "[a ",
        "\\emph{",
        "\\fB",
        "\x1b[0m",
        "\x1b[1m",
        "::",
        "**",
    ),
    *(
        "yyyy",
        "MM",
        "d ",
        "http://",
        "a.b",
        "a@",
        "C:\\",
        "<a ",
        "<!--",
        "{%",
        "5 µl",
        "Mr A",
        "ab ",
    ),
]
PAIRS = [("en", "es"), ("zh", "en"), ("en", "ja"), ("ar", "tr"), ("th", "ru")]
SEARCHED_LENGTH, SLOWEST = 2_000, 8


class RepeatedText(NamedTuple):
    """A text of any length, which repeats its middle."""

    start: str
    middle: str
    end: str
    languages: tuple[str, str]

    @classmethod
    def random(cls, rng: random.Random) -> "RepeatedText":
        sizes = rng.randint(0, 2), rng.randint(1, 4), rng.randint(0, 2)
        start, middle, end = ("".join(rng.choices(FRAGMENTS, k=size)) for size in sizes)
        return cls(start, middle, end, rng.choice(PAIRS))

    def handle(self, length: int) -> None:
        """Do all that is done to a source, with a copy and half a copy as its translations."""
        repeats = (length - len(self.start + self.end)) // len(self.middle)
        text = self.start + self.middle * repeats + self.end
        source = ProtectedSource(text, ModelTraits(*self.languages))
        check = Checker(text, *self.languages)
        for answer in source.text, source.text[: len(source.text) // 2]:
            translation = source.restore(answer)
        list(check(translation))
        source.teaching(translation)
        NumberFormats(*self.languages).learn(text, translation)
        sentences.split(text, self.languages[0])

    def seconds(self, length: int) -> float:
        start = time.process_time()
        self.handle(length)
        return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    rng = random.Random(asked.seed)
    for languages in PAIRS:  # This loads each language's data.
        RepeatedText("", "5 km ", "", languages).handle(20)
    texts = [RepeatedText.random(rng) for _ in range(asked.texts)]
    for text in sorted(texts, key=lambda text: -text.seconds(SEARCHED_LENGTH))[:SLOWEST]:
        short, long = (text.seconds(MAX_SEGMENT_CHARACTERS // share) for share in (4, 1))
        print(f"{long:6.2f} s, {long / short:4.1f} times a quarter's: {tuple(text)}")


if __name__ == "__main__":
    main()
