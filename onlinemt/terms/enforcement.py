"""Makes a translation keep to the terms of its source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from onlinemt.terms.term import TermMatch, capitalised, cased_like, places_of, words_in
from onlinemt.text.differences import differences, passage
from onlinemt.text.edits import Edit, edited
from onlinemt.text.marks import openings
from onlinemt.text.morphology import folded, spelling_of, words_of
from onlinemt.text.tokens import GLUE, located, tokenize

PLACEHOLDER = re.compile(r"\{term\d+\}")
Search = Callable[[str], Iterable[str]]  # The translations of a source, best first.


def unmet(matches: Sequence[TermMatch], translation: str) -> list[TermMatch]:
    """Return the matches that a better translation could meet, which asks more than `violated`.

    A term is wanted as often as the source has it, and in the plural where the source has that.
    """
    words = words_in(translation) if matches else ()
    wanted = Counter(match.target for match in matches if not match.term.is_forbidden)

    def is_met(match: TermMatch, places: list[int]) -> bool:
        if match.term.is_forbidden:
            return not places
        own, singular = words_of(match.target), words_of(match.term.target)
        if own != singular:
            places = [k for k in places if words[k : k + len(own)] != singular]
        return len(places) >= wanted[match.target]

    found = zip(matches, places_of(matches, words), strict=True)
    return [match for match, places in found if not is_met(match, places)]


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
        best = _best([best, *search(_written_in(source, lacking))], matches)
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
    words, tokens = tuple(folded(tokenize(text))), list(located(text))
    for match in dict.fromkeys(m._replace(start=0, end=0) for m in cased):
        places = match.places(words)
        if any(text.startswith(match.target, tokens[k].start) for k in places):
            continue  # The same word may also stand there for another reason, as "la" beside "LA".
        for first in places:
            for model, (_, start, end) in zip(
                spelling_of(match.target), tokens[first:], strict=False
            ):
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


def _written_in(source: str, matches: Iterable[TermMatch]) -> str:
    return _replaced(source, {match: match.target for match in matches})


def _replaced(source: str, replacements: dict[TermMatch, str]) -> str:
    source = unicodedata.normalize("NFC", source)
    tokens = list(located(source))
    edits = (Edit(tokens[m.start].start, tokens[m.end - 1].end, n) for m, n in replacements.items())
    return edited(source, edits)


def _restored(text: str, placeholders: dict[TermMatch, str], source: str) -> str:
    """Put the terms in. One that opens a sentence takes a capital, if the source has one."""
    sentence, hidden = tokenize(text), {name: match for match, name in placeholders.items()}
    starts = () if source.lstrip()[:1].islower() else openings(sentence.words)
    first = {sentence.forms[position].strip(GLUE) for position in starts}

    def target(found: re.Match[str]) -> str:
        if (match := hidden.get(found[0])) is None:
            return found[0]
        is_first = found[0] in first
        return capitalised(match.target, match.morphology.language) if is_first else match.target

    return PLACEHOLDER.sub(target, text)


def with_terms_written_in(
    source: str, translation: str, matches: Sequence[TermMatch], translate: Callable[[str], str]
) -> str:
    """Return a translation with the terms that `translation` lacks, for only one more call.

    The terms are written into the source. If the engine does not copy one, it goes where the two
    translations differ, provided that is one place.
    """
    second = translate(_written_in(source, matches))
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
    for match in (each for each in missing(matches, translation) if each.source in translation):
        copied = re.compile(rf"(?<![\w{{<%/.\-]){re.escape(match.source)}(?![\w}}>/\-]|\.\w)")
        translation = copied.sub(match.target.replace("\\", r"\\"), translation, 1)
    return translation
