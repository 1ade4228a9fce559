"""Keeps what a profile has learned from overruling the source.

A learner that was taught "Enable updates" is apt to give "Disable updates" the same translation.
This step finds that in any learner's translation, and puts the baseline's words in. It needs no
aligner and no list of opposites, since the baseline shows which words change with the source.
docs/method.md has the rules and their results.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Prefix

from onlinemt.arrays.kernels import Array
from onlinemt.memory.history import History, HistoryEntry
from onlinemt.terms.term import TermMatch
from onlinemt.text.differences import Difference, Passage, differences, merged, overlap, passage
from onlinemt.text.morphology import morphology_of, words_of

# These are chosen on development text. With three changed words, software text loses 0.1 BLEU.
MOST_MATCHES = 3
MOST_CHANGED_WORDS = 2
SHORT_SOURCE = 3  # Words. One so short may get the post-edit of a source that shares none of them.
LEAST_OVERLAP = 0.25  # A post-edit that keeps less of the baseline has rewritten it.
STEM_LETTERS = 4  # Two words that start with the same letters count as one translation.
# These bound the time on a large profile.
ENTRIES_READ = 2_000
OCCURRENCES_READ = 20

# Letters with digits, or a run of capitals. A quantity or an ordinal, such as 10mg or 2nd, is none.
CODE = regex.compile(r"\b(?!\d++\p{Ll}*+\b)(?=\p{L}*+\d)[\p{Lu}\p{Ll}\d]++\b|\b\p{Lu}{2,}\b")


class Baselines(NamedTuple):
    """How to get the baseline's translations without calling someone else's engine again."""

    of_source: Callable[[], str]
    of_entry: Callable[[HistoryEntry], str]
    is_at_hand: bool = True  # Otherwise `of_source` is asked only once a fault has been seen.


class CloseMatch(NamedTuple):
    """A remembered pair whose source differs from this one in a word or two."""

    baseline: Passage  # The baseline's translation of its source.
    post_edit: Passage
    gone: set[str]  # The words of its source that this source lacks.
    new: set[str]  # The words of this source that it lacks, unless a term translates them.

    def unseen_in(self, text: Passage) -> set[str]:
        """Return the words of `text` that neither of the match's translations accounts for."""
        return set(text.counts - (self.post_edit.counts | self.baseline.counts))


