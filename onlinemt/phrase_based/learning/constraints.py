"""Searches again, under constraints, for a translation that does not keep to its terms."""

from collections.abc import Callable, Iterator, Sequence

from onlinemt.phrase_based.decoding.adaptive_terms import Constraint
from onlinemt.phrase_based.decoding.decoder import NBest
from onlinemt.profile.learner import Translation
from onlinemt.terms.enforcement import missing, unmet, with_term_capitals
from onlinemt.terms.term import TermMatch, violated
from onlinemt.text.morphology import folded
from onlinemt.text.sentences import pieces
from onlinemt.text.tokens import Sentence, joined, tokenize

MOST_SEARCHES = 4  # One search may lose a term that the last had, or inflect a forbidden word.
ALTERNATIVES = 20  # For the checks to choose from.


def decode_with_terms(
    source: Sentence,
    matches: Sequence[TermMatch],
    free: Translation,
    search: Callable[[Sentence, Sequence[Constraint], int], NBest],
    detokenize: Callable[[Sentence], str],
    last_resort: Callable[[], list[Constraint]],
    baseline: Callable[[str], str],
) -> Translation:
    """Return `free`, the unconstrained translation, or search again until it has its terms.

    A term that the free search found is not constrained, so it can be inflected. The details stay
    those of the free search, so that the weights learn what it got wrong. The last alternative
    comes from one more search, which also has the constraints of `last_resort`. Where the
    profile offers nothing but a banned wording, the `baseline`'s for those words takes its place.
    """
    constraints: list[Constraint] = []

    def searched(more: list[Constraint]) -> Translation:
        constraints.extend(more)
        lists = [search(*each, ALTERNATIVES) for each in _by_piece(source, constraints)]
        texts = map(detokenize, map(joined, zip(*lists, strict=False)))
        found = (Translation(text, free.details) for text in texts)
        return next(found)._replace(alternatives=found)

    def with_terms(best: Translation) -> Translation:
        for _ in range(MOST_SEARCHES):
            lacking = missing(matches, best.text) or unmet(matches, best.text)  # Bans come last.
            needed = (
                each for match in lacking for each in _constraints_for(match, source, best.text)
            )
            if not (new := [each for each in needed if each not in constraints]):
                break
            found = searched(new)
            bans = [match for match in lacking if match.term.is_forbidden]
            best = _best_rewording(best, found, bans) if bans else found
        bans = [match for match in unmet(matches, best.text) if match.term.is_forbidden]
        own = {(m.start, m.end): baseline(m.source) for m in bans if m.source}
        taken = {k for c in constraints if not c.is_ban for k in range(c.start, c.end)}
        more = [
            Constraint(*span, tokenize(text))
            for span, text in own.items()
            if text and not violated(bans, text) and taken.isdisjoint(range(*span))
        ]
        return with_terms(searched(more[:1])) if more else best

    def alternatives(best: Translation) -> Iterator[Translation]:
        yield from best.alternatives
        if more := last_resort():
            yield with_terms(searched(more))

    def cased(translation: Translation) -> Translation:
        return translation._replace(text=with_term_capitals(translation.text, matches))

    best = with_terms(free)
    return cased(best)._replace(alternatives=map(cased, alternatives(best)))


def _best_rewording(old: Translation, new: Translation, bans: list[TermMatch]) -> Translation:
    """Choose the best translation that rewords the forbidden words instead of dropping them."""
    is_content = bans[0].morphology.is_content

    def size(words: list[str]) -> int:
        return sum(map(is_content, words))

    least = size(folded(tokenize(old.text))) - sum(max(0, size(ban.words) - 1) for ban in bans)
    found = (
        each for each in (new, *new.alternatives) if size(folded(tokenize(each.text))) >= least
    )
    return next(found, old)._replace(alternatives=found)


def _constraints_for(match: TermMatch, source: Sentence, text: str) -> Iterator[Constraint]:
    """Yield the constraints that make a translation like `text` keep to a term.

    A forbidden wording is broken up by a ban on its longest word, as `text` inflects that word.
    """
    if not match.term.is_forbidden:
        yield Constraint(match.start, match.end, tokenize(match.target))
        return
    sentence, own = tokenize(text), match.words
    for start in match.places(folded(sentence)):
        word = [max(sentence.words[start : start + len(own)], key=len)]
        end = match.end or len(source.words)
        yield Constraint(match.start, end, Sentence(word, word), is_ban=True)


def _by_piece(
    source: Sentence, constraints: list[Constraint]
) -> Iterator[tuple[Sentence, list[Constraint]]]:
    """Split a long source and its constraints. A term across two pieces goes to the first."""
    offset = 0
    for piece in pieces(source):
        size = len(piece.words)
        moved = (c._replace(start=c.start - offset, end=c.end - offset) for c in constraints)
        inside = (each for each in moved if each.is_ban or 0 <= each.start < size)
        yield piece, [each._replace(end=min(each.end, size)) for each in inside]
        offset += size
