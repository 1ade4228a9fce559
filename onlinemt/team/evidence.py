"""Finds what a new post-edit shows: its own flaws, and which colleagues' lessons it kept."""

from collections import Counter
from collections.abc import Container, Iterator
from itertools import islice, pairwise
from statistics import median

from rapidfuzz.distance import OSA, Indel, Prefix
from rapidfuzz.process import extract

from onlinemt.memory.history import Doubt
from onlinemt.team.recent import RecentWork, Sample
from onlinemt.text.morphology import Morphology

# These are chosen on development text, by `benchmarks/teams.py dev`.
STEM_LETTERS = 5  # Words that start with the same letters count as one.
LEAST_WORDS = 4  # A suggestion with fewer words of its own may honestly be replaced whole.
LEAST_KEPT = 0.2  # Of the share of a suggestion's words that the team usually keeps.
COPY_LIKENESS = 0.9
SHORTEST, LONGEST = 0.6, 1.8  # A post-edit's length, over both its suggestion's and the usual.
SHORTEST_TYPO = 6  # Letters. Shorter words are often one letter from another word.
ENDING_LETTERS = 2  # A difference among so many last letters may be an inflection.
UNRELATED_SOURCES = 3  # A word that one person alone writes for so many has no source of its own.
SAMPLES_READ = 30


class Evidence:
    """Examines one post-edit against the team's recent work. `doubts` are positions to ignore."""

    def __init__(
        self,
        sample: Sample,
        recent: RecentWork,
        doubts: Container[int],
        languages: tuple[Morphology, Morphology],
    ) -> None:
        self._sample, self._recent, self._doubts = sample, recent, doubts
        self._source_language, self._language = languages
        self._source, self._shown = sample.source.split(), sample.shown.split()
        self._written = sample.written.split()
        known = {*self._source, *self._shown}
        self._added = [w for w in self._written if w not in known and self._language.is_content(w)]
        trusted = (each for each in recent.latest() if each.position not in doubts)
        self._latest = list(islice(trusted, SAMPLES_READ))

    def flaw(self) -> Doubt | None:
        """Return the gravest reason to think that the post-edit is wrong, if there is any."""
        if self._sample.written == self._sample.shown or not self._written:
            return None
        if self._is_confirmed():
            return None
        if self._is_untranslated():
            return Doubt.INCOMPLETE
        if self._is_mismatch():
            return Doubt.MISMATCH
        new = [word for word in dict.fromkeys(self._added) if not self._is_known(word)]
        if any(map(self._is_stray, new)):
            return Doubt.STRAY_WORD
        if self._has_odd_length():
            return Doubt.INCOMPLETE
        return Doubt.SPELLING if any(map(self._is_misspelt, new)) else None

    def verdicts(self) -> dict[int, bool]:
        """Return whether it kept what the suggestion had from a colleague alone, by position."""
        sample, balance = self._sample, Counter[int]()
        for first, second in dict.fromkeys(pairwise(self._shown)):
            pair = f" {first} {second} "
            if pair in sample.source or not any(map(self._language.is_content, (first, second))):
                continue
            uses = self._recent.writing(pair, SAMPLES_READ)
            is_one_colleagues = (
                len({e.author for e in uses}) == 1 and uses[0].author != sample.author
            )
            if is_one_colleagues and pair not in uses[-1].shown:  # The colleague brought it in.
                balance[uses[0].position] += 1 if pair in sample.written else -1
        return {position: kept >= 0 for position, kept in balance.items()}

    def _is_confirmed(self) -> bool:
        """Return whether a colleague gave the same source this very translation."""
        sample = self._sample
        same = self._recent.writing(sample.written, SAMPLES_READ)
        return any(e.source == sample.source and e.author != sample.author for e in same)

    def _is_known(self, word: str) -> bool:
        """Return whether a trusted post-edit of a colleague has a word."""
        return any(
            each.author != self._sample.author and each.position not in self._doubts
            for each in self._recent.writing(f" {word} ", SAMPLES_READ)
        )

    def _is_untranslated(self) -> bool:
        is_copy = Indel.normalized_similarity(self._source, self._written) >= COPY_LIKENESS
        return is_copy and len(self._own_stems(self._sample)) >= LEAST_WORDS

    def _is_mismatch(self) -> bool:
        """Return whether it is another source's translation, or lacks nearly all of its own."""
        sample, kept = self._sample, self._kept(self._sample, self._sample)
        for other in self._latest:
            if (
                Indel.normalized_similarity(other.written, sample.written, score_cutoff=0.95)
                and Indel.normalized_similarity(other.source, sample.source) < COPY_LIKENESS
                and _overlap(sample.written, other.shown) > _overlap(sample.written, sample.shown)
                and (len(self._written) > LEAST_WORDS or other is self._latest[0])
            ):
                return True
        if kept > LEAST_KEPT or len(self._own_stems(sample)) < LEAST_WORDS:
            return False
        return kept < LEAST_KEPT * median([self._kept(e, e) for e in self._latest] or [0])

    def _own_stems(self, sample: Sample) -> set[str]:
        """Return the stems of a suggestion's content words, but for those left untranslated."""
        words = filter(self._language.is_content, set(sample.shown.split()))
        return {word[:STEM_LETTERS] for word in words if f" {word} " not in sample.source}

    def _kept(self, shown: Sample, written: Sample) -> float:
        stems = self._own_stems(shown)
        return sum(f" {stem}" in written.written for stem in stems) / len(stems) if stems else 0.0

    def _has_odd_length(self) -> bool:
        sample = self._sample
        if len(self._source) < 2 * LEAST_WORDS:
            return False
        usual = median([len(e.written) / len(e.source) for e in self._latest] or [1])
        ratios = [len(sample.written) / n for n in (len(sample.shown), usual * len(sample.source))]
        return max(ratios) < SHORTEST or min(ratios) > LONGEST

    def _is_stray(self, word: str) -> bool:
        """Return whether no source word accounts for a word, here or in its other uses."""
        content = Counter(filter(self._source_language.is_content, self._source))
        if self._written.count(word) > max([2, *content.values()]):
            return True
        uses = self._recent.writing(f" {word} ", SAMPLES_READ)
        own = [each for each in uses if each.author == self._sample.author]
        sharing = (sum(f" {w[:STEM_LETTERS]}" in each.source for each in own) for w in content)
        is_frequent = 2 * len(own) > sum(
            e.author == self._sample.author for e in self._between(own)
        )
        return (
            len(own) >= UNRELATED_SOURCES - 1
            and is_frequent
            and 2 * max(sharing, default=0) <= len(own)
        )

    def _between(self, uses: list[Sample]) -> Iterator[Sample]:
        for each in self._recent.latest():
            if not uses or each.position < uses[-1].position:
                return
            yield each

    def _is_misspelt(self, word: str) -> bool:
        """Return whether a word is a slip of the keys away from one that is known."""
        if len(word) < SHORTEST_TYPO or not word.isalpha():
            return False
        near = (
            other
            for words in (self._shown, self._recent.vocabulary())
            for other, *_ in extract(word, list(words), scorer=OSA.distance, score_cutoff=1)
            if Prefix.similarity(word, other) < min(len(word), len(other)) - ENDING_LETTERS
        )
        return any(other in self._shown or self._is_known(other) for other in near)


def _overlap(one: str, other: str) -> float:
    return Indel.normalized_similarity(one, other)
