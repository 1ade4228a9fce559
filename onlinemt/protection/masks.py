"""Masks, which stand for protected text while an engine translates, and the repair afterwards.

A `Skeleton` does both jobs for every engine. Its usual masks look like markup, as `{report.txt}`
and `<em>` do. An engine that cannot copy those spells them as numbers, with `NumberSpelling`.
"""

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import regex

from onlinemt.protection.spans import BLANK, ProtectedSpan, SpanKind, needed_spans
from onlinemt.text.edits import Edit, Insertions, edited, share_before
from onlinemt.text.languages import UNSPACED
from onlinemt.text.scripts import with_capital
from onlinemt.text.tokens import CODE, HIDDEN, SLOTS, TAG, Token, located, tokenize

T = TypeVar("T")

# In a skeleton a line feed holds the place of a break, and `BLANK` that of any other span.
HOLE = re.compile(f"[{BLANK}\n]")
SPACES = re.compile("  +")  # The source's own runs of spaces are among its pieces.
MARKS = (SpanKind.OPENING, SpanKind.CLOSING)
LONGEST_MASK = 60  # The tokeniser takes a placeholder of up to 80 characters.
# What a learner may have made of a mask, or copied from another segment.
FOREIGN = re.compile(
    r"</?[A-Za-z\d][^<>\n]{0,500}+>|\{[^{}\s]{0,80}+\}|%(?<!\d%)(?:\(\w+\))?[sd]\b|\n"
)
# A break that only wraps a sentence has a mask at which no engine starts another.
WITHIN_SENTENCE, WRAP = regex.compile(r"(?<=[\p{L},]) *+(?:\r?\n)? *+\p{Ll}"), "<br/>"
BLOCK = regex.compile(r"(?i)<br\b|\[\*\]|(?<=[>\].?!:] ?)[<\[]")  # A sentence may start after it.
# A place that is inside no mask, and no word of a script that has spaces.
WORD_EDGE = regex.compile(rf"(?!(?<=[\w--[{UNSPACED}]])[\w--[{UNSPACED}]]|(?<=\{{)|\}})", regex.V1)
FIRST_LETTER = regex.compile(rf"[^\w{BLANK}\n]*+(\w)?")

FIRST_NUMBER = 71  # Of the masks that are numbers. Stored neural profiles have learned these.
DIGITS = regex.compile("[0-9]+")
WITHIN_NUMBER = regex.compile(r"\s*|[.,:/\-]")  # Two numbers with this between may be read as one.
EMPHASIS = regex.compile(r"<em>(\w[^<>\n]{0,200}+)</em>")
ASTERISKS = regex.compile(r"\*([^*\n]{1,300}+)\*")


class Piece(NamedTuple):
    """A protected span, with what is needed to put it back."""

    text: str
    kind: SpanKind
    mask: str  # What the engine sees in its place, which is one token.
    share: float = 0.0  # Where it lies in its text, from 0 to 1.
    before: str = ""  # The characters next to it.
    after: str = ""
    opens_capital: bool = False  # Whether it starts a line or a sentence that has a capital.

    @property
    def hole(self) -> str:
        return "\n" if self.kind is SpanKind.BREAK else BLANK


