"""Finds what a new post-edit shows: its own flaws, and which colleagues' lessons it kept."""

import unicodedata
from collections import Counter
from collections.abc import Container
from functools import cached_property
from itertools import islice, pairwise, takewhile
from statistics import median

from rapidfuzz.distance import OSA, Indel, Prefix
from rapidfuzz.process import extract

from onlinemt.memory.history import Doubt
from onlinemt.team.recent import RecentWork, Sample
from onlinemt.text.morphology import Morphology

# These are chosen on development text, by `benchmarks/teams.py dev`.
STEM_LETTERS = 5  # Words that start with the same letters count as one.
LEAST_WORDS = 5  # A suggestion with fewer words of its own may honestly be replaced whole.
LEAST_KEPT = 0.2  # Of the share of a suggestion's words that the team usually keeps.
LEAST_IN_ORDER = 0.3  # The share of the neighbours that it keeps which still stand together.
COPY_LIKENESS = 0.9
SHORTEST, LONGEST = 0.6, 1.8  # A post-edit's length, over both its suggestion's and the usual.
SHORTEST_TYPO = 5  # Letters. Shorter words are often one letter from another word.
ENDING_LETTERS = 2  # A difference among so many last letters may be an inflection.
LEAST_DENSITY = 0.08  # A word that makes up less of a long post-edit may honestly be repeated.
SHORTEST_STRAY = 3  # Letters. What is shorter may be an elision, as the l of l'eau is.
LEAST_USES = 3  # Of a word, to tell which source word it goes with.
SAMPLES_READ = 30
MOST_WORDS = 400  # A longer post-edit is judged by its start.

likeness = Indel.normalized_similarity


