"""What a term's capitals mean: which occurrences it applies to, and how its target is written."""

from collections.abc import Sequence


def has_headword_capitals(source: str, target: str) -> bool:
    """Whether the capitals may be only those that a list gives to each of its entries.

    >>> [has_headword_capitals(*pair) for pair in [("Invoice", "Factura"), ("May", "mayo")]]
    [True, False]
    >>> [has_headword_capitals(*pair) for pair in [("ON", "ENCENDIDO"), ("Word", "MS Word")]]
    [False, False]
    """
    is_name = source in target or any(map(str.isdigit, source))
    is_phrase = " " in source  # Few phrases differ from another only by their first capital.
    return not is_name and _is_capitalised(source) and (_is_capitalised(target) or is_phrase)


def has_capitals_of(term: Sequence[str], occurrence: Sequence[str]) -> bool:
    """Whether each capital of a term's words is one in the occurrence too."""
    letters = (pair for words in zip(term, occurrence, strict=True) for pair in zip(*words))  # noqa: B905
    return all(there.isupper() for here, there in letters if here.isupper())


def with_capitals_of(model: str, word: str) -> str:
    """An inflection of `model`, with its capitals.

    >>> with_capitals_of("Región", "regiones")
    'Regiones'
    """
    cased = (new.upper() if old.isupper() else new for old, new in zip(model, word, strict=False))
    return "".join(cased) + word[len(model) :]


def capitalised(text: str) -> str:
    """With a capital in front, unless the first word has its own, as "iPhone" does."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def uncapitalised(text: str) -> str:
    """Without the capital that it may owe to its place."""
    return text[:1].lower() + text[1:] if _is_capitalised(text) else text


def _is_capitalised(text: str) -> bool:
    return text[:1].isupper() and text[1:].islower()