class Skeleton(NamedTuple):
    """The words of a text, with a hole for each protected piece.

    `masked` fills the holes with masks for an engine. `repaired` turns the engine's answer into a
    skeleton with the same pieces, whatever it did to the masks, and `filled` puts the pieces back.
    The spans at the edges are kept as `prefix` and `suffix`, and need no masks.

    >>> source = Skeleton.of("Open a.txt now", [ProtectedSpan(5, 10, SpanKind.WORD)])
    >>> source.masked(source.text)
    'Open {a.txt} now'
    >>> answer = source.repaired("Abra {a.txt} {a.txt} ya")
    >>> answer.filled(answer.text)
    'Abra a.txt ya'
    """

    prefix: str
    text: str
    suffix: str
    pieces: list[Piece]

    @classmethod
    def of(cls, text: str, spans: Sequence[ProtectedSpan], masks: Iterable[str] = ()) -> "Skeleton":
        """Take the spans out of a text. `masks` are used in turn in place of the usual ones."""
        if not spans:
            return cls("", text, "", [])
        start, end, inner = _edges(text, spans)
        chosen = iter(masks)
        pieces = [_piece(text, span, next(chosen, "")) for span in inner]
        holes = (
            Edit(a - start, b - start, p.hole) for (a, b, _), p in zip(inner, pieces, strict=True)
        )
        return cls(text[:start], edited(text[start:end], holes), text[end:], pieces)

    def masked(self, text: str) -> str:
        """Put the masks into `text`, which has this skeleton's holes."""
        return _filled(text, (piece.mask for piece in self.pieces))

    def masked_like(self, other: "Skeleton", text: str) -> str:
        """Fill `text`, which has `other`'s holes. A piece that both skeletons have is masked."""
        waiting = _queues((piece.text.strip(), piece) for piece in self.pieces)
        keys = ((piece, waiting[piece.text.strip()]) for piece in other.pieces)
        masked = _filled(text, (own.popleft().mask if own else piece.text for piece, own in keys))
        # Whether a span is found may depend on what a translation puts next to it.
        left = [key for key, own in waiting.items() if own and own[0].mask != key and len(key) > 1]
        edits = [
            Edit(start, end, waiting[masked[start:end]].popleft().mask)
            for start, end in occurrences(left, masked)
            if waiting[masked[start:end]]
            and WORD_EDGE.match(masked, start)
            and WORD_EDGE.match(masked, end)
        ]
        return edited(masked, edits)

    def repaired(self, translation: str) -> "Skeleton":
        """Return the skeleton of a masked translation, with exactly one hole for each piece."""
        text = unicodedata.normalize("NFC", translation.replace(BLANK, "")).strip()
        if not self.pieces and not FOREIGN.search(text):
            return self._replace(text=text)
        placed, lost = self._placed(text)
        if lost:
            insertions = Insertions(text, [edit[:2] for edit, _ in placed])
            placed += [(insertions.at(self.pieces[k].share, BLANK), k) for k in lost]
        placed.sort(key=lambda each: each[0][:2])
        pieces = self._in_order([k for _, k in placed if k is not None])
        holes = iter(piece.hole for piece in pieces)
        edits = (
            edit if k is None else edit._replace(text=_hole_in(edit.text, next(holes)))
            for edit, k in placed
        )
        return self._replace(text=_without_empty_pairs(edited(text, edits), pieces), pieces=pieces)

    def filled(self, text: str, language: str = "") -> str:
        """Put the pieces into `text`, which has this skeleton's holes, spaced as in the source."""
        parts = HOLE.split(SPACES.sub(" ", text).strip(" "))
        for k, piece in enumerate(self.pieces):
            parts[k], parts[k + 1] = _spaced(parts[k], piece, parts[k + 1])
        wants_capital = False
        for k, piece in enumerate(self.pieces, 1):
            wants_capital = piece.opens_capital or (wants_capital and piece.kind in MARKS)
            if wants_capital and (first := FIRST_LETTER.match(parts[k])) and first[1]:
                parts[k] = (
                    first[0][:-1] + with_capital(first[1], language) + parts[k][first.end() :]
                )
                wants_capital = False
        if self.suffix.lstrip(". ").startswith("::"):  # They take the place of a colon or a stop.
            parts[-1] = parts[-1].rstrip(" .:：")
        inner = (piece.text + part for piece, part in zip(self.pieces, parts[1:], strict=True))
        return self.prefix + parts[0] + "".join(inner) + self.suffix

    def _placed(self, text: str) -> tuple[list[tuple[Edit, int | None]], list[int]]:
        """Find the masks in `text`, each with its piece's index, and list the pieces that are lost.

        A foreign mask is taken for a lost one that starts alike, or else gets None for an index.
        """
        waiting = _queues((piece.mask, k) for k, piece in enumerate(self.pieces))
        spans = [*occurrences(waiting, text), *(found.span() for found in FOREIGN.finditer(text))]
        placed: list[tuple[Edit, int | None]] = []
        foreign, done = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            mask = text[start:end]
            is_in_number = mask.isdigit() and any(map(str.isdigit, _neighbours(text, start, end)))
            if start < done or is_in_number:
                continue
            done = end
            if queue := waiting.get(mask):
                placed.append((Edit(start, end, ""), queue.popleft()))
            elif mask not in self.text or mask == "\n":
                foreign.append(Edit(start, end, " " * (mask == "\n")))
        lost = sorted(k for queue in waiting.values() for k in queue)
        for edit in foreign:
            if (k := self._take_alike(text[edit.start : edit.end], lost)) is not None:
                placed.append((edit, k))
            else:
                has_space = text[edit.start - 1 : edit.start] == " "
                placed.append((edit._replace(start=edit.start - has_space), None))
        # An address or code that was changed takes its piece's place. A new one may be a term's.
        for kind, start, end in located(text) if lost else ():
            is_new = kind == CODE and text[start:end] not in self.text
            is_free = is_new and not any(a < end and start < b for (a, b, _), _ in placed)
            if is_free and (k := self._take_alike(text[start:end], lost)) is not None:
                placed.append((Edit(start, end, ""), k))
        return placed, lost

    def _take_alike(self, written: str, lost: list[int]) -> int | None:
        """Take from `lost` the first piece of whose mask `written` may be a garbled copy."""
        if lost and all(piece.mask != written for piece in self.pieces):
            for k in lost:
                if written[0] in (self.pieces[k].mask[0], self.pieces[k].text[0]):
                    lost.remove(k)
                    return k
        return None

    def _in_order(self, order: list[int]) -> list[Piece]:
        """Order the pieces. Words and whole pairs of marks may move, and all else is put back."""
        kinds = [piece.kind for piece in self.pieces]
        fixed = [k for k in order if kinds[k] in (SpanKind.BREAK, SpanKind.ARGUMENT)]
        if fixed != sorted(fixed) or _pairs(order, kinds) != _pairs(sorted(order), kinds):
            ordered = (k for k, kind in enumerate(kinds) if kind is not SpanKind.WORD)
            order = [k if kinds[k] is SpanKind.WORD else next(ordered) for k in order]
        return [self.pieces[k] for k in order]


