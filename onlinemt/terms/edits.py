"""How a post-edit differs from its suggestion, leaving aside function words and inflections."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from onlinemt.terms.morphology import Morphology, folded
from onlinemt.text.tokens import GLUE, Sentence

HYPHEN = f"{GLUE}-{GLUE}"
# A light post-edit has at most so many edits, or else keeps such a share of the content words.
FEW_EDITS, LIGHT_SHARE = 1, 0.6
FEW_WORDS = 4  # Content words. A source this short is about little else than what was changed.
MOST_WORDS_MOVED = 2  # Words that an insertion and a deletion may have between them, as one edit.


class Side:
    """A text, and the tokens by which it is compared: all but function words and hyphens."""

    def __init__(self, sentence: Sentence, morphology: Morphology) -> None:
        self.sentence, self.morphology, self.words = sentence, morphology, folded(sentence)
        self.positions = [k for k in range(len(self.words)) if not self._is_passed_over(k)]
        self.compared = [self.words[position] for position in self.positions]

    def is_content(self, position: int) -> bool:
        word, form = self.words[position], self.sentence.forms[position]
        is_acronym = len(word) > 1 and word.isalpha() and form.isupper()
        return self.morphology.is_content(word) or is_acronym

    def is_phrase(self, span: range) -> bool:
        """Whether it has only words: no punctuation, tags or placeholders."""
        return all(self.words[k].strip("'").isalnum() or self._is_hyphen(k) for k in span)

    def whole_words(self, start: int, end: int) -> range:
        """A span, with the rest of any hyphenated word that it cuts."""
        while start > 1 and self._is_hyphen(start - 1):
            start -= 2
        while end + 1 < len(self.words) and self._is_hyphen(end):
            end += 2
        return range(start, end)

    def gap_before(self, k: int) -> list[str]:
        """The function words between two of the compared tokens."""
        return self.words[self.positions[k - 1] + 1 : self.positions[k]]

    def _is_hyphen(self, position: int) -> bool:
        return self.sentence.forms[position] == HYPHEN

    def _is_passed_over(self, position: int) -> bool:
        is_word = self.words[position].strip("'").isalpha()
        return (is_word and not self.is_content(position)) or self._is_hyphen(position)


class Edit(NamedTuple):
    """Runs of the compared tokens of a suggestion and its post-edit. One may be empty."""

    old: range
    new: range


class EditedText:
    def __init__(self, shown: Sentence, post_edit: Sentence, morphology: Morphology) -> None:
        self.old, self.new = Side(shown, morphology), Side(post_edit, morphology)
        self._morphology = morphology
        runs = LCSseq.editops(self.old.compared, self._as_shown()).as_matching_blocks()
        self._kept = {(run.a + k, run.b + k) for run in runs for k in range(run.size)}
        ends = [(0, 0), *((run.a + run.size, run.b + run.size) for run in runs)]
        between = zip(ends, runs, strict=False)
        edits = [self._trimmed(range(a, run.a), range(b, run.b)) for (a, b), run in between]
        self.edits = _joined([edit for edit in edits if edit.old or edit.new])

    @property
    def is_light(self) -> bool:
        old, new = (sum(map(side.is_content, side.positions)) for side in (self.old, self.new))
        kept = sum(self.old.is_content(self.old.positions[i]) for i, _ in self._kept)
        is_short = min(old, new) <= FEW_WORDS
        return len(self.edits) <= FEW_EDITS + is_short or kept >= LIGHT_SHARE * max(old, new)

    def widened(self, edit: Edit, step: int) -> Edit | None:
        """With the word before it or after it, for a `step` of -1 or 1, if that word was kept."""
        old, new = edit
        i, j = (old.start - 1, new.start - 1) if step < 0 else (old.stop, new.stop)
        if (i, j) not in self._kept or not self.old.is_content(self.old.positions[i]):
            return None
        if step < 0:
            return Edit(range(i, old.stop), range(j, new.stop))
        return Edit(range(old.start, i + 1), range(new.start, j + 1))

    def anchored(self, edit: Edit) -> Edit:
        """Words that were only inserted belong to the noun next to them."""
        if edit.old:
            return edit
        return self.widened(edit, -1 if self._morphology.data.head_first else 1) or edit

    def halves(self, edit: Edit) -> Iterator[tuple[Edit, Edit]]:
        """Each way to cut it in two that leaves words on both sides of both."""
        old, new = edit
        for i, j in product(range(1, len(old)), range(1, len(new))):
            yield self._trimmed(old[:i], new[:j]), self._trimmed(old[i:], new[j:])

    def is_punctuated(self, left: Edit, right: Edit) -> bool:
        """Whether the post-edit has a mark or a number between two halves of an edit."""
        return left.new.stop < right.new.start

    def has_same_gap(self, left: Edit, right: Edit) -> bool:
        """Whether both texts have the same function words between two halves of an edit."""
        gap = self.old.gap_before(right.old.start)
        return bool(gap) and gap == self.new.gap_before(right.new.start)

    def _as_shown(self) -> list[str]:
        """The post-edit's tokens, in the suggestion's inflection where it has one."""
        shown, is_inflection = set(self.old.compared), self._morphology.is_inflection
        gone = sorted(shown.difference(self.new.compared))
        return [
            word if word in shown else next((old for old in gone if is_inflection(old, word)), word)
            for word in self.new.compared
        ]

    def _trimmed(self, old: range, new: range) -> Edit:
        """Without the punctuation and the numbers at its edges."""
        return Edit(_trimmed(old, self.old), _trimmed(new, self.new))


def _trimmed(run: range, side: Side) -> range:
    words = [k for k in run if side.is_content(side.positions[k])]
    return range(words[0], words[-1] + 1) if words else run[:0]


def _joined(edits: list[Edit]) -> list[Edit]:
    """An insertion close to a deletion is one edit that moved the words between them."""
    joined = edits[:1]
    for edit in edits[1:]:
        last = joined[-1]
        grew, grows = (len(each.new) - len(each.old) for each in (last, edit))
        is_move = grew * grows < 0 and not all((*last, *edit))
        if is_move and edit.old.start - last.old.stop <= MOST_WORDS_MOVED:
            spans = zip(last, edit, strict=True)
            joined[-1] = Edit(*(range(first.start, second.stop) for first, second in spans))
        else:
            joined.append(edit)
    return joined