class SourceGuard:
    """Mends the translations of one source where they follow a post-edit instead of the source.

    `similarity` is that of each of the history's entries to the source.

    >>> taught = HistoryEntry("Open the valve", "Ouvrez la vanne", suggestion="Ouvrez la soupape")
    >>> baselines = Baselines(lambda: "Fermez la soupape", lambda entry: entry.suggestion)
    >>> history = History([taught])
    >>> guard = SourceGuard("Close the valve", ("en", "fr"), history, np.ones(1), baselines)
    >>> guard.mended("Ouvrez la vanne")
    'Fermez la vanne'
    """

    def __init__(
        self,
        source: str,
        languages: tuple[str, str],
        history: History,
        similarity: Array,
        baselines: Baselines,
        terms: Sequence[TermMatch] = (),
    ) -> None:
        self._source, self._history, self._similarity = source, history, similarity
        self._source_language, self._target_language = map(morphology_of, languages)
        self._baselines, self._has_digits = baselines, any(map(str.isdigit, source))
        terms = [each for each in terms if not each.term.is_forbidden]
        self._term_sources = {word for each in terms for word in words_of(each.source)}
        self._term_targets = {word for each in terms for word in words_of(each.target)}
        self._given_targets = {w for t in terms if t.term.is_given for w in words_of(t.target)}
        self._cached_sources: dict[str, list[set[str]]] = {}

    def mended(self, translation: str) -> str:
        """Return `translation`, with the baseline's words where it does not follow the source."""
        for match in self._close_matches(translation):
            if self._follows(match, text := passage(translation)):
                translation = self._repaired(match, text)
        return self._with_codes(translation)

    @cached_property
    def _baseline(self) -> Passage:
        return passage(self._baselines.of_source())

    @cached_property
    def _similar(self) -> dict[int, HistoryEntry]:
        """The best fuzzy matches, by position. Of equals, the latest come first."""
        places = np.flatnonzero(self._similarity)[::-1]
        best = places[np.argsort(-self._similarity[places], kind="stable")[:MOST_MATCHES]]
        return {place: self._history.entries[place] for place in best.tolist()}

    def _latest_entries(self, text: str) -> Iterator[HistoryEntry]:
        """Yield the fuzzy matches, however old, and then the latest pairs that may have `text`."""
        yield from self._similar.values()
        for place in self._history.having(text, ENTRIES_READ):
            if place not in self._similar and (entry := self._history.entries[place]).is_pair:
                yield entry

    def _close_matches(self, translation: str) -> Iterator[CloseMatch]:
        entries = list(self._similar.values())
        if not entries and len(self._source.split()) <= SHORT_SOURCE:
            copied = (
                each for each in self._latest_entries(translation) if each.post_edit == translation
            )
            entries = list(islice(copied, 1))
        for entry in entries:
            ours, theirs = passage(self._source), passage(entry.source)
            gone, new = (
                [word for word in one.counts - other.counts if not word.isdigit()]
                for one, other in ((theirs, ours), (ours, theirs))
            )
            is_inflection = self._source_language.is_inflection
            lost, added = _unlike(gone, new, is_inflection), _unlike(new, gone, is_inflection)
            if not (lost or added):
                return  # A match with the very same words is better evidence than any below it.
            if max(theirs.count_spaced(lost), ours.count_spaced(added)) <= MOST_CHANGED_WORDS:
                texts = passage(self._baselines.of_entry(entry)), passage(entry.post_edit)
                yield CloseMatch(*texts, lost, added - self._term_sources)

    def _follows(self, match: CloseMatch, text: Passage) -> bool:
        """Return whether `text` translates the match's source where the two sources differ."""
        if not self._baselines.is_at_hand and self._departs_from(match, text):
            return False
        if text.tokens == self._baseline.tokens:
            return False
        return self._keeps_old_words(match, text) or self._lacks_new_words(match, text)

    def _departs_from(self, match: CloseMatch, text: Passage) -> bool:
        """Return whether `text` differs from the post-edit as the source does from the match's."""
        if not match.new:
            return bool(match.post_edit.counts - text.counts)
        return bool(match.unseen_in(text)) or self._knows_new_words(match, text)

    def _keeps_old_words(self, match: CloseMatch, text: Passage) -> bool:
        """Return whether `text` still translates the words that are gone from the source."""
        is_content = self._target_language.is_content
        return any(
            text.counts[word] > self._baseline.counts[word]
            and self._translates(word, match.gone, set())
            and not (is_content(word) and self._translates(word, match.new, match.gone))
            for word in self._suspects(match, text) - self._given_targets
        )

    def _suspects(self, match: CloseMatch, text: Passage) -> set[str]:
        """Return the post-edit's words for those that are gone, unless `text` has dropped one.

        They are what the baseline wrote for the match and writes no more, or else what the
        post-edit put in its place.
        """
        ours, earlier, edited = self._baseline.counts, match.baseline, match.post_edit
        is_inflection = self._target_language.is_inflection
        lost = _unlike(earlier.counts - ours, ours - earlier.counts, is_inflection)
        lost = self._meaningful(lost, match)
        dropped = self._meaningful(edited.counts - text.counts, match)
        if kept := edited.counts.keys() - _unlike(edited.counts, lost, is_inflection):
            return set() if kept & dropped else kept
        edits = [each for each in differences(edited, earlier) if lost & earlier.words_in(each.old)]
        if all(self._is_rewording(each, edited, earlier) for each in edits):
            wording = self._meaningful({w for e in edits for w in edited.words_in(e.new)}, match)
            return set() if wording & dropped else wording
        # The post-edit moved their sense, so any of its words may now carry it.
        words = self._meaningful(edited.counts, match)
        if not dropped:
            return words
        return words - self._term_targets if overlap(edited, earlier) < LEAST_OVERLAP else set()

    def _lacks_new_words(self, match: CloseMatch, text: Passage) -> bool:
        """Return whether `text` has neither the baseline's words for the new ones, nor its own."""
        gained = self._meaningful(self._baseline.counts - match.baseline.counts, match)
        absent = gained & (self._baseline.counts - text.counts).keys()
        others = text.counts - match.baseline.counts
        if not _unlike(absent, others, self._target_language.is_inflection):
            return False
        own = {word for word in match.unseen_in(text) if self._is_attested(word, match, gained)}
        if _count_runs(text.words, own) >= _count_runs(passage(self._source).words, match.new):
            return False
        return not self._knows_new_words(match, text)

    def _knows_new_words(self, match: CloseMatch, text: Passage) -> bool:
        """Return whether `text` translates each new word as other post-edits have.

        Function words are in too many sources for that to show.
        """
        content = list(filter(self._target_language.is_content, text.counts))
        return all(
            self._source_language.is_content(new)
            and any(self._translates(word, {new}, match.gone) for word in content)
            for new in match.new
        )

    def _is_attested(self, word: str, match: CloseMatch, gained: set[str]) -> bool:
        """Return whether the baseline or a post-edit has `word` for the new words."""
        known = gained | match.new
        if any(word == each or Prefix.similarity(word, each) >= STEM_LETTERS for each in known):
            return True
        return any(match.new & source for source in self._sources_of(word))

    def _meaningful(self, words: Iterable[str], match: CloseMatch) -> set[str]:
        """Leave out function words, unless there are no others or the sources differ in one."""
        words = {word for word in words if not (word.isdigit() and self._has_digits)}
        if all(map(self._source_language.is_content, match.gone | match.new)):
            return {w for w in words if w.isdigit() or self._target_language.is_content(w)} or words
        return words

    def _translates(self, word: str, these: set[str], not_those: set[str]) -> bool:
        """Return whether post-edits have used `word` for `these` source words.

        They have if it came with them, and without `not_those`, at least as often as it came with
        any one content word of the source.
        """
        sources = self._sources_of(word)
        rivals = set(filter(self._source_language.is_content, passage(self._source).counts)) - these
        together = Counter(rival for source in sources for rival in source & rivals)
        times = sum(bool(source & these) and not source & not_those for source in sources)
        return times >= max([1, *together.values()])

    def _sources_of(self, word: str) -> list[set[str]]:
        """Return the source words of each of the latest entries whose post-edits have `word`."""
        if word not in self._cached_sources:
            letters = word.strip("'")  # A quick test first, since tokenising takes far longer.
            likely = (
                each for each in self._latest_entries(letters) if letters in each.post_edit.lower()
            )
            found = (each for each in likely if word in passage(each.post_edit).counts)
            latest = islice(found, OCCURRENCES_READ)
            self._cached_sources[word] = [set(passage(each.source).counts) for each in latest]
        return self._cached_sources[word]

    def _repaired(self, match: CloseMatch, text: Passage) -> str:
        """Return `text` with as few of the baseline's words as mend it, or else the baseline."""
        baseline, earlier = self._baseline, match.baseline
        gained = self._meaningful(baseline.counts - earlier.counts, match)
        repairs = [merged(text, earlier, baseline, differences(baseline, earlier))]
        edits = differences(baseline, text)
        places = [edit for edit in edits if gained & baseline.words_in(edit.new)]
        if not match.gone or all(self._is_rewording(each, baseline, text) for each in places):
            # A word inserted nearby is part of the same wording, as "ne" is of "pas installé".
            inserted = (edit for edit in edits if not edit.new and edit not in places)
            nearby = [edit for edit in inserted if any(map(edit.is_beside, places))]
            repairs.append(merged(text, text, baseline, places + nearby))
        if terms := set(filter(self._target_language.is_content, self._term_targets)):
            others = [e for e in edits if e in places or not terms & text.words_in(e.old)]
            repairs.append(merged(text, text, baseline, others))  # The baseline, with the terms.
        for repair in map(passage, repairs):
            is_complete = all(repair.counts[word] == baseline.counts[word] for word in gained)
            if is_complete and not self._follows(match, repair):
                return repair.text
        return baseline.text

    def _is_rewording(self, edit: Difference, edited: Passage, earlier: Passage) -> bool:
        """Return whether an edit says the same in about as many words, and so moved nothing."""
        is_content = self._target_language.is_content
        new = sum(map(is_content, edited.words_in(edit.new)))
        old = sum(map(is_content, earlier.words_in(edit.old)))
        most = MOST_CHANGED_WORDS if edit.new and edit.old else 0
        return max(new, old) <= most and abs(new - old) <= 1

    def _with_codes(self, translation: str) -> str:
        """Put back the codes that the source and the baseline share, with the words around them."""
        codes = (code for code in CODE.findall(self._source) if not _has(translation, code))
        lost = [code for code in codes if self._is_code(code)]
        if not (lost := [code for code in lost if _has(self._baseline.text, code)]):
            return translation
        baseline, text = self._baseline, passage(translation)
        places = [
            each
            for each in differences(baseline, text)
            if any(_has(baseline.text[baseline.around(each.new)], code) for code in lost)
        ]
        return merged(text, text, baseline, places)

    def _is_code(self, code: str) -> bool:
        """A word of a heading is no code, nor is one that a term or most post-edits translate."""
        if code.lower() in self._term_sources or (code.isalpha() and self._source.isupper()):
            return False
        found = (each for each in self._latest_entries(code) if _has(each.source, code))
        kept = [_has(each.post_edit, code) for each in islice(found, OCCURRENCES_READ)]
        return 2 * sum(kept) >= len(kept)


def _unlike(
    words: Iterable[str], others: Collection[str], is_inflection: Callable[[str, str], bool]
) -> set[str]:
    """Return the words that are no inflection of any of the `others`."""
    return {word for word in words if not any(is_inflection(word, other) for other in others)}


def _count_runs(words: Iterable[str], wanted: set[str]) -> int:
    """Count the unbroken stretches of `words` that are all `wanted`."""
    return sum(is_wanted for is_wanted, _ in groupby(words, wanted.__contains__))


def _has(text: str, code: str) -> bool:
    """Return whether `code` is in `text`, and not only as the start or end of a longer one."""
    return code in text and bool(regex.search(rf"(?<![\p{{Lu}}\d]){code}(?![\p{{Lu}}\d])", text))