class NumberSpelling:
    """A sentence with its masks spelled as numbers, which neural models copy well.

    `lacks` tells which tokens the model cannot read, and those get numbers too. Emphasis is spelled
    with asterisks, for models have met that form and know when to leave its word untranslated.

    >>> spelling = NumberSpelling("Save <b>%s</b> as <em>text</em>.")
    >>> spelling.text
    'Save 71 as *text*.'
    >>> spelling.read("Guardar 71 como *texto*.")
    'Guardar <b>%s</b> como <em>texto</em>.'
    >>> spelling.write("Guarde <b>%s</b> ya.")
    'Guarde 71 ya.'
    """

    def __init__(self, source: str, lacks: Callable[[str], bool] = lambda _: False) -> None:
        self._emphasised = [] if "*" in source else EMPHASIS.findall(source)
        text, tokens = self._tokens(source, lacks)
        self._hidden = {text[start:end] for kind, start, end in tokens if kind == CODE}
        numbers = (number for number in map(str, count(FIRST_NUMBER)) if number not in text)
        runs = dict(zip(_runs(text, tokens), numbers, strict=False))
        self._skeleton = Skeleton.of(text, list(runs), runs.values())
        self.text = _with_numbers(text, runs)

    def read(self, answer: str) -> str:
        """Return the model's answer with the usual masks in place of the numbers."""
        skeleton = self._skeleton.repaired(answer)
        parts = HOLE.split(skeleton.text)
        for k, piece in enumerate(skeleton.pieces):  # Remove the spaces that set a number apart.
            parts[k] = parts[k].rstrip() if _is_spaced_letter(piece.before) else parts[k]
            parts[k + 1] = parts[k + 1].lstrip() if _is_spaced_letter(piece.after) else parts[k + 1]
        text = BLANK.join(parts)
        pairs = self._emphasis_in(text)
        text = edited(text, (Edit(p.start(), p.end(), f"<em>{p[1].strip()}</em>") for p in pairs))
        return skeleton.filled(
            text.replace("*", "") if len(pairs) < len(self._emphasised) else text
        )

    def errors(self, answer: str) -> int:
        """Count the masks that the model's answer drops or repeats."""
        written = Counter(DIGITS.findall(answer))
        lost_emphasis = len(self._emphasised) - len(self._emphasis_in(answer))
        return lost_emphasis + sum(abs(written[piece.mask] - 1) for piece in self._skeleton.pieces)

    def write(self, translation: str) -> str:
        """Return a masked translation as the model would have had to write it.

        Tags and code that differ from the source's take the numbers that are left, or are dropped.
        """
        text, tokens = self._tokens(translation, self._hidden.__contains__)
        words, numbers = [text[start:end] for _, start, end in tokens], dict[ProtectedSpan, str]()
        for piece in sorted(self._skeleton.pieces, key=lambda piece: -len(piece.text)):
            if (found := _claim(piece.text, words)) is not None:
                start, end = tokens[found[0]].start, tokens[found[-1]].end
                numbers[ProtectedSpan(start, end, SpanKind.WORD)] = piece.mask
        free = [token for token, word in zip(tokens, words, strict=True) if word]
        used = set(numbers.values())
        left = [piece.mask for piece in self._skeleton.pieces if piece.mask not in used]
        numbers |= zip(_runs(text, free), left, strict=False)
        covered = {place for start, end, _ in numbers for place in range(start, end)}
        foreign = (token for token in free if token.kind in HIDDEN and token.start not in covered)
        dropped = {ProtectedSpan(start, end, SpanKind.WORD): "" for _, start, end in foreign}
        return _with_numbers(text, numbers | dropped)

    def _tokens(self, text: str, lacks: Callable[[str], bool]) -> tuple[str, list[Token]]:
        """Return the text with asterisks for emphasis, and its tokens. Unreadable ones are code."""
        text = unicodedata.normalize("NFC", text).strip()
        text = EMPHASIS.sub(r"*\1*", text) if self._emphasised else text
        return text, [
            Token(CODE if lacks(text[start:end]) or BLANK in kind else kind, start, end)
            for kind, start, end in located(text)
        ]

    def _emphasis_in(self, answer: str) -> list[regex.Match[str]]:
        """Find the pairs of asterisks. Of too many, those around the source's words are taken."""
        wanted, pairs = self._emphasised, ASTERISKS.finditer(answer)
        return sorted(pairs, key=lambda pair: pair[1].strip() not in wanted)[: len(wanted)]


