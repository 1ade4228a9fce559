"""Edit rules: what people changed in an engine's text, and where that change fits again."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
import regex
from rapidfuzz.distance import Indel, Levenshtein

from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import Storable
from onlinemt.text.differences import conflict
from onlinemt.text.languages import UNSPACED

WORD = regex.compile(rf"[\w--[{UNSPACED}]]+", regex.V1)
# A token is a number before its unit, a word, a mark with any no-break spaces around it, or any
# other character, as in a script without spaces.
TOKEN = regex.compile(
    rf"( *)(\d++(?=\p{{L}}++\b)|{WORD.pattern}|[\xa0\u202f]?\p{{P}}[\xa0\u202f]?|\X)", regex.V1
)
START, END = "<s>", "</s>"  # The keys around every text, so that a rule can hold to either end.
NUMBER = "0"  # The key of every number. A rule may have one as its context, and changes none.
AFTER_NUMBER = "+"  # Starts the key of a word that touches a number, as in 8GB.

LONGEST_RULE = 12  # Tokens on either side.
LONGEST_GAP = 2  # Two changes with no more unchanged tokens between them also make one rule.
LEAST_LIKENESS = 0.6  # Of two words in one change, for one to count as a form of the other.
# A rule earns this much credit when a person makes it, and pays one each time that it fits and does
# not help. Dropping it at zero only saves time: once made again, it is judged on all its evidence.
CREDIT, MOST_CREDIT = 12, 48
RULES_OF_PATTERN = 4


class Change(NamedTuple):
    """Other tokens for those from `start` to `end` of a text."""

    start: int
    end: int
    keys: tuple[str, ...]

    def touches(self, other: "Change") -> bool:
        """Return whether the two cannot both be made. An insertion needs both its neighbours."""
        return conflict(range(self.start, self.end), range(other.start, other.end))


class Wording(NamedTuple):
    """Some tokens as they are written, and whether each end clings to whatever stands beside it."""

    text: str
    clings_left: bool = False
    clings_right: bool = False


class Rule(msgspec.Struct, array_like=True):
    """A change that a person made, to be proposed wherever its pattern of tokens comes again."""

    before: int  # How many tokens at each end of the pattern are only its context.
    after: int
    keys: tuple[str, ...]
    wording: Wording
    credit: int = CREDIT


class TokenizedText(NamedTuple):
    """A text cut into tokens, between two empty ones. Unchanged, it is written back exactly."""

    tokens: list[str]
    spaces: list[str]  # Before each token.
    keys: list[str]  # By which tokens are compared.

    @classmethod
    def of(cls, text: str) -> "TokenizedText":
        body = text.rstrip(" ")
        spaces, tokens = map(
            list, zip(("", ""), *TOKEN.findall(body), (text[len(body) :], ""), strict=True)
        )
        return cls(tokens, spaces, [START, *map(_key, tokens[1:-1], spaces[1:], tokens), END])

    def wording(self, start: int, end: int) -> Wording:
        """Return some tokens as they are written. Only a mark clings, and never a word."""
        if start >= end:
            return Wording("")
        inner = "".join(self.spaces[k] + self.tokens[k] for k in range(start + 1, end))
        first, last, following = self.keys[start], self.keys[end - 1], self.keys[end]
        clings_left = start > 1 and not self.spaces[start] and not WORD.match(first)
        is_touched = not self.spaces[end] and not WORD.match(last)
        return Wording(
            self.tokens[start] + inner, clings_left, is_touched and following[0].isalnum()
        )

    def distance(self, goal: "TokenizedText") -> int:
        """Return how many tokens must be inserted, deleted or replaced to reach `goal`."""
        return Levenshtein.distance(self.keys, goal.keys)

    def gains(self, changes: Iterable[Change], goal: "TokenizedText") -> Array:
        """Return the edits that each change alone would save on the way to `goal`."""
        changed = ([*self.keys[:start], *keys, *self.keys[end:]] for start, end, keys in changes)
        return self.distance(goal) - np.array([Levenshtein.distance(x, goal.keys) for x in changed])

    def changed(self, changes: Mapping[Change, Wording]) -> str:
        """Return the text with some changes made, of which no two may touch."""
        pieces, done = list[Wording](), 1
        for change in sorted(changes):
            pieces += self.wording(done, change.start), changes[change]
            done = change.end
        text, is_joined = self.spaces[1] * (len(self.keys) > 2), True
        for piece in *pieces, self.wording(done, len(self.keys) - 1):
            if piece.text:
                text += piece.text if is_joined or piece.clings_left else f" {piece.text}"
                is_joined = piece.clings_right
        return text + self.spaces[-1]


def _key(token: str, space: str, previous: str) -> str:
    """Spacing is part of a mark's key, and of a unit's, so that rules can learn it."""
    if token.isdecimal():
        return NUMBER
    if token[0].isalnum():
        return AFTER_NUMBER + token if previous.isdecimal() and not space else token
    return f"{token}␣" if space else token


class RuleBook(Storable):
    """The rules that may still help, by the keys of their patterns.

    >>> book = RuleBook()
    >>> book.add(*map(TokenizedText.of, ["Abra el email.", "Abra el correo electrónico."]))
    >>> draft = TokenizedText.of("No hay email hoy")
    >>> draft.changed({change: rules[0].wording for change, rules in book.proposals(draft).items()})
    'No hay correo electrónico hoy'
    """

    _rules: dict[str, list[Rule]]

    def __init__(self) -> None:
        self._rules = {}

    def __len__(self) -> int:
        return len(self._rules)

    def proposals(self, draft: TokenizedText) -> dict[Change, list[Rule]]:
        """Return each change that some rule would make in `draft`, with the rules that would."""
        found: dict[Change, list[Rule]] = {}
        for start in range(len(draft.keys)):
            pattern = ""
            for end, key in enumerate(draft.keys[start : start + LONGEST_RULE + 1], start + 1):
                pattern += f"{key} "
                for rule in self._rules.get(pattern, ()):
                    if rule.credit > 0:
                        change = Change(start + rule.before, end - rule.after, rule.keys)
                        found.setdefault(change, []).append(rule)
        return found

    def add(self, draft: TokenizedText, post_edit: TokenizedText) -> None:
        """Make rules of each change in a post-edit: alone, and with the token on either side."""
        for start, end, low, high in dict.fromkeys(_differences(draft.keys, post_edit.keys)):
            keys = tuple(post_edit.keys[low:high])
            if max(end - start, len(keys)) > LONGEST_RULE or NUMBER in (
                *keys,
                *draft.keys[start:end],
            ):
                continue
            for before, after in (0, 0), (1, 0), (0, 1):
                if pattern := "".join(
                    f"{key} " for key in draft.keys[start - before : end + after]
                ):
                    self._put_first(
                        pattern, Rule(before, after, keys, post_edit.wording(low, high))
                    )

    def _put_first(self, pattern: str, new: Rule) -> None:
        others = []
        for rule in self._rules.get(pattern, ()):
            if (rule.before, rule.after, rule.keys) == (new.before, new.after, new.keys):
                new.credit = min(MOST_CREDIT, rule.credit + CREDIT)
            elif rule.credit > 0:
                others.append(rule)
        others.sort(key=lambda rule: -rule.credit)
        self._rules[pattern] = [new, *others][:RULES_OF_PATTERN]


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yield the spans of `old` and `new` that differ, and then larger and smaller ones."""
    inner = Indel.editops(old[1:-1], new[1:-1]).as_matching_blocks()
    same = [(0, 0, 1), *((a + 1, b + 1, size) for a, b, size in inner)]
    between = ((a + size, c, b + size, d) for (a, b, size), (c, d, _) in pairwise(same))
    blocks = [
        (start, end, low, high) for start, end, low, high in between if start < end or low < high
    ]
    yield from blocks
    for first, second in pairwise(blocks):
        if second[0] - first[1] <= LONGEST_GAP:
            yield first[0], second[1], first[2], second[3]
    for start, end, low, high in blocks:
        for i in range(start, min(end, start + LONGEST_RULE)):
            for j in range(low, min(high, low + LONGEST_RULE)):
                is_in_place = end - start == high - low and i - start == j - low
                if is_in_place or likeness(old[i], new[j]) >= LEAST_LIKENESS:
                    yield i, i + 1, j, j + 1


def likeness(one: str, other: str) -> float:
    """Return how alike two texts are in their letters, from 0 to 1."""
    return Indel.normalized_similarity(one.lower(), other.lower())
