"""Finds the terms that a post-edit put right, from how it differs from the suggestion."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from onlinemt.history import Correction
from onlinemt.limits import MAX_PIECE_WORDS
from onlinemt.terms.capitals import uncapitalised
from onlinemt.terms.edits import Edit, EditedText, Side
from onlinemt.terms.morphology import folded
from onlinemt.terms.termbase import Termbase
from onlinemt.text.casing import in_capitals, openings
from onlinemt.text.tokens import Sentence, detokenize

MOST_TERM_WORDS = 6  # Content words on either side. More make a clause that was rewritten.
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
    source: Sentence, shown: Sentence, post_edit: Sentence, termbase: Termbase, align: Align
) -> tuple[Correction, ...]:
    """Only a post-edit that keeps most of the suggestion has any.

    In a sentence that was rewritten, a changed word says little about the next sentence.
    """
    if not all(0 < len(each.words) <= MAX_PIECE_WORDS for each in (source, shown, post_edit)):
        return ()
    edited = EditedText(shown, post_edit, termbase.target_morphology)
    if not edited.edits or not edited.is_light:
        return ()
    return tuple(dict.fromkeys(CorrectionFinder(source, edited, termbase, align)))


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

    def __iter__(self) -> Iterator[Correction]:
        for edit in self._edits:
            for part in self._parts(self._whole(edit)):
                if correction := self._correction(part):
                    yield correction

    def _shown_partners(self) -> dict[int, set[int]]:
        """For each content word of the suggestion, the source's. A term's words go together."""
        old = self._edited.old
        changed = [old.positions[k] for edit in self._edits for k in edit.old]
        partners: dict[int, set[int]] = {position: set() for position in old.positions}
        for link in self._align(self._source.sentence, old.sentence, changed):
            if link.target in partners and self._source.is_content(link.source):
                partners[link.target].add(link.source)
        for match in self._terms:
            for start in match.places(old.words):
                for position in range(start, start + len(match.words)):
                    partners[position] = set(range(match.start, match.end))
        return {k: partners[position] for k, position in enumerate(old.positions)}

    def _sources(self, old: range) -> set[int]:
        return set().union(*(self._partners[k] for k in old))

    def _whole(self, edit: Edit) -> Edit:
        """With the kept words next to it that translate the same source words."""
        for step in -1, 1:
            while (wider := self._edited.widened(edit, step)) is not None:
                added = wider.old[0 if step < 0 else -1]
                if self._partners[added].isdisjoint(self._sources(edit.old)):
                    break
                edit = wider
        return edit

    def _parts(self, edit: Edit) -> Iterator[Edit]:
        """The edit, and its halves if it is two corrections side by side."""
        yield edit
        if min(len(edit.old), len(edit.new)) < 2 or len(edit.old) > 2 * MOST_TERM_WORDS:
            return
        for left, right in self._edited.halves(edit):
            if self._are_apart(left, right):
                yield from self._parts(left)
                yield from self._parts(right)
                return

    def _are_apart(self, left: Edit, right: Edit) -> bool:
        """Whether all three texts have the halves in one order, and something divides them."""
        before, after = self._sources(left.old), self._sources(right.old)
        if not before or not after or max(before) >= min(after):
            return False
        if self._edited.is_punctuated(left, right):
            return True
        gap = self._source.words[max(before) + 1 : min(after)]
        if gap and self._edited.has_same_gap(left, right):
            return True
        return self._is_known(left, before) or self._is_known(right, after)

    def _is_known(self, edit: Edit, sources: set[int]) -> bool:
        """Whether the edit is to one word that the model knows as a translation of `sources`."""
        if len(edit.new) > 1 or len(sources) > 1:
            return False
        new, (source,) = self._edited.new, sources
        position = new.positions[edit.new.start]
        return Link(source, position) in self._align(
            self._source.sentence, new.sentence, [position]
        )

    def _correction(self, edit: Edit) -> Correction | None:
        sources, new = self._sources(edit.old), self._edited.new
        if not sources or not edit.new:
            return None
        source = self._source.whole_words(min(sources), max(sources) + 1)
        target = new.whole_words(new.positions[edit.new[0]], new.positions[edit.new[-1]] + 1)
        elsewhere = set().union(*self._partners.values()) - sources
        is_alone = elsewhere.isdisjoint(source)
        if not (is_alone and _is_term(self._source, source) and _is_term(new, target)):
            return None
        if self._is_half_a_negation(source, target):
            return None
        for match in self._terms:
            if range(match.start, match.end) == source and match.source == match.term.source:
                return Correction(match.source, _written(new, target))
        return Correction(_written(self._source, source), _written(new, target))

    def _is_half_a_negation(self, source: range, target: range) -> bool:
        """Where "missing" became "not installed", it must not be learned as "installed"."""
        sides = self._source, self._edited.new
        here, there = (side.morphology.negations(side.words) for side in sides)
        span = source if here else target
        is_negated = any(each.start < span.start < each.stop for each in here or there)
        return bool(here) != bool(there) and is_negated


def _is_term(side: Side, span: range) -> bool:
    return side.is_phrase(span) and sum(map(side.is_content, span)) <= MOST_TERM_WORDS


def _written(side: Side, span: range) -> str:
    """The words, without the capitals that a heading or the start of a sentence gave them."""
    sentence = side.sentence
    text = detokenize(sentence.forms[span.start : span.stop])
    if in_capitals(sentence) and len(sentence.words) > 1:
        return text.lower()
    is_imposed = span.start in openings(sentence.words) and not side.morphology.data.capital_nouns
    return uncapitalised(text) if is_imposed else text
