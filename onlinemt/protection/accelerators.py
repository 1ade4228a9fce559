"""A label's accelerator key, as in `E&xit`, `_Close` or `~Save`: set aside, and put back."""

from typing import NamedTuple

import regex

from onlinemt.protection.spans import protected_spans

MOST_LABEL_WORDS = 12
MARK = regex.compile("[&_~]")
# "R&D" and "AT&T" have none, and neither have `&amp;`, `_emphasis_` and `snake_case`.
MARKED_WORD = regex.compile(
    r"""(?<![\w&~/])(?:
        \p{L}*+(?P<mark>&(?!\w{1,30};)(?!(?<=\p{Lu}&)\p{Lu})|~(?!~))\p{L}++
      | (?:\p{Lu}\p{Ll}*+(?P<mark>_)\p{Ll}++ | (?P<mark>_)\p{Lu}\p{Ll}*+(?!.*_)
          | (?<=^\p{Lu}\w*\ (?:\w+\ )?)(?P<mark>_)\p{Ll}++(?!.*_|.*\w\.$))
    )(?![\w=(])""",
    regex.VERBOSE,
)


class Accelerator(NamedTuple):
    mark: str
    letter: str

    def put_back(self, text: str) -> str:
        """Before the same letter, best at a word's start, or else before the first letter."""
        letter = regex.escape(self.letter)
        for pattern in rf"(?i)\b{letter}", f"(?i){letter}", r"\p{Cased}":
            if found := regex.search(pattern, text):
                return text[: found.start()] + self.mark + text[found.start() :]
        return f"{text}({self.mark}{self.letter.upper()})"  # As Chinese and Japanese labels do.


def without_accelerator(text: str) -> tuple[str, Accelerator | None]:
    """
    >>> without_accelerator("Pri&nt R&D")
    ('Print R&D', Accelerator(mark='&', letter='n'))
    """
    if not MARK.search(text) or len(text.split()) > MOST_LABEL_WORDS:
        return text, None
    for found in MARKED_WORD.finditer(text[:1_000]):
        place = found.start("mark")
        around = [span for span in protected_spans(text) if span.start <= place < span.end]
        if not around or around[0][:2] == found.span():
            return text[:place] + text[place + 1 :], Accelerator(text[place], text[place + 1])
    return text, None
