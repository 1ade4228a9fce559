"""Settles the wordings on which a team differs, for the person who asks for a suggestion."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from onlinemt.memory.history import History
from onlinemt.team.recent import LONGEST_SWAP, TOKEN, RecentWork, Sample, phrase_of
from onlinemt.team.trust import VOID, Trust
from onlinemt.text.morphology import Morphology

# Someone is steady whose latest choices, up to the last figure, are all alike and at least as many
# as the first. If most of the team waver, the choice goes by context, and it takes the second.
STEADY, VERY_STEADY, CHOICES_READ = 2, 4, 8
USES_READ = 40  # Of each wording.
# How closely two wordings must go with one source word, by Dice's coefficient, to be rivals for it.
LEAST_ASSOCIATION = 0.5
NEARLY = 0.9  # Nor may they go much more closely with a word that this source lacks.


class Habits:
    """Rewrites a translation of one source in the wordings that hold for one person.

    Two phrases are rivals once somebody has put one in place of the other. A reviewer's latest
    choice between them holds for everyone. Otherwise a person keeps their own steady choice, and
    one who has none gets the majority's in place of a colleague's habit. Where people waver, the
    learner's wording stays, since it knows the context.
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
                low, high = tokens[start].start(), tokens[end - 1].end()
                is_whole = "-" not in (text[low - 1 : low], text[high : high + 1])
                if is_whole and (wording := self._preferred(f" {' '.join(words[start:end])} ")):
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
            is_own, behind = self._translator in against, behind - {self._translator}
            may_win = is_own or (against and behind) or self._history.reviewers
            if (
                may_win
                and self._differ(phrase, rival)
                and self._wins(rival, phrase, is_own, behind)
            ):
                return self._as_written(rival)
        return ""

    def _differ(self, phrase: str, rival: str) -> bool:
        """Return whether two phrases differ in a content word, and not only in their grammar."""
        if phrase in rival or any(each.endswith("' ") for each in (phrase, rival)):
            return False  # An elision suits only the word that followed it then.
        one, other = (list(filter(self._language.is_content, e.split())) for e in (phrase, rival))
        is_same = self._language.is_same_but_for_number
        return bool(other) and not (len(one) == len(other) and all(map(is_same, one, other)))

    def _counts(self, sample: Sample) -> bool:
        """Return whether a post-edit reaches this person."""
        doubt = self._doubts.get(sample.position)
        return doubt is None or (sample.author == self._translator and doubt not in VOID)

    def _wins(self, rival: str, phrase: str, is_own: bool, behind: set[str]) -> bool:
        """Return whether a reviewer, this person or else the majority prefers the rival.

        `is_own` says that this person has put it in for the phrase, as those `behind` the phrase
        have done the opposite.
        """
        choices = list(self._choices(rival, phrase))
        if ruled := [wins for each, wins in choices if each.author in self._history.reviewers]:
            return ruled[0]
        own = [(each, wins) for each, wins in choices if each.author == self._translator]
        if own and own[0][0].position in self._doubts:
            return own[0][1]
        records = defaultdict[str, list[bool]](list)
        for each, wins in choices:
            if len(record := records[each.author]) < CHOICES_READ:
                record.append(wins)
        wavering = {name for name, record in records.items() if len(set(record)) > 1}
        steady = {n: r[0] for n, r in records.items() if len(r) >= STEADY and n not in wavering}
        is_personal = len(steady) > len(wavering)
        is_imposed = any(steady.get(name) is False for name in behind)
        if self._translator in steady:
            is_habit = is_personal or len(own) >= VERY_STEADY
            is_disputed = not all(wins for _, wins in choices) and (is_own or is_imposed)
            return steady[self._translator] and is_habit and is_disputed
        votes = Counter(record[0] for record in records.values())
        # The latest choice breaks a tie.
        return is_personal and is_imposed and votes[True] + choices[0][1] > votes[False]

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
