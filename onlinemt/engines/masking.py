"""Brings tags, placeholders, URLs and unknown characters through an engine that would garble them.

Each is replaced by a number that the source lacks, for engines copy numbers well.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

import regex

from onlinemt.engines.interface import Candidate
from onlinemt.text.edits import Edit, edited
from onlinemt.text.tokens import CODE, HIDDEN, SLOTS, TAG, Span, has_words, located

FIRST_MASK = 71
LOSS = 10.0  # What a candidate's score loses for each mask that it drops or repeats.
# What an engine may take for the inside of one number, if it stands between two.
WITHIN_NUMBER = regex.compile(r"\s*|[.,:/\-]")
DIGITS = regex.compile(r"([0-9]+)")
SPACED_LETTER = regex.compile(r"[\p{Cased}\d]")
EMPHASIS = regex.compile(r"<em>(\w[^<>\n]{0,200}+)</em>")
ASTERISKS = regex.compile(r"\*([^*\n]{1,300}+)\*")
OPENING_TAG = regex.compile(r".*<[^/<>][^<>]*>|.*\n", regex.DOTALL)
CLOSING_TAG = regex.compile(r"</|\n")


class Hidden(NamedTuple):
    """What a mask stands for."""

    text: str
    is_ordered: bool  # Tags and unnamed placeholders must keep their order.
    joins_left: bool  # Whether it is written without a space on that side.
    joins_right: bool
    place: float  # From 0 at the source's start to 1 at its end.


class Masked:
    """A source as an engine should read it. `lacks` says which other tokens it cannot read.

    >>> masked = Masked("Save <b>%s</b>.")
    >>> masked.text
    'Save 71.'
    >>> masked.restore([Candidate("Guardar 71.", 0.0)])[0].text
    'Guardar <b>%s</b>.'
    >>> masked.hide("Guarde <b>%s</b> ya.")
    'Guarde 71 ya.'
    """

    def __init__(self, source: str, lacks: Callable[[str], bool] = lambda _: False) -> None:
        source = unicodedata.normalize("NFC", source).strip()
        self._emphasised = [] if "*" in source else EMPHASIS.findall(source)
        source = self._with_asterisks(source)
        masks = (mask for mask in map(str, count(FIRST_MASK)) if mask not in source)
        tokens = _classified(source, lacks)
        runs = dict(zip(masks, _runs(source, tokens), strict=False))
        self._lacking = {source[start:end] for kind, start, end in tokens if kind == CODE}
        self._hidden = {mask: _hidden(source, run) for mask, run in runs.items()}
        self.text = _replaced(source, {run: mask for mask, run in runs.items()})
        self.has_words = has_words(self.text)

    def hide(self, translation: str) -> str:
        """A translation as the engine would have had to write it.

        Tags and code that differ from the source's take the masks that are left, or are dropped.
        """
        text = self._with_asterisks(unicodedata.normalize("NFC", translation).strip())
        free = {token.start: token for token in _classified(text, self._lacking.__contains__)}
        matches = {each.text: _claim(each.text, text, free) for each in self._hidden.values()}
        masks, left = dict[Span, str](), dict(self._hidden)
        for mask in sorted(left, key=lambda mask: -len(left[mask].text.replace(" ", ""))):
            if run := next(matches[left[mask].text], None):
                masks[run] = mask
                del left[mask]
        masks |= zip(_runs(text, free.values()), left, strict=False)
        masked = {place for run in masks for place in range(run.start, run.end)}
        foreign = (t for t in located(text) if t.kind in HIDDEN and t.start not in masked)
        return _replaced(text, masks | dict.fromkeys(foreign, ""))

    def restore(self, candidates: list[Candidate]) -> list[Candidate]:
        """Each with everything back exactly once, and best first."""
        if self._emphasised:
            candidates = list(map(self._with_tags, candidates))
        if self._hidden:
            candidates = list(map(self._restore, candidates))
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def _with_asterisks(self, text: str) -> str:
        """Models have met emphasis in this form, and know when to leave its word untranslated."""
        return EMPHASIS.sub(r"*\1*", text) if self._emphasised else text

    def _with_tags(self, candidate: Candidate) -> Candidate:
        """Of too many pairs of asterisks, those around the source's own words are taken."""
        wanted, pairs = self._emphasised, list(ASTERISKS.finditer(candidate.text))
        taken = sorted(pairs, key=lambda pair: pair[1].strip() not in wanted)[: len(wanted)]
        edits = [Edit(pair.start(), pair.end(), f"<em>{pair[1].strip()}</em>") for pair in taken]
        text, lost = edited(candidate.text, edits), len(wanted) - len(taken)
        return Candidate(text.replace("*", "") if lost else text, candidate.score - LOSS * lost)

    def _restore(self, candidate: Candidate) -> Candidate:
        seen: Counter[str] = Counter()

        def once(number: regex.Match[str]) -> str:
            seen[number[0]] += 1
            return "" if number[0] in self._hidden and seen[number[0]] > 1 else number[0]

        text = DIGITS.sub(once, candidate.text)
        if faults := sum(abs(seen[mask] - 1) for mask in self._hidden):
            words = text.split()
            for mask in (mask for mask in self._hidden if not seen[mask]):
                words.insert(round(self._hidden[mask].place * len(words)), mask)
            text = " ".join(words)
        parts = DIGITS.split(text.strip())
        ordered = (hidden for hidden in self._hidden.values() if hidden.is_ordered)
        for k in range(1, len(parts), 2):
            if not (hidden := self._hidden.get(parts[k])):
                continue
            hidden = next(ordered) if hidden.is_ordered else hidden
            parts[k] = hidden.text
            if hidden.joins_left:
                parts[k - 1] = parts[k - 1].rstrip()
            if hidden.joins_right:
                parts[k + 1] = parts[k + 1].lstrip()
        return Candidate("".join(parts), candidate.score - LOSS * faults)