def with_needed_spans(source: str, translation: str) -> str:
    """Return an engine's translation as it is, unless it lost a placeholder, tag or line break.

    >>> with_needed_spans("Press Ctrl+S for %s", "Appuyez sur CTRL + S pour %s ")
    'Appuyez sur CTRL + S pour %s '
    >>> with_needed_spans("Press Ctrl+S for %s", "Appuyez sur CTRL + S pour")
    'Appuyez sur CTRL + S pour %s'
    """
    spans = needed_spans(source)
    pieces = [source[start:end].strip(" ") for start, end, _ in spans]
    if all(translation.count(piece) >= count for piece, count in Counter(pieces).items()):
        return translation
    translation = translation.replace(BLANK, "")
    skeleton, theirs = (
        Skeleton.of(source, spans),
        Skeleton.of(translation, needed_spans(translation)),
    )
    repaired = skeleton.repaired(skeleton.masked_like(theirs, theirs.text))
    return repaired.filled(repaired.text)


def with_masks_of(source: str, translation: str) -> str:
    """Repair the translation of a source that is masked already, so that it has each mask once."""
    spans = [ProtectedSpan(a, b, SpanKind.WORD) for kind, a, b in located(source) if kind in HIDDEN]
    skeleton = Skeleton.of(source, spans, (source[a:b] for a, b, _ in spans)).repaired(translation)
    return skeleton.filled(skeleton.text)


