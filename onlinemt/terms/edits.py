"""How a post-edit differs from its suggestion, leaving aside function words and inflections."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from onlinemt.text.marks import in_capitals
from onlinemt.text.morphology import Morphology, folded
from onlinemt.text.tokens import GLUE, Sentence

HYPHEN = f"{GLUE}-{GLUE}"
# A post-edit is a rewriting if it keeps less than this share of the content words, and more than so
# few are gone. Which new words take the place of which old ones is then mere chance.
LEAST_KEPT, FEW_WORDS = 0.5, 3
MOST_WORDS_MOVED = 2  # Words that an insertion and a deletion may have between them, as one edit.


class Side:
    """A text, and the tokens by which it is compared: all but function words and hyphens."""

    def __init__(self, sentence: Sentence, morphology: Morphology) -> None:
        self.sentence, self.morphology, self.words = sentence, morphology, folded(sentence)
        self._is_heading = in_capitals(sentence)
        self.positions = [k for k in range(len(self.words)) if not self._is_passed_over(k)]
        self.compared = [self.words[position] for position in self.positions]

    @cached_property
    def negations(self) -> list[range]:
        return self.morphology.negations(self.words)

    def is_noun(self, span: range) -> bool:
        """Whether it stands as a noun phrase does: after a determiner, and before no other noun."""
        before, after = self.words[: span.start][-1:], self.words[span.stop :][:1]
        return self.morphology.frames_noun("".join(before), "".join(after))

    def numbers(self, span: range) -> list[str]:
        return [word for word in self.words[span.start : span.stop] if word.isdigit()]

    def is_content(self, position: int) -> bool:
        word, form = self.words[position], self.sentence.forms[position]
        is_acronym = len(word) > 1 and word.isalpha() and form.isupper() and not self._is_heading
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


class WordEdit(NamedTuple):
    """Runs of the compared tokens of a suggestion and its post-edit. One may be empty."""

    old: range
    new: range


class EditedText:
    def __init__(self, shown: Sentence, post_edit: Sentence, morphology: Morphology) -> None:
        self.old, self.new = Side(shown, morphology), Side(post_edit, morphology)
        self._morphology = morphology
        runs = LCSseq.editops(self.old.compared, self._as_shown()).as_matching_blocks()
        self._kept = {(run.a + k, run.b + k) for run in runs for k in range(run.size)}
        self._kept_old, self._kept_new = ({pair[k] for pair in self._kept} for k in (0, 1))
        ends = [(0, 0), *((run.a + run.size, run.b + run.size) for run in runs)]
        between = zip(ends, runs, strict=False)
        edits = [self._trimmed(range(a, run.a), range(b, run.b)) for (a, b), run in between]
        self.edits = _joined([edit for edit in edits if edit.old or edit.new])

    @property
    def is_rewritten(self) -> bool:
        old = self.old
        words = [k for k, position in enumerate(old.positions) if old.is_content(position)]
        gone = len(set(words) - self._kept_old)
        return gone > max(FEW_WORDS, (1 - LEAST_KEPT) * len(words))

    @property
    def is_one_replacement(self) -> bool:
        """Whether its only edit puts words in the place of others.

        The first word of a longer text does not count, for it is mostly a command's verb.
        """
        if len(self.edits) != 1 or not all(self.edits[0]):
            return False
        return self.old.positions[self.edits[0].old.start] > 0 or len(self._kept) <= 1

    def is_new(self, position: int) -> bool:
        """Whether the post-edit's token there is not one that it kept."""
        return self.new.positions.index(position) not in self._kept_new

    def is_moved(self, edit: WordEdit) -> bool:
        """Whether a word that it takes out or puts in only goes to or comes from another place."""
        old, new = (set(side.compared[run.start : run.stop]) for side, run in self._runs(edit))
        arrived = {w for k, w in enumerate(self.new.compared) if k not in self._kept_new}
        left = {w for k, w in enumerate(self.old.compared) if k not in self._kept_old}
        return bool((old - new) & arrived or (new - old) & left)

    def growth(self, edit: WordEdit) -> int:
        """How many words it adds to words that it keeps."""
        old, new = (set(side.compared[run.start : run.stop]) for side, run in self._runs(edit))
        return len(new) - len(old) if old & new else 0

    def _runs(self, edit: WordEdit) -> Iterator[tuple[Side, range]]:
        return zip((self.old, self.new), edit, strict=True)

    def widened(self, edit: WordEdit, step: int) -> WordEdit | None:
        """With the word before it or after it, for a `step` of -1 or 1, if that word was kept."""
        old, new = edit
        i, j = (old.start - 1, new.start - 1) if step < 0 else (old.stop, new.stop)
        if (i, j) not in self._kept or not self.old.is_content(self.old.positions[i]):
            return None
        if step < 0:
            return WordEdit(range(i, old.stop), range(j, new.stop))
        return WordEdit(range(old.start, i + 1), range(new.start, j + 1))

    def anchored(self, edit: WordEdit) -> WordEdit:
        """Words that were only inserted belong to the noun next to them."""
        if edit.old:
            return edit
        return self.widened(edit, -1 if self._morphology.data.head_first else 1) or edit

    def halves(self, edit: WordEdit) -> Iterator[tuple[WordEdit, WordEdit]]:
        """Each way to cut it in two."""
        old, new = edit
        for i, j in product(range(len(old) + 1), range(len(new) + 1)):
            left, right = self._trimmed(old[:i], new[:j]), self._trimmed(old[i:], new[j:])
            if any(left) and any(right):
                yield left, right

    def is_punctuated(self, left: WordEdit, right: WordEdit) -> bool:
        """Whether the post-edit has a mark or a number between two halves of an edit."""
        return left.new.stop < right.new.start

    def has_same_gap(self, left: WordEdit, right: WordEdit) -> bool:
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

    def _trimmed(self, old: range, new: range) -> WordEdit:
        """Without the punctuation and the numbers at its edges."""
        return WordEdit(_trimmed(old, self.old), _trimmed(new, self.new))


def _trimmed(run: range, side: Side) -> range:
    words = [k for k in run if side.is_content(side.positions[k])]
    return range(words[0], words[-1] + 1) if words else run[:0]


def _joined(edits: list[WordEdit]) -> list[WordEdit]:
    """An insertion close to a deletion is one edit that moved the words between them."""
    joined = edits[:1]
    for edit in edits[1:]:
        last = joined[-1]
        grew, grows = (len(each.new) - len(each.old) for each in (last, edit))
        is_move = grew * grows < 0 and not all((*last, *edit))
        if is_move and edit.old.start - last.old.stop <= MOST_WORDS_MOVED:
            spans = zip(last, edit, strict=True)
            joined[-1] = WordEdit(*(range(first.start, second.stop) for first, second in spans))
        else:
            joined.append(edit)
    return joined