def _classified(text: str, lacks: Callable[[str], bool]) -> list[Span]:
    """Its tokens, where those that the engine lacks count as code."""
    return [
        Span(CODE if kind != TAG and lacks(text[start:end]) else kind, start, end)
        for kind, start, end in located(text)
    ]


def _runs(text: str, tokens: Iterable[Span]) -> list[Span]:
    """What must be hidden, with any numbers next to it, which would run together with its mask."""
    runs: list[Span] = []
    for kind, start, end in (token for token in tokens if token.kind in SLOTS):
        if runs and WITHIN_NUMBER.fullmatch(text, runs[-1].end, start):
            last = runs.pop()
            kind, start = min(kind, last.kind, key=SLOTS.index), last.start  # A tag comes first.
        runs.append(Span(kind, start, end))
    return [run for run in runs if run.kind in HIDDEN]


def _claim(wanted: str, text: str, free: dict[int, Span]) -> Iterator[Span]:
    """Runs of tokens that read as `wanted` and have something to hide. Each leaves `free`."""
    pattern = r"[^\S\n]*".join(map(regex.escape, regex.findall(r"\S+|\n", wanted)))
    for found in regex.finditer(pattern, text, overlapped=True):
        own = [free[place] for place in range(*found.span()) if place in free]
        written = "".join(text[start:end] for _, start, end in own)
        is_whole = "".join(written.split()) == "".join(wanted.split())
        if is_whole and any(token.kind in HIDDEN for token in own):
            for token in own:
                del free[token.start]
            yield Span(CODE, *found.span())


def _hidden(source: str, run: Span) -> Hidden:
    text = source[run.start : run.end]
    before, after = source[: run.start][-1:], source[run.end :][:1]
    closes = CLOSING_TAG.match(text) and before.strip()
    opens = OPENING_TAG.fullmatch(text) and after.strip()
    return Hidden(
        text,
        is_ordered=run.kind == TAG,
        joins_left=bool(closes or SPACED_LETTER.match(before)),
        joins_right=bool(opens or SPACED_LETTER.match(after)),
        place=run.start / max(1, len(source) - len(text)),
    )


def _replaced(text: str, masks: dict[Span, str]) -> str:
    """Each mask is a word of its own."""
    for run in sorted(masks, key=lambda run: -run.start):
        before, after = text[: run.start], text[run.end :]
        left, right = (" " * side.isalnum() for side in (before[-1:], after[:1]))
        text = before + left + masks[run] + right + after
    return " ".join(text.split()) if masks else text
