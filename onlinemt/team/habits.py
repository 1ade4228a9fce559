"""Settles the wordings on which a team differs, for the person who asks for a suggestion."""

from collections import Counter
from collections.abc import Callable, Iterator

from onlinemt.memory.history import History
from onlinemt.team.recent import LONGEST_SWAP, TOKEN, RecentWork, Sample, phrase_of
from onlinemt.team.trust import VOID, Trust
from onlinemt.text.morphology import Morphology

STEADY = 2  # Someone who used one wording the last so many times, and no other, has a habit.
USES_READ = 40  # Of each wording.
# How closely two wordings must go with one source word, by Dice's coefficient, to be rivals for it.
LEAST_ASSOCIATION = 0.5
NEARLY = 0.9  # Nor may they go much more closely with a word that this source lacks.


class Habits:
    """Rewrites a translation of one source in the wordings that hold for one person.

    Two phrases are rivals once somebody has put one in place of the other. A reviewer's latest
    choice between them holds for everyone. Otherwise a person keeps their own steady choice, and
    one who has none gets the majority's once a change has been changed back.
    """

    def __init__(
        self,
        source: str,
        translator: str,
        history: History,
        trust: Trust,
        recent: RecentWork,
        language: Morphology,
    ) -> None:
        self._source, self._translator = set(phrase_of(source).split()), translator
        self._history, self._doubts, self._recent = history, trust.doubts, recent
        self._language = language

    def applied(self, text: str, is_allowed: Callable[[str], bool]) -> str:
        """Return `text` with each change that leaves it `is_allowed`."""
        tokens = list(TOKEN.finditer(text))
        words, end = phrase_of(text).split(), len(tokens)
        while end > 0 and len(words) == len(tokens):  # From the right, so that places stay valid.
            for start in range(max(0, end - LONGEST_SWAP), end):
                if wording := self._preferred(f" {' '.join(words[start:end])} "):
                    low, high = tokens[start].start(), tokens[end - 1].end()
                    changed = _replaced(text, low, high, wording)
                    if is_allowed(changed):
                        text, end = changed, start + 1
                        break
            end -= 1
        return text

    def _preferred(self, phrase: str) -> str:
        """Return what to write for a phrase, or nothing if it is to stay."""
        swapping = list(filter(self._counts, self._recent.swapping(phrase)))
        if not swapping or not any(map(self._language.is_content, phrase.split())):
            return ""
        took_out, put_in = (dict[str, set[str]]() for _ in range(2))
        for sample in reversed(swapping):
            for old, new in sample.swaps:
                if phrase in (old, new):
                    authors, rival = (took_out, new) if phrase == old else (put_in, old)
                    authors.setdefault(rival, set()).add(sample.author)
        for rival in took_out | put_in:
            against, behind = took_out.get(rival, set()), put_in.get(rival, set())
            is_reverted = bool(against and behind) and len(against | behind) > 1
            may_win = is_reverted or self._translator in against or self._history.reviewers
            # An elision suits only the word that followed it then.
            fits = phrase not in rival and not any(e.endswith("' ") for e in (phrase, rival))
            if may_win and fits and self._wins(rival, phrase, is_reverted):
                return self._as_written(rival)
        return ""

    def _counts(self, sample: Sample) -> bool:
        """Return whether a post-edit reaches this person."""
        doubt = self._doubts.get(sample.position)
        return doubt is None or (sample.author == self._translator and doubt not in VOID)

    def _wins(self, rival: str, phrase: str, is_reverted: bool) -> bool:
        """Return whether a reviewer, this person or else the majority prefers the rival."""
        choices = list(self._choices(rival, phrase))
        if ruled := [wins for each, wins in choices if each.author in self._history.reviewers]:
            return ruled[0]
        own = [(each, wins) for each, wins in choices if each.author == self._translator]
        if own and own[0][0].position in self._doubts:
            return own[0][1]
        if len(own) >= STEADY and len({wins for _, wins in own[: 2 * STEADY]}) == 1:
            return own[0][1] and not all(wins for _, wins in choices)
        votes = Counter({each.author: wins for each, wins in reversed(choices)}.values())
        is_latest = any(wins for _, wins in choices[:1])  # That breaks a tie.
        return is_reverted and votes[True] + is_latest > votes[False]

    def _choices(self, rival: str, phrase: str) -> Iterator[tuple[Sample, bool]]:
        """Yield the post-edits that chose between two phrases for a word of this source.

        They come from the latest back, each with whether it chose the rival.
        """
        chose = {
            each: wording == rival
            for wording in (rival, phrase)
            for each in self._recent.writing(wording, USES_READ)
            if self._counts(each) and (phrase in each.written) != (rival in each.written)
        }
        together = Counter(word for each in chose for word in set(each.source.split()))
        counts, most = self._recent.source_counts, 4 * USES_READ
        dice = {
            word: 2 * n / (len(chose) + min(counts[word], most)) for word, n in together.items()
        }
        anchor = max(sorted(self._source & dice.keys()), key=dice.__getitem__, default="")
        if anchor and dice[anchor] >= max(LEAST_ASSOCIATION, NEARLY * max(dice.values())):
            for each in sorted(chose, reverse=True):
                if f" {anchor} " in each.source:
                    yield each, chose[each]

    def _as_written(self, phrase: str) -> str:
        """Return a phrase with the capitals and spaces that it last had inside a post-edit."""
        spellings = []
        for sample in self._recent.writing(phrase, USES_READ):
            text = self._history.entries[sample.position].post_edit
            tokens, start = (
                list(TOKEN.finditer(text)),
                sample.written.partition(phrase)[0].count(" "),
            )
            written = text[tokens[start].start() : tokens[start + len(phrase.split()) - 1].end()]
            if start:
                return written
            spellings.append(written[0].lower() + written[1:] if written[1:].islower() else written)
        return spellings[0]


def _replaced(text: str, start: int, end: int, wording: str) -> str:
    """Put a wording in place of some characters, with their capital if they open the text."""
    if not any(map(str.isalpha, text[:start])) and text[start].isupper():
        wording = wording[0].upper() + wording[1:]
    return text[:start] + wording + text[end:]
