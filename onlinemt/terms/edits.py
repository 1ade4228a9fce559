"""Compares a post-edit with its suggestion, and traces the words of both to the source."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import LCSseq
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from onlinemt.terms.term import TermMatch, uncapitalised
from onlinemt.text.marks import QUOTATION_MARKS, in_capitals, openings
from onlinemt.text.morphology import Morphology, folded
from onlinemt.text.tokens import GLUE, Sentence, detokenize

HYPHEN = f"{GLUE}-{GLUE}"
QUOTES_AND_EMPHASIS = QUOTATION_MARKS | set("*_`")
COGNATE_RATIO = 70  # Percent of their letters that two words share, as "report" and "rapport" do.


class Link(NamedTuple):
    """The positions of two tokens that translate each other."""

    source: int
    target: int
    is_known: bool = True  # Whether the model knows the two as a pair, or only their places fit.


# Given a source, a translation and the positions in it that matter, their links and maybe others.
Align = Callable[[Sentence, Sentence, Sequence[int]], list[Link]]


def link_alike(source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
    """Link copies and cognates, which is all that can be done with no model to ask."""
    sources, targets = folded(source), folded(target)
    closest = partial(extractOne, choices=sources, scorer=ratio, score_cutoff=COGNATE_RATIO)
    return [Link(best[2], j) for j in wanted if (best := closest(targets[j]))]


class ComparedText:
    """A source, a suggestion or a post-edit, with the positions of its content words."""

    def __init__(self, sentence: Sentence, language: Morphology) -> None:
        self.sentence, self.language, self.words = sentence, language, folded(sentence)
        self._is_heading = in_capitals(sentence)
        self.content = list(filter(self._is_content, range(len(self.words))))

    @cached_property
    def compared(self) -> list[int]:
        """Its tokens but for function words and hyphens, which keep no two edits apart."""
        tokens = enumerate(zip(self.words, self.sentence.forms, strict=True))
        marks = (k for k, (w, form) in tokens if not w.strip("'").isalpha() and form != HYPHEN)
        return sorted({*self.content, *marks})

    def word(self, position: int) -> str:
        """Return the token at a position, which is empty beyond the text's ends."""
        return self.words[position] if 0 <= position < len(self.words) else ""

    def span(self, positions: Iterable[int]) -> range:
        """Return the span of some tokens, with the rest of any hyphenated word that it cuts."""
        ordered, forms = sorted(positions), self.sentence.forms
        start, end = ordered[0], ordered[-1] + 1
        while start > 1 and forms[start - 1] == HYPHEN:
            start -= 2
        while end + 1 < len(forms) and forms[end] == HYPHEN:
            end += 2
        return range(start, end)

    def content_in(self, span: range) -> list[int]:
        return [k for k in self.content if k in span]

    def gap_before(self, span: range) -> list[str]:
        """Return the function words that lead up to a span."""
        start = max((k + 1 for k in self.compared if k < span.start), default=0)
        return self.words[start : span.start]

    def without(self, span: range) -> list[str]:
        return self.words[: span.start] + self.words[span.stop :]

    def has_only_words(self, span: range) -> bool:
        forms = self.sentence.forms
        return all(self.words[k].strip("'").isalnum() or forms[k] == HYPHEN for k in span)

    def is_quoted(self, span: range) -> bool:
        return {self.word(span.start - 1), self.word(span.stop)} <= QUOTES_AND_EMPHASIS

    def written(self, span: range) -> str:
        """Return a span's text, without the capitals of a heading or of a sentence's start."""
        text = detokenize(self.sentence.forms[span.start : span.stop])
        if self._is_heading and len(self.words) > 1:
            return text.lower()
        is_first = span.start in openings(self.sentence.words)
        owes_capital = is_first and not self.language.data.capital_nouns
        return uncapitalised(text, self.language.language) if owes_capital else text

    def _is_content(self, position: int) -> bool:
        word, form = self.words[position], self.sentence.forms[position]
        is_acronym = len(word) > 1 and word.isalpha() and form.isupper() and not self._is_heading
        return self.language.is_content(word) or is_acronym


class WordEdit(NamedTuple):
    """The positions of some content words of a suggestion, and of those that replaced them."""

    old: list[int]
    new: list[int]


