"""What differs between writing systems: where words end, how case works, and which digits serve."""

from collections.abc import Iterable

import regex

from onlinemt.text.languages import UNSPACED, is_unspaced, primary

# What may touch an address or a name of code without being part of it: the letters of unspaced
# scripts, Korean's particles, and the punctuation of East Asian, Arabic and Indic scripts.
_LETTERS = rf"{UNSPACED}\p{{Hangul}}ー"
_PUNCTUATION = r"\u3000-\u3004\u3008-\u3020・！-／：-＠［-｀｛-･،؛؟।"
TOUCHING = regex.compile(f"[{_LETTERS}{_PUNCTUATION}]")
OWN_PUNCTUATION = regex.compile(f"[{_PUNCTUATION}]")
_STEP = r"[\w%\-]{1,60}+"
PROSE_AROUND_CODE = regex.compile(
    rf"""(?: %\({_STEP}\) | <{_STEP}>                             # A placeholder's name,
           | /wiki/{_STEP} | [/\\]{_STEP}(?=[/\\]|\.[a-z])         # a step of a path,
           | [?&]\w{{1,30}}={_STEP}                                # or a value in a query
         )(*SKIP)(*FAIL)                                           # is no prose.
      | [{_LETTERS}{_PUNCTUATION}]++""",
    regex.VERBOSE,
)
UNSPACED_RUN = regex.compile(f"[{UNSPACED}ー]{{2,}}+")
DOTTED_CAPITAL_I = {"tr", "az"}  # These languages pair i with İ, and ı with I.
DOTTED_I = "İ".lower()  # Python makes an i with a combining dot of it, which nobody writes.
WORD = regex.compile(r"\w++")
OTHER_DIGIT = regex.compile(r"[^\D0-9]")
OTHER_FIGURES = regex.compile(r"[^\D0-9]|(?<=\d)(?:[٫٬．：／](?=\d)|，(?=[０-９]{3}(?!\d))|[٪％])")
WESTERN_MARKS = dict(zip("٫٬．，：／٪％", ".,.,:/%%", strict=True))


def words_touch(language: str) -> bool:
    """Return whether a language writes words directly after an address or a name of code."""
    return is_unspaced(language) or primary(language) == "ko"


def set_apart(text: str) -> str:
    """Blank out unspaced prose, so that a pattern finds the edges of the code that it touches.

    The length stays. A text that is mostly in spaced words has its edges, and is left as it is.

    >>> set_apart("见www.a.cn/中文/b，删除user_id")
    ' www.a.cn/中文/b   user_id'
    """
    if text.isascii() or not TOUCHING.search(text):
        return text
    words = text.split()
    unspaced = sum(TOUCHING.search(word) is not None for word in words)
    if sum(map(str.isalpha, words)) > 2 * unspaced and not OWN_PUNCTUATION.search(text):
        return text
    return PROSE_AROUND_CODE.sub(lambda found: " " * len(found[0]), text)


def word_edges(text: str) -> set[int]:
    """Find the places between the words of unspaced text, with ICU's dictionaries.

    >>> sorted(word_edges("ลบผู้ใช้ทั้งหมด"))
    [0, 2, 5, 8, 15]
    """
    edges: set[int] = set()
    for run in UNSPACED_RUN.finditer(text):
        from icu4py.breakers import WordBreaker  # Only unspaced text needs its 40 MB.

        edges.add(place := run.start())
        for word in WordBreaker(run[0], "und"):
            edges.add(place := place + len(word))
    return edges


def inside_words(text: str) -> set[int]:
    """Find the places at which a cut would break a word of unspaced text."""
    runs = UNSPACED_RUN.finditer(text)
    return {place for run in runs for place in range(*run.span())} - word_edges(text)


def tokens_inside_words(tokens: Iterable[str]) -> set[int]:
    """Find the tokens that go on with a word of unspaced text, of which each is one character."""
    return inside_words("".join(token if len(token) == 1 else " " for token in tokens))


def has_dotted_capital_i(language: str) -> bool:
    return primary(language) in DOTTED_CAPITAL_I


def upper(text: str, language: str, source: str = "") -> str:
    """Write a text in capitals. A word that was copied from `source` keeps the source's capitals.

    >>> upper("linux için", "tr", "FOR LINUX")
    'LINUX İÇİN'
    """
    if not has_dotted_capital_i(language):
        return text.upper()
    copied = set(WORD.findall(source))

    def in_capitals(word: regex.Match[str]) -> str:
        own = word[0].replace(DOTTED_I, "i").replace("i", "İ")
        return (word[0] if word[0].upper() in copied else own).upper()

    return WORD.sub(in_capitals, text)


def lower(text: str, language: str) -> str:
    """Write a text in lower case.

    >>> lower("Işık İle", "tr"), lower("In İzmir", "en")
    ('ışık ile', 'in izmir')
    """
    text = text.replace("İ", "i")
    return (text.replace("I", "ı") if has_dotted_capital_i(language) else text).lower()


def with_capital(text: str, language: str) -> str:
    """Give a text's first letter its capital."""
    if text.startswith("i") and has_dotted_capital_i(language):
        return "İ" + text.removeprefix(DOTTED_I if text.startswith(DOTTED_I) else "i")
    return text[:1].title() + text[1:]


def with_western_digits(text: str) -> str:
    """Write every number with the digits 0 to 9 and their marks. The length stays.

    >>> with_western_digits("٣٫٥٪ ７，２００")
    '3.5% 7,200'
    """
    if text.isascii() or not ("／" in text or OTHER_DIGIT.search(text)):
        return text
    return OTHER_FIGURES.sub(lambda found: WESTERN_MARKS.get(found[0]) or str(int(found[0])), text)


def zero_in(text: str) -> str:
    """Return the zero of the digits in which a text writes numbers."""
    digit = OTHER_DIGIT.search(text)
    return chr(ord(digit[0]) - int(digit[0])) if digit else "0"


def with_digits(text: str, zero: str) -> str:
    """Write the digits 0 to 9 as those that start at `zero`. Unicode keeps each set in order."""
    if zero == "0":
        return text
    return text.translate({ord("0") + value: ord(zero) + value for value in range(10)})