class Examiner:
    """Examines one post-edit against the team's recent work. `doubts` are positions to ignore.

    The tests use only the texts, so they serve any engine, and they compare with what this team
    usually does, so they serve any pair of languages.
    """

    def __init__(
        self,
        sample: Sample,
        recent: RecentWork,
        doubts: Container[int],
        languages: tuple[Morphology, Morphology],
    ) -> None:
        self._sample, self._recent, self._doubts = sample, recent, doubts
        self._source_language, self._language = languages
        texts = sample.source, sample.shown, sample.written
        self._source, self._shown, self._written = (text.split() for text in texts)
        trusted = (each for each in recent.latest() if each.position not in doubts)
        self._latest = list(islice(trusted, SAMPLES_READ))

    def flaw(self) -> Doubt | None:
        """Return the gravest reason to think that the post-edit is wrong, if there is any."""
        if self._written in (self._shown, []) or self._is_confirmed():
            return None
        if self._is_untranslated():
            return Doubt.GARBLED
        if self._is_another_sources() or self._keeps_nothing():
            return Doubt.MISMATCH
        if self._has_odd_length() or self._is_scrambled():
            return Doubt.GARBLED
        words = (w for w in dict.fromkeys(self._written[:MOST_WORDS]) if w not in self._source)
        content = (word for word in words if word.isalpha() and self._language.is_content(word))
        added = list(filter(self._is_authors, content))
        if any(map(self._is_stray, added)):
            return Doubt.STRAY_WORD
        new = (word for word in added if not self._is_known(word))
        return Doubt.SPELLING if any(map(self._is_misspelt, new)) else None

    def verdicts(self) -> dict[int, bool]:
        """Return whether it kept the words that one colleague alone had taught, by position."""
        sample, verdicts = self._sample, dict[int, bool]()
        for word in filter(self._language.is_content, dict.fromkeys(self._shown[:MOST_WORDS])):
            uses = self._recent.writing(f" {word} ", SAMPLES_READ)
            authors = {each.author for each in uses}
            if len(authors) == 1 and sample.author not in authors and word not in self._source:
                is_engines = f" {word} " in uses[-1].shown
                taught = next((e for e in uses if self._shares_content(e)), None)
                if taught and not is_engines:
                    is_kept = any(self._language.is_inflection(word, w) for w in self._written)
                    verdicts[taught.position] = is_kept and verdicts.get(taught.position, True)
        return verdicts

    @cached_property
    def _source_content(self) -> Counter[str]:
        return Counter(filter(self._source_language.is_content, self._source))

    def _shares_content(self, other: Sample) -> bool:
        return not self._source_content.keys().isdisjoint(other.source.split())

    def _is_confirmed(self) -> bool:
        """Return whether a colleague gave the same source this very translation."""
        sample = self._sample
        same = self._recent.writing(sample.written, SAMPLES_READ)
        return any(e.source == sample.source and e.author != sample.author for e in same)

    def _is_authors(self, word: str) -> bool:
        """Return whether the author brought a word in: now, or before it was suggested to them."""
        uses = self._recent.writing(f" {word} ", SAMPLES_READ) if word in self._shown else []
        own = (each for each in uses if each.author == self._sample.author)
        return word not in self._shown or any(f" {word} " not in each.shown for each in own)

    def _is_known(self, word: str) -> bool:
        """Return whether a trusted post-edit of a colleague has a word."""
        return any(
            each.author != self._sample.author and each.position not in self._doubts
            for each in self._recent.writing(f" {word} ", SAMPLES_READ)
        )

    def _is_untranslated(self) -> bool:
        is_copy = likeness(self._source, self._written) >= COPY_LIKENESS
        return is_copy and len(self._translated_stems(self._sample)) >= LEAST_WORDS

    def _is_another_sources(self) -> bool:
        """Return whether it is a recent post-edit again, and suits that segment better."""
        written, fit = self._sample.written, likeness(self._sample.written, self._sample.shown)
        return any(
            likeness(other.written, written, score_cutoff=0.95)
            and likeness(other.source, self._sample.source) < COPY_LIKENESS
            and likeness(written, other.shown) > fit
            for other in self._latest[: SAMPLES_READ if len(self._written) >= LEAST_WORDS else 1]
        )

    def _keeps_nothing(self) -> bool:
        """Return whether it has next to none of the suggestion's words, by the team's standard."""
        if len(self._translated_stems(self._sample)) < LEAST_WORDS:
            return False
        kept = self._kept(self._sample)
        return kept < LEAST_KEPT and kept < LEAST_KEPT * median([*map(self._kept, self._latest), 0])

    def _translated_stems(self, sample: Sample) -> set[str]:
        """Return the stems of a suggestion's content words, but for those left untranslated."""
        words = filter(self._language.is_content, set(sample.shown.split()))
        return {word[:STEM_LETTERS] for word in words if f" {word} " not in sample.source}

    def _kept(self, sample: Sample) -> float:
        stems = self._translated_stems(sample)
        return sum(f" {stem}" in sample.written for stem in stems) / len(stems) if stems else 0.0

    def _has_odd_length(self) -> bool:
        sample = self._sample
        if len(self._source) < 2 * LEAST_WORDS:
            return False
        usual = median([len(e.written) / len(e.source) for e in self._latest] or [1])
        ratios = [len(sample.written) / n for n in (len(sample.shown), usual * len(sample.source))]
        return max(ratios) < SHORTEST or min(ratios) > LONGEST

    def _is_scrambled(self) -> bool:
        """Return whether it keeps the suggestion's words, and parts nearly all neighbours."""
        written, together = set(self._written), set(pairwise(self._written))
        kept = [pair for pair in pairwise(self._shown) if written.issuperset(pair)]
        in_order = sum(pair in together for pair in kept)
        return len(kept) >= 2 * LEAST_WORDS and in_order < LEAST_IN_ORDER * len(kept)

    def _is_stray(self, word: str) -> bool:
        """Return whether no source word accounts for a word, here or in its other uses."""
        content, author = self._source_content, self._sample.author
        uses = self._recent.writing(f" {word} ", SAMPLES_READ)
        # One colleague's use is not enough, or two bad teachers would vouch for each other.
        if len(word) < SHORTEST_STRAY or len({each.author for each in uses} - {author}) > 1:
            return False
        if self._written.count(word) > max(
            [2, LEAST_DENSITY * len(self._written), *content.values()]
        ):
            return True
        own = [each for each in uses if each.author == author]
        if len(own) < LEAST_USES:
            return False
        since = takewhile(lambda each: each.position >= own[-1].position, self._recent.latest())
        is_frequent = 2 * len(own) > sum(each.author == author for each in since)
        sharing = (sum(f" {w[:STEM_LETTERS]}" in each.source for each in own) for w in content)
        return is_frequent and 2 * max(sharing, default=0) <= len(own)

    @cached_property
    def _vocabulary(self) -> list[str]:
        return [*self._shown, *self._recent.vocabulary()]

    def _is_misspelt(self, word: str) -> bool:
        """Return whether a word is a slip of the keys away from a known one."""
        if len(word) < SHORTEST_TYPO:
            return False
        near = extract(word, self._vocabulary, scorer=OSA.distance, score_cutoff=1)
        return any(
            self._is_slip(word, other) and (other in self._shown or self._is_known(other))
            for other, *_ in near
        )

    def _is_slip(self, word: str, other: str) -> bool:
        """Return whether two words that differ by one edit are unlikely to be both right."""
        if other in self._source or _unaccented(word) == _unaccented(other):
            return False
        if sorted(word) == sorted(other):
            return True
        same = Prefix.similarity(word, other)
        is_inside = 1 < same < min(len(word), len(other)) - ENDING_LETTERS
        is_deliberate = [other if each == word else each for each in self._written] == self._shown
        return (
            is_inside and other in self._shown and other not in self._written and not is_deliberate
        )


def _unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