class EditedSegment:
    """The content words that a post-edit kept and replaced, and their source words.

    A word is kept if it only moved or was inflected. A noun that changes gender is another word.
    """

    def __init__(
        self,
        source: ComparedText,
        old: ComparedText,
        new: ComparedText,
        terms: list[TermMatch],
        align: Align,
    ) -> None:
        self.source, self.old, self.new, self._align = source, old, new, align
        phrases = source.language.noun_phrases(source.words)
        self.phrases = {source.language.head(each): each for each in phrases}  # By their nouns.
        self._traced = self._trace(terms)
        self.kept, self.edits = self._compare()  # The first maps positions in `new` to `old`.

    def sources(self, old: Iterable[int]) -> set[int]:
        """Return the source words that some content words of the suggestion translate."""
        return set().union(*(self._traced[k] for k in old))

    def is_copied(self, position: int) -> bool:
        """Return whether the suggestion left a source word untranslated."""
        return self.source.words[position] in self.old.words

    def is_vouched_for(self, source: range, target: range) -> bool:
        """Return whether the model knows a new pair, or had no translation of its own."""
        is_known = any(link.source in source and link.target in target for link in self.links)
        return is_known or self.is_copied(source[-1])

    def has_article(self, head: int) -> bool:
        return self.source.language.is_determiner(self.source.word(self.phrases[head].start - 1))

    def widened(self, edit: WordEdit) -> WordEdit:
        """Add the kept neighbours with the same source words, or the noun of an insertion."""
        old, kept = edit.old, self.kept
        if not old and self.new.language.data.head_first:
            old = [kept[j] for j in self.new.content_in(range(edit.new[0]))[-1:] if j in kept]
        places = [self.old.content.index(k) for k in old] or [0]
        near = self.old.content[max(0, places[0] - 1) : places[-1] + 2]
        same = {j: k for j, k in kept.items() if k in near and self._traced[k] & self.sources(old)}
        return WordEdit(sorted([*edit.old, *same.values()]), sorted([*edit.new, *same]))

    @cached_property
    def links(self) -> list[Link]:
        """The post-edit's links that the model knows as pairs, and those of the words it kept."""
        kept = (Link(i, j) for j, k in self.kept.items() for i in self._traced[k])
        return [*(each for each in self._aligned(self.new, self.old) if each.is_known), *kept]

    def _aligned(self, text: ComparedText, other: ComparedText) -> list[Link]:
        """Link the content words of the source and of `text`, above all those `other` lacks."""
        wanted = [k for k in text.content if text.words[k] not in other.words] or text.content
        links = self._align(self.source.sentence, text.sentence, wanted)
        return [k for k in links if k.source in self.source.content and k.target in text.content]

    def _trace(self, terms: list[TermMatch]) -> dict[int, set[int]]:
        """Find the source words of each content word of the suggestion. A term's go together."""
        source, old = self.source, self.old
        traced: dict[int, set[int]] = {k: set() for k in old.content}
        links = self._aligned(old, self.new)
        known = {link.target for link in links if link.is_known}
        for link in (each for each in links if each.is_known or each.target not in known):
            traced[link.target].add(link.source)
        for k in old.content:
            if copied := {i for i in source.content if source.words[i] == old.words[k]}:
                traced[k] = (copied & traced[k]) or copied
        for match in terms:
            for start in match.places(old.words):
                for k in old.content_in(range(start, start + len(match.words))):
                    traced[k] = set(source.content_in(range(match.start, match.end)))
        return traced

    def _compare(self) -> tuple[dict[int, int], list[WordEdit]]:
        """Find the kept words, and the edits between the longest common subsequence's tokens."""
        old, new, inflected = self.old, self.new, self._inflected_as_shown()
        steps = LCSseq.editops([old.words[k] for k in old.compared], list(inflected.values()))
        common = {
            new.compared[run.b + n]: old.compared[run.a + n]
            for run in steps.as_matching_blocks()
            for n in range(run.size)
        }
        kept = {j: k for j, k in common.items() if j in new.content and k in old.content}
        gone = [k for k in old.content if k not in kept.values()]
        for j in (j for j in new.content if j not in kept):
            if moved := [k for k in gone if old.words[k] == inflected[j]]:
                kept[j] = moved[0]
                gone.remove(moved[0])
        added = [j for j in new.content if j not in kept]
        ends = [(-1, -1), *common.items(), (len(new.words), len(old.words))]
        edits = (
            WordEdit([k for k in gone if a < k < b], [j for j in added if c < j < d])
            for (c, a), (d, b) in pairwise(ends)
        )
        found = [edit for edit in edits if edit.old or edit.new]
        is_swap = len(gone) == len(added) == 1 and abs(gone[0] - added[0]) <= 1
        if is_swap and any(map(self.has_article, self.sources(gone) & self.phrases.keys())):
            found = [WordEdit(gone, added)]  # A new noun may stand on its adjective's other side.
        return kept, found

    def _inflected_as_shown(self) -> dict[int, str]:
        """Return the post-edit's compared tokens, in the suggestion's inflection if it has one."""
        old, language = self.old, self.new.language
        words = {j: self.new.words[j] for j in self.new.compared}
        for k in (k for k in old.content if old.words[k] not in self.new.words):
            is_noun = self._traced[k] and self._traced[k] <= self.phrases.keys()
            is_form = language.is_same_noun if is_noun else language.is_inflection
            for j, word in words.items():
                if word not in old.words and is_form(old.words[k], word):
                    words[j] = old.words[k]
        return words
