"""Words as Moses's files hold them."""

from onlinemt.phrase_based.lm.ngrams import MARKERS

ESCAPES = str.maketrans(
    {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;"}
)


class MosesVocabulary(dict[str, int]):
    """Numbers each word when it is first asked for."""

    def __missing__(self, word: str) -> int:
        return self.setdefault(word, len(self))


def escaped(words: list[str]) -> list[str]:
    """With none of the characters that mean something to Moses."""
    return [word if word in MARKERS else word.translate(ESCAPES) for word in words]
