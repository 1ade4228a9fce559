"""Makes a translation keep to the terms of its source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from onlinemt.terms.term import TermMatch, capitalised, cased_like
from onlinemt.text.differences import differences, passage
from onlinemt.text.marks import openings
from onlinemt.text.morphology import folded, spellings
from onlinemt.text.tokens import located, tokenize

Search = Callable[[str], Iterable[str]]  # The translations of a source, best first.


def unmet(matches: Sequence[TermMatch], translation: str) -> list[TermMatch]:
    """Return the matches that a better translation could meet, which asks more than `violated`.

    A term is wanted as often as the source has it, and in the plural where the source has that.
    """
    words = folded(tokenize(translation)) if matches else []
    wanted = Counter(match.target for match in matches if not match.term.is_forbidden)

    def is_met(match: TermMatch) -> bool:
        own = match.words
        found = [words[start : start + len(own)] for start in match.places(words)]
        if match.term.is_forbidden:
            return not found
        singular = folded(tokenize(match.term.target))
        return sum(each == own or each != singular for each in found) >= wanted[match.target]

    return [match for match in matches if not is_met(match)]


def missing(matches: Sequence[TermMatch], translation: str) -> list[TermMatch]:
    """Return the `unmet` matches that ask for a wording."""
    return [match for match in unmet(matches, translation) if not match.term.is_forbidden]


def translate_with_terms(
    source: str, matches: Sequence[TermMatch], search: Search, is_free: bool = False
) -> str:
    """Return the best translation that meets every term, by the gentlest means that gives one.

    First comes the search as it is. Then the missing terms are written into the source, where an
    engine tends to copy them and to make the words around agree. Last, placeholders hide them.
    Unless searching `is_free`, as on our own model, only a given term is worth a second search.
    """
    best = _best(search(source), matches)
    forced = [match for match in matches if is_free or match.term.is_given]
    if lacking := missing(forced, best):
        mixed = _replaced(source, {match: match.target for match in lacking})
        best = _best([best, *search(mixed)], matches)
    unused = (name for number in count() if (name := f"{{term{number}}}") not in source)
    hidden: dict[TermMatch, str] = {}
    latest = best
    while new := [match for match in missing(forced, latest) if match not in hidden]:
        hidden.update(zip(new, unused, strict=False))
        found = [_restored(text, hidden, source) for text in search(_replaced(source, hidden))]
        latest = _best(found or [best], matches)
        best = _best([best, latest], matches)
    return with_term_capitals(best, matches)


def with_term_capitals(translation: str, matches: Sequence[TermMatch]) -> str:
    """Give each term's target its capitals."""
    cased = [m for m in matches if m.target != m.target.lower() and not m.term.is_forbidden]
    if not cased:
        return translation
    text = unicodedata.normalize("NFC", translation)
    words, tokens = folded(tokenize(text)), list(located(text))
    for match in cased:
        own = spellings(tokenize(match.target))
        places = match.places(words)
        right = [k for k in places if text.startswith(match.target, tokens[k].start)]
        # The same word may also stand there for another reason, as "la" does beside "LA".
        for first in () if len(right) >= cased.count(match) else places:
            for model, (_, start, end) in zip(own, tokens[first:], strict=False):
                written = cased_like(model, text[start:end])
                if len(written) == end - start and written[:1].lower() == model[:1].lower():
                    text = text[:start] + written + text[end:]
    return text


def _best(texts: Iterable[str], matches: Sequence[TermMatch]) -> str:
    """Return the first of the texts that leave fewest terms unmet, given ones above all."""
    best, fewest = "", (len(matches) + 1, 0)
    for text in texts:
        left = unmet(matches, text)
        if (counts := (sum(match.term.is_given for match in left), len(left))) < fewest:
            best, fewest = text, counts
        if not left:
            break
    return best


def _replaced(source: str, replacements: dict[TermMatch, str]) -> str:
    source = unicodedata.normalize("NFC", source)
    tokens = list(located(source))
    for match in sorted(replacements, key=lambda match: -match.start):
        start, end = tokens[match.start].start, tokens[match.end - 1].end
        source = source[:start] + replacements[match] + source[end:]
    return source


def _restored(text: str, placeholders: dict[TermMatch, str], source: str) -> str:
    """Put the terms in. One that opens a sentence takes a capital, if the source has one."""
    for match, placeholder in placeholders.items():
        sentence = tokenize(text)
        first = {spellings(sentence)[position] for position in openings(sentence.words)}
        is_first = placeholder in first and not source.lstrip()[:1].islower()
        text = text.replace(placeholder, capitalised(match.target) if is_first else match.target)
    return text


def with_terms_written_in(
    source: str, translation: str, matches: Sequence[TermMatch], translate: Callable[[str], str]
) -> str:
    """Return a translation with the terms that `translation` lacks, for only one more call.

    The terms are written into the source. If the engine does not copy one, it goes where the two
    translations differ, provided that is one place.
    """
    second = translate(_replaced(source, {match: match.target for match in matches}))
    if len(lacking := missing(matches, second)) == len(matches) == 1:
        new = passage(second)
        places = [each.new for each in differences(new, passage(translation)) if each.new]
        if len(places) != 1:
            return translation
        start, end = new.spans[places[0].start].start, new.spans[places[0].stop - 1].end
        return new.text[:start] + lacking[0].target + new.text[end:]
    return second


def with_copies_replaced(translation: str, matches: Sequence[TermMatch]) -> str:
    """Put each missing term where the translation has only copied its source."""
    for match in missing(matches, translation):
        copied = re.compile(rf"(?<![\w{{<%/.\-]){re.escape(match.source)}(?![\w}}>/\-]|\.\w)")
        translation = copied.sub(match.target.replace("\\", r"\\"), translation, 1)
    return translation
