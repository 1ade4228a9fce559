"""Finds the terms that a post-edit put right, from how it differs from the suggestion."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.memory.history import Correction
from onlinemt.terms.capitals import uncapitalised
from onlinemt.terms.edits import EditedText, Side, WordEdit
from onlinemt.terms.term import TermMatch
from onlinemt.terms.termbase import Termbase
from onlinemt.text.marks import in_capitals, openings
from onlinemt.text.morphology import folded
from onlinemt.text.tokens import Sentence, detokenize

# Content words on either side of a post-edit's only edit, and of one of several. More make a clause
# that was rewritten.
MOST_TERM_WORDS, MOST_WORDS_AMONG_OTHERS = 6, 4
MOST_WORDS_SPLIT = 12  # Of both sides of an edit that is searched for two corrections.
AGREEING_CHANGES = 2  # Other tokens that may change with a certain correction, such as articles.
MOST_WORDS_ADDED = 2  # To words that stay, as in "assistant" for "virtual voice assistant".
COGNATE_RATIO = 70  # Percent of their letters that two words share, as "report" and "rapport" do.


class Link(NamedTuple):
    """Positions of two tokens that translate each other."""

    source: int
    target: int
    is_known: bool = True  # Whether the model knows the two as a pair, or only their places fit.


# Given a source, a translation and the positions in it that matter, their links and maybe others.
Align = Callable[[Sentence, Sentence, Sequence[int]], list[Link]]


def link_alike(source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
    """With no model to ask, only copies and cognates can be linked."""
    sources, targets = folded(source), folded(target)
    found = (
        (extractOne(targets[j], sources, scorer=ratio, score_cutoff=COGNATE_RATIO), j)
        for j in wanted
    )
    return [Link(best[2], j) for best, j in found if best]


def find_corrections(
    source: Sentence,
    shown: Sentence,
    post_edit: Sentence,
    termbase: Termbase,
    align: Align,
    translator: str,
) -> tuple[Correction, ...]:
    """Those of a translator who is not trusted are only the certain ones."""
    is_trusted = termbase.trusts(translator)
    distance = Levenshtein.distance(shown.words, post_edit.words)
    fits = all(0 < len(each.words) <= MAX_PIECE_WORDS for each in (source, shown, post_edit))
    if not fits or (distance > AGREEING_CHANGES + MOST_TERM_WORDS and not is_trusted):
        return ()
    edited = EditedText(shown, post_edit, termbase.target_morphology)
    if not edited.edits or not (is_trusted or edited.is_one_replacement):
        return ()
    found: dict[str, Correction] = {}  # A whole edit comes before its parts, and outranks them.
    for each in CorrectionFinder(source, edited, termbase, align).find(distance):
        if is_trusted or each.is_certain:
            found.setdefault(each.source, each)
    return tuple(found.values())


class CorrectionFinder:
    """Gives each edit the source words that it is about."""

    def __init__(
        self, source: Sentence, edited: EditedText, termbase: Termbase, align: Align
    ) -> None:
        self._source, self._edited = Side(source, termbase.source_morphology), edited
        self._align = align
        self._terms = [match for match in termbase.look_up(source) if not match.term.is_forbidden]
        self._edits = [edited.anchored(edit) for edit in edited.edits]
        self._partners = self._shown_partners()

    def find(self, distance: int) -> Iterator[Correction]:
        """`distance` is the edit distance in tokens between the suggestion and the post-edit."""
        for whole in map(self._whole, self._edits):
            for part in self._parts(whole):
                if spans := self._spans(part, is_whole=part == whole):
                    yield self._correction(part, *spans, distance)

    def _correction(
        self, edit: WordEdit, source: range, target: range, distance: int
    ) -> Correction:
        is_alone = distance <= max(len(edit.old), len(target)) + AGREEING_CHANGES
        # Kept words join an edit by their links, which are less sure than the edit itself.
        is_alone &= edit in self._edits or self._known_term(source) is not None
        written = self._written_source(source), _written(self._edited.new, target)
        return Correction(*written, is_alone and self._is_deliberate(source, target))

    def _is_deliberate(self, source: range, target: range) -> bool:
        """Whether the only edit is to a noun, or to words that the model had not thought of.

        Verbs and adjectives among the model's own choices vary from sentence to sentence.
        """
        is_known = any(link.source in source and link.target in target for link in self._known)
        return self._edited.is_one_replacement and (self._source.is_noun(source) or not is_known)

    @cached_property
    def _known(self) -> list[Link]:
        """The links between content words of the post-edit that the model knows as pairs."""
        new = self._edited.new
        changed = [new.positions[k] for edit in self._edits for k in edit.new]
        links = self._align(self._source.sentence, new.sentence, changed)
        is_content = self._source.is_content
        return [
            k for k in links if k.is_known and is_content(k.source) and new.is_content(k.target)
        ]

    def _shown_partners(self) -> dict[int, set[int]]:
        """For each content word of the suggestion, the source's. A term's words go together."""
        old = self._edited.old
        changed = [old.positions[k] for edit in self._edits for k in edit.old]
        partners: dict[int, set[int]] = {position: set() for position in old.positions}
        for link in self._align(self._source.sentence, old.sentence, changed):
            if link.target in partners and self._source.is_content(link.source):
                partners[link.target].add(link.source)
        self._link_leftovers(partners, changed)
        for match in self._terms:
            for start in match.places(old.words):
                for position in range(start, start + len(match.words)):
                    partners[position] = set(range(match.start, match.end))
        return {k: partners[position] for k, position in enumerate(old.positions)}

    def _link_leftovers(self, partners: dict[int, set[int]], changed: list[int]) -> None:
        """A changed word that has no partner gets the free source word beside its neighbours'."""
        source, order = self._source, list(partners)
        free = set(filter(source.is_content, source.positions)).difference(*partners.values())
        for position in (each for each in changed if not partners[each]):
            k = order.index(position)
            near = set().union(*(partners[each] for each in order[max(0, k - 1) : k + 2]))
            pairs = (pair for pair in pairwise(source.positions) if near.intersection(pair))
            if len(found := free & set().union(*pairs)) == 1 and self._edited.old.is_content(
                position
            ):
                partners[position] = found

    def _sources(self, old: range) -> set[int]:
        return set().union(*(self._partners[k] for k in old))

    def _whole(self, edit: WordEdit) -> WordEdit:
        """With the kept words next to it that translate the same source words."""
        for step in -1, 1:
            while (wider := self._edited.widened(edit, step)) is not None:
                added = wider.old[0 if step < 0 else -1]
                if self._partners[added].isdisjoint(self._sources(edit.old)):
                    break
                edit = wider
        return edit

    def _parts(self, edit: WordEdit) -> Iterator[WordEdit]:
        """The edit, and its halves if it is two corrections side by side."""
        yield edit
        most = MOST_WORDS_SPLIT // 2 if self._edited.is_rewritten else MOST_WORDS_SPLIT
        if not 2 < len(edit.old) + len(edit.new) <= most:
            return
        for left, right in self._edited.halves(edit):
            if self._are_apart(left, right):
                yield from self._parts(left)
                yield from self._parts(right)
                return

    def _are_apart(self, left: WordEdit, right: WordEdit) -> bool:
        """Whether the halves translate separate source words, and something divides them."""
        before, after = self._sources(left.old), self._sources(right.old)
        if not (all(left) and all(right)):
            return self._is_stray(left, after) or self._is_stray(right, before)
        if not before or not after:
            return False
        distance = max(min(after) - max(before), min(before) - max(after))
        if distance <= 0:
            return False
        has_gap = distance > 1 and self._edited.has_same_gap(left, right)
        is_known = self._translates(left, before) or self._translates(right, after)
        return has_gap or is_known or self._edited.is_punctuated(left, right)

    def _translates(self, edit: WordEdit, sources: set[int]) -> bool:
        """Whether the model knows its new words as a translation of just these source words."""
        partners = [self._known_sources(k) for k in edit.new]
        return all(partners) and set().union(*partners) == sources

    def _is_stray(self, half: WordEdit, others: set[int]) -> bool:
        """Whether it only puts in, or only takes out, what translates other source words."""
        if all(half):
            return False
        if half.new:
            taken = set().union(*self._partners.values())
            return all(own and own.isdisjoint(taken) for own in map(self._known_sources, half.new))
        sources, translated = self._sources(half.old), {link.source for link in self._known}
        return bool(sources) and sources.isdisjoint(others) and sources <= translated

    def _known_sources(self, k: int) -> set[int]:
        position = self._edited.new.positions[k]
        return {link.source for link in self._known if link.target == position}

    def _spans(self, edit: WordEdit, is_whole: bool) -> tuple[range, range] | None:
        """The tokens of the source and of the post-edit, if they make a term."""
        sources, edited, new = self._sources(edit.old), self._edited, self._edited.new
        if not sources or not edit.new or edited.is_moved(edit):
            return None
        source = self._source.whole_words(min(sources), max(sources) + 1)
        target = new.whole_words(new.positions[edit.new[0]], new.positions[edit.new[-1]] + 1)
        elsewhere = set().union(*self._partners.values()) - sources
        is_alone = is_whole and len(self._edits) == 1
        most = MOST_TERM_WORDS if is_alone else MOST_WORDS_AMONG_OTHERS
        # Among several edits, words may have come from elsewhere in the source, or gone elsewhere.
        crossing = (k for k in self._known if (k.source in source) != (k.target in target))
        is_pair = (
            _is_term(self._source, source, most)
            and _is_term(new, target, most)
            and self._source.numbers(source) == new.numbers(target)
            and edited.growth(edit) <= MOST_WORDS_ADDED
            and elsewhere.isdisjoint(source)
            and (
                is_alone or not any(k.target in target or edited.is_new(k.target) for k in crossing)
            )
            and not self._is_half_a_negation(source, target)
        )
        return (source, target) if is_pair else None

    def _written_source(self, span: range) -> str:
        """A term that the profile has keeps its capitals at the start of a sentence too."""
        match = self._known_term(span)
        is_as_taught = match and match.source == match.term.source
        return match.source if match and is_as_taught else _written(self._source, span)

    def _known_term(self, span: range) -> TermMatch | None:
        return next((each for each in self._terms if range(each.start, each.end) == span), None)

    def _is_half_a_negation(self, source: range, target: range) -> bool:
        """Where "missing" became "not installed", it must not be learned as "installed"."""
        here, there = self._source.negations, self._edited.new.negations
        span = source if here else target
        is_negated = any(each.start < span.start < each.stop for each in here or there)
        was_shown = bool(there) and len(there) == len(self._edited.old.negations)
        return bool(here) != bool(there) and is_negated and not was_shown


def _is_term(side: Side, span: range, most: int) -> bool:
    return side.is_phrase(span) and sum(map(side.is_content, span)) <= most


def _written(side: Side, span: range) -> str:
    """The words, without the capitals that a heading or the start of a sentence gave them."""
    sentence = side.sentence
    text = detokenize(sentence.forms[span.start : span.stop])
    if in_capitals(sentence) and len(sentence.words) > 1:
        return text.lower()
    is_imposed = span.start in openings(sentence.words) and not side.morphology.data.capital_nouns
    return uncapitalised(text) if is_imposed else text
