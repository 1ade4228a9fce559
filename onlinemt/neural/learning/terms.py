"""Makes a translation use the glossary's terms."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from onlinemt.engines.interface import Candidate
from onlinemt.engines.masking import located
from onlinemt.memory.glossary import Term

Search = Callable[[str], list[Candidate]]


def translate_with_terms(source: str, terms: Sequence[Term], search: Search) -> str:
    """The best translation that has every term, by the gentlest means that gives one.

    First comes the search as it is. Then the missing terms are written into the source, where the
    model tends to copy them and to make the words around agree. Last, placeholders hide them.
    """
    text, missing = _best((text for text, _ in search(source)), terms)
    if missing:
        mixed = _replaced(source, {term: term.target for term in missing})
        text, missing = _best((text for text, _ in search(mixed)), terms)
    unused = (name for number in count() if (name := f"{{term{number}}}") not in source)
    hidden: dict[Term, str] = {}
    while new := [term for term in missing if term not in hidden]:
        hidden.update(zip(new, unused, strict=False))
        found = search(_replaced(source, hidden))
        text, missing = _best((_restored(text, hidden) for text, _ in found), terms)
    return text


def _best(texts: Iterable[str], terms: Sequence[Term]) -> tuple[str, list[Term]]:
    """The first of the texts that lack fewest terms, with those terms."""
    lacking = (
        (text, [t for t in terms if _folded(t.target) not in _folded(text)]) for text in texts
    )
    return min(lacking, key=lambda each: len(each[1]))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("’", "'").split())


def _replaced(source: str, replacements: dict[Term, str]) -> str:
    """Only whole tokens are replaced, so nothing inside a tag, a placeholder or a URL is."""
    source = unicodedata.normalize("NFC", source)
    wanted = {_folded(term.source): text.strip() for term, text in replacements.items()}
    tokens, longest = list(located(source)), max(map(len, wanted))
    parts, done = [], 0
    for first, (_, start, _) in enumerate(tokens):
        ends = (token.end for token in reversed(tokens[first : first + longest]))
        end = next((end for end in ends if _folded(source[start:end]) in wanted), None)
        if end is not None and start >= done:
            parts += [source[done:start], wanted[_folded(source[start:end])]]
            done = end
    return "".join(parts) + source[done:]


def _restored(text: str, placeholders: dict[Term, str]) -> str:
    for term, placeholder in placeholders.items():
        text = text.replace(placeholder, term.target.strip())
    return text