def _runs(text: str, tokens: Iterable[Token]) -> list[ProtectedSpan]:
    """Join tags and code that touch, with any numbers that would run together with their mask."""
    runs: list[Token] = []
    for kind, start, end in (token for token in tokens if token.kind in SLOTS):
        if runs and WITHIN_NUMBER.fullmatch(text, runs[-1].end, start):
            last = runs.pop()
            kind, start = kind if kind in HIDDEN else last.kind, last.start
        runs.append(Token(kind, start, end))
    return [ProtectedSpan(start, end, SpanKind.WORD) for kind, start, end in runs if kind in HIDDEN]


def _claim(wanted: str, words: list[str]) -> range | None:
    """Find the first run of `words` that spells `wanted` but for spaces, and blank it out."""
    wanted = wanted.replace(" ", "")
    for first in range(len(words)):
        rest, end = wanted, first
        while end < len(words) and words[end] and rest.startswith(words[end].replace(" ", "")):
            rest, end = rest.removeprefix(words[end].replace(" ", "")), end + 1
        if not rest:
            words[first:end] = [""] * (end - first)
            return range(first, end)
    return None


def _with_numbers(text: str, numbers: dict[ProtectedSpan, str]) -> str:
    """Replace each span by its number, as a word of its own."""
    edits = []
    for (start, end, _), number in numbers.items():
        left, right = (" " * side.isalnum() for side in _neighbours(text, start, end))
        edits.append(Edit(start, end, left + number + right))
    return " ".join(edited(text, edits).split()) if edits else text


def _edges(text: str, spans: Sequence[ProtectedSpan]) -> tuple[int, int, list[ProtectedSpan]]:
    """Find the start, end and spans of what is inside any outer breaks and pair of marks."""
    start, end, inner = 0, len(text), list(spans)
    if inner[0].start == start and inner[0].kind is SpanKind.BREAK:
        start = inner.pop(0).end
    if inner and inner[-1].end == end and inner[-1].kind is SpanKind.BREAK:
        end = inner.pop().start
    is_wrapped = len(inner) > 1 and (inner[0].start, inner[-1].end) == (start, end)
    if is_wrapped and (0, len(inner) - 1) in _pairs(range(len(inner)), [s.kind for s in inner]):
        start, end = inner.pop(0).end, inner.pop().start
    words = text[start:end]
    first, last = end - len(words.lstrip()), start + len(words.rstrip())
    if inner:
        return min(first, inner[0].start), max(last, inner[-1].end), inner
    return first, max(first, last), inner


def _piece(text: str, span: ProtectedSpan, mask: str) -> Piece:
    start, end, kind = span
    written, first = text[start:end], FIRST_LETTER.match(text, end)
    starts_block = (
        kind in (SpanKind.OPENING, SpanKind.ARGUMENT) and BLOCK.match(text, start) is not None
    )
    is_wrap = kind is SpanKind.BREAK and WITHIN_SENTENCE.match(text, start) is not None
    return Piece(
        written,
        kind,
        mask or (WRAP if is_wrap else _usual_mask(written, kind)),
        share_before(start, end, text),
        *_neighbours(text, start, end),
        opens_capital=(kind is SpanKind.BREAK or starts_block)
        and bool(first and first[1] and first[1].isupper()),
    )


def _usual_mask(text: str, kind: SpanKind) -> str:
    """Return a token that the tokeniser takes for a slot: the span itself, if it is one."""
    if kind is SpanKind.BREAK:
        return "\n"
    words, forms = tokenize(text)
    is_slot = words == [TAG] or (words == [CODE] and kind is SpanKind.WORD)
    if is_slot and forms == [text] and "\n" not in text and (" " not in text or words == [TAG]):
        return text
    if kind is SpanKind.WORD:
        return braced(text)
    if kind is SpanKind.ARGUMENT:
        return "%d" if text == "#" else "%s"
    return "<em>" if kind is SpanKind.OPENING else "</em>"


def braced(text: str) -> str:
    """Return a mask in braces, which stays one token whatever touches it."""
    return "{" + (regex.sub(r"[^\w.$/\-]+", "_", text)[:LONGEST_MASK].strip("_") or "_") + "}"


def _pairs(order: Iterable[int], kinds: Sequence[SpanKind]) -> set[tuple[int, int]]:
    """Pair each closing mark with its opening one, or with -1, given the order of the pieces."""
    opened, pairs = [-1], set()
    for k in order:
        if kinds[k] is SpanKind.OPENING:
            opened.append(k)
        elif kinds[k] is SpanKind.CLOSING:
            pairs.add((opened.pop() if len(opened) > 1 else -1, k))
    return pairs


def _without_empty_pairs(text: str, pieces: list[Piece]) -> str:
    """Move the nearest word into each pair of marks that has lost its words."""
    parts = HOLE.split(text.strip(" "))
    for k, (first, second) in enumerate(pairwise(pieces), 1):
        if (first.kind, second.kind) == MARKS and first.after.isalpha() and not parts[k].strip():
            parts[k - 1 : k + 2] = _with_a_word(parts[k - 1], parts[k + 1])
    return parts[0] + "".join(p.hole + part for p, part in zip(pieces, parts[1:], strict=True))


def _with_a_word(before: str, after: str) -> list[str]:
    """Return the texts before, inside and after a pair of marks that takes a neighbouring word."""
    if found := regex.match(r" ?([\p{L}\p{M}]+)", after):
        return [before, found[1], after[found.end() :]]
    if found := regex.match(r"(?r)([\p{L}\p{M}]+) ?", before):
        return [before[: found.start()], found[1], after]
    return [before, "", after]


def _spaced(left: str, piece: Piece, right: str) -> tuple[str, str]:
    """Space the texts on both sides of a piece. A mark clings to its words as in the source."""
    is_break, before, after = piece.kind is SpanKind.BREAK, piece.before, piece.after
    if is_break or piece.kind is SpanKind.CLOSING:
        left = left.rstrip(" ") + " " * (before == " ")
    elif before.isspace() and _is_spaced_letter(left[-1:]):
        left += " "
    if is_break or piece.kind is SpanKind.OPENING:
        right = " " * (after == " ") + right.lstrip(" ")
    elif after.isspace() and _is_spaced_letter(right[:1]):
        right = f" {right}"
    return left, right


def _neighbours(text: str, start: int, end: int) -> tuple[str, str]:
    return text[max(0, start - 1) : start], text[end : end + 1]


def _is_spaced_letter(character: str) -> bool:
    return character.isdigit() or character.lower() != character.upper()


def _filled(text: str, fillings: Iterator[str]) -> str:
    return HOLE.sub(lambda _: next(fillings), text)


def _hole_in(inserted: str, hole: str) -> str:
    return inserted.replace(BLANK, hole) if BLANK in inserted else hole


def _queues(items: Iterable[tuple[str, T]]) -> defaultdict[str, deque[T]]:
    queues: defaultdict[str, deque[T]] = defaultdict(deque)
    for key, item in items:
        queues[key].append(item)
    return queues


def occurrences(wanted: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each occurrence, much sooner than a pattern could be compiled."""
    for each in wanted:
        end = 0
        while (start := text.find(each, end)) >= 0:
            yield start, (end := start + len(each))
